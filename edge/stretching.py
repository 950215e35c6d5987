"""Gathers a run's decisions into stretches, at the cuts that they carry."""

from bisect import bisect_right
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from owcl.edge.loop import Decision, Step
from owcl.model.bundle import Bundle
from owcl.stretches.namer import Namer
from owcl.stretches.signature import mean_signature


@dataclass(frozen=True)
class Stretch:
    start: float  # input seconds
    end: float
    decisions: list[Decision]  # those whose windows lie within it
    bundle: Bundle  # the model in use when it was finished
    namer: Namer

    @cached_property
    def signature(self) -> np.ndarray:
        return mean_signature(np.array([decision.verdict.signature for decision in self.decisions]))

    @property
    def flagged_share(self) -> float:
        """Of its windows, by this model's MoAS. What an earlier model flagged may since have been taught."""
        flagged = (each.verdict.novel and each.model == self.bundle.version for each in self.decisions)
        return sum(flagged) / len(self.decisions)

    @cached_property
    def label(self) -> str | None:
        seconds, flagged_shares = np.array([self.end - self.start]), np.array([self.flagged_share])
        return self.namer.labels(self.signature[None], seconds, flagged_shares)[0]


class Stretcher:
    """It knows only the decisions that it is given, so a stretch holds nothing of a pause."""

    def __init__(self) -> None:
        self.open_since: float | None = None  # the start of the stretch in progress
        self._decisions: list[Decision] = []
        self._step: Step | None = None  # the latest with a decision
        self._finished_until = -np.inf
        self._follows_until = np.inf  # a decision that comes later has a gap before it

    def add(self, step: Step) -> list[Stretch]:
        """The stretches that this step finishes."""
        finished = []
        window_s = step.bundle.manifest.window.window_s
        for decision in step.decisions:
            if decision.window.sensors:
                if decision.cuts.afresh or decision.t > self._follows_until:
                    finished += self.finish()
                if self.open_since is None:
                    self.open_since = max(round(decision.t - window_s, 6), self._finished_until)
                self._step, self._follows_until = step, decision.t + window_s + 1e-6
                self._decisions.append(decision)
                if decision.cuts.settled is not None:
                    finished += self._cut(decision.cuts.settled)
        return finished + self.finish() if step.t > self._follows_until else finished

    def finish(self) -> list[Stretch]:
        """Finish all that is open, at the cuts that are likely now."""
        if not self._decisions:
            return []
        last = self._decisions[-1]
        finished = [stretch for cut in (*last.cuts.likely, last.t) for stretch in self._cut(cut)]
        self.open_since, self._decisions = None, []
        return finished

    def so_far(self) -> list[Stretch]:
        """What `finish` would give now."""
        twin = copy(self)
        twin._decisions = self._decisions.copy()
        return twin.finish()

    def _cut(self, at: float) -> list[Stretch]:
        assert self._step and self.open_since is not None
        start, bundle = self.open_since, self._step.bundle
        count = bisect_right(self._decisions, at + 1e-6, key=lambda decision: decision.t)
        first_whole_t = start + bundle.manifest.window.window_s - 1e-6
        whole = [decision for decision in self._decisions[:count] if decision.t >= first_whole_t]
        if not whole:  # the cut was made in input that this was not given
            return []
        del self._decisions[:count]
        self.open_since = self._finished_until = at
        return [Stretch(start, at, whole, bundle, self._step.namer)]
