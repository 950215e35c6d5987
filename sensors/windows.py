"""Cuts a stream of inputs into windows. Live, replay, training and evaluation all use this."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from owcl.model.window import WindowSpec
from owcl.sensors.grid import slot_of, slot_start
from owcl.sensors.inputs import Frame, ImuSamples, Input, Tick
from owcl.sensors.resample import Resampler

MIN_SHARE_OF_FRAMES = 1 / 3
MIN_CLIP_S = 0.4
WINDOWS_AT_ONCE = 32  # more would fall out of the CPU's cache

F = TypeVar("F")
# Takes a JPEG, and its slot in the stream in which it was taken. Gives None for a bad one.
SampleFrame = Callable[[bytes, int], F | None]


@dataclass
class Window(Generic[F]):
    t: float  # its end
    frames: list[F] | None  # one for each slot: the latest that was sampled
    imu: np.ndarray | None  # [rows, 6]


@dataclass(slots=True)
class _Closed(Generic[F]):
    """A window as its tick found it. What arrives later is not in it."""

    first_slot: int
    frames: list[F] | None
    samples_arrived: int


class Windower(Generic[F]):
    """`sample` is called on the first frame of each slot, or of each stride of slots, as it arrives.

    Windows are the same whenever they are taken, and cost less when many are taken at once.
    """

    def __init__(self, spec: WindowSpec, sample: SampleFrame[F], first_slot: int = 0) -> None:
        self._slots, self._stride = spec.frames, spec.hops_per_frame
        self._sample = sample
        self._resampler = Resampler(spec)
        self._frames: dict[int, F] = {}
        self._stride_starts: dict[int, int] = {}  # of each of those
        self._imu: list[ImuSamples] = []
        self._samples_kept = 0
        self._closed: list[_Closed[F]] = []
        self._first_slot = first_slot  # of the next window to close
        self._next_stride = first_slot  # where a frame is next wanted
        self.latest_t = 0.0

    def push(self, item: Input) -> None:
        if isinstance(item, Frame):
            if item.t > self.latest_t:
                self.latest_t = item.t
            if (slot := slot_of(item.t)) >= self._next_stride:
                self._take_frame(item, slot)
        elif isinstance(item, ImuSamples):
            self.latest_t = max(self.latest_t, item.t.item(-1))
            self._imu.append(item)
            self._samples_kept += len(item.t)
        elif isinstance(item, Tick):
            self._close_until(slot_of(item.t))

    def take(self, pad: bool = False) -> list[Window[F]]:
        """The windows that ticks have closed since the last call."""
        closed, self._closed = self._closed, []
        samples = self._all_samples() if closed else None
        windows = []
        for run in _consecutive(closed):
            arrived = [each.samples_arrived for each in run]
            rows = self._resampler.rows(samples, run[0].first_slot, arrived, pad) if samples else None
            for each, imu in zip(run, rows or [None] * len(run), strict=True):
                if each.frames is not None or imu is not None:
                    windows.append(Window(slot_start(each.first_slot + self._slots), each.frames, imu))
        if samples:
            spent = samples.t.searchsorted(slot_start(self._first_slot))
            self._samples_kept -= int(spent)
            self._imu = [ImuSamples(samples.t[spent:], samples.values[spent:])] if self._samples_kept else []
        return windows

    def finish(self) -> list[Window[F]]:
        """Pad an input that was shorter than a window into one."""
        if self._first_slot > 0 or self.latest_t < MIN_CLIP_S:
            return []
        self._close(least_frames=1)
        return self.take(pad=True)

    def _take_frame(self, frame: Frame, slot: int) -> None:
        in_stream = slot + frame.slots_cut_off
        stride_start = slot - in_stream % self._stride
        if stride_start >= self._first_slot and (sampled := self._sample(frame.jpeg, in_stream)) is not None:
            self._frames[slot], self._stride_starts[slot] = sampled, stride_start
            self._next_stride = stride_start + self._stride

    def _close_until(self, end_slot: int) -> None:
        while self._first_slot + self._slots <= end_slot:
            self._close(MIN_SHARE_OF_FRAMES * self._slots / self._stride)
            if self._first_slot + self._slots < end_slot:  # skip a long silence in one step
                next_slot = min([end_slot, *self._frames, *self._next_sample_slots()])
                self._first_slot = max(self._first_slot, next_slot - self._slots + 1)

    def _close(self, least_frames: float) -> None:
        frames = self._frames_by_slot(least_frames) if self._frames else None
        self._closed.append(_Closed(self._first_slot, frames, self._samples_kept))
        self._first_slot += 1
        # A frame leaves with the start of its stride, or what came before a window would have a say in it.
        for slot in [slot for slot, start in self._stride_starts.items() if start < self._first_slot]:
            del self._frames[slot], self._stride_starts[slot]

    def _next_sample_slots(self) -> Iterator[int]:
        start = slot_start(self._first_slot)
        return (slot_of(block.t[block.t.searchsorted(start)]) for block in self._imu if block.t[-1] >= start)

    def _frames_by_slot(self, least: float) -> list[F] | None:
        slots = range(self._first_slot, self._first_slot + self._slots)
        filled = [slot for slot in slots if slot in self._frames]
        if len(filled) < least:
            return None
        held = self._frames[filled[0]]
        return [held := self._frames.get(slot, held) for slot in slots]

    def _all_samples(self) -> ImuSamples | None:
        if len(self._imu) < 2:
            return self._imu[0] if self._imu else None
        return ImuSamples(
            np.concatenate([block.t for block in self._imu]),
            np.concatenate([block.values for block in self._imu]),
        )


def _consecutive(closed: list[_Closed[F]]) -> list[list[_Closed[F]]]:
    runs: list[list[_Closed[F]]] = []
    for each in closed:
        if not runs or each.first_slot != runs[-1][-1].first_slot + 1 or len(runs[-1]) == WINDOWS_AT_ONCE:
            runs.append([])
        runs[-1].append(each)
    return runs


def windows_of(inputs: Iterable[Input], spec: WindowSpec, sample: SampleFrame[F]) -> Iterator[Window[F]]:
    windower = Windower(spec, sample)
    for item in inputs:
        windower.push(item)
        if isinstance(item, Tick):
            yield from windower.take()
    yield from windower.finish()
