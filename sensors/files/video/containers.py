"""What a video file's own structure says of its tracks, and of damage that OpenCV would pass over."""

import os
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO

from owcl.sensors.files.video import mp4

_MATROSKA = b"\x1a\x45\xdf\xa3"
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67\x01"  # its id, and the mark of a 7-byte size
_MP4_BOXES = {b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"skip", b"uuid", b"sidx"}
_MATROSKA_CLUSTER = b"\x1f\x43\xb6\x75"
_MATROSKA_CODEC = re.compile(rb"\x86[\x83-\xa0]([VASD])_([A-Z0-9_/]+)")
_KINDS = dict.fromkeys((b"vide", b"vids", b"V"), "video") | dict.fromkeys((b"soun", b"auds", b"A"), "sound")
_HEADER_BYTES = 1 << 16
_CHUNK_NAME = re.compile(rb"[ -~]{4}")


@dataclass(frozen=True)
class ContainerTrack:
    kind: str  # video, sound or data
    codec: str = ""


def tracks_of(path: Path) -> list[ContainerTrack]:
    """Of an MP4, MOV, Matroska or AVI file. Empty if its structure does not say."""
    with path.open("rb") as stream:
        start = stream.read(_HEADER_BYTES)
        if start.startswith(_MATROSKA):
            codecs = _MATROSKA_CODEC.findall(start.partition(_MATROSKA_CLUSTER)[0])
            return [ContainerTrack(_KINDS.get(kind, "data"), name.decode()) for kind, name in codecs]
        if start.startswith(b"RIFF"):
            kinds = re.findall(rb"strh....(....)", start.partition(b"movi")[0], re.S)
            return [ContainerTrack(_KINDS.get(kind, "data")) for kind in kinds]
        return [_mp4_track(stream, track) for track in mp4.tracks(stream)]


def is_sound_only(path: Path) -> bool:
    kinds = {track.kind for track in tracks_of(path)}
    return "sound" in kinds and "video" not in kinds


def camera_time(path: Path) -> float | None:
    """When an MP4 was made, in Unix seconds, by a camera that writes its local time as a GoPro does."""
    head = _movie_header(path)
    made = datetime(1904, 1, 1) + timedelta(seconds=int.from_bytes(head[4:8], "big"))
    return made.timestamp() if made.year > 2000 else None


def edited_length_s(path: Path) -> float:
    """An MP4 that was trimmed still holds frames that it does not show. 0 for other files."""
    head = _movie_header(path)
    per_second, length = (int.from_bytes(head[at : at + 4], "big") for at in (12, 16))
    return length / per_second if per_second else 0.0


def _movie_header(path: Path) -> bytes:
    """Empty unless it is in the usual form, with times of 32 bits."""
    with path.open("rb") as stream:
        head = mp4.content(stream, mp4.whole(stream), b"moov", b"mvhd")
    return head if head.startswith(b"\0") else b""


def _mp4_track(stream: IO[bytes], track: mp4.Span) -> ContainerTrack:
    kind = mp4.content(stream, track, b"mdia", b"hdlr")[8:12]
    return ContainerTrack(_KINDS.get(kind, "data"), mp4.codec(stream, track))


def promised_size(stream: IO[bytes]) -> int:
    """The size that the file's own structure gives, or 0."""
    stream.seek(0)
    header = stream.read(16)
    if header.startswith(b"RIFF"):
        size = int.from_bytes(header[4:8], "little")
        return 0 if size == 0xFFFFFFFF else size + 8
    if header.startswith(_MATROSKA):
        before, _, segment = os.pread(stream.fileno(), 128, 0).partition(_MATROSKA_SEGMENT)
        size = int.from_bytes(segment[:7], "big")
        return len(before) + len(_MATROSKA_SEGMENT) + 7 + size if 0 < size < 1 << 48 else 0
    end = 0
    while header[4:8] in _MP4_BOXES:
        size = int.from_bytes(header[:4], "big")
        size = int.from_bytes(header[8:], "big") if size == 1 else size
        if not 8 <= size < 1 << 48:
            break
        end += size
        header = os.pread(stream.fileno(), 16, end)
    return end


def avi_break(stream: IO[bytes]) -> int | None:
    """Where an AVI's chain of chunks breaks. Its times are a count of frames, so lost ones move the rest."""
    at = end = 0
    while len(header := os.pread(stream.fileno(), 8, at)) == 8:
        name, size = header[:4], int.from_bytes(header[4:], "little")
        if name == b"RIFF":  # a large file has several
            end = at + 8 + size
        elif at + 8 > end:
            break
        elif not _CHUNK_NAME.match(name):
            return at
        at += 12 if name in (b"RIFF", b"LIST") else 8 + size + size % 2
    return None
