"""One method's runs: every fold of a data set, in every order of the classes, with every seed."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np

from owcl.evaluation.corruption import chosen_corruptions, corrupted_clips
from owcl.evaluation.protocol import AfterTask, StudyRun, run_protocol
from owcl.evaluation.run_store import RunStore, code_digest
from owcl.evaluation.splits import Split, in_orders, splits_of
from owcl.learning.data.layouts import DataSet, open_data
from owcl.learning.data.reading import read_clips
from owcl.learning.data.samples import Clip
from owcl.learning.learner import Learner, Memo
from owcl.learning.methods.registry import Blank, Method
from owcl.learning.settings import TrainSettings
from owcl.log import log


@dataclass(frozen=True)
class Plan:
    """What all the methods of a study share."""

    folder: Path
    settings: TrainSettings
    increment: int
    orders: int = 1
    seeds: int = 1
    class_order: Sequence[str] | None = None  # the first order, if the user sets it
    validation: bool = False
    corruptions: Sequence[str] = ()
    cache: Path | None = None


class Reading:
    """A plan's clips, encoded once for all the methods that encode them alike."""

    def __init__(self, plan: Plan, data: DataSet, learner: Learner) -> None:
        self._plan, self._data, self._learner = plan, data, learner
        self.corruptions = chosen_corruptions(plan.corruptions, learner.card.sensors)
        self._clips = read_clips(data, learner, plan.cache)
        self.splits = splits_of(self._clips, plan.class_order or data.class_order, plan.validation)

    def corrupted(self, split: Split) -> dict[str, list[Clip]]:
        return {name: [spoiled[clip] for clip in split.test] for name, spoiled in self._corrupted.items()}

    @cached_property
    def _corrupted(self) -> dict[str, dict[Clip, Clip]]:
        tested = [clip for split in self.splits for clip in split.test]
        spoil = partial(corrupted_clips, data=self._data, learner=self._learner, embeddings=self._plan.cache)
        return {name: dict(zip(tested, spoil(name, tested), strict=True)) for name in self.corruptions}

    @cached_property
    def digest(self) -> str:
        """Changes with any label, fold, group, sample or embedding."""
        digest = hashlib.sha256()
        for clip in self._clips:
            digest.update(ascii((clip.name, clip.label, clip.group, clip.fold)).encode())
            for sample in clip:
                window = sample.example.window
                arrays = [rows for rows in (window.imu, window.embeddings, window.motion) if rows is not None]
                digest.update(b"".join([*map(np.ndarray.tobytes, arrays), *(sample.jpegs or ())]))
        return digest.hexdigest()


class Experiment:
    """`earlier` experiments of the same plan lend this one their data."""

    def __init__(
        self, plan: Plan, method: Method | None = None, earlier: Sequence["Experiment"] = ()
    ) -> None:
        self.plan = plan
        self.data: DataSet = earlier[0].data if earlier else open_data(plan.folder, plan.settings)
        self.blank = Blank(plan.settings, self.data, method)
        learner = self.blank.learner()
        self.settings = learner.settings
        self._encoding = (learner.frame_network and learner.frame_network.recipe, learner.tunes_backbone)
        alike = (
            other.reading
            for other in earlier
            if (other._encoding, other.settings.window) == (self._encoding, self.settings.window)
        )
        self.reading: Reading = next(alike, None) or Reading(plan, self.data, learner)
        self.splits = self.reading.splits

    def runs(self, store: RunStore, after_task: AfterTask | None = None) -> list[StudyRun]:
        """`after_task` needs the learner itself, so with it no run is taken from the store or left out."""
        method = self.blank.method
        count = self.plan.seeds if method.learner.is_random or after_task else 1
        if count < self.plan.seeds:
            log.info(f"{method.name} has no randomness, so it runs with one seed. Vary it with --orders.")
        seeds = range(self.settings.seed, self.settings.seed + count)
        wanted = list(product(seeds, in_orders(self.splits, self.plan.orders)))
        keys = [self._key(seed, split) for seed, split in wanted]
        to_do = [number for number, key in enumerate(keys) if after_task or not store.has(key)]
        if len(to_do) < len(keys):
            log.info(
                f"{method.name}: resuming, with {len(keys) - len(to_do)} of {len(keys)} runs already done"
            )
        runs: list[StudyRun] = []
        started, memos = time.monotonic(), dict[str, Memo]()
        for number, ((seed, split), key) in enumerate(zip(wanted, keys, strict=True)):
            if number in to_do:
                left = _time_left(time.monotonic() - started, to_do.index(number), len(to_do))
                which = f"fold {split.fold}, order {split.order}, seed {seed}"
                log.info(f"{method.name}: run {number + 1} of {len(keys)} ({which}){left}")
            memos = {split.fold: memos.get(split.fold, {})}  # the last fold's would only fill memory
            make = partial(self._run, seed, split, after_task, memos[split.fold])
            runs.append(make() if after_task else store.run(key, split, make))
        return runs

    def _run(self, seed: int, split: Split, after_task: AfterTask | None, memo: Memo) -> StudyRun:
        learner, corrupted = self.blank.learner(seed=seed), self.reading.corrupted(split)
        return run_protocol(learner, split, self.plan.increment, corrupted, after_task, memo)

    def _key(self, seed: int, split: Split) -> str:
        settings = self.settings.model_copy(update={"seed": seed}).model_dump_json()
        data = self.reading.digest, self.reading.corruptions
        protocol = split.fold, split.class_order, self.plan.increment, self.plan.validation
        return hashlib.sha256(ascii((self._code, settings, data, protocol)).encode()).hexdigest()[:32]

    @cached_property
    def _code(self) -> str:
        return code_digest(self.blank.method.learner)


def _time_left(spent_s: float, done: int, total: int) -> str:
    minutes = round(spent_s / done * (total - done) / 60) if done else 0
    return f", about {minutes} min left of this method" if minutes else ""
