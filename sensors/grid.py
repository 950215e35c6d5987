"""The grid of decision times, and the slots between them."""

import math
from functools import lru_cache

import numpy as np

from owcl.model.window import HOP_S

# Half a microsecond: times are kept to whole ones, so rounding never moves an input to another slot.
_SLACK_S = 5e-7


def slot_of(t: float, slot_s: float = HOP_S) -> int:
    """Slot k runs from k * slot_s up to, but not including, (k + 1) * slot_s."""
    return math.floor((t + _SLACK_S) / slot_s)


def slots_of(t: np.ndarray) -> np.ndarray:
    return np.floor((t + _SLACK_S) / HOP_S)


@lru_cache(maxsize=128)  # rounding is slow, and each slot is asked for many times
def slot_start(slot: int) -> float:
    return round(slot * HOP_S, 6)


class RateCap:
    """Lets through the first frame of each 1 / max_fps seconds.

    At any multiple of one frame a hop, the frames that the encoder samples are among those let through.
    """

    def __init__(self, max_fps: float) -> None:
        self._cell_s = HOP_S / max(1, round(max_fps * HOP_S))
        self._last_cell = -math.inf

    def admits(self, t: float) -> bool:
        cell = slot_of(t, self._cell_s)
        if cell <= self._last_cell:
            return False
        self._last_cell = cell
        return True
