"""Puts windows of IMU samples on the model's grid. A window's rows use nothing outside that window."""

import math
from collections.abc import Sequence

import numpy as np

from owcl.model.window import HOP_S, WindowSpec
from owcl.sensors.grid import slot_start
from owcl.sensors.imu.units import MAX_RATE_HZ
from owcl.sensors.inputs import ImuSamples

FINE_STEPS_PER_ROW = 8
MIN_GAP_S = 0.12
GAP_PERIODS = 2.5
MIN_RATE_HZ = 4.0

# The filter passes up to about 0.6 of the bandwidth, and stops everything above the bandwidth.
_CUTOFF_OF_BANDWIDTH = 0.8
_KERNEL_CYCLES = 3.2
_SHORTEST_KERNEL_CYCLES = 1.0
_KAISER_BETA = 6.0


class Resampler:
    """Interpolates to a fine grid, then low-pass filters, so every sensor rate gets the same response.

    It serves one stream, whose windows come in order.
    """

    def __init__(self, spec: WindowSpec) -> None:
        self._slots = spec.frames
        self._steps_per_slot = math.ceil(spec.imu_rows * FINE_STEPS_PER_ROW / spec.frames)
        self._low_pass = _low_pass_matrix(spec, self._steps_per_slot * spec.frames)
        self._grids: dict[int, _FineGrid] = {}  # of the last call, by how many steps are averaged

    def rows(
        self, samples: ImuSamples, first_slot: int, arrived: Sequence[int], pad: bool = False
    ) -> list[np.ndarray | None]:
        """Rows for the windows that begin at `first_slot` and the next slots. None for one with a gap.

        `arrived` says for each how many of the samples it may use. The windows share one fine grid, and
        each gets the very rows that it would get alone. With `pad`, they need not reach a window's ends.
        """
        t, slots = samples.t, range(first_slot, first_slot + len(arrived) + self._slots)
        edges = [slot_start(slot) for slot in slots]
        places = t.searchsorted(edges).tolist()
        steps = t[places[0] + 1 : places[-1]] - t[places[0] : max(0, places[-1] - 1)]
        is_dense = len(steps) > 0 and np.maximum.reduce(steps) <= MIN_GAP_S
        earlier, self._grids = self._grids, {}
        found: list[np.ndarray | None] = []
        for window, usable in enumerate(arrived):
            first, last = places[window], min(places[window + self._slots], usable) - 1
            if last <= first:
                found.append(None)
                continue
            first_t, last_t = t.item(first), t.item(last)
            bare_end_s = 0 if pad else max(first_t - edges[window], edges[window + self._slots] - last_t)
            if (bare_end_s > MIN_GAP_S or not is_dense) and _has_gap(t[first : last + 1], bare_end_s):
                found.append(None)
                continue
            # A sensor faster than the fine grid is averaged down to it, so that it cannot alias.
            period = max((last_t - first_t) / (last - first), 1 / MAX_RATE_HZ)
            average = max(1, round(HOP_S / self._steps_per_slot / period))
            if average not in self._grids:
                near = slice(places[0], places[-1])
                span = ImuSamples(t[near], samples.values[near])
                steps_per_slot = self._steps_per_slot * average
                self._grids[average] = _FineGrid(span, slots[:-1], steps_per_slot, earlier.get(average))
            fine = self._grids[average].between(window, self._slots, first - places[0], last - places[0])
            if average > 1:
                fine = fine.reshape(-1, average, 6).mean(axis=1)
            found.append(self._low_pass @ fine)
        return found


def _has_gap(t: np.ndarray, bare_end_s: float) -> bool:
    steps = t[1:] - t[:-1]
    longest = max(steps.max(), bare_end_s)
    return bool(longest > MIN_GAP_S and longest > GAP_PERIODS * min(np.median(steps), 1 / MIN_RATE_HZ))


class _FineGrid:
    """Samples, interpolated at even steps through some slots. Steps that `earlier` has are taken from it."""

    def __init__(
        self, samples: ImuSamples, slots: range, steps_per_slot: int, earlier: "_FineGrid | None"
    ) -> None:
        self._samples, self._steps_per_slot = samples, steps_per_slot
        self._first_step = slots.start * steps_per_slot
        self._t = np.arange(self._first_step + 0.5, slots.stop * steps_per_slot) * (HOP_S / steps_per_slot)
        self._values = np.empty((len(self._t), 6), np.float32)
        known = earlier._final_from(self._first_step)[: len(self._t)] if earlier else self._values[:0]
        self._values[: len(known)] = known
        if len(t := self._t[len(known) :]):
            first = max(0, samples.t.searchsorted(t[0]) - 1)
            # As one complex number, two channels are interpolated in the time of one.
            pairs = np.ascontiguousarray(samples.values[first:], np.float64).view(np.complex128)
            fresh = self._values[len(known) :].view(np.complex64)
            for pair in range(3):
                fresh[:, pair] = np.interp(t, samples.t[first:], pairs[:, pair])

    def _final_from(self, step: int) -> np.ndarray:
        """Those beyond the last sample would change with the next one."""
        return self._values[step - self._first_step : self._t.searchsorted(self._samples.t[-1])]

    def between(self, first_slot: int, slots: int, first: int, last: int) -> np.ndarray:
        """[steps, 6] for some slots, as if there were no samples but those from `first` to `last`."""
        own = slice(first_slot * self._steps_per_slot, (first_slot + slots) * self._steps_per_slot)
        fine, t = self._values[own].copy(), self._t[own]
        fine[: t.searchsorted(self._samples.t[first])] = self._samples.values[first]
        fine[t.searchsorted(self._samples.t[last]) :] = self._samples.values[last]
        return fine


def _low_pass_matrix(spec: WindowSpec, fine_steps: int) -> np.ndarray:
    """[rows, fine steps]: a Kaiser-windowed sinc at the middle of each row.

    Near the ends the kernel is shorter and passes less, so that it stops as much. Mirroring would leak.
    """
    bandwidth_hz = min(spec.imu_bandwidth_hz, spec.imu_rate_hz / 2)
    length = spec.window_s * bandwidth_hz  # times here are in cycles of the bandwidth
    shortest = min(_SHORTEST_KERNEL_CYCLES, length / 2)
    middles = (np.arange(0.5, spec.imu_rows)[:, None] / spec.imu_rows * length).clip(
        shortest, length - shortest
    )
    reach = np.minimum(np.minimum(middles, length - middles), _KERNEL_CYCLES)
    offsets = np.arange(0.5, fine_steps) / fine_steps * length - middles
    cutoff = np.maximum(0, 1 - (1 - _CUTOFF_OF_BANDWIDTH) * _KERNEL_CYCLES / reach)
    inside = np.abs(offsets) < reach
    taper = np.zeros(offsets.shape)
    taper[inside] = np.i0(_KAISER_BETA * np.sqrt(1 - (offsets / reach)[inside] ** 2)) - 1
    matrix = np.sinc(2 * cutoff * offsets) * taper
    return (matrix / matrix.sum(axis=1, keepdims=True)).astype(np.float32)
