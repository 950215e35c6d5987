"""What the user has said about each clip. It is kept beside the clips, and never written into them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from owcl.files import is_there, locked, read_limited, write_atomically
from owcl.formats import VERSIONS, parse_stored
from owcl.home.folder import Home
from owcl.settings import Settings

MAX_LABELS_BYTES = 64 << 20


class Mark(Settings):
    label: str | None = None
    trim: tuple[float, float] | None = None  # seconds from the clip's start; None is the clip less its rolls
    # A clip that is set aside keeps its label, and is not taught until it is labelled again.
    state: Literal["active", "set_aside", "trashed"] = "active"

    @property
    def teaches(self) -> bool:
        return self.label is not None and self.state == "active"


Marks = dict[str, Mark]  # by the clip's name


class _Labels(Settings):
    format_version: int = VERSIONS["labels"]
    clips: Marks


def read_marks(home: Home) -> Marks:
    if not is_there(home.labels):
        return {}
    return parse_stored(_Labels, "labels", read_limited(home.labels, MAX_LABELS_BYTES), home.labels).clips


def write_marks(home: Home, marks: Marks) -> None:
    """The caller holds the lock on the clips."""
    write_atomically(home.labels, _Labels(clips=marks).model_dump_json().encode())


@contextmanager
def editing_marks(home: Home) -> Iterator[Marks]:
    """Changes are saved whole at the end. Meanwhile nobody else labels a clip, or removes one."""
    with locked(home.clips):
        before = read_marks(home)
        marks = before.copy()
        yield marks
        if marks != before:
            write_marks(home, marks)
