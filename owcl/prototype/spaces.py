"""The feature spaces in which prototypes lie, and the logits that a window gets from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from owcl.features.parts import PARTS
from owcl.features.vectors import squared_lengths
from owcl.model.window import MODALITIES, Sensors
from owcl.novelty.moas import MAIN, Logits

# Each space, and the feature parts that it joins. The camera's main head is its modality's.
SPACES = {"camera+imu": PARTS, "imu": PARTS[1:], "rgb": ("rgb",), "acc": ("acc",), "gyro": ("gyro",)}
MAIN_SPACE: dict[Sensors, str] = {"camera+imu": "camera+imu", "camera": "rgb", "imu": "imu"}

UNKNOWN_LOGIT = -30.0  # of an activity that was never seen through the sensors at hand
LOGIT_SCALE = 3.0
LONE_SPREAD = 2.0  # of a prototype that is made from one recording
_LEAST_SQUARED_DISTANCE = 0.01


def nearness(cosine: np.ndarray | float, squared_distance: np.ndarray | float) -> np.ndarray:
    """The logit that a prototype gives to a window."""
    return LOGIT_SCALE * (cosine - np.log(squared_distance + _LEAST_SQUARED_DISTANCE))


@dataclass(frozen=True)
class Space:
    """Prototypes, under a metric that discounts the ways in which one activity varies."""

    centre: np.ndarray  # [size]
    nuisance: np.ndarray  # [rank, size]: a vector's squared length loses that of its projection on these
    prototypes: np.ndarray  # [prototypes, size], less the centre
    spread: np.ndarray  # [prototypes]: the squared distance to expect, relative to an exact prototype's
    activity: np.ndarray  # [prototypes]: whose each one is, in rising order

    def renumbered(self, position: np.ndarray) -> "Space":
        """With activity i moved to `position[i]`."""
        activity = position[self.activity]
        order = np.argsort(activity, kind="stable")
        return Space(self.centre, self.nuisance, self.prototypes[order], self.spread[order], activity[order])

    @cached_property
    def projection(self) -> "_Projection":
        # A product's last digit depends on its row, so the rows must not follow the order of teaching.
        order = np.argsort(self.prototypes.sum(axis=1))
        prototypes, places = self.prototypes[order], np.argsort(order)
        discounted = prototypes - prototypes @ self.nuisance.T @ self.nuisance
        return _Projection(
            directions=np.vstack([self.nuisance, discounted]).T,
            columns=len(self.nuisance) + places,
            squared_lengths=(discounted * prototypes).sum(axis=1)[places],
        )


@dataclass(frozen=True)
class _Projection:
    directions: np.ndarray  # [size, columns]: the nuisance directions, then the prototypes under the metric
    columns: np.ndarray  # of each prototype
    squared_lengths: np.ndarray  # of each prototype, under the metric


class _JoinedSpaces:
    """Several spaces with their columns side by side, so that they share most of their calls to numpy."""

    def __init__(self, spaces: Mapping[str, Space], activities: int) -> None:
        self._spaces, self._activities = spaces, activities
        projections = [space.projection for space in spaces.values()]
        *firsts, width = np.cumsum([0, *(each.directions.shape[1] for each in projections)])
        self._is_nuisance = np.zeros((width, len(spaces)), np.float32)  # of each column, in each space
        for at, space in enumerate(spaces.values()):
            self._is_nuisance[firsts[at] : firsts[at] + len(space.nuisance), at] = 1
        # These have a number for each prototype of each space.
        self._columns = np.concatenate([firsts[at] + each.columns for at, each in enumerate(projections)])
        self._squared_lengths = np.concatenate([each.squared_lengths for each in projections])
        self._spread = np.concatenate([space.spread for space in spaces.values()])
        owners = np.concatenate([at * activities + each.activity for at, each in enumerate(spaces.values())])
        self._space = owners // activities
        self._owners, self._owners_firsts = np.unique(owners, return_index=True)

    def logits(self, features: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """[..., activities] for each space. Each activity gets the logit of its nearest prototype."""
        projections, lengths = [], []
        for name, space in self._spaces.items():
            parts = [features[part] for part in SPACES[name]]
            windows = (np.concatenate(parts, axis=-1) if len(parts) > 1 else parts[0]) - space.centre
            projections.append(windows @ space.projection.directions)
            lengths.append(squared_lengths(windows))
        projected = np.concatenate(projections, axis=-1)
        by_space = np.concatenate(lengths, axis=-1) - (projected * projected) @ self._is_nuisance
        window_squared, products = by_space.take(self._space, -1), projected.take(self._columns, -1)
        cosines = products / np.sqrt(np.abs(window_squared * self._squared_lengths) + 1e-12)
        squared_distances = window_squared + self._squared_lengths - 2 * products
        near = nearness(cosines, squared_distances / self._spread)
        logits, count = np.maximum.reduceat(near, self._owners_firsts, axis=-1), self._activities
        if len(self._owners) < len(self._spaces) * count:
            best, logits = logits, _unknown(logits, len(self._spaces) * count)
            logits[..., self._owners] = best
        return {name: logits[..., at * count : (at + 1) * count] for at, name in enumerate(self._spaces)}


def _unknown(like: np.ndarray, activities: int) -> np.ndarray:
    return np.full((*like.shape[:-1], activities), UNKNOWN_LOGIT, np.float32)


@dataclass(frozen=True)
class Prototypes:
    spaces: Mapping[str, Space]
    activities: int
    lone_offsets: np.ndarray  # [2]: put the camera's and the IMU's main logits on the scale of both sensors'
    _joined: dict[tuple[str, ...], _JoinedSpaces] = field(default_factory=dict, init=False)

    def logits(self, features: Mapping[str, np.ndarray], sensors: Sensors) -> Logits:
        """[..., activities] for the main head and each modality, from [..., size] for each feature part."""
        return self._of_sensors(self._in_spaces(self._needed[sensors], features), sensors)

    def logits_by_sensors(
        self, features: Mapping[str, np.ndarray], sets: Sequence[Sensors]
    ) -> dict[Sensors, Logits]:
        """The same for several sets of sensors, which share the work on their modalities."""
        found = self._in_spaces(tuple(name for sensors in sets for name in self._needed[sensors]), features)
        return {sensors: self._of_sensors(found, sensors) for sensors in sets}

    @cached_property
    def _has_lone_activities(self) -> bool:
        """Some activity was never taught with both sensors at once."""
        both = self.spaces.get("camera+imu")
        return not both or len(set(both.activity.tolist())) < self.activities

    @cached_property
    def _needed(self) -> dict[Sensors, tuple[str, ...]]:
        """The spaces that each set of sensors is judged in."""
        needed = {sensors: (MAIN_SPACE[sensors], *names) for sensors, names in MODALITIES.items()}
        needed["camera+imu"] += ("imu",) if self._has_lone_activities else ()
        return needed

    def _in_spaces(self, names: tuple[str, ...], features: Mapping[str, np.ndarray]) -> Logits:
        if names not in self._joined and (fitted := {n: self.spaces[n] for n in names if n in self.spaces}):
            self._joined[names] = _JoinedSpaces(fitted, self.activities)
        found = self._joined[names].logits(features) if names in self._joined else {}
        for name in names:
            if name not in found:
                found[name] = _unknown(features[SPACES[name][0]], self.activities)
        return found

    def _of_sensors(self, found: Logits, sensors: Sensors) -> Logits:
        main, modalities = found[MAIN_SPACE[sensors]], {name: found[name] for name in MODALITIES[sensors]}
        if sensors == "camera+imu" and self._has_lone_activities:
            return self._with_lone_sensors(main, modalities, found["imu"])
        return {MAIN: main, **modalities}

    def _with_lone_sensors(self, main: np.ndarray, modalities: Logits, imu: np.ndarray) -> Logits:
        """An activity that was taught with one sensor is judged by that sensor alone."""
        is_lone, by_camera = main == UNKNOWN_LOGIT, modalities["rgb"] >= imu
        offset = is_lone * np.where(by_camera, *self.lone_offsets)
        logits = {MAIN: np.where(is_lone, np.maximum(modalities["rgb"], imu), main) + offset}
        # MoAS needs every modality, so those that the activity lacks repeat the ones that it has.
        stand_in = np.where(by_camera, modalities["rgb"], (modalities["acc"] + modalities["gyro"]) / 2)
        for name, own in modalities.items():
            logits[name] = np.where(own == UNKNOWN_LOGIT, stand_in, own) + offset
        return logits
