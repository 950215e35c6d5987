"""The boxes of an MP4 or MOV file, and the samples of one of its tracks."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np

Span = tuple[int, int]  # where a box's content starts and ends

_SAMPLE_TABLES = (b"mdia", b"minf", b"stbl")
_MAX_BOXES = 256
_MAX_TABLE_BYTES = 1 << 22  # days of a track with a sample each second


def whole(stream: IO[bytes]) -> Span:
    return 0, stream.seek(0, os.SEEK_END)


def tracks(stream: IO[bytes]) -> Iterator[Span]:
    return _boxes(stream, whole(stream), b"moov", b"trak")


def content(stream: IO[bytes], within: Span, *names: bytes, limit: int = 20) -> bytes:
    """The first bytes of the first box at this path of names. Empty if there is none."""
    start, end = next(_boxes(stream, within, *names), (0, 0))
    return os.pread(stream.fileno(), min(limit, end - start), start)


def codec(stream: IO[bytes], track: Span) -> str:
    return re.sub(rb"\W", b"", content(stream, track, *_SAMPLE_TABLES, b"stsd")[12:16]).decode()


def samples(stream: IO[bytes], track: Span) -> Iterator[bytes]:
    """Raises ValueError if the track's tables are damaged."""

    def table(name: bytes, dtype: str = ">u4", header_bytes: int = 8) -> np.ndarray:
        rows = content(stream, track, *_SAMPLE_TABLES, name, limit=_MAX_TABLE_BYTES)[header_bytes:]
        return np.frombuffer(rows, dtype)

    common_size, count, *sizes = table(b"stsz", header_bytes=4).tolist()
    if common_size:
        sizes = [common_size] * min(count, _MAX_TABLE_BYTES)
    file_size = whole(stream)[1]
    if sum(sizes) > file_size:
        raise ValueError("the samples are larger than the file")
    # Samples lie in chunks. A row says how many each chunk holds, from that chunk on.
    count_from_chunk = dict(table(b"stsc").reshape(-1, 3)[:, :2].tolist())
    sizes_left, in_chunk = iter(sizes), 0
    for number, at in enumerate(table(b"stco").tolist() or table(b"co64", ">u8").tolist(), 1):
        in_chunk = count_from_chunk.get(number, in_chunk)
        for size in islice(sizes_left, in_chunk):
            yield os.pread(stream.fileno(), size, min(at, file_size))
            at += size


def _boxes(stream: IO[bytes], within: Span, *names: bytes) -> Iterator[Span]:
    for name, inside in islice(_children(stream, *within), _MAX_BOXES):
        if name == names[0]:
            yield from _boxes(stream, inside, *names[1:]) if names[1:] else [inside]
            if name != b"trak":  # the others come once, and many fragments may follow
                return


def _children(stream: IO[bytes], at: int, end: int) -> Iterator[tuple[bytes, Span]]:
    while at + 8 <= end:
        header = os.pread(stream.fileno(), 16, at)
        size, header_size = int.from_bytes(header[:4], "big") or end - at, 8
        if size == 1:
            size, header_size = int.from_bytes(header[8:], "big"), 16
        if not header_size <= size <= end - at:
            return
        yield header[4:8], (at + header_size, at + size)
        at += size
