"""Keeps the pre-roll ring, and cuts the chosen spans out of it into clips."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from owcl.edge.episodes import EpisodeSettings
from owcl.edge.loop import Step
from owcl.edge.saving.collector import Collector
from owcl.edge.saving.examples import ExampleQueue, ExampleSpan
from owcl.edge.saving.open_clip import OpenClip
from owcl.edge.saving.shelf import Shelf
from owcl.edge.saving.spans import ClipSpan, NovelSpans
from owcl.edge.settings import ClipSettings
from owcl.home.clips.file import ClipInfo
from owcl.home.spans import RunSpan
from owcl.model.window import HOP_S
from owcl.sensors.grid import slot_of, slot_start
from owcl.sensors.inputs import Tick
from owcl.sensors.recording.format import RecordingInfo


class Clipper:
    def __init__(
        self,
        shelf: Shelf,
        examples: ExampleQueue,
        settings: ClipSettings,
        episodes: EpisodeSettings,
        recording: RecordingInfo,
        origin: Callable[[], float],
    ) -> None:
        """`origin` gives the wall clock at the run's second 0, which may be set after the run has begun."""
        self._origin = origin
        self._shelf = shelf
        self._settings = settings
        self._episodes = episodes
        self._recording = recording
        self.examples = examples
        self._collector = Collector(shelf, recording.run, self._new_clip, settings.max_length_s)
        self._ring: deque[Step] = deque()
        self._chooser: NovelSpans | ExampleSpan | None = None
        self._span: ClipSpan | None = None
        self._clip: OpenClip | None = None
        self._written_t = 0.0  # the end of the last step that the open clip holds

    @property
    def span(self) -> ClipSpan | None:
        """What is being saved now."""
        return self._span

    def add(self, step: Step) -> None:
        if self._meets_erased(step):
            return
        chooser = self._chooser_for(step)
        self._ring.append(step)
        for span in chooser.update(self._ring):
            self._follow(span)
        self._cut()
        self._collector.add(step)
        keep_s = max(chooser.lookback_s, step.bundle.manifest.window.window_s) + self._settings.pre_roll_s
        keep_from = min(step.t - keep_s - HOP_S, self._written_t if self._clip else step.t)
        while self._ring[0].t < keep_from:
            self._ring.popleft()

    def flush(self) -> None:
        if self._clip and self._clip.writer:
            self._clip.writer.flush()
            self._shelf.make_room(self._clip.writer.size, self._clip.end)

    def check_disk(self) -> None:
        self._shelf.check_disk()

    def interrupt(self) -> None:
        self.finish()

    def finish(self) -> None:
        """Close the clip in progress, and forget the pre-roll."""
        self._close_span()
        self._ring.clear()
        self._collector.finish()

    def abandon(self) -> None:
        """After a disk error. What reached the disk is repaired at the next start."""
        if self._clip and self._clip.writer:
            self._clip.writer.abandon()
        self._chooser = self._clip = self._span = None
        self._ring.clear()
        self._collector.abandon()

    def _meets_erased(self, step: Step) -> bool:
        """Whether this step is erased. If anything else that is held is, the clip in progress is closed."""
        erased, run = self._shelf.erased.look(), self._recording.run
        if not erased:
            return False
        held_from = self._clip.start if self._clip else (self._ring[0] if self._ring else step).start
        if erased.overlaps(RunSpan(run, min(self._collector.held_from, step.start), step.t)):
            self._collector.abandon()
        if erased.overlaps(RunSpan(run, held_from, step.t)):
            self.finish()
        return erased.overlaps(RunSpan(run, step.start, step.t))

    def _chooser_for(self, step: Step) -> NovelSpans | ExampleSpan:
        if example := self.examples.covering(step):
            if self._chooser is not example:
                self._close_span()
                self._chooser = example
        elif isinstance(self._chooser, ExampleSpan):
            self.finish()
        elif self._ring and self._ring[-1].bundle is not step.bundle:
            self._close_span()  # scores of two models do not belong in one episode
        if self._chooser is None:
            self._chooser = NovelSpans(self._episodes, step.bundle)
        return self._chooser

    def _close_span(self) -> None:
        chooser = self._chooser
        if chooser and self._ring:
            for span in chooser.finish(self._ring):
                self._follow(span)
            self._cut()
        self._finish_clip()
        if isinstance(chooser, ExampleSpan) and chooser.cancelled:
            self._shelf.withdraw(chooser.pieces, self._written_t)
        self._chooser = self._span = None

    def _follow(self, span: ClipSpan) -> None:
        if self._span and span.start > self._until(self._span):
            self._cut()
            self._finish_clip()
            self._span = None
        # An episode that begins within the last one's post-roll goes on in the same clip.
        if self._span and self._span.start != span.start:
            span = replace(span, start=self._span.start)
        self._span = span
        self._collector.note_saved(self._span)

    def _until(self, span: ClipSpan) -> float:
        return span.end + (self._settings.post_roll_s if span.reason == "novel" else 0) - 1e-6

    def _cut(self) -> None:
        """Write what the span covers so far. Later steps wait in the ring, as it may not grow to them."""
        if not (span := self._span):
            return
        if not self._clip:
            self._open_clip(span, span.start - (self._settings.pre_roll_s if span.reason == "novel" else 0))
        while self._write_until(self._until(span)):
            split_t = self._written_t
            self._finish_clip()
            # The pieces overlap by a window, so that each window is whole in one of them.
            self._open_clip(span, split_t - self._ring[-1].bundle.manifest.window.window_s)
        if span.final and self._ring[-1].t >= self._until(span):
            self._finish_clip()
            self._span = None

    def _write_until(self, until: float) -> bool:
        """True if the clip is full and the span goes on."""
        assert self._clip and self._span
        for step in self._ring:
            if step.t > self._written_t and step.start < until:
                full = self._clip.end - self._clip.start > self._settings.max_length_s - 1e-6
                if full:
                    return step.start < self._span.end
                if not all(isinstance(item, Tick) for item in step.inputs):
                    self._clip.add(step)
                self._written_t = step.t
        return False

    def _open_clip(self, span: ClipSpan, wanted_start: float) -> None:
        start = slot_start(slot_of(max(wanted_start, self._ring[0].start)))
        self._clip = self._new_clip(span, start, self._ring[-1])
        self._written_t = start - 1e-6  # the step that ends here may hold inputs from just after its tick

    def _new_clip(self, span: ClipSpan, start: float, latest: Step) -> OpenClip:
        model = latest.bundle.version
        origin_ns = self._recording.origin_ns + 1000 * round(start * 1e6)
        recording = self._recording.model_copy(update={"origin_ns": origin_ns, "model": model})
        info = ClipInfo(
            reason=span.reason,
            label=span.label,
            run=recording.run,
            model=model,
            start_in_run=start,
            wall_clock=self._origin() + start,
            activity_start=round(max(0.0, span.start - start), 6),
        )
        can_be_kept = span.label is not None or self._settings.per_hour != 0
        return OpenClip(self._shelf.draft_path(latest.t) if can_be_kept else None, recording, info)

    def _finish_clip(self) -> None:
        clip, span = self._clip, self._span
        example = self._chooser if isinstance(self._chooser, ExampleSpan) else None
        if clip and span and clip.end > clip.start and not (example and example.cancelled):
            self._shelf.put(clip, clip.describe(span.start, span.end, span.novelty))
            if example:
                example.add_piece(clip.digest, clip.start, clip.end)
        elif clip:
            clip.discard()
        self._clip = None
