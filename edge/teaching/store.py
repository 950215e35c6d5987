"""Adds and drops model versions. Nothing counts until `commit` has replaced the list of versions."""

import errno
import re
import secrets
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from owcl.edge import link
from owcl.edge.teaching.report import Report
from owcl.errors import UserError
from owcl.files import UNFINISHED_SUFFIX, is_there, locked, read_limited, sync, write_atomically
from owcl.formats import parse_stored
from owcl.home.clips.index import StoredClip
from owcl.home.folder import Home
from owcl.home.spans import RunSpan
from owcl.home.versions import Origin, Version, read_versions
from owcl.log import log
from owcl.model.bundle import (
    MANIFEST,
    MAX_MANIFEST_BYTES,
    Activity,
    Arrays,
    Bundle,
    Manifest,
    write_bundle,
)
from owcl.model.lessons import lessons_of

MAX_VERSIONS = 10
MAX_MODELS_BYTES = 1 << 30
RESCUED_PREFIX = "found-"

_VERSION_FOLDER = re.compile(r"\d{4,}-[0-9a-f]{8}")
_NO_ROOM = errno.ENOSPC, errno.EDQUOT


@dataclass(frozen=True)
class Draft:
    """A model that is not written yet. The store gives its activities their ids."""

    manifest: Manifest
    files: Mapping[str, Path | Arrays]
    report: Report
    shares: Bundle | None = None  # a version whose files it may link to
    renamed: Mapping[str, str] = field(default_factory=dict)  # an activity keeps its id under its new name


def peek(folder: Path) -> Bundle:
    """A version without the check of its hashes, which would read every file."""
    path = folder / MANIFEST
    if not path.is_file():
        raise UserError(f"{path} is missing")
    return Bundle(folder, parse_stored(Manifest, "bundle", read_limited(path, MAX_MANIFEST_BYTES), path))


class ModelStore:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.versions = read_versions(home.versions)

    @property
    def current(self) -> int:
        assert self.versions.current is not None
        return self.versions.current

    def folders(self) -> list[Path]:
        """Every model in the home: those that no list names, then the oldest first, and the current last."""
        kept = sorted(self.versions.kept, key=lambda version: version.number == self.versions.current)
        return [*sorted(self._home.models.glob(RESCUED_PREFIX + "*")), *map(self._folder, kept)]

    def numbers_of(self, folders: Collection[Path]) -> tuple[int, ...]:
        return tuple(version.number for version in self.versions.kept if self._folder(version) in folders)

    def names(self) -> set[str]:
        """Of the activities that any model knows."""
        return {name for folder in self.folders() for name in _ids_in(folder)}

    def places(self, clips: Iterable[StoredClip] = ()) -> dict[str, RunSpan]:
        """Where in its run each of `clips` lies, and each clip that was learned, even if its file is gone."""
        places: dict[str, RunSpan] = {}
        for folder in self.folders():
            places |= _places_in(folder)
        return places | {clip.name: clip.info.span for clip in clips}

    def add(self, draft: Draft, origin: Origin, clips: Iterable[StoredClip] = ()) -> Bundle:
        """As the current version. `clips` are the home's."""
        number = max((version.number for version in self.versions.kept), default=0) + 1
        parent = self.versions.numbered(self.versions.current)
        ids = self._give_ids(draft, _ids_in(self._folder(parent)) if parent else {})
        places = (_places_in(self._folder(parent)) if parent else {}) | {c.name: c.info.span for c in clips}
        bundle = self._write(draft, f"{number:04d}", ids, places)
        folder, now = bundle.folder.name, time.time()
        added = Version(
            number=number, folder=folder, origin=origin, parent=self.versions.current, wall_clock=now
        )
        self._update(kept=[*self.versions.kept, added], current=number)
        return bundle

    def replace(self, folder: Path, draft: Draft) -> None:
        written = self._write(draft, folder.name.rpartition("-")[0], _ids_in(folder), _places_in(folder))
        moved = {"folder": written.folder.name}
        self._update(
            kept=[v.model_copy(update=moved) if v.folder == folder.name else v for v in self.versions.kept]
        )
        if folder.name.startswith(RESCUED_PREFIX):
            shutil.rmtree(folder)

    def drop(self, folder: Path) -> None:
        """If it was current, the one that an undo would lead to takes its place, or else the newest."""
        dropped = next((version for version in self.versions.kept if version.folder == folder.name), None)
        if not dropped:
            shutil.rmtree(folder)
            return
        others, adopted = [v for v in self.versions.kept if v is not dropped], {"parent": dropped.parent}
        self._update(kept=[v.model_copy(update=adopted) if v.parent == dropped.number else v for v in others])
        if dropped.number == self.versions.current:
            self._update(current=dropped.parent or (others[-1].number if others else None))

    def select(self, version: Version) -> None:
        self._update(current=version.number)

    def retire_ids(self, names: Collection[str]) -> None:
        self._update(
            activity_ids={key: id_ for key, id_ in self.versions.activity_ids.items() if key not in names}
        )

    def commit(self) -> None:
        self._drop_oldest()
        write_atomically(self._home.versions, self.versions.model_dump_json(indent=2).encode())
        link.announce_model(self._home)

    def sweep(self) -> None:
        """Remove what the committed list does not name: a dropped version, or what a killed writer left."""
        listed = {version.folder for version in read_versions(self._home.versions).kept}
        for path in self._home.models.iterdir():
            unlisted = _VERSION_FOLDER.fullmatch(path.name) and path.name not in listed
            if unlisted or path.name.endswith(UNFINISHED_SUFFIX):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
                sync(self._home.models)

    def _write(
        self, draft: Draft, stem: str, ids: Mapping[str, int], places: Mapping[str, RunSpan]
    ) -> Bundle:
        activities = [Activity(id=ids[a.name], name=a.name) for a in draft.manifest.activities]
        manifest = draft.manifest.model_copy(update={"activities": activities})
        folder = self._home.models / f"{stem}-{secrets.token_hex(4)}"
        bundle = write_bundle(folder, manifest, draft.files, draft.shares)
        learned = {clip: places[clip] for clip in lessons_of(bundle) if clip in places}
        draft.report.model_copy(update={"places": learned}).save(folder)
        return bundle

    def _give_ids(self, draft: Draft, parents: Mapping[str, int]) -> dict[str, int]:
        """The id that the activity has in the version before, or else had earlier, or else a new one."""
        names = [activity.name for activity in draft.manifest.activities]
        inherited = {draft.renamed.get(name, name): id_ for name, id_ in parents.items()}
        ids = {name: inherited[name] for name in names if name in inherited}
        unused = self.versions.next_activity_id
        for name in names:
            if name not in ids:
                earlier = self.versions.activity_ids.get(name)
                if earlier is None or earlier in ids.values():
                    earlier, unused = unused, unused + 1
                ids[name] = earlier
        others = {name: id_ for name, id_ in self.versions.activity_ids.items() if id_ not in ids.values()}
        self._update(activity_ids=others | ids, next_activity_id=unused)
        return ids

    def _drop_oldest(self) -> None:
        """The current version stays, and the one that an undo leads to, and the newest for its number."""
        current = self.versions.numbered(self.versions.current)
        for version in self.versions.kept[:-1]:
            if len(self.versions.kept) <= MAX_VERSIONS and self._size() <= MAX_MODELS_BYTES:
                return
            if current and version.number not in (current.number, current.parent):
                self.drop(self._folder(version))

    def _size(self) -> int:
        files = (file for version in self.versions.kept for file in self._folder(version).glob("*"))
        return sum({status.st_ino: status.st_size for status in map(Path.stat, files)}.values())

    def _folder(self, version: Version) -> Path:
        return self._home.models / version.folder

    def _update(self, **fields: object) -> None:
        self.versions = self.versions.model_copy(update=fields)


@contextmanager
def locked_models(home: Home) -> Iterator[ModelStore]:
    """One writer at a time. What it leaves unlisted, or a killed one did, is removed."""
    try:
        with locked(home.create().models):
            if not is_there(home.versions):
                _rescue_unlisted(home)
            store = ModelStore(home)
            try:
                yield store
            finally:
                store.sweep()
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        fix = "Make room, by erasing clips for one, and try again. Nothing that was taught is lost."
        raise OSError(error.errno, f"{error.strerror}. {fix}", str(home.folder)) from None


def _ids_in(folder: Path) -> dict[str, int]:
    with suppress(UserError):
        return {activity.name: activity.id for activity in peek(folder).manifest.activities}
    return {}


def _places_in(folder: Path) -> dict[str, RunSpan]:
    with suppress(UserError):
        return Report.load(folder).places
    return {}


def _rescue_unlisted(home: Home) -> None:
    """Losing the list must not cost the models too."""
    for path in home.models.iterdir():
        if _VERSION_FOLDER.fullmatch(path.name):
            found = path.rename(path.with_name(RESCUED_PREFIX + path.name))
            log.warning("no list of versions names this model. To use it: edge-teach --install %s", found)
