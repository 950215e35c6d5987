"""What the wearer has erased or forgotten, so that it is finished after a kill and never comes back.

It holds nothing of what was erased: only times, and digests of names.
"""

import hashlib
from collections.abc import Iterable

from pydantic import Field

from owcl.errors import UserError
from owcl.files import is_there, locked, read_limited, write_atomically
from owcl.formats import VERSIONS, parse_stored
from owcl.home.folder import Home
from owcl.home.spans import RunSpan, RunSpans
from owcl.names import name_key
from owcl.novelty.threshold import NoveltySettings
from owcl.settings import Settings

MAX_ERASED_BYTES = 64 << 20


class Order(Settings):
    """Work that is written down before it begins. Doing it twice does no harm."""

    spans: list[RunSpan] = Field(default_factory=list)
    remove: set[str] = Field(default_factory=set)  # clips, by name
    cut: set[str] = Field(default_factory=set)  # clips that lose only the spans
    spare: set[str] = Field(default_factory=set)  # clips that claim the same time, and hold other input
    unlearn: set[str] = Field(default_factory=set)  # clips that leave the models, and are set aside
    activities: set[str] = Field(default_factory=set)  # tokens of names that are forgotten
    novelty: NoveltySettings = NoveltySettings()  # for the versions that are fitted again

    def joined_with(self, later: "Order") -> "Order":
        sets = {key: value | getattr(later, key) for key, value in self if isinstance(value, set)}
        sets["spare"] -= sets["cut"]
        return Order(spans=self.spans + later.spans, novelty=later.novelty, **sets)


class Erased(Settings):
    format_version: int = VERSIONS["erased"]
    spans: list[RunSpan] = Field(default_factory=list)  # oldest first; it only grows
    clips: set[str] = Field(default_factory=set)  # tokens of the clips that no model may bring back
    activities: set[str] = Field(default_factory=set)  # tokens of forgotten names
    unfinished: Order | None = None

    def forgets(self, label: str | None) -> bool:
        return label is not None and activity_token(label) in self.activities


def clip_token(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


def activity_token(name: str) -> str:
    return clip_token(name_key(name))


def read_erased(home: Home) -> Erased:
    if not is_there(home.erased):
        return Erased()
    return parse_stored(Erased, "erased", read_limited(home.erased, MAX_ERASED_BYTES), home.erased)


def place_order(home: Home, order: Order) -> None:
    """From here on it counts as done: whoever starts next finishes it. The caller holds the clips' lock."""
    before = read_erased(home)
    erased = Erased(
        spans=before.spans + order.spans,
        clips=before.clips | set(map(clip_token, order.remove | order.unlearn)),
        activities=before.activities | order.activities,
        unfinished=before.unfinished.joined_with(order) if before.unfinished else order,
    )
    _write(home, erased)


def close_order(home: Home) -> None:
    with locked(home.clips):
        _write(home, read_erased(home).model_copy(update={"unfinished": None}))


def allow_again(home: Home, label: str, clips: Iterable[str] = ()) -> None:
    """The wearer has given this name anew, so it is no longer forgotten, and nor are these clips."""
    if not is_there(home.erased):
        return
    with locked(home.clips):
        before = read_erased(home)
        allowed = {
            "activities": before.activities - {activity_token(label)},
            "clips": before.clips - set(map(clip_token, clips)),
        }
        if (erased := before.model_copy(update=allowed)) != before:
            _write(home, erased)


def _write(home: Home, erased: Erased) -> None:
    write_atomically(home.erased, erased.model_dump_json().encode())


class ErasedMeanwhile:
    """For a run: what has been erased since it began. An input that is replayed later is wanted again."""

    def __init__(self, home: Home | None) -> None:
        self._home = home
        self._stamp: object = None
        self._earlier: int | None = None
        self._spans = RunSpans()
        self.look()

    def look(self) -> RunSpans:
        """Costs one `stat`, and gives the same object, until something is erased."""
        try:
            if self._home and (stamp := _stamp(self._home)) != self._stamp:
                spans = read_erased(self._home).spans
                self._earlier = len(spans) if self._earlier is None else min(self._earlier, len(spans))
                self._stamp, self._spans = stamp, RunSpans(spans[self._earlier :])
        except (OSError, UserError):  # nothing can be erased either, until the file can be read
            pass
        return self._spans


def _stamp(home: Home) -> object:
    try:
        status = home.erased.stat()
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size
