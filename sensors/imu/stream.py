"""From bytes and their arrival times to corrected samples on the host's clock. It needs no port."""

import math
from collections.abc import Sequence
from itertools import chain

from owcl.sensors.clock import SampleClock
from owcl.sensors.device import ImuRead
from owcl.sensors.imu.correction import Correction
from owcl.sensors.imu.protocols.decoder import NO_TIME, Decoder
from owcl.sensors.imu.units import MAX_MAGNITUDE

_SMALLEST_UNIT = 1e-7  # 24-bit counts


class ImuStream:
    def __init__(
        self,
        decoder: Decoder,
        correction: Correction | None = None,
        tick_s: float = 1.0,
        clock: SampleClock | None = None,
    ) -> None:
        """Without a `correction`, values stay in the decoder's units, whatever those are.

        `tick_s` is the size of the decoder's unit of time, or NO_TIME to ignore its times.
        """
        self._decoder = decoder
        self._correction = None if correction == Correction() else correction
        self._tick_s = tick_s
        self._clock = clock or SampleClock()
        smallest_unit = (
            min(1, correction.accel_scale, correction.gyro_scale) if correction else _SMALLEST_UNIT
        )
        self._limit = MAX_MAGNITUDE / smallest_unit
        self._reported = decoder.dropped

    def push(self, data: bytes, arrival_t: float) -> ImuRead:
        decoded = self._decoder.feed(data)
        samples = decoded
        columns = list(zip(*decoded, strict=True))  # whole columns take far less Python than each sample
        if decoded and not math.hypot(*chain(*columns[1:])) < self._limit:
            samples = [sample for sample in decoded if math.hypot(*sample[1:]) < self._limit]
            columns = list(zip(*samples, strict=True))
        dropped = self._decoder.dropped - self._reported + len(decoded) - len(samples)
        self._reported = self._decoder.dropped
        if samples:
            times = self._clock.stamp(self._in_seconds(columns[0]), arrival_t)
            if self._correction:
                samples = self._correction.apply(times, samples)
            else:
                samples = list(zip(times, *columns[1:], strict=True))
        return ImuRead(arrival_t, data, samples, dropped)

    def _in_seconds(self, device_times: Sequence[float]) -> Sequence[float]:
        tick_s = self._tick_s
        if abs(sum(device_times) * tick_s) < 1e18:
            return device_times if tick_s == 1 else [t * tick_s for t in device_times]
        return [NO_TIME] * len(device_times)  # some sample has no time, or an absurd one

    def restart(self, clock: SampleClock) -> None:
        """The device was plugged in again."""
        self._decoder.resync()
        self._clock = clock
