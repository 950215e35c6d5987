"""Saves each step that no pause touches, and lets recognition go on when the disk fails."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Protocol

from owcl.edge.loop import Step
from owcl.edge.saving.background import TOO_SLOW
from owcl.edge.saving.clipper import Clipper
from owcl.edge.saving.hops import captured, hops_of
from owcl.edge.saving.pause import Pauses
from owcl.events import Event, SavingEvent
from owcl.sensors.inputs import SerialBytes

FLUSH_EVERY_S = 0.75  # of input: every second step
RETRY_AFTER_S = 30.0
RETRIED = ("clips", "journal")  # a recording with a hole in it would not replay as the run went


class Sink(Protocol):
    """Something that saves steps. An OSError from it stops it, and no other."""

    def add(self, step: Step) -> None:
        """The step holds nothing from a pause, nor any decision whose window reaches into one."""

    def flush(self) -> None:
        """Make what was added survive a power cut."""

    def interrupt(self) -> None:
        """A pause begins, so the next step will not follow on from the last."""

    def finish(self) -> None: ...

    def abandon(self) -> None:
        """Let go of its files, after a disk error."""


class Saver:
    """`others` are the sinks beside the clips, by the name that their `saving` events get."""

    def __init__(
        self,
        clipper: Clipper,
        others: Mapping[str, Sink],
        pauses: Pauses,
        emit: Callable[[Event], None],
        live: bool,
    ) -> None:
        self.clipper = clipper
        self.problems: dict[str, str] = {}  # why a sink is stopped now
        self.failures: dict[str, str] = {}  # why each was first stopped, even if it has resumed
        self._sinks: dict[str, Sink] = {"clips": clipper, **others}
        self._pauses = pauses
        self._emit = emit
        # A replay can be run again, so it flushes only to check the disk's limits.
        self._flush_every_s = FLUSH_EVERY_S if live else RETRY_AFTER_S
        self._t = self._flushed_t = 0.0
        self._interrupted = False
        # A live run says at once that it cannot save, and not only when its first clip is lost.
        self._check_disk_t = 0.0 if live else math.inf

    def add(self, step: Step) -> None:
        self._pauses.look()  # now that the step is captured, so that every pause within it is known
        examples = self.clipper.examples
        examples.end_at_pauses()
        if self._is_in_a_pause(step):  # raw bytes have only the time at which they were read
            step = step.with_inputs([item for item in step.inputs if not isinstance(item, SerialBytes)])
        if step.start > self._t:  # the steps between were given up, for a slow disk
            examples.fail(self._t, step.start, TOO_SLOW)
            if self._pauses.overlap(self._t, step.start):
                self._interrupt()
        for hop in hops_of(step):
            self._t = hop.t
            if self._is_in_a_pause(hop):
                self._interrupt()
            else:
                self._save(hop)
            if cause := self.problems.get("clips"):
                examples.fail(hop.start, hop.t, cause)
            examples.settle(hop.start, hop.t)

    def finish(self) -> None:
        self._each_sink(lambda sink: sink.finish())
        if cause := self.problems.get("clips"):
            self.clipper.examples.fail(0.0, math.inf, cause)
        self.clipper.examples.settle(math.inf, self._t)

    def _is_in_a_pause(self, step: Step) -> bool:
        return self._pauses.ever and self._pauses.overlap(*captured(step))

    def _interrupt(self) -> None:
        if not self._interrupted:
            self._interrupted = True
            self._each_sink(lambda sink: sink.interrupt())

    def _save(self, step: Step) -> None:
        self._interrupted = False
        if self._pauses.ever:
            window_s = step.bundle.manifest.window.window_s
            clear = [each for each in step.decisions if not self._pauses.overlap(each.t - window_s, each.t)]
            step = replace(step, decisions=clear)
        if step.t > self._check_disk_t:
            self._check_disk()
        self._each_sink(lambda sink: sink.add(step))
        if step.t - self._flushed_t >= self._flush_every_s:
            self._flushed_t = step.t
            self._each_sink(lambda sink: sink.flush())

    def _check_disk(self) -> None:
        self._check_disk_t = math.inf
        try:
            self.clipper.check_disk()
        except OSError as error:
            self._stop("clips", error)
        else:
            for name in RETRIED:
                if self.problems.pop(name, None):
                    detail = "the disk can be written again"
                    self._emit(SavingEvent(t=self._t, what=name, state="resumed", detail=detail))

    def _each_sink(self, act: Callable[[Sink], None]) -> None:
        for name, sink in self._sinks.items():
            try:
                if name not in self.problems:
                    act(sink)
            except OSError as error:
                self._stop(name, error)

    def _stop(self, name: str, error: OSError) -> None:
        self._sinks[name].abandon()
        if name in RETRIED:
            self._check_disk_t = self._t + RETRY_AFTER_S
        if name not in self.problems:
            cause = self.problems[name] = error.strerror or str(error)
            self.failures.setdefault(name, cause)
            self._emit(SavingEvent(t=self._t, what=name, state="stopped", detail=cause))
