"""Adds a GoPro's metadata track to a video, in GPMF as GoPro publishes it."""

import struct

import numpy as np

from owcl.sensors.simulator.wearer import Wearer

SCALES = {b"ACCL": (417, b"m/s\xb2"), b"GYRO": (939, b"rad/s")}


def klv(key, kind, size, content):
    return key + struct.pack(">cBH", kind, size, len(content) // size) + content + bytes(-len(content) % 4)


def stream(key, values, total=None, stamp_us=None, order=None):
    scale, unit = SCALES[key]
    parts = [klv(b"STMP", b"J", 8, struct.pack(">Q", stamp_us))] if stamp_us else []
    parts += [klv(b"TSMP", b"L", 4, struct.pack(">I", total))] if total else []
    parts += [klv(b"ORIN", b"c", 3, order.encode())] if order else []
    parts += [klv(b"SIUN", b"c", len(unit), unit), klv(b"SCAL", b"s", 2, struct.pack(">h", scale))]
    parts += [klv(key, b"s", 6, np.round(values * scale).astype(">i2").tobytes())]
    return klv(b"STRM", b"\0", 1, b"".join(parts))


def exposures(stamp_us):
    parts = klv(b"STMP", b"J", 8, struct.pack(">Q", stamp_us)) + klv(b"SHUT", b"f", 4, bytes(40))
    return klv(b"STRM", b"\0", 1, parts)


def payload(*streams, camera=b"Camera"):
    device = klv(b"DVID", b"L", 4, b"\0\0\0\1") + klv(b"DVNM", b"c", len(camera), camera)
    return klv(b"DEVC", b"\0", 1, device + b"".join(streams))


def box(name, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)


def words(*numbers):
    return struct.pack(f">{len(numbers)}I", *numbers)


def plain_video(path, seconds):
    Wearer([("walking", seconds)], size_px=(64, 48)).write_video(path, fps=10)
    return path.read_bytes()


def with_payloads(video, payloads, firmware=b"", large=False):
    """A payload for each second. OpenCV writes `moov` last, so nothing that it points to moves.

    A `large` file has offsets of 64 bits, and here a chunk for its first payload and one for the rest.
    """
    start, count = video.rindex(b"moov") - 4, len(payloads)
    chunks = box(b"stsc", words(0, 1, 1, count, 1)) + box(b"stco", words(0, 1, start + 8))
    if large:
        chunks = box(b"stsc", words(0, 2, 1, 1, 1, 2, count - 1, 1))
        chunks += box(b"co64", words(0, 2, 0, start + 8, 0, start + 8 + len(payloads[0])))
    tables = box(
        b"stbl",
        box(b"stsd", words(0, 1), box(b"gpmd", words(0, 1, 0))),
        box(b"stts", words(0, 1, count, 1000)),
        box(b"stsz", words(0, 0, count, *map(len, payloads))),
        chunks,
    )
    media = box(
        b"mdia",
        box(b"mdhd", words(0, 0, 0, 1000, 1000 * count, 0)),
        box(b"hdlr", words(0, 0), b"meta", bytes(12), b"GoPro MET\0"),
        box(b"minf", tables),
    )
    track = box(b"trak", box(b"tkhd", words(0, 0, 0, 2, 0, 1000 * count), bytes(60)), media)
    about = box(b"udta", box(b"FIRM", firmware))
    return video[:start] + box(b"mdat", *payloads) + box(b"moov", about, video[start + 8 :], track)
