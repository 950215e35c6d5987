"""WitMotion's 11-byte frames (WT901, JY901, JY61, HWT905): one quantity in each, with a checksum."""

import math
import struct
from zlib import adler32

from owcl.sensors.imu.protocols.decoder import NO_GYRO_OUTPUT, NO_TIME, Decoder, Sample
from owcl.sensors.imu.units import STANDARD_GRAVITY

ACCEL_PER_COUNT = 16 * STANDARD_GRAVITY / 32768
GYRO_PER_COUNT = math.radians(2000) / 32768

_TIME, _ACCEL, _GYRO, _LAST_KIND = 0x50, 0x51, 0x52, 0x5F
_frame_at = struct.Struct("<BB3h2xB").unpack_from
_clock_at = struct.Struct("<3x3BH").unpack_from


def time_of_day(buffer: bytes, at: int) -> float:
    """The date is left out: real devices send month 0."""
    hours, minutes, seconds, milliseconds = _clock_at(buffer, at)
    return hours * 3600 + minutes * 60 + seconds + milliseconds / 1000


class WitMotion(Decoder):
    """It has its own loop, because with four frames a sample a call for each would double the cost."""

    title = "WitMotion"

    def __init__(self) -> None:
        super().__init__()
        self.problem = NO_GYRO_OUTPUT.format(tool="WitMotion's software, under Content")
        self._t = NO_TIME
        self._accel: tuple[int, ...] | None = None
        self._frames_in_step = 0

    def feed(self, data: bytes) -> list[Sample]:
        buffer, at = self._rest + data, 0
        last_start, accel, in_step = len(buffer) - 11, self._accel, self._frames_in_step
        a, g = ACCEL_PER_COUNT, GYRO_PER_COUNT
        samples: list[Sample] = []
        while at <= last_start:
            head, kind, x, y, z, checksum = _frame_at(buffer, at)
            # The low half of an Adler-32 is the sum of the bytes, and takes a third of the time of `sum`.
            if (
                head != 0x55
                or not _TIME <= kind <= _LAST_KIND
                or adler32(buffer[at : at + 10], 0) & 0xFF != checksum
            ):
                self.dropped += in_step > 1
                accel, in_step = None, 0
                found = buffer.find(0x55, at + 1)
                at = found if found >= 0 else len(buffer)
                continue
            if kind == _ACCEL:
                accel = x, y, z
            elif kind == _GYRO and accel:
                samples.append((self._t, accel[0] * a, accel[1] * a, accel[2] * a, x * g, y * g, z * g))
                accel = None
            elif kind == _TIME:
                self._t = time_of_day(buffer, at + 2)
            in_step += 1
            at += 11
        # Noise passes one 8-bit checksum now and then, but not several in a row.
        self.unusable = in_step // 2
        self._rest, self._accel, self._frames_in_step = buffer[at:], accel, in_step
        return samples

    def resync(self) -> None:
        super().resync()
        self._accel, self._frames_in_step = None, 0
