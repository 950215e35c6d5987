"""Refits the constants of the novelty threshold, and checks them on a data set that had no say.

python -m benchmarks.threshold DATA [--cache DIR] [--keep FOLDER]

DATA holds the public sets. The constants minimise the quantile loss of the known scores that are judged,
with every set counting alike. `--keep` stores each set's scores, so that a second run takes seconds.
"""

import pickle
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from unittest import mock

import numpy as np
import typer

from benchmarks.threshold_cases import SETS, Case, cases_of, without_test_data
from owcl.learning.data.layouts import open_data
from owcl.learning.data.reading import read_clips
from owcl.learning.learner import Learner
from owcl.learning.methods.registry import Blank, find_method
from owcl.learning.options import CacheOption
from owcl.learning.settings import TrainingSettings, TrainSettings
from owcl.novelty import threshold
from owcl.novelty.evidence import Evidence, gather
from owcl.novelty.threshold import FITTED, USUAL_PERCENT, HeadKind, Placement, place_threshold

# A model of one person's files is mostly for that person, so strangers are allowed more flags.
AIMS = {"groups": USUAL_PERCENT / 100, "wearer": USUAL_PERCENT / 100, "files": 0.1}
CASES_FOR_A_NETWORK = 10  # of each set, for each of the two methods
JUDGED_WINDOWS_A_CLIP = 8
GRID = np.linspace(0, 1, 21).round(2).tolist()


@dataclass(frozen=True)
class Outcome:
    """Of one case, for one set of sensors."""

    head: HeadKind
    origin: str
    tried: tuple  # the arguments of `gather`
    known: np.ndarray  # the scores of the judged windows
    novel: np.ndarray

    @cached_property
    def evidence(self) -> Evidence:
        return gather(*self.tried)

    def threshold(self, placement: Placement) -> float:
        return place_threshold(self.evidence, self.head, USUAL_PERCENT, placement)

    def loss(self, placement: Placement) -> float:
        is_told = self.origin == "wearer" or "groups" in self.evidence.shares
        above, aim = self.known - self.threshold(placement), AIMS[self.origin if is_told else "files"]
        return float(
            np.maximum(aim * above, (aim - 1) * above).mean() / np.append(self.known, self.novel).std()
        )


def outcomes_of(learner: Learner, case: Case) -> Iterator[Outcome]:
    with mock.patch.object(threshold, "gather", wraps=gather) as gathering:
        learner.learn(case.taught)
    for (sensors, rule), call in zip(learner.card.novelty.items(), gathering.call_args_list, strict=True):
        scores = defaultdict(list)
        for clip in (clip for clip in case.judged if sensors in clip.sensors):
            some = clip.part(slice(None, None, -(-len(clip) // JUDGED_WINDOWS_A_CLIP)))
            logits = learner.logits(replace(some, sensors=sensors))
            scores[clip.label in learner.names].extend(rule.moas.score(logits)[0])
        if scores[True] and scores[False]:
            network = "camera network" if sensors == "camera" else "network"
            head = "prototype" if learner.settings.method == "prototype" else network
            yield Outcome(head, case.origin, call.args, np.array(scores[True]), np.array(scores[False]))


def measure(folder: Path, cache: Path | None) -> list[Outcome]:
    settings = TrainSettings(
        backbone=TrainSettings().backbone, training=TrainingSettings(tune_backbone=False)
    )
    data = without_test_data(open_data(folder, settings))
    blank = Blank(settings, data)
    cases = cases_of(read_clips(data, blank.learner(), cache))
    found = [outcome for case in cases for outcome in outcomes_of(blank.learner(), case)]
    for seed, method in enumerate(("mand", "god")):
        blank = Blank(settings, data, find_method(method))
        for at in np.random.RandomState(seed).permutation(len(cases))[:CASES_FOR_A_NETWORK]:
            found += outcomes_of(blank.learner(), cases[at])
    return found


def total_loss(sets: Sequence[Sequence[Outcome]], placement: Placement) -> float:
    return sum(np.mean([outcome.loss(placement) for outcome in outcomes]) for outcomes in sets)


def refit(sets: Sequence[Sequence[Outcome]]) -> Placement:
    """One constant at a time, until none changes."""
    loss = partial(total_loss, sets)
    placement, before = Placement(0.5, 0.5, 0.5, 0.5), None
    while placement != before:
        before = placement
        for name in asdict(placement):
            placement = min((replace(placement, **{name: value}) for value in GRID), key=loss)
    return placement


def flagged(outcomes: Sequence[Outcome], placement: Placement) -> str:
    shares = [[np.mean(s < o.threshold(placement)) for s in (o.known, o.novel)] for o in outcomes]
    return "{:.0f} / {:.0f}".format(*100 * np.mean(shares, axis=0))


def main(data: Path, cache: CacheOption = None, keep: Path | None = None) -> None:
    sets = {}
    for name in SETS:
        kept = keep / f"{Path(name).name}.pickle" if keep else None
        sets[name] = (
            pickle.loads(kept.read_bytes()) if kept and kept.exists() else measure(data / name, cache)
        )
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(pickle.dumps(sets[name]))
    every = list(sets.values())
    for title, placement in (("in the code", FITTED), ("refitted", refit(every))):
        print(f"{title}: {placement}, with a loss of {total_loss(every, placement):.4f}")
    print("| set | head | origin | known / novel flagged | with the set left out | its constants |")
    for name, outcomes in sets.items():
        without = refit([own for other, own in sets.items() if other != name])
        for head, origin in sorted({(outcome.head, outcome.origin) for outcome in outcomes}, reverse=True):
            own = [outcome for outcome in outcomes if (outcome.head, outcome.origin) == (head, origin)]
            cells = name, head, origin, flagged(own, FITTED), flagged(own, without), *asdict(without).values()
            print("| {} | {} | {} | {} | {} | {}, {}, {}, {} |".format(*cells), flush=True)


if __name__ == "__main__":
    typer.run(main)
