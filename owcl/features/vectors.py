"""Small operations along the last axis of arrays of vectors.

One window is so little data that numpy's calls cost more than its sums. So these make few calls, and use a
ufunc's `reduce` where an array's method would go through Python first.
"""

from functools import lru_cache

import numpy as np


def unit(vectors: np.ndarray, weight: float = 1.0) -> np.ndarray:
    """Scaled along the last axis to a squared length of `weight`."""
    return vectors * np.sqrt(weight / (squared_lengths(vectors) + 1e-12))


def squared_lengths(vectors: np.ndarray) -> np.ndarray:
    """[..., size] to [..., 1]. A product takes one pass, where squaring and summing take two."""
    return (vectors[..., None, :] @ vectors[..., None])[..., 0]


def means(vectors: np.ndarray) -> np.ndarray:
    """[n, m, ..., size] to [n, m, ..., 1]. A product takes half the time of a sum and a division."""
    return vectors @ _averaging(vectors.shape[-1])


def centred(vectors: np.ndarray) -> np.ndarray:
    """Of three axes or more. With two, the last digit of a row's product would depend on the other rows."""
    return vectors - vectors @ _averaging(vectors.shape[-1])


def on_circle(values: np.ndarray, weight: float) -> np.ndarray:
    """Each value as a point on a circle, so that one wild value can add only so much to a distance."""
    return np.concatenate([np.cos(values), np.sin(values)], axis=-1) * (weight / values.shape[-1]) ** 0.5


def lagged(traces: np.ndarray, lags: tuple[int, ...]) -> np.ndarray:
    """[n, traces, rows] to [n, rows, traces x lags]: each delayed by each lag. Time runs in a circle."""
    n, _, rows = traces.shape
    twice = np.concatenate([traces, traces], axis=2)
    delayed = np.concatenate([twice[..., -lag % rows : -lag % rows + rows] for lag in lags], axis=2)
    return delayed.reshape(n, -1, rows).transpose(0, 2, 1)


@lru_cache
def _averaging(size: int) -> np.ndarray:
    return np.full((size, 1), 1 / size, np.float32)
