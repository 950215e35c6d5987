"""Keeps a short clip of each stretch that may be worth a question, once the stretch is finished.

That is one that is new, or one that the model only thinks that it knows. It is all that a starter saves.
"""

import math
from collections import deque
from collections.abc import Callable

from owcl.edge.loop import Step
from owcl.edge.saving.open_clip import OpenClip
from owcl.edge.saving.shelf import Shelf
from owcl.edge.saving.spans import ClipSpan
from owcl.edge.stretching import Stretch, Stretcher
from owcl.home.spans import RunSpan
from owcl.sensors.files.replay import SAMPLED_FPS
from owcl.sensors.grid import RateCap, slot_of, slot_start
from owcl.sensors.inputs import Frame, Input, SerialBytes
from owcl.stretches.signature import NEAR_DUPLICATE

CLIP_S = 40.0  # a longer one teaches no more
# Nothing more is collected of an activity that has so many clips so alike.
ALIKE, ENOUGH_ALIKE = 0.7, 4
UNREAD_CLIP_S = 8.0
_IN_ANOTHER_CLIP_SHARE = 0.8

OpenClipAt = Callable[[ClipSpan, float, Step], OpenClip]  # for a span, from a time, as of a step


class Collector:
    def __init__(self, shelf: Shelf, run: str, open_clip: OpenClipAt, max_length_s: float) -> None:
        self._run = run
        self._shelf, self._open_clip, self._clip_s = shelf, open_clip, min(CLIP_S, max_length_s)
        self._stretcher = Stretcher()
        # A cut settles long after it, so only the frames that the model sampled are held until then.
        self._steps: deque[Step] = deque()
        self._sampled = RateCap(SAMPLED_FPS)
        self._saved: deque[ClipSpan] = deque()  # recently, by the clipper

    @property
    def held_from(self) -> float:
        return self._steps[0].start if self._steps else math.inf

    def note_saved(self, span: ClipSpan) -> None:
        """A span that goes on is noted again as it grows."""
        if self._saved and self._saved[-1].start == span.start:
            self._saved.pop()
        self._saved.append(span)

    def add(self, step: Step) -> None:
        kept = [item for item in step.inputs if self._is_wanted(item)]
        self._steps.append(step.with_inputs(kept))
        for stretch in self._stretcher.add(step):
            self._collect(stretch)
        since = self._stretcher.open_since
        if since is None and _has_only_unread_video(step):
            if step.t - self._steps[0].start > UNREAD_CLIP_S - 1e-6:
                self._save(ClipSpan("collected", self._steps[0].start, step.t, True))
                self._steps.clear()
            return
        keep_from = step.t - step.bundle.manifest.window.window_s if since is None else since
        while self._steps[0].t < min(keep_from, step.t):
            self._steps.popleft()
        while self._saved and self._saved[0].end < keep_from:
            self._saved.popleft()

    def finish(self) -> None:
        for stretch in self._stretcher.finish():
            self._collect(stretch)
        self.abandon()

    def abandon(self) -> None:
        self._stretcher = Stretcher()
        self._steps.clear()

    def _is_wanted(self, item: Input) -> bool:
        return self._sampled.admits(item.t) if isinstance(item, Frame) else not isinstance(item, SerialBytes)

    def _collect(self, stretch: Stretch) -> None:
        if self._is_saved(stretch) or (stretch.label and stretch.namer.is_sure_of(stretch.signature)):
            return
        if self._shelf.reports_again(RunSpan(self._run, stretch.start, stretch.end)):
            return
        alike = self._shelf.similarities(stretch.signature)
        if (alike >= NEAR_DUPLICATE).any() or (alike >= ALIKE).sum() >= ENOUGH_ALIKE:
            return
        spare_s = max(0.0, stretch.end - stretch.start - self._clip_s)
        start = slot_start(slot_of(max(stretch.start + spare_s / 2, self._steps[0].start)))
        end = min(stretch.end, start + self._clip_s)
        novelty = 1 - float(alike.max(initial=0))
        self._save(ClipSpan("check" if stretch.label else "collected", start, end, True, novelty))

    def _save(self, span: ClipSpan) -> None:
        clip = self._open_clip(span, span.start, self._steps[-1])
        try:
            for step in self._steps:
                if step.t >= span.start and step.start < span.end - 1e-6:
                    clip.add(step)
            self._shelf.put(clip, clip.describe(span.start, span.end, span.novelty))
        except OSError:
            clip.discard()
            raise

    def _is_saved(self, stretch: Stretch) -> bool:
        """Whether an example holds any of it, or a novel clip shows it and little else."""
        for span in self._saved:
            shared_s = min(span.end, stretch.end) - max(span.start, stretch.start)
            longer_s = max(span.end - span.start, stretch.end - stretch.start)
            if shared_s > (0 if span.reason == "example" else _IN_ANOTHER_CLIP_SHARE * longer_s):
                return True
        return False


def _has_only_unread_video(step: Step) -> bool:
    """A starter with no frame encoder cuts no stretch from video alone, which a later model can learn."""
    manifest = step.bundle.manifest
    if manifest.encoder or manifest.activities:
        return False
    return any(isinstance(item, Frame) for item in step.inputs)
