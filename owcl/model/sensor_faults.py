"""Tells a sensor that has gone bad from one that sees something new."""

import math
from operator import sub

import cv2
import numpy as np

# In grey levels of a sketch.
_DARKEST_HIGHLIGHT = 32
_LEAST_CONTRAST = 20
_LEAST_EDGE_OF_CONTRAST = 0.18

_STUCK_RANGE = 1e-4  # m/s^2 or rad/s: far below any real sensor's noise
_CLEARLY_MOVING_M_S2 = 6.0
_SMALLEST_FULL_SCALE = 3 * [19.0] + 3 * [4.2]  # just under 2 g and 245 degrees a second
_FLAT_STEP_OF_VALUE = 2e-3
_SATURATED_SHARE = 0.25


def picture_fault(sketch: np.ndarray) -> str | None:
    """Extremes decide, not means: one lit object in a black scene is a usable picture."""
    darkest, brightest = cv2.minMaxLoc(sketch)[:2]
    if brightest < _DARKEST_HIGHLIGHT:
        return "dark"
    if brightest - darkest < _LEAST_CONTRAST:
        return "covered"
    sharpest_edge = cv2.norm(cv2.Laplacian(sketch, cv2.CV_16S)[1:-1, 1:-1], cv2.NORM_INF)
    return "blurred" if sharpest_edge < _LEAST_EDGE_OF_CONTRAST * (brightest - darkest) else None


def imu_fault(imu: np.ndarray) -> str | None:
    axes = np.ascontiguousarray(imu.T)
    highest, lowest = np.maximum.reduce(axes, axis=1).tolist(), np.minimum.reduce(axes, axis=1).tolist()
    ranges = list(map(sub, highest, lowest))
    if not math.isfinite(sum(ranges)):
        return "not a number"
    for axis, full_scale in enumerate(_SMALLEST_FULL_SCALE):
        if highest[axis] > full_scale or lowest[axis] < -full_scale:
            size = np.abs(axes[axis, 1:])
            flat = np.abs(np.diff(axes[axis])) < _FLAT_STEP_OF_VALUE * size
            if np.count_nonzero(flat & (size > full_scale)) > _SATURATED_SHARE * len(size):
                return "saturated"
    acc_range, gyro_range = max(ranges[:3]), max(ranges[3:])
    # Some gyroscopes (WitMotion) read exactly zero at rest, so a flat one is stuck only under motion.
    if acc_range < _STUCK_RANGE or (gyro_range < _STUCK_RANGE and acc_range > _CLEARLY_MOVING_M_S2):
        return "stuck"
    return None
