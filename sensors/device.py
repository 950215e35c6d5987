"""The interface of a live sensor. Its times are on the host's monotonic clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol, TypeVar

from owcl.errors import UserError

NETWORK_TIMEOUT_S = 5.0

T_co = TypeVar("T_co", covariant=True)


class SensorAbsent(UserError):
    """The device is not there to be opened. It may be plugged in later."""


class SensorBusy(UserError):
    """Another program has the device."""


class SensorLost(Exception):
    """The device went away. `reopen` may bring it back."""


@contextmanager
def reopening() -> Iterator[None]:
    """What would refuse a device at the start only keeps it lost in a run."""
    try:
        yield
    except UserError as error:
        raise SensorLost(str(error)) from None


class Device(Protocol[T_co]):
    """Opening one raises UserError if it cannot be used. After that, one thread calls these."""

    description: str  # format, units, rate or mode, for the user

    def read(self) -> T_co | None:
        """Wait for the next input. None if there is none yet; EOFError at the end of a file."""

    def reopen(self) -> None:
        """Close the dead handle and look for the same device once. Raises SensorLost if it is absent."""

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class ImuRead:
    """One bulk read of an IMU. Plain tuples, because numpy costs more than it saves on a few samples."""

    arrival_t: float
    data: bytes
    samples: list[tuple[float, ...]]  # (t, ax, ay, az, gx, gy, gz): SI, corrected, t increasing
    dropped: int = 0  # damaged packets or lines
