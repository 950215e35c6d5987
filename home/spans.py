"""Spans of a run's time: the unit of erasing."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

# Times are kept to whole microseconds, so spans that only touch do not overlap.
SLACK_S = 5e-7


class RunSpan(NamedTuple):
    run: str
    start: float  # seconds from the start of that run
    end: float


class RunSpans:
    """A set of spans, with those that overlap joined."""

    def __init__(self, spans: Iterable[RunSpan] = ()) -> None:
        self._by_run: dict[str, list[RunSpan]] = {}
        for span in sorted(spans):
            joined = self._by_run.setdefault(span.run, [])
            if joined and span.start <= joined[-1].end + SLACK_S:
                joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
            else:
                joined.append(span)

    def __bool__(self) -> bool:
        return bool(self._by_run)

    def joined(self) -> list[RunSpan]:
        return [span for spans in self._by_run.values() for span in spans]

    def inside(self, span: RunSpan) -> list[RunSpan]:
        """The parts of `span` that these cover, in order."""
        spans, parts = self._by_run.get(span.run, []), []
        place = bisect_right(spans, span.start + SLACK_S, key=lambda other: other.end)
        while place < len(spans) and spans[place].start < span.end - SLACK_S:
            parts.append(
                RunSpan(span.run, max(spans[place].start, span.start), min(spans[place].end, span.end))
            )
            place += 1
        return parts

    def overlaps(self, span: RunSpan) -> bool:
        return bool(self.inside(span))

    def seconds_left_of(self, span: RunSpan) -> float:
        return span.end - span.start - sum(part.end - part.start for part in self.inside(span))
