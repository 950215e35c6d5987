"""Puts a sensor's times on the host's monotonic clock.

Transport only ever delays, so the earliest arrivals say the most: both fits follow the lower edge of
arrival time against device time. What remains is one constant delay.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import le
from statistics import median

FIT_WINDOW_S = 30.0
MAX_DRIFT = 0.03
MIN_STEP_S = 1e-5

# 16- and 32-bit counters of ms, 32-bit counters of us and of 10 kHz ticks, a day, a GPS week.
WRAPS_S = (2**16 / 1e3, 2**32 / 1e3, 2**32 / 1e6, 2**32 / 1e4, 86_400.0, 604_800.0)
_WRAP_TOLERANCE_S = 0.5
# Further than this from the fit, the device's clock has been set or restarted.
_JUMP_S = 0.04
_LONGEST_STALL_S = 2.0
_SHORTEST_FIT_S = 0.7
_TRUSTED_AFTER_S = 15.0

Point = tuple[float, float]


class DeviceClock:
    """For a device that stamps its own data: a line under the last 30 s of arrivals."""

    def __init__(self, doubted_at: float = -math.inf) -> None:
        self.drift = 0.0  # host seconds gained in one device second
        self._restarts: deque[float] = deque([doubted_at] * 3, maxlen=3)
        self._wrapped_s = 0.0
        self._last_t = math.inf
        self._points: deque[Point] = deque()  # device time and lag: the least late arrival of each bucket
        self._origin = self._best = (0.0, 0.0)
        self._best_late = self._bucket_end = self._on_time_at = self._gained_s = 0.0

    def to_host(self, device_t: float, arrival_t: float) -> float:
        """When the data stamped `device_t` was taken. Never after `arrival_t`."""
        t = device_t + self._wrapped_s
        late = arrival_t - t - self._origin[1] - self.drift * (t - self._origin[0])
        if t < self._last_t:
            missing_s = late / (1 + self.drift)
            wrap = next((wrap for wrap in WRAPS_S if abs(missing_s - wrap) < _WRAP_TOLERANCE_S), None)
            if wrap is None or not self._points:
                return self._restart(device_t, arrival_t)
            self._wrapped_s += wrap
            t += wrap
            late -= wrap * (1 + self.drift)
        if self._gained_s - _JUMP_S < late < _JUMP_S:
            self._on_time_at = arrival_t
        elif late < 0 or arrival_t - self._on_time_at > _LONGEST_STALL_S:
            return self._restart(device_t, arrival_t)
        self._last_t = t
        if late < self._best_late:
            self._best, self._best_late = (t, arrival_t - t), late
            if late < 0:
                self._gained_s -= late
                self._origin, self._best_late, late = self._best, 0.0, 0.0
        if t >= self._bucket_end:
            self._refit(t)
        return arrival_t - late

    def keeps_time(self, now: float) -> bool:
        """False for a clock that keeps jumping, or runs at another speed than it says."""
        return now - self._restarts[0] > _TRUSTED_AFTER_S

    def _restart(self, device_t: float, arrival_t: float) -> float:
        if self._points:
            self._restarts.append(arrival_t)
        self._wrapped_s, self._last_t, self._on_time_at = 0.0, device_t, arrival_t
        self._origin = self._best = (device_t, arrival_t - device_t)
        self._points.clear()
        self._refit(device_t)
        return arrival_t

    def _refit(self, t: float) -> None:
        points = self._points
        points.append(self._best)
        while t - points[0][0] > FIT_WINDOW_S and len(points) > 1:
            points.popleft()
        span = points[-1][0] - points[0][0]
        self._best_late, self._bucket_end, self._gained_s = math.inf, t + max(0.1, span / 20), 0.0
        if span >= _SHORTEST_FIT_S:
            self.drift = drift = max(-MAX_DRIFT, min(MAX_DRIFT, _lower_hull_slope(points)))
            self._origin = min(points, key=lambda point: point[1] - drift * (point[0] - t))


def _lower_hull_slope(points: Sequence[Point]) -> float:
    """The slope of the line under all the points that lies nearest to them: the hull's middle edge."""
    hull: list[Point] = []
    for x, y in points:
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0):
                break
            hull.pop()
        hull.append((x, y))
    middle = (hull[0][0] + hull[-1][0]) / 2
    right = next(index for index, (x, _) in enumerate(hull) if x > middle)
    (x0, y0), (x1, y1) = hull[right - 1 : right + 1]
    return (y1 - y0) / (x1 - x0)


class CountingClock:
    """For a device with no clock: its samples are counted, and taken to be evenly spaced.

    A lost sample looks like added delay. So the period is a median, which a few steps do not move, and
    the offset rests on the last second or so alone.
    """

    _WARM_UP_S, _WARM_UP_READS = 2.0, 150
    _BUCKET_S, _BUCKETS, _ANCHORS = 0.5, 24, 4
    _PAUSE_S = 0.15

    def __init__(self, period_s: float = 0.0, burst_s: float = 0.0) -> None:
        self._pause_s = self._PAUSE_S + burst_s  # the start of a burst is that late, and no pause
        self._shortest_fit_s = 0.2 + 2 * burst_s
        self.period_s = period_s  # 0 until it is known
        self._count = 0
        self._first_reads: list[Point] = []  # count and arrival, as all points here are
        self._anchors: deque[Point] = deque(maxlen=self._ANCHORS)
        self._slopes: deque[float] = deque(maxlen=self._BUCKETS)
        self._origin = self._best = (0.0, 0.0)
        self._best_late, self._bucket_end = math.inf, 0.0
        self._resumed_at = 0

    def to_host(self, new_samples: int, arrival_t: float) -> float:
        """When the last of `new_samples` was taken."""
        self._count += new_samples
        point = (self._count, arrival_t)
        if not self._slopes:
            self._warm_up(point)
        late = arrival_t - self._origin[1] - (self._count - self._origin[0]) * self.period_s
        # After a stall the backlog arrives too. If it does not, the device paused.
        if late > self._pause_s + self.period_s:
            self._origin = self._best = point
            self._resumed_at, self._best_late, late = self._count, 0.0, 0.0
        if late < self._best_late:
            self._best, self._best_late = point, late
            if late < 0:
                self._origin, self._best_late, late = point, 0.0, 0.0
        if self._slopes and arrival_t >= self._bucket_end:
            self._refit(arrival_t)
        return arrival_t - late

    def _warm_up(self, point: Point) -> None:
        reads = self._first_reads
        if reads and point[1] - reads[-1][1] > 2 * self._pause_s + 2 * self.period_s and self.period_s:
            reads.clear()
        reads.append(point)
        span_s = point[1] - reads[0][1]
        if span_s > (self._shortest_fit_s if self.period_s else 0):
            self.period_s = _lower_hull_slope(reads)
        self._origin = self._best = self._earliest(reads)
        if span_s > self._WARM_UP_S or len(reads) > self._WARM_UP_READS:
            self._slopes.extend([self.period_s] * 2)
            self._best_late, self._bucket_end = math.inf, point[1] + self._BUCKET_S

    def _refit(self, arrival_t: float) -> None:
        anchors, (count, best_t) = self._anchors, self._best
        if len(anchors) == self._ANCHORS:
            self._slopes.append((best_t - anchors[0][1]) / (count - anchors[0][0]))
            self.period_s = median(self._slopes)
        anchors.append(self._best)
        # The oldest only steadies the period. In the offset, it would hide a lost sample for longer.
        recent = list(anchors)[1 - self._ANCHORS :]
        self._origin = self._earliest(point for point in recent if point[0] >= self._resumed_at)
        self._best_late, self._bucket_end = math.inf, arrival_t + self._BUCKET_S

    def _earliest(self, points: Iterable[Point]) -> Point:
        return min(points, key=lambda point: point[1] - point[0] * self.period_s)


class SampleClock:
    """Strictly increasing host times for batches of samples, by the device's clock where it runs."""

    def __init__(
        self,
        period_s: float = 0.0,
        not_before: float = -math.inf,
        doubt_device: bool = False,
        burst_s: float = 0.0,
    ) -> None:
        self._device = DeviceClock(not_before if doubt_device else -math.inf)
        self._counting = CountingClock(period_s, burst_s)
        self._last_device_t = math.nan
        self._last_t = not_before

    def stamp(self, device_times: Sequence[float], arrival_t: float) -> list[float]:
        """`device_times` are NaN where the device sent none."""
        first, last = device_times[0], device_times[-1]
        if math.isnan(first) or first == last == self._last_device_t:
            times = []
        elif all(map(le, device_times, device_times[1:])):
            end, rate = self._device.to_host(last, arrival_t), 1 + self._device.drift
            times = [end - (last - t) * rate for t in device_times]
        else:
            times = self._across_steps(device_times, arrival_t)
        self._last_device_t = last
        if not times or not self._device.keeps_time(arrival_t):
            count = len(device_times)
            end, period = self._counting.to_host(count, arrival_t), self._counting.period_s
            times = [end - before * period for before in range(count - 1, -1, -1)]
        previous = self._last_t
        for t in times:
            if not t >= previous + MIN_STEP_S:
                times = self._spread(times)
                break
            previous = t
        self._last_t = times[-1]
        return times

    def _across_steps(self, device_times: Sequence[float], arrival_t: float) -> list[float]:
        """The counter wrapped or restarted inside this batch: that step counts as an ordinary one."""
        steps = [after - before for before, after in pairwise(device_times)]
        usual = median([step for step in steps if step > 0] or [MIN_STEP_S])
        times = [self._device.to_host(device_times[-1], arrival_t)]
        for step in reversed(steps):
            times.append(times[-1] - (step if 0 < step < _LONGEST_STALL_S else usual))
        return times[::-1]

    def _spread(self, times: list[float]) -> list[float]:
        """Even steps up to the same end, for a batch that would overlap itself or the one before."""
        count = len(times)
        start = max(self._last_t, times[0] - (times[-1] - times[0]) / count - MIN_STEP_S * count)
        step = max(MIN_STEP_S, (times[-1] - start) / count)
        return [start + step * index for index in range(1, count + 1)]
