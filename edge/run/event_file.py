"""`--events`: JSON Lines, to a file or to stdout."""

import json
import math
import os
import stat
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from owcl.errors import UserError
from owcl.events import Event
from owcl.files import sync
from owcl.log import log

STDOUT = Path("-")
MAX_WAITING_EVENTS = 10_000  # over an hour of decisions
LAST_WAIT_S = 10.0
SYNC_EVERY_S = 0.6  # every second decision, as for clips
_EVENT_START = b'{"type"'
_ZEROS_CHECKED = 1 << 16


def check_events_path(path: Path) -> None:
    """An earlier run's events may be replaced, but a slip of the keyboard must not destroy other data."""
    if path != STDOUT and path.is_file():
        with path.open("rb") as stream:
            start = stream.read(_ZEROS_CHECKED)
            left_by_a_power_cut = len(start) < _ZEROS_CHECKED and not any(start)
            if not start.startswith(_EVENT_START) and not left_by_a_power_cut:
                raise UserError(f"{path} exists and is no events file, so it is kept. Choose another name.")


class EventFile:
    def __init__(self, path: Path, on_reader_gone: Callable[[], None]) -> None:
        self._on_reader_gone = on_reader_gone
        self.name = "stdout" if path == STDOUT else str(path)
        self.failure: str | None = None  # why some event was lost
        self._failing = False
        self._rest = b""  # of a line that a full disk cut short
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        self._descriptor = os.dup(sys.stdout.fileno()) if path == STDOUT else os.open(path, flags, 0o600)
        self._is_on_disk = stat.S_ISREG(os.fstat(self._descriptor).st_mode)
        self._unsynced_folder = path.parent if self._is_on_disk and path != STDOUT else None

    def __call__(self, event: Event) -> None:
        line = (json.dumps(event.as_dict()) + "\n").encode()
        try:
            self._finish_line()
            self._rest = line[os.write(self._descriptor, line) :]
            self._failing = False
        except OSError as error:
            self._report(error)

    def sync(self) -> None:
        """After this, what was written survives a power cut."""
        try:
            if self._is_on_disk:
                os.fsync(self._descriptor)
        except OSError as error:
            return self._report(error)
        if folder := self._unsynced_folder:
            self._unsynced_folder = None
            with suppress(OSError):  # a folder that may be written to, but not read
                sync(folder)

    def close(self) -> None:
        try:
            self._finish_line()
        except OSError as error:
            self._report(error)
        self.sync()
        os.close(self._descriptor)

    def _finish_line(self) -> None:
        while self._rest:
            self._rest = self._rest[os.write(self._descriptor, self._rest) :]

    def _report(self, error: OSError) -> None:
        if isinstance(error, BrokenPipeError):
            return self._on_reader_gone()
        if not self._failing:
            log.warning("events are not reaching %s: %s", self.name, error.strerror)
        self._failing, self.failure = True, error.strerror


class QueuedEvents:
    """Writes on a thread of its own, so that a slow disk or an unread pipe holds up no live decision."""

    def __init__(self, file: EventFile) -> None:
        self._file = file
        self._queue: SimpleQueue[Event | None] = SimpleQueue()
        self._dropping = False
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()

    def __call__(self, event: Event) -> None:
        waiting = self._queue.qsize()
        if waiting < MAX_WAITING_EVENTS or event.type == "summary":
            self._dropping &= waiting > MAX_WAITING_EVENTS // 2
            self._queue.put(event)
        elif not self._dropping:
            self._dropping = True
            log.warning("%s is not taking events, so they are dropped until it does", self._file.name)

    def close(self) -> None:
        """Waits for as long as events are being taken."""
        self._queue.put(None)
        while self._thread.is_alive():
            waiting = self._queue.qsize()
            self._thread.join(LAST_WAIT_S)
            if self._thread.is_alive() and self._queue.qsize() == waiting:
                log.warning("%s never took the last %d events", self._file.name, waiting)
                return

    def _write(self) -> None:
        synced_at, is_urgent = -math.inf, False
        while event := self._queue.get():
            self._file(event)
            is_urgent = is_urgent or event.type != "decision"  # another decision is soon to follow one
            if self._queue.empty() and (is_urgent or time.monotonic() - synced_at > SYNC_EVERY_S):
                synced_at, is_urgent = time.monotonic(), False
                self._file.sync()
        self._file.close()
