"""Writes each finished stretch of a run to the home's journal."""

import errno
from collections.abc import Callable

import numpy as np

from owcl.edge.loop import Step
from owcl.edge.settings import JournalSettings
from owcl.edge.stretching import Stretch, Stretcher
from owcl.errors import UserError
from owcl.home.clips.file import pack_signature, windows_attachment
from owcl.home.erased import ErasedMeanwhile
from owcl.home.folder import Home
from owcl.home.journal.clocks import RunClock
from owcl.home.journal.open_stretches import OpenStretch, write_open_stretches
from owcl.home.journal.store import WINDOWS_IN_A_STRETCH, StretchRecord, add_stretches, note_run
from owcl.home.spans import RunSpan

MB = 1e6
KEEP_OPEN_EVERY_S = 1.5  # every fourth step
REPLAYED_AT_ONCE = 16  # stretches. A replay can be run again, and each write waits for the disk.


class Journaller:
    """A sink of the saver."""

    def __init__(
        self,
        home: Home,
        run: str,
        clock: Callable[[], RunClock],
        settings: JournalSettings,
        stored: bool = False,
    ) -> None:
        self._home, self._run, self._clock, self._settings = home, run, clock, settings
        self._erased = ErasedMeanwhile(home)
        self._stretcher = Stretcher()
        self.origin: float | None = None  # the date that the journal first gave the run's second 0
        self._at_once = REPLAYED_AT_ONCE if stored else 1
        self._unwritten: list[StretchRecord] = []
        self._stored, self._t, self._kept_open_t = stored, 0.0, 0.0

    def add(self, step: Step) -> None:
        self._t = step.t
        self._write(self._stretcher.add(step), step.start, self._at_once)

    def flush(self) -> None:
        """A finished stretch of a live run is on the disk already. This keeps those that are open."""
        if not self._stored and self._t - self._kept_open_t >= KEEP_OPEN_EVERY_S:
            self._keep_open()

    def interrupt(self) -> None:
        self.finish()

    def finish(self) -> None:
        if (finished := self._stretcher.finish()) or self._unwritten:
            self._write(finished, finished[0].start if finished else 0.0, 1)
        if self._kept_open_t:
            self._keep_open()

    def abandon(self) -> None:
        self._stretcher = Stretcher()

    def _keep_open(self) -> None:
        self._kept_open_t, erased, kept = self._t, self._erased.look(), []
        for each in self._stretcher.so_far():
            if not erased.overlaps(span := RunSpan(self._run, each.start, each.end)):
                stretch = OpenStretch(
                    span=span,
                    signature=pack_signature(each.signature),
                    encoder=each.bundle.encoder_key,
                    model=each.bundle.version,
                    flagged_share=each.flagged_share,
                )
                kept.append(stretch)
        write_open_stretches(self._home, kept)

    def _write(self, stretches: list[Stretch], t: float, at_once: int) -> None:
        try:
            if self.origin is None:
                self.origin = note_run(self._home, self._run, t, self._clock())
            self._unwritten += map(self._record, stretches)
            if len(self._unwritten) >= at_once:
                records, self._unwritten = self._unwritten, []
                add_stretches(
                    self._home, records, self._clock(), self._settings.max_mb * MB, self._erased.look
                )
        except UserError as error:  # a damaged journal stops itself, and not the run
            raise OSError(errno.EIO, str(error)) from None

    def _record(self, stretch: Stretch) -> StretchRecord:
        bundle, decisions = stretch.bundle, stretch.decisions
        window_s = bundle.manifest.window.window_s
        count = min(WINDOWS_IN_A_STRETCH, 1 + int((decisions[-1].t - decisions[0].t) / window_s))
        spread = (decisions[place] for place in np.linspace(0, len(decisions) - 1, count).round().astype(int))
        windows = [(RunSpan(self._run, round(each.t - window_s, 6), each.t), each.window) for each in spread]
        return StretchRecord(
            span=RunSpan(self._run, stretch.start, stretch.end),
            signature=stretch.signature,
            encoder=bundle.encoder_key,
            model=bundle.version,
            flagged_share=stretch.flagged_share,
            kind=windows_attachment(bundle),
            windows=windows,
        )
