"""The sensor profile of a home: how each IMU talks, its calibration, and the camera's offset."""

from pathlib import Path
from typing import Protocol

from pydantic import Field

from owcl.files import is_there, read_limited, write_atomically
from owcl.formats import VERSIONS, parse_stored
from owcl.settings import Settings

MAX_PROFILE_BYTES = 256 * 1024
MAX_KNOWN_IMUS = 16
MAX_CAMERA_OFFSET_S = 2.0
MAX_BAUD = 12_000_000

Vector = tuple[float, float, float]
Rotation = tuple[Vector, Vector, Vector]


class ProfileKeeper(Protocol):
    """The little of a home that sensors need."""

    @property
    def profile(self) -> Path: ...

    def create(self) -> "ProfileKeeper": ...


class ImuCalibration(Settings):
    """body = rotation @ (gain * unit * (value - bias)). A unit is None where the device states its own."""

    accel_unit: str | None = None
    accel_gain: float = Field(1.0, gt=0)
    accel_bias: Vector
    gyro_unit: str | None = None
    gyro_gain: float = Field(1.0, gt=0)
    gyro_bias: Vector
    rotation: Rotation


class KnownImu(Settings):
    usb: str  # vendor id, product id and serial number; empty for a port that is not USB
    protocol: str
    baud: int = Field(gt=0, le=MAX_BAUD)
    columns: str = ""  # of a text stream's rows
    unstated: list[str] = Field(default_factory=list)  # the sensors whose unit the stream leaves out
    calibration: ImuCalibration | None = None

    def is_same_as(self, other: "KnownImu") -> bool:
        """Whether one calibration fits both: the same adapter, and output of the same form."""
        apart = {"baud", "calibration"}
        return self.model_dump(exclude=apart) == other.model_dump(exclude=apart)


class Profile(Settings):
    format_version: int = VERSIONS["profile"]
    # Add it to frame times to get IMU times.
    camera_offset_s: float = Field(0.0, ge=-MAX_CAMERA_OFFSET_S, le=MAX_CAMERA_OFFSET_S)
    imus: list[KnownImu] = Field(default_factory=list)  # the last one used comes first
    # From the body frame to the axes that the model learned in. It is part of each calibration's rotation.
    model_axes: Rotation | None = None


def load_profile(home: ProfileKeeper) -> Profile:
    if not is_there(home.profile):
        return Profile()
    return parse_stored(Profile, "profile", read_limited(home.profile, MAX_PROFILE_BYTES), home.profile)


def remember_imu(home: ProfileKeeper, imu: KnownImu) -> None:
    _save(home, _with_imu(load_profile(home), imu))


def remember_calibrated_imu(home: ProfileKeeper, imu: KnownImu, model_axes: Rotation | None) -> None:
    _save(home, _with_imu(load_profile(home), imu).model_copy(update={"model_axes": model_axes}))


def _with_imu(profile: Profile, imu: KnownImu) -> Profile:
    others = [other for other in profile.imus if not other.is_same_as(imu)]
    if len(others) >= MAX_KNOWN_IMUS:
        others.remove(next((other for other in reversed(others) if not other.calibration), others[-1]))
    return profile.model_copy(update={"imus": [imu, *others]})


def remember_camera_offset(home: ProfileKeeper, offset_s: float) -> None:
    _save(home, load_profile(home).model_copy(update={"camera_offset_s": offset_s}))


def _save(home: ProfileKeeper, profile: Profile) -> None:
    write_atomically(home.create().profile, profile.model_dump_json(indent=2).encode())
