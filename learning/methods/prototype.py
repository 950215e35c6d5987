"""The prototype learner: a frozen backbone, and a head refitted in closed form from stored features."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from owcl.errors import UserError
from owcl.features.parts import features_of_all
from owcl.learning.data.samples import Clip
from owcl.learning.data.storage import State, restored, stored
from owcl.learning.deployable import Deployable
from owcl.learning.learner import Learner, Memo
from owcl.model.bundle import PROTOTYPES, Arrays
from owcl.model.examples import to_arrays
from owcl.model.window import PROTOTYPE_SAMPLING, EncodedWindow, Sensors
from owcl.novelty.moas import Logits
from owcl.novelty.rule import NoveltyRule
from owcl.prototype.fit import fit_prototypes
from owcl.prototype.head import Features, PrototypeHead, TurnedFeatures, is_outdated
from owcl.sensors.windows import WINDOWS_AT_ONCE

MAX_REMEMBERED_WINDOWS = 20_000  # of one test set: a few hundred MB with their features

_Batch = tuple[Sequence[int], Sequence[EncodedWindow]]  # the place of each window's clip, and the windows


@dataclass(frozen=True)
class _Featured:
    owners: Sequence[int]
    windows: Sequence[EncodedWindow]
    features: Features
    turned: TurnedFeatures = field(default_factory=dict)

    @classmethod
    def of(cls, batch: _Batch) -> "_Featured":
        return cls(*batch, features_of_all(batch[1]))


class PrototypeLearner(Learner):
    defaults: ClassVar[Mapping[str, Any]] = {"window": PROTOTYPE_SAMPLING}
    is_random = False
    _arrays: Arrays
    _head: PrototypeHead

    def _fit(self, clips: Sequence[Clip], resume: Path | None) -> dict[Sensors, NoveltyRule]:
        self._store(clips)
        if emptied := set(self.names) - {example.label for example in self.examples}:
            raise UserError(f"every clip of '{min(emptied)}' now has another label. Train without --from.")
        return self._refit()

    def _refit(self) -> dict[Sensors, NoveltyRule]:
        fit = fit_prototypes(self.examples, self.names, self.settings.novelty, self.settings.window.window_s)
        self._arrays, self._head = fit.arrays, PrototypeHead(fit.arrays)
        return fit.novelty

    def logits(self, clip: Clip) -> Logits:
        return _joined(self._head.logits(windows) for _, windows in _batches([clip], clip.sensors))

    def clip_logits(self, clips: Sequence[Clip], sensors: Sensors, memo: Memo) -> Logits:
        """Features are most of the work, and no task changes them."""
        key = tuple(clips), sensors
        batches: Iterable[_Featured] = memo.get(key) or map(_Featured.of, _batches(clips, sensors))
        if sum(map(len, clips)) <= MAX_REMEMBERED_WINDOWS:
            batches = memo[key] = list(batches)
        owners: list[int] = []
        found = []
        for batch in batches:
            owners += batch.owners
            found.append(self._head.logits(batch.windows, batch.features, batch.turned))
        _, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
        return {
            name: np.add.reduceat(z, firsts, dtype=np.float64) / counts[:, None]
            for name, z in _joined(found).items()
        }

    def deployable(self) -> Deployable:
        return self._deployable(None, {PROTOTYPES: self._arrays})

    def state(self) -> State:
        return stored(self._arrays)

    def load_state(self, state: State) -> None:
        self._arrays = restored(state)
        if is_outdated(self._arrays):
            self.update_card(novelty=self._refit())
        self._head = PrototypeHead(self._arrays)

    def kept_bytes(self) -> int:
        return sum(array.nbytes for array in (*self._arrays.values(), *to_arrays(self.examples).values()))


def _batches(clips: Sequence[Clip], sensors: Sensors) -> Iterator[_Batch]:
    """The windows that have all of `sensors`, with only those."""
    windows = ((at, s.example.window.only(sensors)) for at, clip in enumerate(clips) for s in clip)
    usable = ((at, window) for at, window in windows if window.sensors == sensors)
    while batch := list(islice(usable, WINDOWS_AT_ONCE)):
        yield [at for at, _ in batch], [window for _, window in batch]


def _joined(batches: Iterable[Logits]) -> Logits:
    parts = list(batches)
    return {name: np.concatenate([logits[name] for logits in parts]) for name in parts[0]}
