"""How strongly each of many fixed, random movements shows anywhere in a window of IMU rows.

A brief gesture decides these as much as a lasting one does, where it would drown in a mean.
"""

from functools import lru_cache

import numpy as np

from owcl.vectors import centred, squared_lengths, unit

_MOVEMENTS = 256
_LAG_ROWS = (0, 2, 4, 7, 11, 16)
# For the accelerometer, then the gyroscope.
_KNEE = np.array([10, 1], np.float32)[:, None, None]  # m/s^2, rad/s: beyond it, size counts by its logarithm
_STILL = np.array([0.01, 0.03], np.float32)[:, None]  # in knees
_SLOW_ROWS = 2.2
_SLOW_SHARE_REMOVED = 0.7


def peaks(axes: np.ndarray, length: np.ndarray, weight: float) -> np.ndarray:
    """[n, size], from each sensor's axes [n, 2, 3, rows] and their length [n, 2, 1, rows]."""
    n, rows = len(axes), axes.shape[3]
    sharpen, lagged, movements = _tables(rows)
    swings = centred(axes * (np.arcsinh(length / _KNEE) / (length + 1e-9))).reshape(n, 2, -1)
    swings /= np.sqrt(squared_lengths(swings) / rows) + _STILL
    traces = (swings.reshape(n, -1, rows) @ sharpen).take(lagged, axis=2).reshape(n, -1, rows)
    responses = traces.transpose(0, 2, 1) @ movements
    highest, lowest = responses.max(axis=1), responses.min(axis=1)
    return unit(np.stack([centred(highest - lowest), highest + lowest], axis=1), weight / 2).reshape(n, -1)


@lru_cache
def _tables(rows: int) -> tuple[np.ndarray, ...]:
    row = np.arange(rows)
    apart = np.minimum((row - row[:, None]) % rows, (row[:, None] - row) % rows)
    blur = np.exp(-0.5 * np.square(np.minimum(apart / _SLOW_ROWS, 8)))  # smaller floats are slow to multiply
    sharpen = np.eye(rows) - _SLOW_SHARE_REMOVED * blur / blur.sum(axis=0)
    lagged = (row - np.array(_LAG_ROWS)[:, None]) % rows
    # Heads are stored, and numpy promises that RandomState's numbers never change.
    movements = unit(np.random.RandomState(0).randn(_MOVEMENTS, 6 * len(_LAG_ROWS))).T
    return sharpen.astype(np.float32), lagged, np.ascontiguousarray(movements, np.float32)
