"""Hands steps to a thread, so that a slow disk never holds up a decision."""

import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

from owcl.edge.loop import Step
from owcl.events import Event, SavingEvent
from owcl.sensors.files.replay import SAMPLED_FPS
from owcl.sensors.grid import RateCap
from owcl.sensors.inputs import Frame

THIN_ABOVE_BYTES = 16 << 20  # past this backlog, only the frames that the encoder sampled are kept
MAX_BACKLOG_BYTES = 40 << 20  # past this one, nothing is, until it is back at the first
STEP_OVERHEAD_BYTES = 64 << 10  # a step's samples and encoded window, roughly
TOO_SLOW = "the disk is too slow"


class Background:
    def __init__(self, handle: Callable[[Step], None], emit: Callable[[Event], None]) -> None:
        self.losses = {"unsaved_frames": 0, "unsaved_steps": 0}
        self.problems: dict[str, str] = {}  # as the saver's
        self._handle, self._emit = handle, emit
        self._queue: SimpleQueue[Step | None] = SimpleQueue()
        self._queued_bytes = self._handled_bytes = 0  # each has one writer, so they need no lock
        self._sampled = RateCap(SAMPLED_FPS)
        self._failure: Exception | None = None
        self._busy_since: float | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def stalled_s(self) -> float:
        """How long the step in hand has taken so far."""
        since = self._busy_since
        return 0.0 if since is None else time.monotonic() - since

    def __call__(self, step: Step) -> None:
        if self._failure:
            raise self._failure
        backlog = self._queued_bytes - self._handled_bytes
        if backlog > MAX_BACKLOG_BYTES and not self.problems:
            self.problems = {"everything": TOO_SLOW}
            self._emit(SavingEvent(t=step.t, what="everything", state="stopped", detail=TOO_SLOW))
        elif backlog <= THIN_ABOVE_BYTES and self.problems:
            self.problems = {}
            self._emit(
                SavingEvent(t=step.t, what="everything", state="resumed", detail="the disk has caught up")
            )
        if self.problems:
            self.losses["unsaved_steps"] += 1
            return
        if backlog > THIN_ABOVE_BYTES:
            kept = [
                item for item in step.inputs if not isinstance(item, Frame) or self._sampled.admits(item.t)
            ]
            self.losses["unsaved_frames"] += len(step.inputs) - len(kept)
            step = step.with_inputs(kept)
        self._queued_bytes += _size_of(step)
        self._queue.put(step)

    def finish(self) -> None:
        self._queue.put(None)
        self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        try:
            while step := self._queue.get():
                self._busy_since = time.monotonic()
                self._handle(step)
                self._busy_since = None
                self._handled_bytes += _size_of(step)
        except Exception as error:  # the loop raises it, so that a dead writer is noticed
            self._failure = error


def _size_of(step: Step) -> int:
    return STEP_OVERHEAD_BYTES + sum(len(item.jpeg) for item in step.inputs if isinstance(item, Frame))
