"""An IMU that is put on upside down still shows the same activities."""

import math

import numpy as np

from owcl.features.vectors import means, unit

_UPSIDE_DOWN = -0.5  # the cosine of 120 degrees: lying down or bending over stays well short of it


def gravity_of(imu: np.ndarray) -> np.ndarray:
    """[..., rows, 6] to what the accelerometer reads on average, [..., 3]."""
    return means(imu.swapaxes(-1, -2))[..., :3, 0]


def usual_up(gravities: np.ndarray) -> np.ndarray:
    """The line along which most of [n, 3] lie, pointing the way that most of them do."""
    gravities = unit(gravities)
    line = np.linalg.eigh(gravities.T @ gravities)[1][:, -1]
    return (line if (gravities @ line).sum() >= 0 else -line).astype(np.float32)


def is_upside_down(gravities: np.ndarray, up: np.ndarray) -> list[bool]:
    """For each of [n, 3], of any length. There are so few numbers that Python is quicker than numpy."""
    a, b, c = up.tolist()
    return [a * x + b * y + c * z < _UPSIDE_DOWN * math.hypot(x, y, z) for x, y, z in gravities.tolist()]


def level_axes(up: np.ndarray) -> list[int]:
    """The sensor's two axes that usually lie level."""
    return np.argsort(np.abs(up))[:2].tolist()


def half_turned(imu: np.ndarray, axis: int) -> np.ndarray:
    """A half turn about one axis reverses the other two."""
    signs = 2 * np.eye(3, dtype=np.float32)[axis] - 1
    return imu * np.tile(signs, 2)


def turned_over(imu: np.ndarray, up: np.ndarray) -> list[np.ndarray]:
    return [half_turned(imu, axis) for axis in level_axes(up)]
