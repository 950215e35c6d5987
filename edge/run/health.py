"""Follows each sensor's state and the model and back end in use, and turns their changes into events."""

import math
from collections.abc import Iterator
from dataclasses import asdict

from owcl.edge.loop import Step
from owcl.events import BackendEvent, Event, ModelEvent, SensorStateEvent
from owcl.sensors.inputs import Frame, ImuSamples, SensorEvent

RECOVERED_AFTER_S = 2.0  # so that a sensor on the edge of darkness does not flood the log
SILENT_AFTER_S = 1.0


class Health:
    def __init__(self, model: str, backend: str) -> None:
        self.model, self.backend = model, backend
        self.troubles: dict[str, str] = {}  # for each sensor that is not well: "lost" or "degraded"
        self._degraded_t: dict[str, float] = {}
        self._heard_t = {"camera": -math.inf, "imu": -math.inf}

    def usable_sensors(self, t: float) -> list[str]:
        heard = [sensor for sensor, heard_t in self._heard_t.items() if t - heard_t < SILENT_AFTER_S]
        return [sensor for sensor in heard if sensor not in self.troubles]

    def events(self, step: Step) -> Iterator[Event]:
        for item in step.inputs:
            if isinstance(item, SensorEvent):
                yield self._noted(SensorStateEvent(**asdict(item)))
            elif isinstance(item, (Frame, ImuSamples)):
                self._heard_t["camera" if isinstance(item, Frame) else "imu"] = step.t
        for decision in step.decisions:
            for sensor, cause in decision.window.degraded.items():
                self._degraded_t[sensor] = decision.t
                if sensor not in self.troubles:
                    yield self._noted(
                        SensorStateEvent(t=decision.t, sensor=sensor, state="degraded", detail=cause)
                    )
            for sensor, t in self._degraded_t.items():
                if self.troubles.get(sensor) == "degraded" and decision.t - t > RECOVERED_AFTER_S:
                    yield self._noted(SensorStateEvent(t=decision.t, sensor=sensor, state="back"))
        if step.bundle.version != self.model:
            self.model = step.bundle.version
            names = [activity.name for activity in step.bundle.manifest.activities]
            yield ModelEvent(t=step.t, version=self.model, activities=names)
        if step.backend != self.backend:
            self.backend = step.backend
            yield BackendEvent(t=step.t, backend=self.backend)

    def _noted(self, event: SensorStateEvent) -> SensorStateEvent:
        if event.state == "back":
            self.troubles.pop(event.sensor, None)
        elif event.state != "dropped":
            self.troubles[event.sensor] = event.state
        return event
