"""A small grey copy of a frame. It tells how the picture moves, and whether the view has changed."""

from functools import lru_cache
from threading import get_ident

import cv2
import numpy as np

from owcl.model.jpeg import halved
from owcl.model.window import NO_MOTION

SKETCH_PX = 64
# A picture that is decoded for its sketch alone keeps this much detail, or it would look blurred.
SKETCH_SOURCE_PX = 120

# In grey levels, at the point where two sketches differ most.
_FROZEN_BELOW = 2
_SAME_VIEW_BELOW = 16  # above a camera's noise, and below a hand that comes or goes


class Sketch:
    """It is a picture, so it never enters a window."""

    def __init__(self, grey: np.ndarray) -> None:
        self.fine = halved(cv2.resize(grey, (2 * SKETCH_PX, 2 * SKETCH_PX)))
        self.coarse = halved(self.fine)


@lru_cache(maxsize=64)
def show_one_view(one: Sketch, other: Sketch) -> bool:
    return cv2.norm(one.coarse, other.coarse, cv2.NORM_INF) < _SAME_VIEW_BELOW


@lru_cache(maxsize=64)  # windows overlap, so each pair of frames comes up many times
def flow_between(earlier: Sketch, later: Sketch) -> np.ndarray | None:
    """The optical flow in each cell, in picture widths. None if the picture is frozen."""
    if cv2.norm(earlier.fine, later.fine, cv2.NORM_INF) < _FROZEN_BELOW:
        return None
    flow = _flow_search(get_ident()).calc(earlier.coarse, later.coarse, None)  # type: ignore[call-overload]
    return cv2.resize(flow, NO_MOTION.shape[:2], interpolation=cv2.INTER_AREA) / len(flow)


@lru_cache(maxsize=8)
def _flow_search(thread: int) -> cv2.DISOpticalFlow:
    """One for each thread, because it keeps its buffers between calls."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(0)
    search.setGradientDescentIterations(8)
    return search
