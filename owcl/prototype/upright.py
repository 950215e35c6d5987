"""Turns back the examples that were recorded with the IMU upside down, so that they teach like the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from owcl.features.imu import imu_features
from owcl.model.examples import Example
from owcl.prototype.turning import gravity_of, is_upside_down, turned_over, usual_up


def upright(examples: Sequence[Example]) -> tuple[list[Example], np.ndarray]:
    """The examples, and the usual direction of gravity, or zero if no window should be turned.

    Each takes the turn, or none, that brings it nearest to the upright examples of its activity.
    """
    turned, no_turning = list(examples), np.zeros(3, np.float32)
    rows = [row for row, example in enumerate(examples) if example.window.imu is not None]
    if not rows:
        return turned, no_turning
    imu = np.array([examples[row].window.imu for row in rows])
    labels = np.array([examples[row].label for row in rows])
    gravities = gravity_of(imu)
    up = usual_up(gravities)
    down = np.array(is_upside_down(gravities, up))
    if set(labels[down]) - set(labels[~down]):  # being upside down is what marks an activity
        return turned, no_turning
    for label in set(labels[down]):
        usual = _features(imu[(labels == label) & ~down]).mean(axis=0)
        for at in np.flatnonzero((labels == label) & down).tolist():
            ways = np.array([imu[at], *turned_over(imu[at], up)])
            nearest, example = np.square(_features(ways) - usual).sum(axis=1).argmin(), examples[rows[at]]
            turned[rows[at]] = replace(example, window=replace(example.window, imu=ways[nearest]))
    return turned, up


def _features(imu: np.ndarray) -> np.ndarray:
    return np.hstack(list(imu_features(imu).values()))
