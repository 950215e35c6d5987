"""The one estimator of novelty thresholds, for every method.

The threshold lies between two scores. The *floor* is about the least that a known activity scores for
anyone, and needs nothing held out. Above it lies the low end of the held-out scores. The less those say
about the people and days to come, the nearer to the floor the threshold stays. Every constant is a share of
a distance between scores, so none depends on the scale of features or logits.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

from pydantic import Field

from owcl.novelty.evidence import LEAST_SPREAD, Evidence, Trials, gather
from owcl.novelty.moas import Moas
from owcl.novelty.rule import NoveltyRule
from owcl.settings import Settings

HeadKind = Literal["prototype", "network", "camera network"]

USUAL_PERCENT = 5.0  # of known windows flagged, for which the floor was fitted
# Where scores hardly vary, their spread is this share of the way from unrelated to known.
_LEAST_SPREAD_SHARE = 0.025


class NoveltySettings(Settings):
    known_flagged_percent: float = Field(USUAL_PERCENT, gt=0, le=50)


@dataclass(frozen=True)
class Placement:
    """All of the fitted constants. `python -m benchmarks.threshold` refits them."""

    # The floor, on the way from an unrelated window's score to an impostor's.
    # Refits give 0.5 to 0.9 at nearly one loss. Under 0.7, it hardly follows how far apart activities lie.
    floor: float = 0.75
    # Training pushes a network's impostors down, so its floor is lifted this share of the way to known.
    network_lift: float = 0.3
    # The same with the camera alone, where it is less: a network learns its places by heart.
    camera_network_lift: float = 0.15
    # For a wearer's clips, the threshold on the way from the floor to the held-out scores.
    wearer_trust: float = 0.65


DEFAULT_NOVELTY = NoveltySettings()
FITTED = Placement()


def fit_rule(
    trials: Trials, moas: Moas, unrelated: float, head: HeadKind, settings: NoveltySettings
) -> NoveltyRule:
    """`unrelated` is the score of a window that resembles nothing that the model knows."""
    percent = settings.known_flagged_percent
    evidence = gather(trials, moas, unrelated, percent / 100)
    telling = trials.whole_group & (trials.origin != "files")
    return NoveltyRule(
        moas=moas,
        threshold=place_threshold(evidence, head, percent),
        provisional=len(set(trials.clip[telling])) * percent < 100,  # not one is expected under it
        spread=_spread(evidence),
    )


def place_threshold(evidence: Evidence, head: HeadKind, percent: float, fitted: Placement = FITTED) -> float:
    quantile = NormalDist(sigma=_spread(evidence)).inv_cdf
    floor = _floor(evidence, head, fitted) + quantile(percent / 100) - quantile(USUAL_PERCENT / 100)
    rise = evidence.low_known - floor
    trust = {"groups": 1.0, "wearer": fitted.wearer_trust, "files": 0.0}
    # Each held-out clip moves the threshold by its weight. Scores under the floor are always believed.
    return floor + sum(weight * min(rise, trust[origin] * rise) for origin, weight in evidence.shares.items())


def _floor(evidence: Evidence, head: HeadKind, fitted: Placement) -> float:
    # Two activities may happen to be alike. Only many show how close together activities lie.
    trust = (evidence.activities - 1) / (evidence.activities + 1)
    floor = evidence.unrelated + fitted.floor * trust * (evidence.impostor - evidence.unrelated)
    lift = {"prototype": 0.0, "network": fitted.network_lift, "camera network": fitted.camera_network_lift}
    return floor + lift[head] * (evidence.known - floor)


def _spread(evidence: Evidence) -> float:
    return max(evidence.spread, _LEAST_SPREAD_SHARE * (evidence.known - evidence.unrelated), LEAST_SPREAD)
