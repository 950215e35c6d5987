"""Turns a run's decisions into its `change` and `activity` events."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from owcl.edge.loop import Step
from owcl.edge.stretching import Stretch, Stretcher
from owcl.events import ActivityEvent, ChangeEvent
from owcl.stretches.steady import Steady, SteadyActivity

MAX_JOINED_S = 600.0  # so that a long activity is heard of before it ends


class Activities:
    def __init__(self) -> None:
        self._stretcher = Stretcher()
        self._steady: Steady | None = None
        self._was_private = False
        self._waiting: ActivityEvent | None = None  # for the next stretch, which may get the same name

    @property
    def now(self) -> SteadyActivity | None:
        """What the wearer is doing, unless nothing can be judged."""
        return self._steady.now if self._steady else None

    def events(self, step: Step, private: bool) -> Iterator[ActivityEvent | ChangeEvent]:
        """`private` says that the step's windows reach into a privacy pause."""
        if self._was_private and not private:  # the steady activity is stored and sent, so it starts anew
            self._steady = None
        self._was_private = private
        yield from self._joined(self._stretcher.add(step), step.t)
        if self._stretcher.open_since is None:
            self._steady = None
            yield from self.finish(step.t)
        for each in step.decisions:
            if each.window.sensors:
                if not self._steady or each.cuts.afresh:
                    self._steady = Steady(step.bundle.manifest.window.window_s)
                verdict = each.verdict
                change = self._steady.add(each.t, verdict.signature, verdict.novel, each.cuts, step.namer)
                if change:
                    yield ChangeEvent(t=each.t, since=change.since, label=change.label)

    def finish(self, t: float) -> Iterator[ActivityEvent]:
        yield from self._joined(self._stretcher.finish(), t)
        if waiting := self._waiting:
            self._waiting = None
            yield replace(waiting, t=t)

    def _joined(self, stretches: Iterable[Stretch], t: float) -> Iterator[ActivityEvent]:
        """A change of scene or of pace within one activity cuts a stretch, but is no other activity."""
        for stretch in stretches:
            start, waiting = stretch.start, self._waiting
            if waiting and (waiting.label, waiting.end) == (stretch.label, start):
                start = waiting.start
            elif waiting:
                yield replace(waiting, t=t)
            self._waiting = event = ActivityEvent(t=t, start=start, end=stretch.end, label=stretch.label)
            if event.label is None or event.end - event.start > MAX_JOINED_S:
                self._waiting = None
                yield event
