"""GPMF, the format of a GoPro's metadata: nested entries with a key of four letters, a type and a size."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

Stream = dict[str, Any]  # one sensor's part of a payload, by key: text, or numbers with a row for each sample

_HEADER = struct.Struct(">4scBH")  # key, type, bytes in a sample, samples
_TEXT = b"c"
_NUMBERS = {b"s": ">i2", b"S": ">u2", b"l": ">i4", b"L": ">u4", b"J": ">u8", b"f": ">f4", b"d": ">f8"}


def streams_of(payload: bytes, wanted: tuple[str, ...]) -> dict[str, Stream]:
    """The first stream that holds each wanted key, with what its device says of itself."""
    found: dict[str, Stream] = {}
    for device in _nested(payload, "DEVC"):
        about = _values(device)
        for entries in _nested(device, "STRM"):
            if held := [key for key, *_ in _entries(entries) if key in wanted]:
                found.setdefault(held[0], about | _values(entries))
    return found


def _nested(data: bytes, name: str) -> Iterator[bytes]:
    return (content for key, _, _, content in _entries(data) if key == name)


def _values(data: bytes) -> Stream:
    values: Stream = {}
    for key, kind, size, content in _entries(data):
        if kind == _TEXT:
            values[key] = content.rstrip(b"\0").decode("latin-1")
        elif kind in _NUMBERS and content and size % (width := np.dtype(_NUMBERS[kind]).itemsize) == 0:
            values[key] = np.frombuffer(content, _NUMBERS[kind]).reshape(-1, size // width)
    return values


def _entries(data: bytes) -> Iterator[tuple[str, bytes, int, bytes]]:
    """Ends at padding, or at an entry that does not fit."""
    at = 0
    while at + _HEADER.size <= len(data):
        key, kind, size, count = _HEADER.unpack_from(data, at)
        start = at + _HEADER.size
        end = start + size * count
        if not key[0] or end > len(data):
            return
        yield key.decode("latin-1"), kind, size, data[start:end]
        at = end + -end % 4
