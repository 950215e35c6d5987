"""An IMU that is put on upside down still shows the same activities."""

import numpy as np

from owcl.features.vectors import means, unit

_UPSIDE_DOWN = -0.5  # the cosine of 120 degrees: lying down or bending over stays well short of it


def gravity_of(imu: np.ndarray) -> np.ndarray:
    """[..., rows, 6] to the direction [..., 3] in which the accelerometer reads gravity."""
    return unit(means(imu.swapaxes(-1, -2))[..., :3, 0])


def usual_up(gravities: np.ndarray) -> np.ndarray:
    """The line along which most of [n, 3] lie, pointing the way that most of them do."""
    line = np.linalg.eigh(gravities.T @ gravities)[1][:, -1]
    return (line if (gravities @ line).sum() >= 0 else -line).astype(np.float32)


def is_upside_down(gravity: np.ndarray, up: np.ndarray) -> np.ndarray:
    return gravity @ up < _UPSIDE_DOWN


def level_axes(up: np.ndarray) -> list[int]:
    """The sensor's two axes that usually lie level."""
    return np.argsort(np.abs(up))[:2].tolist()


def half_turned(imu: np.ndarray, axis: int) -> np.ndarray:
    """A half turn about one axis reverses the other two."""
    signs = 2 * np.eye(3, dtype=np.float32)[axis] - 1
    return imu * np.tile(signs, 2)


def turned_over(imu: np.ndarray, up: np.ndarray) -> list[np.ndarray]:
    return [half_turned(imu, axis) for axis in level_axes(up)]
