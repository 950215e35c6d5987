"""A sensor that is absent, silent, busy or unusable at the start: it counts as lost until it works."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from owcl.errors import UserError
from owcl.log import log
from owcl.sensors.device import Device, SensorLost, reopening
from owcl.sensors.live.background import in_background

PATIENCE_S = 3.0  # the longest that one sensor holds up the start of the other

T = TypeVar("T")


def open_or_await(open_device: Callable[[], Device[T]]) -> Device[T]:
    opening = in_background(open_device)
    if not wait([opening], PATIENCE_S).done:
        return _Awaited(open_device, "a sensor has not answered yet", opening)
    try:
        return opening.result()
    except UserError as error:
        return _Awaited(open_device, str(error))


class _Awaited(Generic[T]):
    def __init__(
        self, open_device: Callable[[], Device[T]], cause: str, opening: Future[Device[T]] | None = None
    ) -> None:
        self.description = f"waiting: {cause}"
        self._open_device = open_device
        self._cause = cause
        self._opening = opening
        self._device: Device[T] | None = None

    def read(self) -> T | None:
        if not self._device:
            raise SensorLost(self._cause)
        return self._device.read()

    def reopen(self) -> None:
        if self._device:
            return self._device.reopen()
        opening, self._opening = self._opening, None
        with reopening():
            self._device = opening.result() if opening else self._open_device()
        log.info("%s", self._device.description)

    def close(self) -> None:
        if self._device:
            self._device.close()
        elif self._opening:
            self._opening.add_done_callback(_close_if_opened)


def _close_if_opened(opening: Future[Device[T]]) -> None:
    if not opening.exception():
        opening.result().close()
