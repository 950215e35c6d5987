"""What a window's frames say: what is in view, and how the picture moves."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from owcl.features.vectors import centred, on_circle, squared_lengths, unit
from owcl.features.weights import WEIGHTS
from owcl.model.window import NO_MOTION, EncodedWindow

# In picture widths a hop.
_STILL_FLOW = 0.002
_SLOW_FLOW = 0.005


def camera_features(windows: Sequence[EncodedWindow]) -> np.ndarray:
    """[n, size]. No window's row depends on the others."""
    views = unit(np.array([window.embeddings for window in windows], np.float32))
    n, steps = len(windows), views.shape[1] - 1
    flows = [[NO_MOTION] * steps if window.motion is None else window.motion for window in windows]
    appearance = unit(np.maximum.reduce(views, axis=1), WEIGHTS["appearance"])
    return np.concatenate([appearance, *_of_flows(np.array(flows, np.float32).tobytes(), n, steps)], axis=1)


@lru_cache(maxsize=1)  # where a frame is decoded every second hop, two windows in a row have the same flows
def _of_flows(flows: bytes, n: int, steps: int) -> tuple[np.ndarray, ...]:
    # [n, cell, x or y, step], so that what is taken over time runs along the last axis.
    flow = np.frombuffer(flows, np.float32).reshape(n, steps, -1, 2).transpose(0, 2, 3, 1).copy()
    pace = np.abs(np.arcsinh(flow / _SLOW_FLOW))
    return (
        _bursts(pace, WEIGHTS["bursts"]),
        _concert(pace, WEIGHTS["concert"]),
        _motion(flow, WEIGHTS["motion"]),
    )


def _motion(flow: np.ndarray, weight: float) -> np.ndarray:
    """The usual speed in each cell, as it is and less the whole picture's shift."""
    n, cells, _, steps = flow.shape
    shift = np.add.reduce(flow, axis=1, keepdims=True) / cells
    own_motion = flow - shift  # hands, other people and parallax
    log_speeds = np.log(np.abs(np.concatenate([flow, own_motion], axis=1)) + _STILL_FLOW)
    return on_circle(np.add.reduce(log_speeds, axis=3).reshape(n, -1) * (1.4 / steps), weight)


def _bursts(pace: np.ndarray, weight: float) -> np.ndarray:
    """Where in the picture motion comes and goes."""
    unsteadiness = np.sqrt(squared_lengths(centred(pace))).reshape(len(pace), 1, -1)
    return unit(centred(unsteadiness), weight)[:, 0]


def _concert(pace: np.ndarray, weight: float) -> np.ndarray:
    """Which cells move at the same moments."""
    swings = centred(np.hypot(pace[:, :, 0], pace[:, :, 1]))
    covariances = swings @ swings.transpose(0, 2, 1)
    return unit(covariances.reshape(len(pace), -1), weight)
