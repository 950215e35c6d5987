"""Adds stretches to the journal, keeps it within its size, and erases time from it."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from owcl.files import is_there
from owcl.home.clips.file import unpack_signature
from owcl.home.erased import read_erased
from owcl.home.folder import Home
from owcl.home.journal.clocks import RunClock, origin_of, set_clock
from owcl.home.journal.database import DamagedJournal, used_bytes, writing
from owcl.home.journal.open_stretches import erase_open_stretches, read_open_stretches
from owcl.home.journal.rows import signature_columns, window_columns, window_from
from owcl.home.spans import SLACK_S, RunSpan, RunSpans
from owcl.log import log
from owcl.model.window import EncodedWindow
from owcl.stretches.signature import signature_of_all

WINDOWS_IN_A_STRETCH = 8
STRETCH_BYTES = 1400  # with both sensors, and its share of the pages and the index
_REMOVED_AT_ONCE = 32

OVERLAPS = f"run = ? AND end > ? + {SLACK_S} AND start < ? - {SLACK_S}"


@dataclass(frozen=True)
class StretchRecord:
    """One stretch."""

    span: RunSpan
    signature: np.ndarray
    encoder: str | None  # the camera's half of the signature means nothing to another
    model: str  # the version whose MoAS gave `flagged_share`
    flagged_share: float
    kind: str  # which bundles its windows fit, as `windows_attachment` names it
    windows: Sequence[tuple[RunSpan, EncodedWindow]]  # a few, from which a correction can teach


def add_stretches(
    home: Home,
    records: Sequence[StretchRecord],
    clock: RunClock,
    max_bytes: float,
    erased: Callable[[], RunSpans],
) -> None:
    """`erased` is asked while nobody else can write, so that what is erased meanwhile never comes back."""
    with writing(home) as connection:
        for record in records:
            _add(connection, record, set_clock(connection, record.span.run, record.span.start, clock))
            _erase(connection, erased().inside(record.span))
        _keep_within(connection, max_bytes)


def note_run(home: Home, run: str, t: float, clock: RunClock) -> float:
    """Returns its origin. Its time can now be erased by date, even before its first stretch is finished."""
    with writing(home) as connection:
        return origin_of(connection, run, set_clock(connection, run, t, clock))


def close_open_stretches(home: Home, path: Path) -> None:
    """Journal what a run that was killed had open, but for what it did finish and what has been erased."""
    with writing(home) as connection:
        erased = RunSpans(read_erased(home).spans)
        for each in read_open_stretches(path):
            query = "SELECT coalesce(max(end), 0) FROM stretches WHERE run = ?"
            (finished_until,) = connection.execute(query, [each.span.run]).fetchone()
            span = each.span._replace(start=max(each.span.start, finished_until))
            signature = unpack_signature(each.signature)
            if span.start < span.end and signature is not None and not erased.overlaps(each.span):
                since = set_clock(connection, span.run, span.start, RunClock(None))
                _insert(connection, span, since, each.model, each.flagged_share, each.encoder, signature)
    path.unlink(missing_ok=True)


def erase_spans(home: Home, spans: Sequence[RunSpan]) -> None:
    if not spans:
        return
    erase_open_stretches(home, spans)
    if not is_there(home.journal):
        return
    try:
        with writing(home) as connection:
            _erase(connection, spans)
    except DamagedJournal:
        log.warning("%s is damaged, and may hold what is erased, so it is removed", home.journal)
        for path in home.folder.glob(home.journal.name + "*"):
            path.unlink()


def _add(connection: sqlite3.Connection, record: StretchRecord, since: float) -> None:
    """An input that is replayed again adds only what is not there yet."""
    span = record.span
    there = connection.execute(f"SELECT run, start, end FROM stretches WHERE {OVERLAPS}", span).fetchall()
    if RunSpans(RunSpan(*row) for row in there).seconds_left_of(span) < 2 * SLACK_S:
        return
    _erase(connection, [span])
    _insert(connection, span, since, record.model, record.flagged_share, record.encoder, record.signature)
    rows = [(*place, record.kind, *window_columns(window)) for place, window in record.windows]
    connection.executemany("INSERT INTO windows VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def _insert(
    connection: sqlite3.Connection,
    span: RunSpan,
    since: float,
    model: str,
    flagged_share: float,
    encoder: str | None,
    signature: np.ndarray,
) -> None:
    row = span.run, since, span.start, span.end, model, flagged_share, encoder, *signature_columns(signature)
    connection.execute("INSERT INTO stretches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def _erase(connection: sqlite3.Connection, spans: Sequence[RunSpan]) -> None:
    """What a stretch has outside a span stays, described anew by its own windows alone."""
    for span in spans:
        connection.execute(f"DELETE FROM windows WHERE {OVERLAPS}", span)
        query = f"SELECT start, end, since, encoder FROM stretches WHERE {OVERLAPS}"
        touched = connection.execute(query, span).fetchall()
        connection.execute(f"DELETE FROM stretches WHERE {OVERLAPS}", span)
        for start, end, since, encoder in touched:
            for rest in (RunSpan(span.run, start, span.start), RunSpan(span.run, span.end, end)):
                rows = connection.execute(f"SELECT view, motion, imu FROM windows WHERE {OVERLAPS}", rest)
                if rest.start < rest.end and (windows := [window_from(*row) for row in rows]):
                    _insert(connection, rest, since, "", 0.0, encoder, signature_of_all(windows))


def _keep_within(connection: sqlite3.Connection, max_bytes: float) -> None:
    """The oldest windows go first. The oldest stretches go only once stretches take half the room."""
    while used_bytes(connection) > max_bytes:
        stretches, windows = (
            connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in ("stretches", "windows")
        )
        if not stretches and not windows:
            return
        table = "windows" if windows and stretches * STRETCH_BYTES < max_bytes / 2 else "stretches"
        oldest = f"SELECT rowid FROM {table} ORDER BY rowid LIMIT {_REMOVED_AT_ONCE}"
        connection.execute(f"DELETE FROM {table} WHERE rowid IN ({oldest})")
