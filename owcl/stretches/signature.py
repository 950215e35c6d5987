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
MOTION_WEIGHT = 0.5
USUAL_VARIANCE = 1.5  # of the windows of one activity
_GRAVITY_WEIGHT = 0.01  # it is there to say which way is up, and too small to count in a distance
_WINDOWS_AT_ONCE = 32


def signature_of(window: EncodedWindow, features: Mapping[str, np.ndarray]) -> np.ndarray:
    """[SIZE], from the window's features, which are [1, size] for each part."""
    signature = np.zeros(SIZE, np.float32)
    if window.embeddings is not None:
        camera = features["rgb"][0].copy()
        camera[window.embeddings.shape[1] :] *= MOTION_WEIGHT
        signature[:HALF] = _folded(camera, HALF)
    if window.imu is not None:
        imu = np.concatenate([features[part][0] for part in PARTS[1:]])
        signature[HALF : GRAVITY.start] = _folded(imu, GRAVITY.start - HALF)
        signature[GRAVITY] = window.imu[len(window.imu) // 2, :3] * _GRAVITY_WEIGHT
    return signature


def signatures_of(windows: Sequence[EncodedWindow]) -> np.ndarray:
    """[windows, SIZE], for windows whose features are not at hand."""
    signatures = []
    for _, group in groupby(windows, lambda window: window.sensors):
        alike = list(group)
        for first in range(0, len(alike), _WINDOWS_AT_ONCE):
            batch = alike[first : first + _WINDOWS_AT_ONCE]
            features = features_of_all(batch)
            for row, window in enumerate(batch):
                signatures.append(signature_of(window, {p: f[row : row + 1] for p, f in features.items()}))
    return np.reshape(signatures, (-1, SIZE)).astype(np.float32)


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


def _folded(features: np.ndarray, size: int) -> np.ndarray:
    """Adds every `size`-th number, each with a random sign. That keeps distances, for next to no work."""
    places, signs = _folding(len(features), size)
    return np.bincount(places, features * signs, size)


@lru_cache
def _folding(length: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    # Numpy promises that RandomState's numbers never change.
    return np.arange(length) % size, np.random.RandomState(0).randint(2, size=length) * 2.0 - 1
