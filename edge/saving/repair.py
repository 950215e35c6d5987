"""Finishes the clip, the recording and the stretches that a power cut or a kill left open."""

import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mcap.records import Metadata

from owcl.edge.saving.open_clip import finish_clip
from owcl.errors import UserError
from owcl.files import UNFINISHED_SUFFIX, locked, publish, sha256_of, write_atomically
from owcl.formats import parse_stored
from owcl.home.clips.cutting import publish_clip
from owcl.home.clips.file import CLIP_RECORD, ClipInfo
from owcl.home.clips.index import OPEN_SUFFIX
from owcl.home.erased import read_erased
from owcl.home.folder import Home
from owcl.home.journal.open_stretches import OPEN_STRETCHES
from owcl.home.journal.store import close_open_stretches
from owcl.home.spans import RunSpans
from owcl.log import log
from owcl.sensors.inputs import Frame, Tick
from owcl.sensors.recording.format import CONTINUED_RECORD, part_path
from owcl.sensors.recording.mcap_records import MAGIC
from owcl.sensors.recording.reader import CutRecording, Recording, is_own_recording
from owcl.sensors.recording.writer import RecordingWriter

OPEN_RECORDING = "open-recording"


def note_open_recording(home: Home, path: Path) -> None:
    """Each has its own note, as an earlier one may still await repair."""
    write_atomically(home.run / f"{OPEN_RECORDING}-{secrets.token_hex(4)}", os.fsencode(path.absolute()))


def repair_home(home: Home) -> None:
    """The caller holds the home's lock. What cannot be repaired now is left for the next start."""
    repairs: list[tuple[Path, str, Callable[[Path], None]]] = [
        (home.clips, ".*" + UNFINISHED_SUFFIX, Path.unlink),
        (home.clips, "*" + OPEN_SUFFIX, partial(repair_clip, home)),
        (home.run, ".*" + UNFINISHED_SUFFIX, Path.unlink),
        (home.run, OPEN_STRETCHES, partial(close_open_stretches, home)),
        (home.run, OPEN_RECORDING + "*", _repair_noted_recording),
    ]
    for folder, pattern, repair in repairs:
        with suppress(OSError), locked(folder):  # a folder that cannot be listed: saving will report it
            for path in sorted(folder.glob(pattern)):
                try:
                    repair(path)
                except (OSError, UserError) as error:
                    log.warning("%s was left open, and cannot be repaired yet: %s", path, error)


def repair_clip(home: Home, draft: Path) -> None:
    """The caller holds the lock on the clips. What has been erased since it was left open stays out."""
    name, erased = f"{draft.stem}-{sha256_of(draft)[:12]}", RunSpans(read_erased(home).spans)
    if _is_finished(draft) and is_own_recording(draft):
        publish_clip(home, draft, name, erased)
        return
    with suppress(CutRecording):  # cut before its first input: there is nothing in it to keep
        copy = _copy_readable(draft)
        if copy.clip and copy.end > 0:
            ends = {"duration_s": copy.end, "activity_end": copy.end}
            ends["activity_start"] = min(copy.clip.activity_start, copy.end)
            finish_clip(copy.writer, copy.clip.model_copy(update=ends), copy.still)
            if publish_clip(home, copy.writer.path, name, erased):
                log.info("repaired a clip that was cut short: %s", home.clip(name))
        else:
            copy.writer.abandon()
            copy.writer.path.unlink()
    draft.unlink()


def _repair_noted_recording(note: Path) -> None:
    first, part = Path(os.fsdecode(note.read_bytes())), 0
    while (path := part_path(first, part)).is_file():
        part += 1
        if not _is_finished(path) and is_own_recording(path):
            with suppress(CutRecording):
                copy = _copy_readable(path)
                if part_path(first, part).is_file():
                    copy.writer.add_record(CONTINUED_RECORD, "{}")
                copy.writer.finish()
                publish(copy.writer.path, path)
                log.info("repaired a recording that was cut short at %.1f s: %s", copy.end, path)
    note.unlink()


def _is_finished(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(max(len(MAGIC), path.stat().st_size - len(MAGIC)))
        return stream.read() == MAGIC


@dataclass
class _Copy:
    writer: RecordingWriter
    end: float = 0.0
    still: Frame | None = None
    clip: ClipInfo | None = None


def _copy_readable(path: Path) -> _Copy:
    recording = Recording(path)
    draft = path.with_name(f".{path.name}{UNFINISHED_SUFFIX}")
    draft.unlink(missing_ok=True)
    copy = _Copy(RecordingWriter(draft, recording.info))
    try:
        with suppress(CutRecording):
            for item in recording.contents():
                if isinstance(item, Metadata):
                    if item.name == CLIP_RECORD:
                        copy.clip = parse_stored(ClipInfo, "recording", item.metadata.get("json", ""), path)
                elif isinstance(item, dict):
                    copy.writer.write((), [item])
                else:
                    copy.writer.write([item])
                    copy.still = item if isinstance(item, Frame) else copy.still
                    copy.end = item.t if isinstance(item, Tick) else copy.end
    except (OSError, UserError):  # a half-made copy must not keep the disk full
        copy.writer.abandon()
        draft.unlink()
        raise
    return copy
