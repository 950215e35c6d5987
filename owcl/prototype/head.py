"""The prototype head: logits from how near a window lies to each activity's prototypes."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

import numpy as np

from owcl.errors import UserError
from owcl.features.imu import imu_features
from owcl.features.parts import features_of_all, part_sizes
from owcl.features.weights import FEATURES_VERSION
from owcl.model.bundle import Manifest
from owcl.model.window import MODALITIES, EncodedWindow, Sensors
from owcl.novelty.moas import MAIN, Logits
from owcl.prototype.spaces import SPACES, Prototypes, Space
from owcl.prototype.turning import gravity_of, half_turned, is_upside_down, level_axes


def head_arrays(prototypes: Prototypes, up: np.ndarray) -> dict[str, np.ndarray]:
    """What a bundle stores. `up` is the direction in which the IMU usually read gravity."""
    arrays = {
        "features_version": np.array(FEATURES_VERSION),
        "activities": np.array(prototypes.activities),
        "lone_offsets": prototypes.lone_offsets,
        "up": up,
    }
    for name, space in prototypes.spaces.items():
        arrays |= {f"{name}.{field.name}": getattr(space, field.name) for field in fields(Space)}
    return arrays


def is_outdated(arrays: Mapping[str, np.ndarray]) -> bool:
    """Whether a stored head uses features that an earlier release computed."""
    return "features_version" in arrays and arrays["features_version"].tolist() in range(1, FEATURES_VERSION)


Features = Mapping[str, np.ndarray]  # [windows, size] for each part
TurnedFeatures = dict[tuple[int, bytes], Features]  # by the axis, and by which windows were turned


class PrototypeHead:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Refuses arrays that `head_arrays` would not have made."""
        try:
            if (version := int(arrays["features_version"])) > FEATURES_VERSION:
                raise UserError(
                    f"the model's prototypes use features of version {version}, and this owcl-edge computes "
                    f"version {FEATURES_VERSION}. Upgrade owcl-edge."
                )
            if version < FEATURES_VERSION:
                raise _damaged(f"their features have the version {version}")
            self._spaces = {
                name: Space(*(arrays[f"{name}.{field.name}"] for field in fields(Space)))
                for name in SPACES
                if any(key.startswith(f"{name}.") for key in arrays)
            }
            self._activities = int(arrays["activities"])
            lone_offsets = np.asarray_chkfinite(arrays["lone_offsets"], np.float32).reshape(2)
            self._up = np.asarray_chkfinite(arrays["up"], np.float32).reshape(3)
        except KeyError as missing:
            raise _damaged(f"{missing} is missing") from None
        except (TypeError, ValueError):
            raise _damaged(
                "its version, count of activities, offsets or up direction are not numbers"
            ) from None
        for name, space in self._spaces.items():
            if not _is_sound(space, self._activities):
                raise _damaged(f"the arrays of '{name}' have the wrong shapes or values")
        self._prototypes = Prototypes(self._spaces, self._activities, lone_offsets)

    def check(self, manifest: Manifest) -> None:
        """Refuses a head that was fitted for another model."""
        if self._activities != len(manifest.activities):
            raise _damaged(f"they are for {self._activities} activities, not {len(manifest.activities)}")
        sizes = part_sizes(manifest.encoder.embedding_size if manifest.encoder else 0)
        for name, space in self._spaces.items():
            if len(space.centre) != sum(sizes[part] for part in SPACES[name]):
                raise _damaged(f"those of '{name}' were made with another encoder")
        for sensors, rule in manifest.novelty.items():
            if not set(MODALITIES[sensors]) <= self._spaces.keys() & rule.moas.energies.keys():
                raise _damaged(f"those for {sensors}, or their statistics, are missing")

    def logits(
        self,
        windows: Sequence[EncodedWindow],
        features: Features | None = None,
        turned: TurnedFeatures | None = None,
    ) -> Logits:
        """A row for each of some windows with the same sensors. Their `features` are computed if not given.

        An IMU that is upside down is also tried turned over, and the most familiar reading counts.
        `turned` keeps the features of those readings for another call on the same windows.
        """
        sensors = windows[0].sensors
        assert sensors
        if features is None:
            features = features_of_all(windows)
        logits = self._logits_of(features, sensors)
        if sensors == "camera":
            return logits
        imu = np.array([window.imu for window in windows])
        upside_down = is_upside_down(gravity_of(imu), self._up)
        if not any(upside_down):
            return logits
        rows, turned = np.flatnonzero(upside_down), {} if turned is None else turned
        for axis in level_axes(self._up):
            if (key := (axis, rows.tobytes())) not in turned:
                turned[key] = imu_features(half_turned(imu[rows], axis))
            seen = {"rgb": features["rgb"][rows]} if sensors == "camera+imu" else {}
            other = self._logits_of({**seen, **turned[key]}, sensors)
            better = other[MAIN].max(axis=1) > logits[MAIN][rows].max(axis=1)
            for name, own in logits.items():
                own[rows[better]] = other[name][better]
        return logits

    def _logits_of(self, features: Features, sensors: Sensors) -> Logits:
        # Each window is a matrix of its own, or the last digits of its products would depend on the others.
        logits = self._prototypes.logits({part: rows[:, None] for part, rows in features.items()}, sensors)
        return {name: rows[:, 0] for name, rows in logits.items()}


def _is_sound(space: Space, activities: int) -> bool:
    numbers = space.centre, space.nuisance, space.prototypes, space.spread
    return bool(
        all(array.dtype.kind == "f" and np.isfinite(array).all() for array in numbers)
        and space.activity.dtype.kind == "i"
        and space.prototypes.ndim == 2
        and space.prototypes.size > 0
        and space.centre.shape == space.nuisance.shape[1:] == space.prototypes.shape[1:]
        and space.activity.shape == space.spread.shape == space.prototypes.shape[:1]
        and 0 <= space.activity.min() <= space.activity.max() < activities
        and (np.diff(space.activity) >= 0).all()
        and space.spread.min() > 0
    )


def _damaged(cause: str) -> UserError:
    return UserError(f"the model's prototypes are damaged: {cause}. Copy or export the model again.")
