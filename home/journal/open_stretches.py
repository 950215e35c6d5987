"""The stretches that a live run has yet to finish, so that a power cut loses only their last seconds.

They are kept apart from the journal, where each change would wait for the disk twice as often.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from owcl.errors import UserError
from owcl.files import UNFINISHED_SUFFIX, read_limited, write_atomically
from owcl.formats import VERSIONS, parse_stored
from owcl.home.folder import Home
from owcl.home.spans import RunSpan, RunSpans
from owcl.settings import Settings

OPEN_STRETCHES = "open-stretches.json"
MAX_BYTES = 1 << 20


class OpenStretch(Settings):
    span: RunSpan
    signature: str = Field(pattern=r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==)?$")  # as a clip stores it
    encoder: str | None
    model: str
    flagged_share: float


class _Stored(Settings):
    format_version: int = VERSIONS["journal"]
    stretches: list[OpenStretch] = Field(default_factory=list)


def write_open_stretches(home: Home, stretches: Sequence[OpenStretch]) -> None:
    """In place of those that were there."""
    path = home.run / OPEN_STRETCHES
    with suppress(FileNotFoundError):  # there was none, or erasing has just taken the draft away
        if stretches:
            write_atomically(path, _Stored(stretches=list(stretches)).model_dump_json().encode())
        else:
            path.unlink()


def read_open_stretches(path: Path) -> list[OpenStretch]:
    return parse_stored(_Stored, "journal", read_limited(path, MAX_BYTES), path).stretches


def erase_open_stretches(home: Home, spans: Sequence[RunSpan]) -> None:
    """If the spans touch any, all go. A run that is still going soon writes the others again."""
    for draft in home.run.glob(".*" + UNFINISHED_SUFFIX):
        draft.unlink(missing_ok=True)
    path, erased = home.run / OPEN_STRETCHES, RunSpans(spans)
    with suppress(FileNotFoundError, UserError):
        if not any(erased.overlaps(stretch.span) for stretch in read_open_stretches(path)):
            return
    path.unlink(missing_ok=True)
