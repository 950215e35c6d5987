"""File operations that survive a power cut, and keep the wearer's data owner-only."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from owcl.errors import UserError

UNFINISHED_SUFFIX = ".unfinished"


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears at `path` whole or not at all."""
    descriptor, name = tempfile.mkstemp(UNFINISHED_SUFFIX, ".", path.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Fill a flat folder that appears at `path`, which must be absent or empty, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(UNFINISHED_SUFFIX, ".", path.parent))
    try:
        yield draft
        for file in draft.iterdir():
            sync(file)
        publish(draft, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as stream:
        stream.write(content)


def publish(draft: Path, path: Path) -> None:
    """Rename `draft` to `path`, with both the content and the new name on disk."""
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for other threads and processes. A lock on a folder needs no write, and dies with its holder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def is_there(path: Path) -> bool:
    """Raises OSError if it cannot tell. From Python 3.14, `Path.exists` takes a failing disk for no file."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def read_limited(path: Path, max_bytes: int) -> bytes:
    with path.open("rb") as stream:
        content = stream.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise UserError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    return content


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
