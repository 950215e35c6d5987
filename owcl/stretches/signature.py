"""A signature: a short vector that says what a window, a stretch or a clip looks like, whatever the model.

Its first half is the camera's and its second the IMU's. A missing sensor's half is zero. Clips and the
journal store signatures, so a change here or to the features needs a new version of both formats.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from owcl.features.parts import PARTS, features_of_all
from owcl.model.window import EncodedWindow, Sensors

HALF = 256
SIZE = 2 * HALF
COLUMNS: dict[Sensors, slice] = {
    "camera+imu": slice(0, SIZE),
    "camera": slice(0, HALF),
    "imu": slice(HALF, SIZE),
}
GRAVITY = slice(SIZE - 3, SIZE)

# Few pairs of clips of different activities reach the first, and next to none the second.
SAME_ACTIVITY = 0.5
NEAR_DUPLICATE = 0.9

# How the picture moves changes from one window to the next far more than what is in view does.
# In `benchmarks.camera_pilot`, 0.5 is best when every frame is decoded, and 0.2 when every second one is.
MOTION_WEIGHT = 0.35
USUAL_VARIANCE = 1.5  # of the windows of one activity
_GRAVITY_WEIGHT = 0.01  # it is there to say which way is up, and too small to count in a distance
_WINDOWS_AT_ONCE = 32


def signatures_with(windows: Sequence[EncodedWindow], features: Mapping[str, np.ndarray]) -> np.ndarray:
    """[windows, SIZE], from the features of windows with the same sensors. No row depends on the others."""
    signatures = np.zeros((len(windows), SIZE), np.float32)
    if (embeddings := windows[0].embeddings) is not None:
        _fold([features["rgb"]], signatures[:, :HALF], motion_from=embeddings.shape[1])
    if windows[0].imu is not None:
        _fold([features[part] for part in PARTS[1:]], signatures[:, HALF : GRAVITY.start])
        middles = [imu[len(imu) // 2, :3] for window in windows if (imu := window.imu) is not None]
        np.multiply(middles, _GRAVITY_WEIGHT, out=signatures[:, GRAVITY])
    return signatures


def signatures_of(windows: Sequence[EncodedWindow]) -> np.ndarray:
    """[windows, SIZE], for windows whose features are not at hand."""
    signatures = [np.zeros((0, SIZE), np.float32)]
    for _, group in groupby(windows, lambda window: window.sensors):
        alike = list(group)
        for first in range(0, len(alike), _WINDOWS_AT_ONCE):
            batch = alike[first : first + _WINDOWS_AT_ONCE]
            signatures.append(signatures_with(batch, features_of_all(batch)))
    return np.concatenate(signatures)


def signature_of_all(windows: Sequence[EncodedWindow]) -> np.ndarray:
    return mean_signature(signatures_of(windows))


def mean_signature(signatures: np.ndarray) -> np.ndarray:
    """Each sensor's mean is over the rows that have it. One that most rows lack is left out."""
    return mean_of_sum(np.add.reduce(signatures), has_sensors(signatures).sum(axis=0).tolist())


def mean_of_sum(total: np.ndarray, counts: Sequence[int]) -> np.ndarray:
    """`counts` says how many of the signatures in `total` have each sensor."""
    camera, imu = (1 / count if 2 * count >= max(*counts, 1) else 0 for count in counts)
    return np.concatenate([total[:HALF] * camera, total[HALF:] * imu], dtype=np.float32)


def has_sensors(signatures: np.ndarray) -> np.ndarray:
    """[..., SIZE] to [..., 2]: whether each has the camera's half, and the IMU's."""
    return np.logical_or.reduce(signatures.reshape(*signatures.shape[:-1], 2, HALF) != 0, axis=-1)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The mean over the sensors that both have, or infinity. Stacks of n and m signatures give [n, m]."""
    total, shared = np.float32(0), np.float32(0)
    for columns in (COLUMNS["camera"], COLUMNS["imu"]):
        x, y = a[..., columns], b[..., columns]
        x_squared, y_squared = np.square(x).sum(axis=-1), np.square(y).sum(axis=-1)
        both = np.multiply.outer(x_squared > 0, y_squared > 0)
        total = total + both * (np.add.outer(x_squared, y_squared) - 2 * x @ y.T)
        shared = shared + both
    return np.where(shared > 0, np.maximum(total, 0) / np.maximum(shared, 1), np.inf)


def similarity(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From 0 to 1."""
    return np.exp(-squared_distances(a, b) / USUAL_VARIANCE)


def _fold(parts: list[np.ndarray], out: np.ndarray, motion_from: int | None = None) -> None:
    """Adds every so-manyth feature, each with a random sign. That keeps distances, for next to no work."""
    (n, size), length = out.shape, sum(part.shape[1] for part in parts)
    padded = np.concatenate([*parts, np.zeros((n, -length % size), np.float32)], axis=1)
    padded *= _signs(padded.shape[1], motion_from)
    np.add.reduce(padded.reshape(n, -1, size), axis=1, out=out)


@lru_cache
def _signs(length: int, motion_from: int | None) -> np.ndarray:
    # Numpy promises that RandomState's numbers never change.
    signs = np.random.RandomState(0).randint(2, size=length).astype(np.float32) * 2 - 1
    if motion_from is not None:
        signs[motion_from:] *= MOTION_WEIGHT
    return signs
