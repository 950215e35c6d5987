"""Takes erased time out of a clip, and makes sure that a new clip brings none back."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from owcl.errors import UserError
from owcl.files import UNFINISHED_SUFFIX, is_there, publish
from owcl.home.clips.file import (
    CLIP_RECORD,
    THUMBNAIL,
    ClipInfo,
    pack_signature,
    pack_windows,
    read_attachments,
    read_clip_info,
    unpack_windows,
)
from owcl.home.erased import read_erased
from owcl.home.folder import Home
from owcl.home.labels import Mark, read_marks, write_marks
from owcl.home.spans import SLACK_S, RunSpan, RunSpans
from owcl.model.jpeg import thumbnail
from owcl.model.window import HOP_S, WindowSpec
from owcl.sensors.inputs import Frame, ImuSamples, Input, SerialBytes
from owcl.sensors.recording.reader import CutRecording, Recording
from owcl.sensors.recording.writer import RecordingWriter
from owcl.stretches.signature import signature_of_all

# A live clip's last step may hold inputs from a little after its end.
LATE_INPUTS_S = 1.0

Gaps = Sequence[tuple[float, float]]  # in seconds from a clip's start

_WINDOWS_ATTACHMENT = re.compile(r"windows-[^-]+-([\d.]+)s-.*\.npz")


def reach_of(info: ClipInfo) -> RunSpan:
    """All the time of which this clip may hold anything."""
    return info.span._replace(end=info.span.end + LATE_INPUTS_S)


def is_used_up(info: ClipInfo, part: tuple[float, float], erased: RunSpans) -> bool:
    """Whether erasing leaves nothing to speak of in this part of the clip."""
    span = RunSpan(info.run, info.start_in_run + part[0], info.start_in_run + part[1])
    return erased.overlaps(span) and erased.seconds_left_of(span) < HOP_S


def publish_clip(home: Home, draft: Path, name: str, erased: RunSpans) -> bool:
    """Give a finished draft its name, without what is erased. The caller holds the lock on the clips.

    False if nothing of it is left.
    """
    info = read_clip_info(draft) if is_there(draft) else None
    if not info or is_used_up(info, (info.activity_start, info.activity_end), erased):
        draft.unlink(missing_ok=True)
        return False
    cut_clip(draft, erased)
    if info.label:
        with suppress(UserError):  # teaching reports a damaged file, and must not cost the clip
            if read_erased(home).forgets(info.label):
                write_marks(home, read_marks(home) | {name: Mark(label=info.label, state="set_aside")})
    publish(draft, home.clip(name))
    return True


def cut_clip(path: Path, erased: RunSpans) -> None:
    """It keeps its name and its clock, so that its label, its trim and what was learned of the rest hold."""
    info = read_clip_info(path)
    if not info or not (parts := erased.inside(reach_of(info))):
        return
    gaps = [(part.start - info.start_in_run, part.end - info.start_in_run) for part in parts]
    if not erased.overlaps(info.span) and not _holds_input(path, gaps):
        return
    draft = path.with_name(f".{path.name}{UNFINISHED_SUFFIX}")
    draft.unlink(missing_ok=True)
    try:
        copy_without(path, draft, gaps)
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def copy_without(path: Path, copy: Path, gaps: Gaps) -> None:
    """Write a clip again, without the inputs in these gaps or anything that was computed from them."""
    recording, info = Recording(path), read_clip_info(path)
    assert info
    window_s, windows, attachments = WindowSpec().window_s, [], {}
    for name, content in read_attachments(path).items():
        if match := _WINDOWS_ATTACHMENT.fullmatch(name):
            window_s = float(match[1])
            if kept := [
                (t, w) for t, w in unpack_windows(content) or [] if not _meets(t - window_s, t, gaps)
            ]:
                attachments[name] = pack_windows([t for t, _ in kept], windows := [w for _, w in kept])
    writer = RecordingWriter(copy, recording.info)
    try:
        writer.add_record(CLIP_RECORD, info.model_copy(update={"signature": ""}).model_dump_json())
        still = _copy_inputs(recording, writer, gaps, window_s, (info.activity_start + info.activity_end) / 2)
        for name, content in attachments.items():
            writer.attach(name, "application/zip", content)
        if still and (picture := thumbnail(still.jpeg)):
            writer.attach(THUMBNAIL, "image/jpeg", picture)
        described = info.model_copy(
            update={"signature": pack_signature(signature_of_all(windows)) if windows else ""}
        )
        writer.add_record(CLIP_RECORD, described.model_dump_json())
        writer.finish()
    finally:
        writer.abandon()


def _copy_inputs(
    recording: Recording, writer: RecordingWriter, gaps: Gaps, window_s: float, middle_t: float
) -> Frame | None:
    """Returns the frame nearest to `middle_t`."""
    still = None
    with suppress(CutRecording):  # what cannot be read cannot be checked, so it goes too
        for item in recording.contents():
            if isinstance(item, dict):
                if not _meets(item["t"] - window_s, item["t"], gaps):
                    writer.write((), [item])
            elif isinstance(item, Input):
                for part in _outside(item, gaps):
                    writer.write([part])
                    if isinstance(part, Frame) and (
                        not still or abs(part.t - middle_t) < abs(still.t - middle_t)
                    ):
                        still = part
    return still


def _holds_input(path: Path, gaps: Gaps) -> bool:
    taken = (item.t for item in Recording(path).contents() if isinstance(item, Frame | ImuSamples))
    return any(_within(np.asarray(t), gaps).any() for t in taken)


def _outside(item: Input, gaps: Gaps) -> Iterator[Input]:
    if isinstance(item, ImuSamples):
        if (kept := ~_within(item.t, gaps)).any():
            yield ImuSamples(item.t[kept], item.values[kept])
    elif isinstance(item, SerialBytes):  # a read arrives after the samples in it were taken
        if not _meets(item.t - LATE_INPUTS_S, item.t + LATE_INPUTS_S, gaps):
            yield item
    elif not isinstance(item, Frame) or not _within(np.array(item.t), gaps):
        yield item


def _within(t: np.ndarray, gaps: Gaps) -> np.ndarray:
    return np.any([(start - SLACK_S <= t) & (t < end - SLACK_S) for start, end in gaps], axis=0)


def _meets(first: float, last: float, gaps: Gaps) -> bool:
    return any(start < last - SLACK_S and first < end - SLACK_S for start, end in gaps)
