"""Cuts a stream of signatures where they change. It needs no label, and no threshold on novelty.

The best cuts leave the least variation within stretches, at a price for each cut (optimal partitioning).
Variation counts by its logarithm, so a quiet activity and a lively one are each judged on their own scale,
and so is each sensor. A cut is likely at first, and is settled once it has stood for a while.
"""

from typing import NamedTuple

import numpy as np

from owcl.model.window import HOP_S
from owcl.stretches.signature import HALF, USUAL_VARIANCE

STRIDE_S = 2 * HOP_S  # neighbouring windows are so alike that every second one is enough

# `python -m benchmarks.stretch_settings` refits these.
CUT_PRICE = 2.0  # in seconds: a cut must pay for itself as if it made so many seconds e times as steady
SETTLE_S = 20.0
SHORTEST_BEYOND_WINDOW_S = 4.0

LEAST_VARIANCE = 0.1  # far under the usual, so that stillness is not endlessly steady
_LEAST_WINDOWS_FOR_A_VARIANCE = 4
# With no change in sight, a piece is cut off all the same, which bounds the delay and the memory.
LONGEST_OPEN_S = 90.0
PIECE_S = 60.0


class Cuts(NamedTuple):
    """In input seconds."""

    settled: float | None = None  # by this window; it will never be taken back
    likely: tuple[float, ...] = ()  # those that would stand if the input ended now, oldest first
    afresh: bool = False  # this window does not follow on from the one before


class _Sensor:
    """Running sums of one sensor's signatures, from which any stretch's variance follows."""

    def __init__(self, capacity: int) -> None:
        self.seen = False
        # Row n is about the first n windows.
        self._counts = np.zeros(capacity + 1, int)  # of those that have this sensor
        self._sums = np.zeros((capacity + 1, HALF))
        self._squared_sums = np.zeros(capacity + 1)  # the squared length of each row of `_sums`
        self._sums_of_squares = np.zeros(capacity + 1)

    def put(self, row: int, half: np.ndarray) -> None:
        self.seen = self.seen or bool(half[0])
        if self.seen:
            total = self._sums[row + 1] = self._sums[row] + half
            self._counts[row + 1] = self._counts[row] + bool(half[0])
            self._squared_sums[row + 1] = total @ total
            self._sums_of_squares[row + 1] = self._sums_of_squares[row] + half @ half

    def costs(self, starts: int, end: int, mixed: int, overlap_corrections: np.ndarray) -> np.ndarray:
        """In seconds, of the stretches from each of the first `starts` rows to `end`.

        A window that lacks the sensor costs nothing in any stretch, so a dropout makes no cut.
        """
        firsts, last = slice(mixed, mixed + starts), end - mixed
        counts = self._counts[last] - self._counts[firsts]
        products = self._sums[firsts] @ self._sums[last]
        squared_sums = self._squared_sums[firsts] + self._squared_sums[last] - 2 * products
        squares = self._sums_of_squares[last] - self._sums_of_squares[firsts]
        divisors = np.maximum(counts, 1)
        variances = (squares - squared_sums / divisors) / divisors * overlap_corrections[counts]
        variances[counts < _LEAST_WINDOWS_FOR_A_VARIANCE] = USUAL_VARIANCE
        seconds = STRIDE_S * (self._counts[end] - self._counts[:starts])
        return seconds * np.log(variances + LEAST_VARIANCE)

    def keep(self, rows: slice) -> None:
        kept = rows.stop - rows.start
        for totals in (self._counts, self._sums, self._sums_of_squares):
            totals[:kept] = totals[rows] - totals[rows.start]
        self._squared_sums[:kept] = np.square(self._sums[:kept]).sum(axis=1)


class Cutter:
    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._capacity = capacity = _strides(LONGEST_OPEN_S)
        self._shortest = _strides(window_s + SHORTEST_BEYOND_WINDOW_S)
        # The windows next to a cut show both sides, and would count against a stretch that is steady.
        self._mixed = _strides(window_s / 4)
        self._overlap_corrections = _overlap_corrections(capacity, window_s / STRIDE_S)
        self._last_t = -np.inf
        self._times: list[float] = []  # of the windows since the last settled cut
        self._sensors: list[_Sensor] = []
        self._likely: tuple[float, ...] = ()
        # Row n is about the first n of those windows.
        self._stretch_costs = np.full((capacity + 1, capacity + 1), np.inf)  # by its end, then its start
        self._best_costs = np.zeros(capacity + 1)
        self._last_cuts = [0] * (capacity + 1)  # in the best way to cut them

    def add(self, t: float, signature: np.ndarray) -> Cuts:
        """Take the window that ends at `t`."""
        if t - self._last_t > self._window_s + 1e-6:
            self._times, self._likely = [], ()
            self._sensors = [_Sensor(self._capacity), _Sensor(self._capacity)]
        self._last_t = t
        if self._times and t - self._times[-1] < STRIDE_S - HOP_S / 2:
            return Cuts(None, self._likely)
        self._append(t, signature)
        count = len(self._times)
        if count < self._shortest:
            return Cuts(afresh=count == 1)
        self._price_stretches_to(count)
        self._choose_last_cut(count)
        cuts, settled = self._best_cuts(), None
        if cuts and count - cuts[0] >= _strides(SETTLE_S):
            settled = self._settle(cuts[0])
        elif count >= _strides(LONGEST_OPEN_S):
            settled = self._settle(_strides(PIECE_S))
        self._likely = tuple(map(self._time_of, cuts if settled is None else self._best_cuts()))
        return Cuts(settled, self._likely)

    def _append(self, t: float, signature: np.ndarray) -> None:
        for sensor, half in zip(self._sensors, signature.reshape(2, HALF), strict=True):
            sensor.put(len(self._times), half)
        self._times.append(t)
        self._best_costs[len(self._times)] = np.inf

    def _price_stretches_to(self, end: int) -> None:
        """The cost of a stretch that ends here, for each start that makes it long enough."""
        starts = end - self._shortest + 1
        seen = (sensor for sensor in self._sensors if sensor.seen)
        costs = (sensor.costs(starts, end, self._mixed, self._overlap_corrections) for sensor in seen)
        self._stretch_costs[end, :starts] = sum(costs) + CUT_PRICE

    def _choose_last_cut(self, end: int) -> None:
        starts = end - self._shortest + 1
        costs = self._best_costs[:starts] + self._stretch_costs[end, :starts]
        self._last_cuts[end] = best = int(costs.argmin())
        self._best_costs[end] = costs[best]

    def _best_cuts(self) -> list[int]:
        cuts, cut = [], len(self._times)
        while cut := self._last_cuts[cut]:
            cuts.append(cut)
        return cuts[::-1]

    def _settle(self, cut: int) -> float:
        """Forget all before the cut, and choose the later cuts again with it as their start."""
        time, kept = self._time_of(cut), len(self._times) - cut + 1
        del self._times[:cut]
        for sensor in self._sensors:
            sensor.keep(slice(cut, cut + kept))
        self._stretch_costs[:kept, :kept] = self._stretch_costs[cut : cut + kept, cut : cut + kept]
        self._best_costs[1:] = np.inf
        for end in range(self._shortest, kept):
            self._choose_last_cut(end)
        return time

    def _time_of(self, cut: int) -> float:
        """Between the middles of the windows on either side, on the grid of decisions."""
        middle = self._times[cut] - (self._window_s + STRIDE_S) / 2
        return round(round(middle / HOP_S) * HOP_S, 6)


def _strides(seconds: float) -> int:
    return round(seconds / STRIDE_S)


def _overlap_corrections(most: int, strides_in_a_window: float) -> np.ndarray:
    """For each count of windows, what undoes the variance that their overlap hides.

    Without it any short stretch would look steadier than the long one that it is part of.
    """
    counts, apart = np.arange(most + 1)[:, None], np.arange(1, most)
    shared = (1 - apart / strides_in_a_window).clip(0)
    overlap = counts[:, 0] + 2 * ((counts - apart).clip(0) * shared).sum(axis=1)
    return 1 / (1 - overlap / counts[:, 0].clip(1) ** 2).clip(0.05)
