"""How the picture moves from each frame to the next."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

SHORT_SIDE_PX = 120
MAX_FRAME_STEP_S = 0.25

_CORNERS = 60
_LEAST_CORNERS = 8
_PATCH_PX = (21, 21)


@dataclass(frozen=True)
class ImageMotion:
    start_t: np.ndarray  # [n], of each pair of frames that could be tracked
    end_t: np.ndarray
    shift_px: np.ndarray  # [n, 3]: right, down, and roll as the arc at half the short side


def track(pictures: Iterable[tuple[float, np.ndarray]]) -> ImageMotion:
    """`pictures` are times and BGR or grey images."""
    rows = []
    last_t, last = -np.inf, np.empty(0)
    for t, picture in pictures:
        small = _shrink(picture)
        follows = 0 < t - last_t <= MAX_FRAME_STEP_S and last.shape == small.shape
        if follows and (shift := _shift(last, small)):
            rows.append((last_t, t, *shift))
        last_t, last = t, small
    table = np.array(rows).reshape(-1, 5)
    return ImageMotion(table[:, 0], table[:, 1], table[:, 2:])


def _shrink(picture: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture
    while min(grey.shape) >= 2 * SHORT_SIDE_PX:
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return grey


def _shift(before: np.ndarray, after: np.ndarray) -> tuple[float, float, float] | None:
    height, width = before.shape
    corners = cv2.goodFeaturesToTrack(before, _CORNERS, 0.01, min(height, width) / 12)
    if corners is None:
        return None
    moved, status, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=_PATCH_PX)
    found = status.ravel() == 1
    if found.sum() < _LEAST_CORNERS:
        return None
    centre = np.array([width / 2, height / 2], np.float32)
    # Corners on things that move by themselves are outvoted.
    fit, agreeing = cv2.estimateAffinePartial2D(
        corners[found] - centre, moved[found] - centre, ransacReprojThreshold=min(height, width) / 80
    )
    if fit is None or agreeing.sum() < _LEAST_CORNERS:
        return None
    return fit[0, 2], fit[1, 2], np.arctan2(fit[1, 0], fit[0, 0]) * min(height, width) / 2
