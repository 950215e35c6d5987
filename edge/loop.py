"""The loop: inputs in, decisions out. It touches no file and no clock, so live and replay agree."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from queue import SimpleQueue

from owcl.errors import UserError
from owcl.events import DecisionEvent
from owcl.model.bundle import Bundle
from owcl.model.encoding import SampledFrame, encode_window
from owcl.model.window import EncodedWindow
from owcl.recognition.recogniser import Recogniser, Verdict
from owcl.sensors.grid import slot_of, slot_start
from owcl.sensors.inputs import Frame, Input, Tick
from owcl.sensors.windows import WINDOWS_AT_ONCE, Window, Windower
from owcl.stretches.cutter import Cuts, Cutter
from owcl.stretches.namer import Namer

VIDEO_STEPS_AT_ONCE = 8  # their frames wait in memory
_NO_NAMES = Namer()


@dataclass(slots=True)
class Decision:
    t: float
    verdict: Verdict
    window: EncodedWindow
    event: DecisionEvent
    model: str  # the bundle's version
    cuts: Cuts


@dataclass(slots=True)
class Step:
    """All that happened between two ticks."""

    start: float
    t: float
    inputs: list[Input]  # the tick is the last, but at the end of the input
    decisions: list[Decision]
    bundle: Bundle
    backend: str
    namer: Namer = _NO_NAMES

    def with_inputs(self, inputs: list[Input]) -> "Step":
        return Step(self.start, self.t, inputs, self.decisions, self.bundle, self.backend, self.namer)


class Loop:
    """With `stretches`, decisions carry cuts and steps a namer. Reading a clip's windows needs neither."""

    def __init__(self, recogniser: Recogniser, stretches: bool = False) -> None:
        self.recogniser = recogniser
        self._cutter = Cutter(recogniser.bundle.manifest.window.window_s) if stretches else None
        self._namer = self._namer_of(recogniser)
        self._offered: SimpleQueue[tuple[Recogniser, Namer]] = SimpleQueue()
        self._windower = Windower(recogniser.bundle.manifest.window, self._sample)
        self._recent: deque[Step] = deque()

    def offer(self, recogniser: Recogniser) -> None:
        """From any thread: use this model from the next decision on. The loop closes the one it replaces."""
        self._offered.put((recogniser, self._namer_of(recogniser)))

    def steps(self, source: Iterable[Input], stored: bool = False) -> Iterator[Step]:
        """Nobody waits on a `stored` input, so its steps are decided many at a time.

        That takes a fraction of the CPU, and changes no digit.
        """
        waiting: list[Step] = []  # for their decisions
        start, has_video = 0.0, False
        inputs: list[Input] = []
        try:
            for item in source:
                while isinstance(item, Tick) and not self._offered.empty():
                    yield from self._decided(waiting)
                    self._swap(*self._offered.get(), inputs, start)
                inputs.append(item)
                self._windower.push(item)
                has_video = has_video or isinstance(item, Frame)
                if isinstance(item, Tick):
                    waiting.append(self._step(start, item.t, inputs))
                    if not stored or len(waiting) >= (VIDEO_STEPS_AT_ONCE if has_video else WINDOWS_AT_ONCE):
                        yield from self._decided(waiting)
                        has_video = False
                    start, inputs = item.t, []
        except UserError:  # all that came before the damage in a file still counts
            yield from self._decided(waiting)
            raise
        yield from self._decided(waiting)
        last = self._step(start, max(start, self._windower.latest_t), inputs)
        last.decisions.extend(self._decide(self._windower.finish()))
        yield last

    def _step(self, start: float, t: float, inputs: list[Input]) -> Step:
        bundle = self.recogniser.bundle
        step = Step(start, t, inputs, [], bundle, self.recogniser.backend, self._namer)
        self._recent.append(step)
        while self._recent[0].t < t - bundle.manifest.window.window_s:
            self._recent.popleft()
        return step

    def _decided(self, waiting: list[Step]) -> list[Step]:
        """Takes the steps out of `waiting`, and gives each the decisions that its tick made due."""
        steps = waiting.copy()
        waiting.clear()
        decisions = deque(self._decide(self._windower.take()))
        for step in steps:
            while decisions and (step is steps[-1] or decisions[0].t <= slot_start(slot_of(step.t))):
                step.decisions.append(decisions.popleft())
        if steps and steps[-1].backend != self.recogniser.backend:  # an engine has just failed
            steps[-1] = replace(steps[-1], backend=self.recogniser.backend)
        return steps

    def _sample(self, jpeg: bytes, slot: int) -> SampledFrame | bytes | None:
        # An IMU-only model encodes nothing, but its windows still say that there was video.
        encoder = self.recogniser.frame_encoder
        return encoder.sample(jpeg, slot) if encoder else jpeg

    def _decide(self, windows: list[Window]) -> list[Decision]:
        encoded = [encode_window(each.frames, each.imu, self.recogniser.frame_encoder) for each in windows]
        return list(map(self._decision, windows, encoded, self.recogniser.judge_all(encoded)))

    def _decision(self, window: Window, encoded: EncodedWindow, verdict: Verdict) -> Decision:
        manifest = self.recogniser.bundle.manifest
        event = DecisionEvent(
            t=window.t,
            label=verdict.label,
            novel=verdict.novel if manifest.activities else not encoded.degraded,
            score=verdict.score,
            threshold=verdict.threshold,
            weights=verdict.weights,
        )
        cuts = self._cutter.add(window.t, verdict.signature) if self._cutter and encoded.sensors else Cuts()
        return Decision(window.t, verdict, encoded, event, self.recogniser.bundle.version, cuts)

    def _namer_of(self, recogniser: Recogniser) -> Namer:
        return recogniser.namer if self._cutter else _NO_NAMES

    def _swap(self, successor: Recogniser, namer: Namer, pending: list[Input], last_tick_t: float) -> None:
        old, new = self.recogniser.bundle, successor.bundle
        self.recogniser.close()
        self.recogniser, self._namer = successor, namer
        if (old.encoder_key, old.manifest.window) == (new.encoder_key, new.manifest.window):
            return
        # The window in progress was encoded for the old model, so it is read again.
        spec = new.manifest.window
        self._cutter = self._cutter and Cutter(spec.window_s)
        self._windower = Windower(spec, self._sample, max(0, slot_of(last_tick_t) + 1 - spec.frames))
        for item in (*(item for step in self._recent for item in step.inputs), *pending):
            if not isinstance(item, Tick):
                self._windower.push(item)
