"""Counts what a run did, in memory that does not grow with its length."""

import math
from collections import Counter

from owcl.edge.loop import Step
from owcl.events import Event, SummaryEvent
from owcl.sensors.inputs import Frame, ImuSamples

LATENCY_BINS_PER_DECADE = 100


class Summary:
    def __init__(self) -> None:
        self.t = 0.0
        self.counts: Counter[str] = Counter()
        self._labels: Counter[str] = Counter()
        self._latency_bins: Counter[int] = Counter()

    def count_inputs(self, step: Step) -> None:
        self.t = step.t
        for item in step.inputs:
            if isinstance(item, Frame):
                self.counts["frames"] += 1
            elif isinstance(item, ImuSamples):
                self.counts["imu_samples"] += len(item.t)

    def count_event(self, event: Event) -> None:
        self.counts[event.type] += 1
        if event.type == "decision" and event.novel:
            self.counts["novel"] += 1
        elif event.type == "decision" and event.label is not None:
            self._labels[event.label] += 1
        elif event.type == "sensor" and event.state == "dropped":
            self.counts[f"dropped_{event.sensor}"] += event.count

    def count_latency(self, seconds: float) -> None:
        self._latency_bins[math.ceil(LATENCY_BINS_PER_DECADE * math.log10(max(seconds, 1e-6)))] += 1

    def event(self) -> SummaryEvent:
        counts = self.counts
        return SummaryEvent(
            t=self.t,
            decisions=counts["decision"],
            novel=counts["novel"],
            labels=dict(self._labels.most_common()),
            clips=counts["clip"],
            clips_skipped=counts["clip_skipped"],
            clips_removed=counts["clip_removed"],
            frames=counts["frames"],
            imu_samples=counts["imu_samples"],
            drops={
                "frames": counts["dropped_camera"],
                "damaged_imu_packets_or_rows": counts["dropped_imu"],
                "unsaved_frames": counts["unsaved_frames"],
                "unsaved_steps": counts["unsaved_steps"],
            },
            latency_ms={f"p{percent}": self._latency_ms(percent) for percent in (50, 95, 99)},
        )

    def _latency_ms(self, percent: int) -> float | None:
        remaining = self._latency_bins.total() * percent / 100
        for index, count in sorted(self._latency_bins.items()):
            remaining -= count
            if remaining <= 0:
                return round(1000 * 10 ** (index / LATENCY_BINS_PER_DECADE), 2)
        return None
