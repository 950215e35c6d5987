"""Keeps a run going when its engine fails."""

from collections.abc import Callable, Mapping

import numpy as np

from owcl.runtime.nvidia import EngineError
from owcl.runtime.runner import Runner


class FallbackRunner:
    """Uses `runner` until it fails once, and from then on what `replace` makes of that failure."""

    def __init__(self, runner: Runner, replace: Callable[[EngineError], Runner]) -> None:
        self._runner, self._replace = runner, replace
        self.description = runner.description

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        try:
            return self._runner.run(inputs)
        except EngineError as error:
            failed, self._runner = self._runner, self._replace(error)
            self.description = self._runner.description
            failed.close()
        return self._runner.run(inputs)

    def close(self) -> None:
        self._runner.close()
