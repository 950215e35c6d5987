"""Spoils test clips as a poor sensor would, but too mildly for the fault checks to set that sensor aside."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from owcl.datasets.clip_folder import LabelledClip
from owcl.errors import UserError
from owcl.learning.data.layouts import DataSet
from owcl.learning.data.reading import ClipReader
from owcl.learning.data.samples import Clip
from owcl.learning.learner import Learner
from owcl.learning.progress import with_progress
from owcl.log import log
from owcl.model.jpeg import STORED_SHORT_SIDE_PX, compress, decode
from owcl.model.window import Sensors
from owcl.sensors.grid import slot_of
from owcl.sensors.inputs import Frame, ImuSamples, Input

BLUR_OF_WIDTH = 0.01  # a Gaussian's standard deviation
DARK_STOPS = 2.0  # the grey levels are halved so many times
NOISE_LEVELS = 20.0  # of 255
SHAKE_HZ = (1.5, 4.0)  # a loose mount; slow enough to pass a 10 Hz log's filter
SHAKE_SIZE = np.repeat([1.0, 0.3], 3)  # each axis's amplitude, in m/s^2 and rad/s
DRIFT_SIZE = np.repeat([0.5, 0.1], 3)  # each axis's usual bias, in m/s^2 and rad/s
DRIFT_PERIOD_S = 60.0
# A clip that trips a fault check is spoiled at the next of these shares instead, and at last left clean.
STRENGTHS = (1.0, 0.5, 0.25)

Random: TypeAlias = np.random.Generator


def _blurred(picture: np.ndarray, strength: float, _: Random) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), strength * BLUR_OF_WIDTH * picture.shape[1])


def _darkened(picture: np.ndarray, strength: float, _: Random) -> np.ndarray:
    return cv2.convertScaleAbs(picture, alpha=0.5 ** (strength * DARK_STOPS))


def _noisy(picture: np.ndarray, strength: float, random: Random) -> np.ndarray:
    noise = random.standard_normal(picture.shape, np.float32) * (strength * NOISE_LEVELS)
    return (picture + noise).round().clip(0, 255).astype(np.uint8)


def _shake(t: np.ndarray, random: Random) -> np.ndarray:
    rate_hz, phase = random.uniform(*SHAKE_HZ, 6), random.uniform(size=6)
    return SHAKE_SIZE * np.sin(2 * np.pi * (rate_hz * t[:, None] + phase))


def _drift(t: np.ndarray, random: Random) -> np.ndarray:
    """A bias that wanders slowly between two random ones."""
    angle = 2 * np.pi * t[:, None] / DRIFT_PERIOD_S
    return DRIFT_SIZE * (random.normal(size=6) * np.cos(angle) + random.normal(size=6) * np.sin(angle))


OF_PICTURES: dict[str, Callable[[np.ndarray, float, Random], np.ndarray]] = {
    "blur": _blurred,
    "dark": _darkened,
    "noise": _noisy,
}
# Each gives what is added to the samples at the times `t`.
OF_IMU: dict[str, Callable[[np.ndarray, Random], np.ndarray]] = {"shake": _shake, "drift": _drift}
ALL = "all"


def chosen_corruptions(names: Sequence[str], sensors: Sensors) -> list[str]:
    """ALL stands for every corruption of the sensors that the data has."""
    possible = [*(OF_PICTURES if "camera" in sensors else ()), *(OF_IMU if "imu" in sensors else ())]
    if unknown := [name for name in names if name not in (*possible, ALL)]:
        raise UserError(
            f"{sensors} data has no corruption '{unknown[0]}'. Choose from: {', '.join([*possible, ALL])}."
        )
    return possible if ALL in names else list(dict.fromkeys(names))


def corrupted_clips(
    name: str, clips: Sequence[Clip], data: DataSet, learner: Learner, embeddings: Path | None
) -> list[Clip]:
    """One for each of `clips`, in which every window still has the sensors that it had."""

    @cache
    def reader(strength: float) -> ClipReader:
        inputs = partial(corrupted_inputs, data=data, name=name, strength=strength)
        return ClipReader(replace(data, inputs=inputs), learner, embeddings)

    found, softened = [], 0
    for clip in with_progress(clips, f"Reading clips with {name}"):
        assert clip.source
        for strength in STRENGTHS:
            spoiled = reader(strength).read(clip.source)
            if spoiled and _sensors_of(spoiled) == _sensors_of(clip):
                break
        else:
            spoiled = clip
        softened += strength != STRENGTHS[0]
        found.append(spoiled)
    if softened:
        log.info(f"{name}: {softened} of {len(clips)} clips got less of it, so as to pass the fault checks")
    return found


def corrupted_inputs(clip: LabelledClip, data: DataSet, name: str, strength: float) -> Iterator[Input]:
    """Each clip has its own random draw, which is the same in every study."""
    seed = zlib.crc32(
        f"{name} {clip.label} {clip.group} {clip.path.name} {clip.span}".encode(errors="replace")
    )
    last_slot = None
    for item in data.inputs(clip):
        if isinstance(item, ImuSamples) and name in OF_IMU:
            added = OF_IMU[name](item.t, np.random.default_rng(seed))
            yield ImuSamples(item.t, item.values + strength * added)
        elif isinstance(item, Frame) and name in OF_PICTURES:
            # A window takes only the first frame of each slot, so the others are not worth the work.
            slot = slot_of(item.t)
            if slot != last_slot and (picture := decode(item.jpeg, STORED_SHORT_SIDE_PX)) is not None:
                random, last_slot = np.random.default_rng((seed, abs(slot))), slot
                yield Frame(item.t, compress(OF_PICTURES[name](picture, strength, random)))
        else:
            yield item


def _sensors_of(clip: Clip) -> list[Sensors | None]:
    return [sample.example.window.sensors for sample in clip]
