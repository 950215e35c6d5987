"""Names stretches from the examples that every bundle holds, whichever method trained it.

A signature is all that it needs of a stretch, so today's model also names the stretches of the past.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from owcl.model.bundle import EXAMPLES, Bundle
from owcl.model.examples import Example, stored_examples
from owcl.model.window import EncodedWindow, Sensors
from owcl.prototype.turning import is_upside_down, turned_over
from owcl.prototype.upright import upright
from owcl.stretches.likeness import Likeness, boosts_for
from owcl.stretches.remounting import remounting_shifts
from owcl.stretches.signature import COLUMNS, GRAVITY, HALF, SIZE, has_sensors, mean_signature, signatures_of

# A stretch is new, whatever it resembles, if MoAS flagged more of its windows than this.
MOST_FLAGGED_SHARE = 0.5
NEVER_SEEN = -2.0  # the margin of an activity that was not taught through the sensors at hand
SURE = 0.75  # of the way from the threshold to the usual likeness of one activity's answers

# The halves that each set of sensors needs. Both come last, and so have the last word.
_NEEDS: dict[Sensors, list[int]] = {"camera": [0], "imu": [1], "camera+imu": [0, 1]}
_SENSORS_WITH = {(0 in halves, 1 in halves): sensors for sensors, halves in _NEEDS.items()}


@dataclass(frozen=True)
class _Taught:
    """The examples' signatures, with the IMU worn one way up."""

    signatures: np.ndarray
    answer: np.ndarray  # numbers the clip of each
    activity: np.ndarray  # of each
    remounted: np.ndarray  # see `remounting_shifts`

    @cached_property
    def likenesses(self) -> dict[Sensors, Likeness]:
        found, present = {}, has_sensors(self.signatures)
        for sensors, halves in _NEEDS.items():
            if (rows := present[:, halves].all(axis=1)).any():
                _, firsts, answer = np.unique(self.answer[rows], return_index=True, return_inverse=True)
                windows = self.signatures[rows, COLUMNS[sensors]]
                found[sensors] = Likeness(
                    windows, answer, self.activity[rows][firsts], self.remounted[:, COLUMNS[sensors]]
                )
        return found

    def margins(self, signatures: np.ndarray, boosts: np.ndarray, sensors: Sensors, names: int) -> np.ndarray:
        """An activity is judged through both `sensors` where it can be, and else through the one it has."""
        margins = np.full((len(signatures), names), NEVER_SEEN, np.float32)
        for through in self.judges[sensors]:
            likeness = self.likenesses[through]
            own = likeness.margins(signatures[:, COLUMNS[through]], boosts)
            columns = likeness.activities if len(likeness.activities) < names else slice(None)
            margins[:, columns] = own if through == "camera+imu" else np.maximum(margins[:, columns], own)
        return margins

    @cached_property
    def judges(self) -> dict[Sensors, list[Sensors]]:
        """For each set of sensors, the likenesses that have a say."""
        judges = {sensors: [each for each in self.likenesses if each in sensors] for sensors in _NEEDS}
        both = self.likenesses.get("camera+imu")
        if both and len(both.activities) == len(set(self.activity.tolist())):
            judges["camera+imu"] = ["camera+imu"]
        return judges


class Namer:
    def __init__(self, examples: Sequence[Example] = ()) -> None:
        examples, self._up = upright([example for example in examples if example.window.sensors])
        names, activity = np.unique([example.label for example in examples], return_inverse=True)
        clips = [f"{example.label}/{example.clip}" for example in examples]
        _, answer = np.unique(clips, return_inverse=True)
        self.names: list[str] = names.tolist()
        self._imu = [example.window.imu for example in examples]
        self._taught = _Taught(
            signatures_of([example.window for example in examples]),
            answer,
            activity,
            remounting_shifts(self._imu),
        )
        self._taught.likenesses  # noqa: B018 (fitted now, and not by the first decision that needs them)

    @classmethod
    def of(cls, bundle: Bundle | None) -> "Namer":
        if not bundle or EXAMPLES not in bundle.manifest.hashes:
            return cls()
        known = {activity.name for activity in bundle.manifest.activities}
        return cls([example for example in stored_examples(bundle) if example.label in known])

    def margins(self, signatures: np.ndarray, seconds: np.ndarray | None = None) -> np.ndarray:
        """[n, names]. Under 0 is unlike the activity, and 1 is as like it as its own examples are."""
        boosts = np.ones(len(signatures), np.float32) if seconds is None else boosts_for(seconds)
        kinds = [_SENSORS_WITH.get(tuple(halves)) for halves in has_sensors(signatures).tolist()]
        margins = np.full((len(signatures), len(self.names)), NEVER_SEEN, np.float32)
        for sensors in filter(None, set(kinds)):
            rows = _where([kind == sensors for kind in kinds])
            margins[rows] = self._either_way_up(signatures[rows], boosts[rows], sensors)
        return margins

    def _either_way_up(self, signatures: np.ndarray, boosts: np.ndarray, sensors: Sensors) -> np.ndarray:
        margins = self._taught.margins(signatures, boosts, sensors, len(self.names))
        if any(upside_down := is_upside_down(signatures[:, GRAVITY], self._up)):
            rows = _where(upside_down)
            for turned in self._turned:
                own = turned.margins(signatures[rows], boosts[rows], sensors, len(self.names))
                margins[rows] = np.maximum(margins[rows], own)
        return margins

    def labels(
        self, signatures: np.ndarray, seconds: np.ndarray, flagged_shares: np.ndarray
    ) -> list[str | None]:
        """None for something new. The shares are of each stretch's windows that MoAS flagged."""
        if not self.names:
            return [None] * len(signatures)
        margins = self.margins(signatures, seconds)
        known = (margins.max(axis=1) >= 0) & (flagged_shares <= MOST_FLAGGED_SHARE)
        return [
            self.names[best] if ok else None for best, ok in zip(margins.argmax(axis=1), known, strict=True)
        ]

    def is_sure_of(self, signature: np.ndarray) -> bool:
        return bool(self.margins(signature[None]).max(initial=NEVER_SEEN) >= SURE)

    def answers(self) -> np.ndarray:
        """[clips, SIZE]: the signature of each clip that was taught."""
        taught = self._taught
        means = [
            mean_signature(taught.signatures[taught.answer == each]) for each in np.unique(taught.answer)
        ]
        return np.reshape(means, (-1, SIZE)).astype(np.float32)

    @cached_property
    def _turned(self) -> list[_Taught]:
        """What was taught, as an IMU that is put on upside down would show it. Few wearers need it."""
        rows = [row for row, imu in enumerate(self._imu) if imu is not None]
        found = []
        for way in zip(*(turned_over(imu, self._up) for imu in self._imu if imu is not None), strict=True):
            signatures = self._taught.signatures.copy()
            signatures[rows, HALF:] = signatures_of([EncodedWindow(None, imu) for imu in way])[:, HALF:]
            found.append(replace(self._taught, signatures=signatures))
        return found


def _where(flags: list[bool]) -> slice | np.ndarray:
    """As a rule they are all true, and a slice copies nothing."""
    return slice(None) if all(flags) else np.flatnonzero(flags)
