"""What a window of IMU rows says, wherever in the window it happens.

Each block of features has a function here. Arrays are [windows, sensor, channel, row], with the
accelerometer before the gyroscope, and no window's result depends on the others.
"""

from functools import lru_cache
from operator import sub

import numpy as np

from owcl.features.gestures import gesture_features
from owcl.features.vectors import centred, lagged, means, on_circle, squared_lengths, unit
from owcl.features.weights import WEIGHTS

ACC, GYRO = 0, 1
# Each sensor's channels: x, y and z, then their length, then their part along gravity.
_LENGTH, _CHANNELS = 3, 5
_NOISE_FLOOR = np.array([0.1, 0.03], np.float32)[:, None, None]  # m/s^2, rad/s
_AT_REST = np.array([[0, 0, 0, 9.8, 9.8], [0, 0, 0, 0, 0]], np.float32)[:, :, None]
_LAG_ROWS = (0, 3, 9)
_QUANTILES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
_BAND_STARTS = (1, 2, 3, 4, 6, 8, 11, 15, 21, 29)  # in cycles a window
_HELD_STEP = 1e-4


def imu_features(imu: np.ndarray) -> dict[str, np.ndarray]:
    """[n, rows, 6] to [n, size] for `acc`, for `gyro`, and for how they move `together`."""
    n, rows = imu.shape[:2]
    axes = _repeated_over_padding(imu).reshape(n, 2, 3, rows)
    length = np.sqrt(np.add.reduce(axes * axes, axis=2, keepdims=True))
    up = unit(means(axes[:, ACC]).reshape(n, 1, 1, 3))
    along_gravity = up @ axes
    channels = (np.concatenate([axes, length, along_gravity], axis=2) - _AT_REST) / _NOISE_FLOOR
    swings = centred(channels)
    spread = np.sqrt(squared_lengths(swings) / rows)

    own = [_spectrum(swings, WEIGHTS["spectrum"]), _levels(channels, swings, WEIGHTS["levels"] / 2)]
    own.append(_vigour(spread, WEIGHTS["vigour"] / 2))
    rhythm = _rhythm(swings, spread, WEIGHTS["rhythm"])
    together = gesture_features(axes, length)
    acc, gyro = (
        [*(block[:, sensor] for block in own), rhythm[:, sensor, :, sensor].reshape(n, -1)]
        for sensor in (ACC, GYRO)
    )
    acc.append(_posture(axes[:, ACC], length[:, ACC], WEIGHTS["posture"]))
    acc.append(_lift(channels[:, ACC, _LENGTH], WEIGHTS["lift"]))
    return {"acc": np.concatenate(acc, axis=1), "gyro": np.concatenate(gyro, axis=1), "together": together}


def _spectrum(swings: np.ndarray, weight: float) -> np.ndarray:
    """[n, sensor, size]: how each channel's swings are shared out over bands of frequency."""
    n, rows = len(swings), swings.shape[3]
    waves, bands = _waves_and_bands(rows)
    power = np.square(swings.reshape(n, -1, rows) @ waves)
    loudness = np.log(np.sqrt(power @ bands) + 0.1)
    return unit(centred(loudness).reshape(n, -1), weight).reshape(n, 2, -1)


def _levels(channels: np.ndarray, swings: np.ndarray, weight: float) -> np.ndarray:
    """[n, sensor, size]: how low and how high each channel goes."""
    values = channels.copy()
    values[:, ACC, :3] = swings[:, ACC, :3]  # gravity is left to the posture
    values.sort(axis=3)
    quantiles = values.take(_quantile_rows(values.shape[3]), axis=3).reshape(len(values), 2, -1)
    return on_circle(np.arcsinh(quantiles / 2), weight)


def _vigour(spread: np.ndarray, weight: float) -> np.ndarray:
    """[n, sensor, size]: how widely each channel swings."""
    return on_circle(2 * np.log(spread[..., 0] + 0.5), weight)


def _rhythm(swings: np.ndarray, spread: np.ndarray, weight: float) -> np.ndarray:
    """[n, sensor, trace, other sensor, its traces x lags]: the shape of a movement, not its vigour.

    These are the correlations between traces at a few lags. A channel gives two traces: itself, and its size.
    """
    n, rows = len(swings), swings.shape[3]
    shapes = swings / (spread + 1)
    traces = np.concatenate([shapes, centred(np.abs(shapes))], axis=2).reshape(n, -1, rows)
    correlations = traces @ lagged(traces, _LAG_ROWS)
    return unit(correlations.reshape(n, -1), weight).reshape(n, 2, 2 * _CHANNELS, 2, -1)


def _posture(acc: np.ndarray, length: np.ndarray, weight: float) -> np.ndarray:
    """[n, size]: which way is up. Averaged on the circle, a posture that is not held fades out."""
    angles = acc * (5 / (length + 1e-3))
    points = np.concatenate([np.cos(angles), np.sin(angles)], axis=1)
    return means(points)[..., 0] * (weight / 3) ** 0.5


def _lift(extra_weight: np.ndarray, weight: float) -> np.ndarray:
    """[n, size]: a lift or a fall shows as a small lasting change of weight."""
    level_and_trend = (extra_weight[:, None] @ _level_and_trend(extra_weight.shape[1]))[:, 0]
    return on_circle(2 * np.arctan(level_and_trend), weight)


def _repeated_over_padding(imu: np.ndarray) -> np.ndarray:
    """[n, 6, rows]. A short clip is padded with its last sample, a stillness that never happened."""
    axes = np.array(imu.transpose(0, 2, 1), np.float32, order="C")
    rows = axes.shape[2]
    for window, (before, last) in zip(axes, imu[:, -4::3].tolist(), strict=True):
        if max(map(abs, map(sub, before, last))) < _HELD_STEP:
            moving = np.logical_or.reduce(np.abs(window - window[:, -1:]) >= _HELD_STEP)
            real_rows = max(1, moving.tobytes().rfind(True) + 1)
            window[:] = window.take(_going_round(rows, real_rows), axis=1)
    return axes


@lru_cache
def _going_round(rows: int, real_rows: int) -> np.ndarray:
    return np.arange(rows) % real_rows


@lru_cache
def _waves_and_bands(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A tapered Fourier transform as a matrix, and the one that sums its powers into bands."""
    cycles = np.arange(1, rows // 2 + 1)
    phase = 2 * np.pi * np.outer(np.arange(rows), cycles) / rows
    taper = np.sqrt(np.hanning(rows + 2)[1:-1, None])
    waves = np.hstack([np.cos(phase), np.sin(phase)]) * taper / rows
    band_of_wave = np.tile(np.digitize(cycles, _BAND_STARTS) - 1, 2)
    return waves.astype(np.float32), np.eye(len(_BAND_STARTS), dtype=np.float32)[band_of_wave]


@lru_cache
def _quantile_rows(rows: int) -> np.ndarray:
    return np.round(np.array(_QUANTILES) * (rows - 1)).astype(int)


@lru_cache
def _level_and_trend(rows: int) -> np.ndarray:
    """[rows, 2]: weights for the mean, and for the second half less the first."""
    halves = np.sign(np.arange(rows) - (rows - 1) / 2)
    return (np.column_stack([np.ones(rows), 2 * halves]) / (4 * rows)).astype(np.float32)
