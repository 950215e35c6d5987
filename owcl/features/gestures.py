"""What the two sensors of an IMU do together: the form of a movement, whatever its vigour."""

from functools import lru_cache

import numpy as np

from owcl.features.vectors import centred, lagged, squared_lengths, unit
from owcl.features.weights import WEIGHTS

_MOVEMENTS = 256
_MOVEMENT_LAG_ROWS = (0, 2, 4, 7, 11, 16)
_SKEW_LAG_ROWS = (-6, 0, 6)
_PAIRS = np.triu_indices(6)
# For the accelerometer, then the gyroscope.
_KNEE = np.array([10, 1], np.float32)[:, None, None]  # m/s^2, rad/s: beyond it, size counts by its logarithm
_STILL = np.array([0.01, 0.03], np.float32)[:, None]  # in knees
_SLOW_ROWS = 2.2
_SLOW_SHARE_REMOVED = 0.7


def gesture_features(axes: np.ndarray, length: np.ndarray) -> np.ndarray:
    """[n, size], from each sensor's axes [n, 2, 3, rows] and their length [n, 2, 1, rows]."""
    n, rows = len(axes), axes.shape[3]
    softened = axes * (np.arcsinh(length / _KNEE) / (length + 1e-9))
    by_sensor = centred(softened).reshape(n, 2, -1)
    vigour = np.sqrt(squared_lengths(by_sensor) / rows)
    swings = (by_sensor / (vigour + _STILL)).reshape(n, 6, rows)
    return np.concatenate([_peaks(swings, WEIGHTS["peaks"]), _skews(swings, WEIGHTS["skews"])], axis=1)


def _peaks(swings: np.ndarray, weight: float) -> np.ndarray:
    """How strongly each of many fixed, random movements shows anywhere. A brief one would drown in a mean."""
    snippets = lagged(swings @ _sharpening(swings.shape[2]), _MOVEMENT_LAG_ROWS)
    highest, lowest = np.empty((2, len(swings), 1, _MOVEMENTS), np.float32)
    for window, own in enumerate(snippets):  # all windows' responses at once would not fit the CPU's cache
        responses = own @ _movements()
        np.maximum.reduce(responses, out=highest[window, 0])
        np.minimum.reduce(responses, out=lowest[window, 0])
    reach, lopsidedness = centred(highest - lowest), highest + lowest
    return unit(np.concatenate([reach, lopsidedness], axis=1), weight / 2).reshape(len(swings), -1)


def _skews(swings: np.ndarray, weight: float) -> np.ndarray:
    """Which way each axis goes before, while and after each pair swings. Correlations lose that sign."""
    roots = np.copysign(np.sqrt(np.abs(swings)), swings)
    pairs = roots.take(_PAIRS[0], axis=1) * roots.take(_PAIRS[1], axis=1)
    moments = pairs @ lagged(swings, _SKEW_LAG_ROWS)
    return unit(moments.reshape(len(swings), -1), weight)


@lru_cache
def _sharpening(rows: int) -> np.ndarray:
    """[rows, rows]: takes most of a blurred copy off a trace."""
    apart = (np.arange(rows) - np.arange(rows)[:, None]) % rows
    widths = np.minimum(np.minimum(apart, apart.T) / _SLOW_ROWS, 8)  # smaller floats are slow to multiply
    blur = np.exp(-0.5 * np.square(widths))
    return (np.eye(rows) - _SLOW_SHARE_REMOVED * blur / blur.sum(axis=0)).astype(np.float32)


@lru_cache
def _movements() -> np.ndarray:
    # Heads are stored, and numpy promises that RandomState's numbers never change.
    movements = unit(np.random.RandomState(0).randn(_MOVEMENTS, 6 * len(_MOVEMENT_LAG_ROWS)))
    return np.ascontiguousarray(movements.T, np.float32)
