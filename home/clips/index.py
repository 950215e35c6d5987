"""Lists a home's clips quickly. The index is only a cache: the files are the truth."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from pydantic import TypeAdapter, ValidationError

from owcl.errors import UserError
from owcl.files import is_there, write_atomically
from owcl.home.clips.file import ClipInfo, read_clip_info, with_new_signature
from owcl.home.folder import CLIP_SUFFIX, Home
from owcl.home.labels import Mark, Marks
from owcl.log import log

INDEX = "clip-index.json"
MAX_UNINDEXED = 50
OPEN_SUFFIX = ".open"
IMPORTING = ".importing"  # a folder of drafts among the clips

_UNMARKED = Mark()


@dataclass(frozen=True)
class StoredClip:
    name: str  # the file's stem, NUMBER-DIGEST, which orders clips by when they were saved
    size: int
    info: ClipInfo

    @property
    def digest(self) -> str:
        return self.name.rpartition("-")[2]

    def mark(self, marks: Marks) -> Mark:
        """An example starts with the label that it was recorded under."""
        return marks.get(self.name) or (Mark(label=self.info.label) if self.info.label else _UNMARKED)


_INDEX_FORMAT = TypeAdapter(list[StoredClip])


def list_clips(home: Home, earlier: Iterable[StoredClip] = ()) -> list[StoredClip]:
    """Oldest first. One in the index or in an `earlier` list is read again only if erasing has cut it."""
    sizes = _sizes(home)
    indexed = {clip.name: clip for clip in earlier} or _read_index(home)
    unchanged = {name: clip for name, clip in indexed.items() if sizes.get(name) == clip.size}
    clips = [clip for name in sorted(sizes) if (clip := unchanged.get(name) or _read(home, name))]
    if len(indexed) + len(clips) - 2 * len(unchanged) > MAX_UNINDEXED:
        _write_index(home, clips)
    return clips


def renew_index(home: Home) -> None:
    """So that it holds nothing of a clip that was erased or cut."""
    clips = list_clips(home)
    (home.run / INDEX).unlink(missing_ok=True)
    if len(clips) > MAX_UNINDEXED:
        _write_index(home, clips)


def next_number(home: Home) -> str:
    """After every clip's, and every draft's that awaits repair. The wall clock plays no part."""
    numbers = (file.removesuffix(OPEN_SUFFIX).partition("-")[0] for file in _files(home))
    return f"{max((int(number) for number in numbers if number.isdecimal()), default=0) + 1:07d}"


def _files(home: Home) -> list[str]:
    return os.listdir(home.clips) if is_there(home.clips) else []  # noqa: PTH208 (much faster than Path)


def _sizes(home: Home) -> dict[str, int]:
    sizes, folder = {}, f"{home.clips}/"
    for file in _files(home):
        if file.endswith(CLIP_SUFFIX):
            with suppress(FileNotFoundError):  # removed since the folder was listed
                sizes[file.removesuffix(CLIP_SUFFIX)] = os.stat(folder + file).st_size  # noqa: PTH116
    return sizes


def _write_index(home: Home, clips: list[StoredClip]) -> None:
    with suppress(OSError):
        write_atomically(home.run / INDEX, _INDEX_FORMAT.dump_json(clips))
        sizes = _sizes(home)
        if any(sizes.get(clip.name) != clip.size for clip in clips):  # it was erased meanwhile
            (home.run / INDEX).unlink()


def _read_index(home: Home) -> dict[str, StoredClip]:
    try:
        clips = _INDEX_FORMAT.validate_json((home.run / INDEX).read_bytes())
        return {clip.name: clip for clip in clips if not clip.info.has_old_signature}
    except (OSError, ValidationError):
        return {}


def _read(home: Home, name: str) -> StoredClip | None:
    path = home.clip(name)
    try:
        info = read_clip_info(path)
        if info and info.has_old_signature:
            info = with_new_signature(info, path)
        return StoredClip(name, path.stat().st_size, info) if info else None
    except FileNotFoundError:  # removed since the folder was listed
        return None
    except (UserError, OSError) as error:
        _warn_once(str(error))
        return None


@lru_cache
def _warn_once(problem: str) -> None:
    log.warning("%s. It is left as it is.", problem.rstrip("."))
