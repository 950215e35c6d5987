"""A clip while it is being written."""

import hashlib
from collections import Counter
from pathlib import Path

import numpy as np

from owcl.edge.loop import Decision, Step
from owcl.edge.saving.bystanders import as_stored
from owcl.home.clips.file import (
    CLIP_RECORD,
    THUMBNAIL,
    ClipInfo,
    pack_signature,
    pack_windows,
    windows_attachment,
)
from owcl.model.jpeg import thumbnail
from owcl.sensors.inputs import Frame, ImuSamples, Input, Tick
from owcl.sensors.recording.format import RecordingInfo
from owcl.sensors.recording.writer import RecordingWriter
from owcl.stretches.signature import mean_signature


class OpenClip:
    """Without a `path` nothing is written. The clip is still measured, and is named by its start."""

    def __init__(self, path: Path | None, recording: RecordingInfo, info: ClipInfo) -> None:
        self.start = self.end = info.start_in_run
        self._info = info
        self._pictures = recording.pictures
        self._digest = hashlib.sha256(((info.label or "") if path else repr(self.start)).encode())
        self._decisions: list[Decision] = []
        self._windows_name, self._window_s = "", 0.0
        self._stills: list[Frame] = []
        self.writer = RecordingWriter(path, recording, self.start) if path else None
        if self.writer:
            self.writer.add_record(CLIP_RECORD, info.model_dump_json())

    @property
    def digest(self) -> str:
        """Names the clip by its label, frames and samples, so that the same input is never saved twice."""
        return self._digest.hexdigest()[:12]

    def add(self, step: Step) -> None:
        if (name := windows_attachment(step.bundle)) != self._windows_name:
            self._windows_name, self._decisions = name, []
        self._window_s = step.bundle.manifest.window.window_s
        first_whole_t = self.start + self._window_s - 1e-6
        self._decisions += [decision for decision in step.decisions if decision.t >= first_whole_t]
        self.end = max(self.end, step.t)
        if self.writer:
            self._write(self.writer, step)

    def _write(self, writer: RecordingWriter, step: Step) -> None:
        inputs = [kept for item in step.inputs if (kept := _from(self.start, item))]
        for item in inputs:
            if isinstance(item, ImuSamples):
                self._digest.update(item.values.tobytes())
        if still := next((item for item in inputs if isinstance(item, Frame)), None):
            self._digest.update(still.jpeg)
        stored = as_stored(inputs, self._pictures)
        self._stills += [item for item in stored if isinstance(item, Frame)][:1]
        writer.write(stored, [each.event.as_dict() for each in step.decisions if each.t > self.start])

    def describe(self, activity_start: float, activity_end: float, novelty: float) -> ClipInfo:
        start, end = max(self.start, activity_start), min(self.end, activity_end)
        within = [d for d in self._decisions if start < d.t <= end] or self._decisions
        usable = [decision for decision in within if decision.window.sensors]
        whole = [decision for decision in usable if decision.t > start + self._window_s - 1e-6]
        signatures = np.array([decision.verdict.signature for decision in whole or usable])
        labels = Counter(decision.verdict.label for decision in within).most_common(1)
        measured = {
            "duration_s": round(self.end - self.start, 6),
            "activity_start": round(start - self.start, 6),
            "activity_end": round(max(start, end) - self.start, 6),
            "nearest": labels[0][0] if labels else None,
            "novelty": novelty,
            "signature": pack_signature(mean_signature(signatures)) if usable else "",
        }
        return self._info.model_copy(update=measured)

    def finish(self, info: ClipInfo) -> None:
        if not self.writer:
            return
        middle_t = self.start + (info.activity_start + info.activity_end) / 2
        still = min(self._stills, key=lambda frame: abs(frame.t - middle_t), default=None)
        if usable := [decision for decision in self._decisions if decision.window.sensors]:
            ends = [round(decision.t - self.start, 6) for decision in usable]
            windows = pack_windows(ends, [decision.window for decision in usable])
            self.writer.attach(self._windows_name, "application/zip", windows)
        finish_clip(self.writer, info, still)

    def discard(self) -> None:
        if self.writer:
            self.writer.abandon()
            self.writer.path.unlink(missing_ok=True)


def finish_clip(writer: RecordingWriter, info: ClipInfo, still: Frame | None) -> None:
    if still and (picture := thumbnail(still.jpeg)):
        writer.attach(THUMBNAIL, "image/jpeg", picture)
    writer.add_record(CLIP_RECORD, info.model_dump_json())
    writer.finish()


def _from(start: float, item: Input) -> Input | None:
    """The part of an input that belongs to a clip that begins at `start`."""
    if isinstance(item, ImuSamples):
        first = np.searchsorted(item.t, start)
        return ImuSamples(item.t[first:], item.values[first:]) if first < len(item.t) else None
    if isinstance(item, Tick):
        return item if item.t > start else None
    return item if item.t >= start else None
