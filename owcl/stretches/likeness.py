"""How like each taught activity a stretch is, through one set of sensors."""

import numpy as np

from owcl.features.vectors import squared_lengths, unit

# `python -m benchmarks.stretch_settings` refits these.
SHRINKAGE = 0.004  # of all the variance within activities: smaller directions of it are not discounted
CROWDING = 0.3  # the share of an answer's likeness to its nearest rival that counts against it
STRICTNESS = 1.28  # times the usual likeness of the nearest other activity: the threshold
LEAST_RIVAL_SHARE = 0.5  # of the same one's, while one activity is known
REMOUNTING_WEIGHT = 1.5  # beside the variation within answers
NOISE_S = 5.0  # the length of a stretch that looks half as like its activity as an endless one

_LONG_S = 40.0
RANK = 64
_QUICKER_ONE_BY_ONE = 2  # rows: a product of two matrices begins by copying both
_FEW_ACTIVITIES = 8
_USUAL_SAME = 0.85  # until two answers have one name
_USUAL_SAME_WORTH_ANSWERS = 2
_LEAST_UNIT = 0.2  # or activities that look alike would make all that comes later new
_BETWEEN_ANSWERS_WEIGHT = 2.0
_ORIGIN_WEIGHT = 0.5  # in activities: without it a lone activity would lie on the centre


class Likeness:
    """Cosines about the middle of all activities, once the ways in which one varies are discounted.

    `windows` are signatures. `answer` numbers the clip of each, and `activity` the activity of each clip.
    `remounted` are the shifts that putting the device on again would bring.
    """

    def __init__(
        self, windows: np.ndarray, answer: np.ndarray, activity: np.ndarray, remounted: np.ndarray
    ) -> None:
        answers = _means(windows, answer)
        self.activities, activity = np.unique(activity, return_inverse=True)
        typical = _means(answers, activity)
        self._centre = typical.sum(axis=0) / np.float32(len(typical) + _ORIGIN_WEIGHT)
        within_answers = (windows - answers[answer]) / len(windows) ** 0.5
        between_answers = (answers - typical[activity]) * _BETWEEN_ANSWERS_WEIGHT / len(answers) ** 0.5
        between_days = remounted * REMOUNTING_WEIGHT / max(1, len(remounted)) ** 0.5
        self._nuisance, self._discounts = _main_directions(
            np.vstack([within_answers, between_answers, between_days])
        )

        # An activity is shown by each of its answers, and by their mean, which is steadier than short ones.
        owners = np.concatenate([activity, np.arange(len(typical))])
        order = np.argsort(owners, kind="stable")
        self._owners = owners[order]
        self._firsts = np.searchsorted(self._owners, np.arange(len(typical)))
        self._exemplars = self._directions(np.vstack([answers, typical])[order])
        handicaps = self._crowding()
        same = self._usual_likeness_of_the_same(answers, activity, typical)
        # Each known activity, judged by the others alone, shows how like them a new one would look.
        rival = float(np.median(self._nearest_rivals(handicaps)))
        # A few activities, all very different, say little about the next.
        fading = _FEW_ACTIVITIES / (_FEW_ACTIVITIES + len(typical) - 1)
        rival = max(rival, LEAST_RIVAL_SHARE * same * fading)
        # Answers that show an activity to move far from day to day lower it.
        threshold = min(STRICTNESS * rival, (rival + same) / 2, same - _LEAST_UNIT)
        self._bars = ((handicaps + threshold) / (same - threshold)).astype(np.float32)
        # One product with these gives a signature's discounted products, and what its length loses.
        lost = self._nuisance * np.sqrt(self._discounts * (2 - self._discounts))[:, None]
        self._projection = np.vstack([self._discounted(self._exemplars) / (same - threshold), lost]).T

    def margins(self, signatures: np.ndarray, boosts: np.ndarray) -> np.ndarray:
        """[n, activities]: 0 at the threshold, and 1 at the usual likeness of one activity's answers."""
        offsets, exemplars = signatures - self._centre, len(self._exemplars)
        if len(offsets) <= _QUICKER_ONE_BY_ONE:
            projected = (offsets[:, None] @ self._projection)[:, 0]
        else:
            projected = offsets @ self._projection
        lengths = np.sqrt(
            np.abs(squared_lengths(offsets) - squared_lengths(projected[:, exemplars:])) + 1e-12
        )
        likenesses = projected[:, :exemplars] * (boosts[:, None] / lengths)
        return np.maximum.reduceat(likenesses - self._bars, self._firsts, axis=1)

    def _directions(self, signatures: np.ndarray) -> np.ndarray:
        return unit(self._discounted(signatures - self._centre))

    def _discounted(self, offsets: np.ndarray) -> np.ndarray:
        return offsets - (offsets @ self._nuisance.T * self._discounts) @ self._nuisance

    def _nearest_rivals(self, handicaps: np.ndarray | float) -> np.ndarray:
        cosines = self._exemplars @ self._exemplars.T - handicaps
        return np.where(self._owners[:, None] == self._owners, -1, cosines).max(axis=1)

    def _crowding(self) -> np.ndarray:
        """Among look-alikes, such as typing and browsing, a stretch must come closer than to a loner."""
        rivals = self._nearest_rivals(0.0).clip(0)
        return (CROWDING * (rivals - np.median(rivals))).astype(np.float32)

    def _usual_likeness_of_the_same(
        self, answers: np.ndarray, activity: np.ndarray, typical: np.ndarray
    ) -> float:
        """Two answers with one name show how far an activity moves, for this wearer and this mounting."""
        counts = np.bincount(activity)[activity]
        repeated = counts > 1
        if not repeated.any():
            return _USUAL_SAME
        counts, own = counts[repeated, None].astype(np.float32), answers[repeated]
        the_others = (typical[activity[repeated]] * counts - own) / (counts - 1)
        seen = float(np.median((self._directions(own) * self._directions(the_others)).sum(axis=1)))
        trust = len(own) / (len(own) + _USUAL_SAME_WORTH_ANSWERS)
        return trust * seen + (1 - trust) * _USUAL_SAME


def boosts_for(seconds: np.ndarray) -> np.ndarray:
    """The mean of few windows is noisy, so a short stretch looks less like its activity than a long one."""
    return (1 + NOISE_S / seconds.clip(1, _LONG_S)) / (1 + NOISE_S / _LONG_S)


def _means(rows: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Groups are numbered from 0, and none is empty."""
    order, counts = np.argsort(group, kind="stable"), np.bincount(group)
    sums = np.add.reduceat(rows[order], np.cumsum(counts) - counts)
    return (sums / counts[:, None]).astype(np.float32)


def _main_directions(residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The directions in which the rows vary most, and the share of each to take away."""
    variances, directions = np.linalg.eigh((residuals.T @ residuals).astype(np.float64))
    floor = SHRINKAGE * variances.sum() + 1e-4
    discounts = 1 - np.sqrt(floor / (floor + variances[-RANK:].clip(0)))
    return np.ascontiguousarray(directions[:, -RANK:].T, np.float32), discounts.astype(np.float32)
