"""The journal's file. SQLite makes each change whole or absent after a power cut, for any number of users."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from owcl.errors import UserError
from owcl.files import is_there
from owcl.formats import VERSIONS, check_version
from owcl.home.folder import Home

BUSY_WAIT_S = 30.0

_SCHEMA = (
    # `origin` is the wall clock at the run's second 0, for its seconds from `since` on.
    "CREATE TABLE clocks (run TEXT, since REAL, origin REAL, boot TEXT, uptime REAL,"
    " PRIMARY KEY (run, since))",
    "CREATE TABLE stretches (run TEXT, since REAL, start REAL, end REAL, model TEXT, flagged_share REAL,"
    " encoder TEXT, camera BLOB, imu BLOB)",
    "CREATE INDEX stretches_by_time ON stretches (run, since, start, end)",
    "CREATE TABLE windows (run TEXT, start REAL, end REAL, kind TEXT, view BLOB, motion BLOB, imu BLOB)",
    "CREATE INDEX windows_by_time ON windows (run, start, end)",
)


class DamagedJournal(UserError):
    pass


@contextmanager
def reading(home: Home) -> Iterator[sqlite3.Connection]:
    """A home with no journal reads as an empty one, and gets no file."""
    with _connected(home, is_there(home.journal)) as connection:
        connection.execute("BEGIN")
        if _version(connection, home):
            yield connection
            return
    with closing(sqlite3.connect(":memory:")) as empty:
        _create(empty)
        yield empty


@contextmanager
def writing(home: Home) -> Iterator[sqlite3.Connection]:
    """All that is done within counts at the end, or none of it."""
    if not is_there(home.journal):  # closing any descriptor of an open database would drop its locks
        os.close(os.open(home.journal, os.O_CREAT | os.O_WRONLY, 0o600))
    with _connected(home, True) as connection:
        connection.execute("PRAGMA secure_delete = ON")  # or a deleted row would stay in the file
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("BEGIN IMMEDIATE")
        if not _version(connection, home):
            _create(connection)
        yield connection
        connection.execute("COMMIT")


def used_bytes(connection: sqlite3.Connection) -> int:
    pages, free, size = (_pragma(connection, name) for name in ("page_count", "freelist_count", "page_size"))
    return (pages - free) * size


@contextmanager
def _connected(home: Home, on_disk: bool) -> Iterator[sqlite3.Connection]:
    try:
        place = home.journal if on_disk else ":memory:"
        with closing(sqlite3.connect(place, timeout=BUSY_WAIT_S, isolation_level=None)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        code = errno.ENOSPC if "full" in str(error) else errno.EIO
        raise OSError(code, str(error), str(home.journal)) from None
    except sqlite3.DatabaseError as error:
        raise DamagedJournal(
            f"{home.journal} is damaged ({error}). Restore a copy, or move it away to start a new one."
        ) from None


def _version(connection: sqlite3.Connection, home: Home) -> int:
    """0 for a file with nothing in it yet."""
    if version := _pragma(connection, "user_version"):
        check_version("journal", version, home.journal)
    return version


def _create(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {VERSIONS['journal']}")


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return connection.execute(f"PRAGMA {name}").fetchone()[0]
