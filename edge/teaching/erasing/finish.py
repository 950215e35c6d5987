"""Carries out the order that erasing or forgetting has written down. After a kill, it starts again."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from owcl.edge.saving.repair import repair_clip
from owcl.edge.teaching.erasing.purge import Purge, Remains, refit_remains
from owcl.edge.teaching.labelling import forgotten
from owcl.edge.teaching.store import ModelStore, locked_models, peek
from owcl.errors import UserError
from owcl.files import UNFINISHED_SUFFIX, is_there, locked, sync
from owcl.home.clips.cutting import cut_clip
from owcl.home.clips.file import read_opening_info
from owcl.home.clips.index import IMPORTING, OPEN_SUFFIX, list_clips, renew_index
from owcl.home.erased import Order, activity_token, clip_token, close_order, place_order, read_erased
from owcl.home.folder import Home
from owcl.home.journal.store import erase_spans
from owcl.home.labels import editing_marks, read_marks
from owcl.home.spans import RunSpans
from owcl.log import log
from owcl.model.bundle import Bundle

# A running edge-run closes its open clip at its next step. One that does not is dead, or its disk is stuck.
OPEN_CLIP_WAIT_S = 2.0
DOWNLOAD_DRAFTS = "download-*"


@contextmanager
def editing_models(home: Home) -> Iterator[ModelStore]:
    """One writer at a time, and none before an erasing that was cut short is finished."""
    with locked_models(home) as store:
        _order_what_left_the_trash(home)
        carry_out(home, store)
        yield store


def finish_erasing(home: Home) -> None:
    """For the start of a command that must go on even if this fails."""
    try:
        if read_erased(home).unfinished or _left_the_trash(home):
            with editing_models(home):
                pass
    except (OSError, UserError) as error:
        log.warning("erasing cannot be finished yet: %s", getattr(error, "strerror", None) or error)


def carry_out(home: Home, store: ModelStore) -> None:
    if order := read_erased(home).unfinished:
        _erase_clips(home, order)
        erase_spans(home, order.spans)
        _change_marks(home, order)
        _purge_models(home, store, order)
        close_order(home)


def purge_for(home: Home, store: ModelStore, order: Order) -> Purge:
    places = store.places(list_clips(home)) if order.spans else {}
    clips = set(map(clip_token, order.remove | order.unlearn))
    places = {clip: place for clip, place in places.items() if clip not in order.spare}
    return Purge(clips, order.activities, RunSpans(order.spans), places)


def survey(store: ModelStore, purge: Purge) -> dict[Path, Remains | None]:
    """The models that hold something to purge, with what remains of each. None for one that is damaged."""
    found: dict[Path, Remains | None] = {}
    for folder in store.folders():
        try:
            if remains := purge.remains_of(peek(folder)):
                found[folder] = remains
        except (UserError, FileNotFoundError):
            found[folder] = None
    return found


def _erase_clips(home: Home, order: Order) -> None:
    spans = RunSpans(order.spans)
    with locked(home.clips):
        for name in order.remove:
            home.clip(name).unlink(missing_ok=True)
        _remove_leftovers(home)
    for name in order.cut:
        with locked(home.clips), suppress(FileNotFoundError):
            try:
                cut_clip(home.clip(name), spans)
            except UserError as error:
                log.warning("%s. It may hold what is erased, so it is removed.", str(error).rstrip("."))
                home.clip(name).unlink()
    _close_open_clips(home, spans)
    renew_index(home)
    sync(home.clips)


def _remove_leftovers(home: Home) -> None:
    """A killed writer's drafts may hold anything."""
    shutil.rmtree(home.clips / IMPORTING, ignore_errors=True)
    drafts = [*home.clips.glob(".*" + IMPORTING), *home.run.glob(DOWNLOAD_DRAFTS)]
    for folder in (home.clips, home.run):
        drafts += folder.glob(".*" + UNFINISHED_SUFFIX)
    # An empty one holds nothing, and may be a pause that is beginning.
    with suppress(FileNotFoundError):
        drafts += (draft for draft in home.folder.glob(".*" + UNFINISHED_SUFFIX) if draft.stat().st_size)
    for draft in drafts:
        draft.unlink(missing_ok=True)


def _close_open_clips(home: Home, spans: RunSpans) -> None:
    def holds_erased(draft: Path) -> bool:
        info = read_opening_info(draft)
        return bool(info and spans.overlaps(info.span._replace(end=float("inf"))))

    drafts, deadline = list(home.clips.glob("*" + OPEN_SUFFIX)), time.monotonic() + OPEN_CLIP_WAIT_S
    while (drafts := list(filter(holds_erased, drafts))) and time.monotonic() < deadline:
        time.sleep(0.05)
    with locked(home.clips):
        for draft in filter(holds_erased, drafts):
            repair_clip(home, draft)


def _change_marks(home: Home, order: Order) -> None:
    clips = list_clips(home) if order.activities else []
    with editing_marks(home) as marks:
        for name, mark in (marks | {clip.name: clip.mark(marks) for clip in clips}).items():
            if name in order.remove:
                marks.pop(name, None)
            elif mark.label and (name in order.unlearn or activity_token(mark.label) in order.activities):
                marks[name] = forgotten(mark)


def _purge_models(home: Home, store: ModelStore, order: Order) -> None:
    touched, names = survey(store, purge_for(home, store, order)), store.names()
    for folder, remains in touched.items():
        try:
            draft = remains and refit_remains(Bundle.open(folder), remains, order.novelty)
        except UserError:
            draft = None
        if draft:
            store.replace(folder, draft)
        else:
            log.warning("%s is damaged, and may hold what is erased, so it is removed", folder)
            store.drop(folder)
    forgotten_names = {
        name for name in store.versions.activity_ids if activity_token(name) in order.activities
    }
    if touched or forgotten_names:
        store.retire_ids((names | forgotten_names) - store.names())
        store.commit()
    store.sweep()


def _left_the_trash(home: Home) -> set[str]:
    """The quota removes the trash first, and knows nothing of the models."""
    trashed = (name for name, mark in read_marks(home).items() if mark.state == "trashed")
    return {name for name in trashed if not is_there(home.clip(name))}


def _order_what_left_the_trash(home: Home) -> None:
    with locked(home.clips):
        if names := _left_the_trash(home):
            place_order(home, Order(remove=names))
