"""What the wearer is doing now. It cannot wait for a cut to settle, and must not flicker as windows do.

A plain change shows in two windows running, and is told at once. A slight one is told when the stretch
that it begins has another name.
"""

from bisect import bisect_left
from dataclasses import dataclass
from operator import sub

import numpy as np

from owcl.model.window import HOP_S
from owcl.stretches.cutter import LONGEST_OPEN_S, STRIDE_S, Cuts
from owcl.stretches.namer import MOST_FLAGGED_SHARE, Namer
from owcl.stretches.signature import HALF, SIZE, mean_of_sum

# In the namer's margins. `python -m benchmarks.stretch_settings` refits these.
QUICK_LEAD = 0.4  # of another activity over the steady one, in single windows
SLOW_LEAD = 0.3  # likewise, in the whole stretch so far
# One window is noisy, and so looks less like its activity than a stretch does. Its mean with others less so.
ONE_WINDOW_ALLOWANCE = 3.0

LEAST_WINDOWS_OF_A_STRETCH = 5
_QUICK_CUT_S = 12.0  # for so long a quick change stands in for the cut that the cutter has yet to see
_MOST_WINDOWS = round(LONGEST_OPEN_S / STRIDE_S)


@dataclass(frozen=True)
class SteadyActivity:
    since: float
    label: str | None  # None for something new


class Steady:
    """Use a new one after a gap in the input."""

    def __init__(self, window_s: float) -> None:
        self.now: SteadyActivity | None = None
        self._window_s = window_s
        self._beyond_mixed = round(window_s / STRIDE_S) + 1
        self._times: list[float] = []
        self._flags: list[bool] = []
        # Row n is about the first n of those windows: their signatures' sum, and how many have each sensor.
        self._sums = np.zeros((2 * _MOST_WINDOWS + 1, SIZE))
        self._counts = [(0, 0)]
        self._settled = self._quick_cut = -np.inf
        self._challenger: int | None = None  # the option that led clearly in the last window

    def add(
        self, t: float, signature: np.ndarray, flagged: bool, cuts: Cuts, namer: Namer
    ) -> SteadyActivity | None:
        """Take the window that ends at `t`, and whether MoAS flagged it. Returns the change that it shows."""
        if not self._times:
            self._settled = round(t - self._window_s, 6)
        self._settled = max(self._settled, cuts.settled or self._settled)
        if self._times and t - self._times[-1] < STRIDE_S - HOP_S / 2:
            return None
        self._remember(t, signature, flagged)
        change = self._look(t, signature, max([self._settled, *cuts.likely]), namer)
        if not change or (self.now and change.label == self.now.label):
            return None
        self.now = SteadyActivity(max(change.since, (self.now or change).since), change.label)
        return self.now

    def _remember(self, t: float, signature: np.ndarray, flagged: bool) -> None:
        if len(self._times) == 2 * _MOST_WINDOWS:
            del self._times[:_MOST_WINDOWS], self._flags[:_MOST_WINDOWS], self._counts[:_MOST_WINDOWS]
            self._sums[: _MOST_WINDOWS + 1] = self._sums[_MOST_WINDOWS:]
        row, (cameras, imus) = len(self._times), self._counts[-1]
        np.add(self._sums[row], signature, out=self._sums[row + 1])
        self._counts.append((cameras + bool(signature[0]), imus + bool(signature[HALF])))
        self._times.append(t)
        self._flags.append(flagged)

    def _look(self, t: float, signature: np.ndarray, start: float, namer: Namer) -> SteadyActivity | None:
        if not namer.names:
            return SteadyActivity(start, None)
        if t - self._quick_cut < _QUICK_CUT_S:
            start = max(start, self._quick_cut)
        count = len(self._times)
        first = min(bisect_left(self._times, start + self._window_s - 1e-6), count - 1)
        counts = list(map(sub, self._counts[count], self._counts[first]))
        means = np.array([signature, mean_of_sum(self._sums[count] - self._sums[first], counts)])
        window, stretch = map(
            _support, namer.margins(means).tolist(), (self._flags[-1:], self._flags[first:])
        )
        options: list[str | None] = [*namer.names, None]
        by_window, by_stretch = window.index(max(window)), stretch.index(max(stretch))
        if self.now is None or self.now.label not in options:  # a new model may have renamed it
            return SteadyActivity(start, options[by_stretch]) if count > 1 else None

        # Windows that show two activities at once are flagged too, so it takes more than a window's worth.
        if self.now.label and self._flags[-self._beyond_mixed :].count(True) == self._beyond_mixed:
            self._quick_cut = round(t - self._window_s, 6)
            return SteadyActivity(round(self._times[-self._beyond_mixed] - STRIDE_S, 6), None)
        steady = options.index(self.now.label)
        lead = window[by_window] - (0.0 if self.now.label is None else window[steady])
        earlier, self._challenger = (
            self._challenger,
            by_window if lead > QUICK_LEAD and not self._flags[-1] else None,
        )
        if by_window == earlier == self._challenger != steady:
            self._quick_cut = round(t - self._window_s, 6)
            return SteadyActivity(self._quick_cut, options[by_window])
        if count - first >= LEAST_WINDOWS_OF_A_STRETCH and stretch[by_stretch] - stretch[steady] > SLOW_LEAD:
            return SteadyActivity(start, options[by_stretch])
        return None


def _support(margins: list[float], flags: list[bool]) -> list[float]:
    """The margin of each name for the mean of some windows, and last that of something new."""
    if len(flags) >= LEAST_WINDOWS_OF_A_STRETCH and sum(flags) > MOST_FLAGGED_SHARE * len(flags):
        return [*margins, max(*margins, 0.0) + SLOW_LEAD + 1e-3]
    return [*margins, -ONE_WINDOW_ALLOWANCE / len(flags)]
