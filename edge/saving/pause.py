"""The privacy pause, as spans of input time, so that it holds for what was captured in it, however late
that reaches the disk."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from owcl.events import Event, SavingEvent
from owcl.files import is_there

LOOK_EVERY_S = 0.6  # the saver also looks, after each step
MAX_UNSEEN_S = 1.0  # after a longer time without a look, a whole pause may have been missed


class Pauses:
    """Each span runs from the last look that found no `marker` to the next that finds none.

    `clock` gives the input's time now. Without a marker there is never a pause.
    """

    def __init__(
        self, marker: Path | None, clock: Callable[[], float], emit: Callable[[Event], None]
    ) -> None:
        self._marker, self._clock, self._emit = marker, clock, emit
        self._folder = marker and marker.parent
        self._spans: tuple[tuple[float, float], ...] = ()  # replaced whole, so that readers need no lock
        self._lock = threading.Lock()
        self._clear_t = -math.inf
        self._looked_at = time.monotonic()
        self._folder_changed_ns: int | None = None

    @property
    def paused(self) -> bool:
        """At the last look."""
        return self.ever and self._spans[-1][1] == math.inf

    @property
    def ever(self) -> bool:
        """Whether this run has had a pause."""
        return bool(self._spans)

    def first_within(self, start: float, end: float) -> float | None:
        """When the first pause that overlaps this time began. It never touches the disk."""
        first = None
        for since, until in reversed(self._spans):
            if until <= start:
                break
            if since < end:
                first = since
        return first

    def overlap(self, start: float, end: float) -> bool:
        return self.first_within(start, end) is not None

    def look(self) -> None:
        """Bring the spans up to now. It may wait for a slow card, so a live loop never calls it."""
        if not self._marker or not self._folder:
            return
        with self._lock:
            t, looked_at = self._clock(), time.monotonic()
            try:
                changed_ns = self._folder.stat().st_mtime_ns
                marked = is_there(self._marker)
            except OSError:  # a failing card must neither end the pause nor the run
                return
            # Making or removing the marker changes its folder, which is the only trace of a missed pause.
            unseen = time.monotonic() - self._looked_at > MAX_UNSEEN_S
            missed = unseen and self._folder_changed_ns not in (None, changed_ns)
            self._looked_at, self._folder_changed_ns = looked_at, changed_ns
            if (marked or missed) and not self.paused:
                self._spans += ((self._clear_t, math.inf),)
                self._report(t if marked else self._clear_t)
            if self.paused and not marked:
                t = self._clock()
                self._spans = (*self._spans[:-1], (self._spans[-1][0], t))
                self._report(t)
            if not marked:
                self._clear_t = t

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Looks on a thread of its own, so that no pause is missed while the writer or the loop stalls."""
        done = threading.Event()

        def watch() -> None:
            while not done.is_set():
                self.look()
                time.sleep(LOOK_EVERY_S)  # on Python 3.10, an event's timeout follows the wall clock

        if self._marker:
            threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _report(self, t: float) -> None:
        state: Literal["paused", "resumed"] = "paused" if self.paused else "resumed"
        self._emit(SavingEvent(t=round(t, 3), what="everything", state=state, detail="the privacy pause"))
