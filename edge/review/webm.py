"""Writes a WebM video, which browsers play. A lossy WebP picture is a VP8 key frame, so OpenCV is enough.

OpenCV's own VP8 writer takes over twice as long, needs a file on the disk, and knows only one frame rate.
"""

import struct
from collections.abc import Iterable

import cv2
import numpy as np

QUALITY = 80

# Matroska's element ids (RFC 9559).
EBML, DOC_TYPE, DOC_TYPE_VERSION, DOC_TYPE_READ_VERSION = 0x1A45DFA3, 0x4282, 0x4287, 0x4285
SEGMENT, INFO, TRACKS, CUES, CLUSTER = 0x18538067, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1F43B675
TIMESTAMP_SCALE, DURATION, MUXING_APP, WRITING_APP = 0x2AD7B1, 0x4489, 0x4D80, 0x5741
TRACK_ENTRY, TRACK_NUMBER, TRACK_UID, TRACK_TYPE, CODEC_ID = 0xAE, 0xD7, 0x73C5, 0x83, 0x86
VIDEO, PIXEL_WIDTH, PIXEL_HEIGHT = 0xE0, 0xB0, 0xBA
CUE_POINT, CUE_TIME, CUE_TRACK_POSITIONS, CUE_TRACK, CUE_CLUSTER_POSITION = 0xBB, 0xB3, 0xB7, 0xF7, 0xF1
TIMESTAMP, SIMPLE_BLOCK = 0xE7, 0xA3
KEY_FRAME_OF_TRACK_1 = b"\x81\x00\x00\x80"


def webm(pictures: Iterable[tuple[float, np.ndarray]], end_s: float) -> bytes | None:
    """Each BGR picture is shown from its time until the next one's. None if there is no picture."""
    clusters: dict[int, bytes] = {}  # by their time in milliseconds
    size = None
    for t, picture in pictures:
        size = size or picture.shape[1::-1]
        block = _element(SIMPLE_BLOCK, KEY_FRAME_OF_TRACK_1, _key_frame(cv2.resize(picture, size)))
        ms = round(1000 * t) if clusters else 0  # players and `--replay` count from the first picture
        clusters[ms] = _element(CLUSTER, _number(TIMESTAMP, ms), block)
    if not size:
        return None
    head = _info(end_s) + _tracks(*size)
    # Every number takes 8 bytes, so the index has the same length wherever it points.
    index = _cues(clusters, len(head) + len(_cues(clusters, 0)))
    versions = _number(DOC_TYPE_VERSION, 2), _number(DOC_TYPE_READ_VERSION, 2)
    header = _element(EBML, _element(DOC_TYPE, b"webm"), *versions)
    return header + _element(SEGMENT, head, index, *clusters.values())


def _key_frame(picture: np.ndarray) -> bytes:
    webp = cv2.imencode(".webp", picture, (cv2.IMWRITE_WEBP_QUALITY, QUALITY))[1].tobytes()
    chunk = webp.partition(b"VP8 ")[2]
    return chunk[4 : 4 + int.from_bytes(chunk[:4], "little")]


def _info(end_s: float) -> bytes:
    program = (_element(key, b"owcl-edge") for key in (MUXING_APP, WRITING_APP))
    duration = _element(DURATION, struct.pack(">d", 1000 * end_s))
    return _element(INFO, _number(TIMESTAMP_SCALE, 10**6), duration, *program)


def _tracks(width: int, height: int) -> bytes:
    first_and_video = (_number(key, 1) for key in (TRACK_NUMBER, TRACK_UID, TRACK_TYPE))
    video = _element(VIDEO, _number(PIXEL_WIDTH, width), _number(PIXEL_HEIGHT, height))
    return _element(TRACKS, _element(TRACK_ENTRY, *first_and_video, _element(CODEC_ID, b"V_VP8"), video))


def _cues(clusters: dict[int, bytes], position: int) -> bytes:
    points = []
    for ms, cluster in clusters.items():
        place = _element(CUE_TRACK_POSITIONS, _number(CUE_TRACK, 1), _number(CUE_CLUSTER_POSITION, position))
        points.append(_element(CUE_POINT, _number(CUE_TIME, ms), place))
        position += len(cluster)
    return _element(CUES, *points)


def _number(key: int, value: int) -> bytes:
    return _element(key, value.to_bytes(8, "big"))


def _element(key: int, *content: bytes) -> bytes:
    length = (1 << 56 | sum(map(len, content))).to_bytes(8, "big")
    return b"".join((key.to_bytes(4, "big").lstrip(b"\0"), length, *content))
