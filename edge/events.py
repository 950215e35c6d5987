"""`--events`: JSON Lines, to a file or to stdout."""

import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from owcl.cli import log
from owcl.errors import UserError
from sensors.recording_format import Event

STDOUT = Path("-")
_EVENT_START = b'{"type"'


def check_events_path(path: Path) -> None:
    """An earlier run's events may be replaced, but a slip of the keyboard must not destroy other data."""
    if path != STDOUT and path.is_file():
        with path.open("rb") as stream:
            if stream.read(len(_EVENT_START)) not in (b"", _EVENT_START):
                raise UserError(f"{path} exists and is no events file, so it is kept. Choose another name.")


class EventFile:
    def __init__(self, path: Path, on_reader_gone: Callable[[], None]) -> None:
        self._on_reader_gone = on_reader_gone
        self._path = path
        self._lock = threading.Lock()
        self._failing = False
        self._rest = b""  # of a line that a full disk cut short
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        self._descriptor = os.dup(sys.stdout.fileno()) if path == STDOUT else os.open(path, flags, 0o600)

    def __call__(self, event: Event) -> None:
        line = (json.dumps(event) + "\n").encode()
        with self._lock:
            try:
                while self._rest:
                    self._rest = self._rest[os.write(self._descriptor, self._rest) :]
                self._rest = line[os.write(self._descriptor, line) :]
                self._failing = False
            except BrokenPipeError:
                self._on_reader_gone()
            except OSError as error:
                if not self._failing:
                    log.warning("events are not reaching %s: %s", self._path, error.strerror)
                self._failing = True

    def close(self) -> None:
        os.close(self._descriptor)
