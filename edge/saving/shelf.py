"""The clips that a home keeps: their names, the hourly budget, and the disk quota."""

import errno
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path

import numpy as np

from owcl.edge.saving.clip_budget import ClipBudget
from owcl.edge.saving.open_clip import OpenClip
from owcl.edge.settings import ClipSettings
from owcl.errors import UserError
from owcl.events import ClipEvent, ClipRemovedEvent, ClipSkippedEvent, Event
from owcl.files import UNFINISHED_SUFFIX, is_there, locked, write_atomically
from owcl.home.clips.cutting import publish_clip
from owcl.home.clips.file import ClipInfo
from owcl.home.clips.index import OPEN_SUFFIX, StoredClip, list_clips, next_number
from owcl.home.erased import ErasedMeanwhile
from owcl.home.folder import Home
from owcl.home.labels import read_marks
from owcl.home.spans import RunSpan
from owcl.log import log
from owcl.stretches.signature import NEAR_DUPLICATE, similarity

GB = 1e9
COMPARED_AT_ONCE = 256
PROBE_BYTES = 1 << 16


class Shelf:
    """Without a home it goes through the same choices, and keeps nothing."""

    def __init__(self, home: Home | None, settings: ClipSettings, emit: Callable[[Event], None]) -> None:
        self._home = home
        self._settings = settings
        self._emit = emit
        self._budget = ClipBudget(settings.per_hour)
        self._clips: dict[str, StoredClip] = {}  # by digest, oldest first
        self._left_open_bytes = 0
        self.erased = ErasedMeanwhile(home)
        with suppress(OSError):  # the run must start; saving will report it
            self._reload()
        with self._removable() as (_, unlabelled):
            for clip in unlabelled:
                if (signature := clip.info.signature_vector) is not None:
                    self._budget.remember(clip.digest, signature)

    def draft_path(self, t: float) -> Path | None:
        """Where the next clip is written until it is whole."""
        if not self._home:
            return None
        self._take_stock()
        self.make_room(0, t)
        return self._home.clips / f"{next_number(self._home)}{OPEN_SUFFIX}"

    def similarities(self, signature: np.ndarray) -> np.ndarray:
        """To each clip that is kept."""
        kept = [v for clip in self._clips.values() if (v := clip.info.signature_vector) is not None]
        return similarity(signature, np.array(kept)) if kept else np.zeros(0)

    def reports_again(self, span: RunSpan) -> bool:
        """Whether an earlier pass over the same run collected a clip of this span. It is then reported."""
        for clip in self._clips.values():
            if clip.info.run == span.run and clip.info.reason in ("collected", "check"):
                own = clip.info.span
                if span.start <= (own.start + own.end) / 2 < span.end and self._is_present(clip):
                    self._emit(self._clip_event(own.start, own.end, clip.info, clip))
                    return True
        return False

    def put(self, clip: OpenClip, info: ClipInfo) -> None:
        """Keep a finished clip, if the budget has room for it. Examples are always kept."""
        digest, signature = clip.digest, info.signature_vector
        displaced: tuple[str, ...] = ()
        if info.label is None:
            admission = self._budget.admit(clip.end, digest, info.novelty, signature)
            if not admission.keep:
                clip.discard()
                self._emit(ClipSkippedEvent(t=clip.end, start=clip.start, end=clip.end))
                return
            displaced = admission.evict
        if digest in self._clips and self._is_present(self._clips[digest]):
            clip.discard()
        elif not self._store(clip, info, digest):
            return
        self._emit(self._clip_event(clip.start, clip.end, info, self._clips[digest]))
        if displaced:
            with self._removable() as (trash, unlabelled):
                for other in trash + unlabelled:
                    if other.digest in displaced:
                        self._remove(other, clip.end, "the hourly budget")

    def withdraw(self, digests: Iterable[str], t: float) -> None:
        """Remove the clips of an example that was cancelled."""
        for digest in digests:
            if clip := self._clips.get(digest):
                self._remove(clip, t, "a cancelled example")

    def make_room(self, open_bytes: int, t: float) -> None:
        """Remove clips that have no label until the quota and the free-space floor hold, or raise OSError."""
        with self._surplus(open_bytes) as (limit, needed, clips):
            for clip in clips:
                self._remove(clip, t, limit)
                needed -= clip.size
                if needed <= 0:
                    return

    def check_disk(self) -> None:
        """Raise OSError unless a clip could be saved now. Nothing is removed before one needs the room."""
        if not self._home:
            return
        self._take_stock()
        with self._surplus(0) as (_, needed, _):
            if needed <= 0:
                probe = self._home.clips / f".probe{UNFINISHED_SUFFIX}"
                write_atomically(probe, bytes(PROBE_BYTES))
                probe.unlink()

    @contextmanager
    def _surplus(self, open_bytes: int) -> Iterator[tuple[str, float, Iterable[StoredClip]]]:
        """The tighter limit, the bytes that it is passed by, and the clips that may go for it, in order."""
        limit, needed = self._shortfall(open_bytes)
        if needed > 0:
            self._reload()  # the user may have removed some
            limit, needed = self._shortfall(open_bytes)
        if needed <= 0:
            yield limit, needed, ()
            return
        with self._removable() as (trash, unlabelled):
            if needed > sum(clip.size for clip in trash + unlabelled):
                cause = f"{limit} is reached, and removing unlabelled clips is not enough"
                raise OSError(errno.ENOSPC, cause)
            yield limit, needed, chain(trash, _near_duplicates_first(unlabelled))

    def _shortfall(self, open_bytes: int) -> tuple[str, float]:
        assert self._home
        used = open_bytes + self._left_open_bytes + sum(clip.size for clip in self._clips.values())
        over = used - self._settings.quota_gb * GB
        under = self._settings.free_floor_gb * GB - shutil.disk_usage(self._home.clips).free
        return ("the clip quota", over) if over >= under else ("the free-space floor", under)

    def _take_stock(self) -> None:
        """No clip is open now, so any draft awaits repair at the next start."""
        assert self._home
        self._reload()  # edge-teach may have added some
        self._left_open_bytes = sum(path.stat().st_size for path in self._home.clips.glob("*" + OPEN_SUFFIX))

    def _store(self, clip: OpenClip, info: ClipInfo, digest: str) -> bool:
        """False if it was erased while it was open."""
        clip.finish(info)
        number, size = f"{len(self._clips):07d}", 0
        if clip.writer and self._home:
            draft, number = clip.writer.path, clip.writer.path.stem
            with suppress(FileNotFoundError):  # erasing takes over the draft of a writer that is stuck
                self.make_room(size := draft.stat().st_size, clip.end)
            with locked(self._home.clips):
                if not publish_clip(self._home, draft, f"{number}-{digest}", self.erased.look()):
                    return False
        self._clips.pop(digest, None)
        self._clips[digest] = StoredClip(f"{number}-{digest}", size, info)
        return True

    def _clip_event(self, start: float, end: float, info: ClipInfo, stored: StoredClip) -> Event:
        return ClipEvent(
            t=end,
            start=start,
            end=end,
            path=self._path(stored),
            reason=info.reason,
            activity_start=round(start + info.activity_start, 6),
            activity_end=round(start + info.activity_end, 6),
        )

    def _remove(self, clip: StoredClip, t: float, limit: str) -> None:
        if path := self._path(clip):
            path.unlink(missing_ok=True)
        del self._clips[clip.digest]
        start = clip.info.start_in_run
        self._emit(ClipRemovedEvent(t=t, start=start, path=path, cause=limit))

    @contextmanager
    def _removable(self) -> Iterator[tuple[list[StoredClip], list[StoredClip]]]:
        """The clips in the trash, and those with no label. Nobody can label one meanwhile."""
        with locked(self._home.clips) if self._home and self._clips else nullcontext():
            try:
                marks = read_marks(self._home) if self._home else {}
                marked = [(clip, clip.mark(marks)) for clip in self._clips.values()]
            except (UserError, OSError) as error:
                log.warning("no clip is removed while the labels cannot be read: %s", error)
                marked = []
            trash = [clip for clip, mark in marked if mark.state == "trashed"]
            yield trash, [clip for clip, mark in marked if mark.state != "trashed" and mark.label is None]

    def _reload(self) -> None:
        if self._home:
            self._clips = {clip.digest: clip for clip in list_clips(self._home, self._clips.values())}

    def _path(self, clip: StoredClip) -> Path | None:
        return self._home.clip(clip.name) if self._home else None

    def _is_present(self, clip: StoredClip) -> bool:
        path = self._path(clip)
        return path is None or is_there(path)


def _near_duplicates_first(clips: list[StoredClip]) -> Iterator[StoredClip]:
    """The order of removal: those that a newer clip repeats, then the rest, oldest first in each."""
    signed = [clip for clip in clips if clip.info.signature_vector is not None]
    signatures = np.array([clip.info.signature_vector for clip in signed])
    repeated: set[str] = set()
    for first in range(0, len(signed), COMPARED_AT_ONCE):  # the first block usually makes room enough
        block = similarity(signatures[first : first + COMPARED_AT_ONCE], signatures[first:])
        for row in np.flatnonzero(np.triu(block >= NEAR_DUPLICATE, 1).any(axis=1)):
            repeated.add(signed[first + row].name)
            yield signed[first + row]
    yield from (clip for clip in clips if clip.name not in repeated)
