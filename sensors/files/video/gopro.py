"""The IMU that a GoPro stores in its video, in the body frame: x out of the lens, y left, z up."""

from pathlib import Path

import numpy as np

from owcl.errors import UserError
from owcl.sensors.files.account import Account
from owcl.sensors.files.imu.readings import ImuTracks
from owcl.sensors.files.imu.track import Track, track_of_table
from owcl.sensors.files.video import mp4
from owcl.sensors.files.video.frames import duration_s
from owcl.sensors.files.video.gpmf import Stream, streams_of
from owcl.sensors.imu.units import Quantity, parse_unit

GOPRO_TRACK = "gpmd"

_SENSORS: dict[Quantity, tuple[str, str]] = {
    "accel": ("ACCL", "accelerometer"),
    "gyro": ("GYRO", "gyroscope"),
}
_FRAME_KEYS = ("SHUT", "CORI")  # exposure and orientation, which have a value for each frame
# GoPro's X points left, Y backwards and Z up. A small letter stands for the opposite direction.
_DIRECTIONS = {"X": (0, 1, 0), "Y": (-1, 0, 0), "Z": (0, 0, 1)}
# The order of a sample's values, on cameras that do not state it.
_ORDER_BY_MODEL = {"fusion": "yXZ", "hero6": "YxZ", "hero7": "YxZ"}
_FIRST_ORDER = "ZXY"
_MODEL_BY_FIRMWARE = {b"HD5": "HERO5", b"HD6": "HERO6", b"HD7": "HERO7", b"FS1": "Fusion"}

Payload = dict[str, Stream]  # about a second


def read_gopro_imu(video: Path, account: Account) -> ImuTracks:
    """Raises UserError with the reason if it cannot be used."""
    length_s = duration_s(video)
    try:
        payloads, model = _read(video)
        tracks = [_track(video, sensor, payloads, model, length_s) for sensor in _SENSORS]
    except (ValueError, TypeError, LookupError, AttributeError):
        raise UserError("it is damaged") from None
    account.imu = f"the {GOPRO_TRACK} track of {video.name}" + (f" ({model})" if model else "")
    account.columns += [f"{sensor}: {key}" for sensor, (key, _) in _SENSORS.items()]
    account.clocks.append("timed by the camera, from its first frame")
    account.notes.append("x out of the lens, y left, z up")
    return ImuTracks(str(video), tracks, counts_from_video=True)


def _read(video: Path) -> tuple[list[Payload], str]:
    """Also names the model, if it is one of those that may call themselves just "Camera"."""
    wanted = (*(key for key, _ in _SENSORS.values()), *_FRAME_KEYS)
    with video.open("rb") as file:
        track = next(track for track in mp4.tracks(file) if mp4.codec(file, track) == GOPRO_TRACK)
        firmware = mp4.content(file, mp4.whole(file), b"moov", b"udta", b"FIRM")
        payloads = [streams_of(sample, wanted) for sample in mp4.samples(file, track)]
    return payloads, _MODEL_BY_FIRMWARE.get(firmware[:3], "")


def _track(video: Path, sensor: Quantity, payloads: list[Payload], model: str, length_s: float) -> Track:
    key, name = _SENSORS[sensor]
    if not (held := [payload for payload in payloads if key in payload.get(key, {})]):
        raise UserError(f"it holds no {name}")
    streams = [payload[key] for payload in held]
    with np.errstate(all="ignore"):
        scaled = [stream[key] / np.ravel(stream.get("SCAL", 1)).astype(float) for stream in streams]
        values = np.concatenate(scaled) @ _to_body(streams[0], model)
    sizes = np.array([len(part) for part in scaled])
    firsts = _first_sample_numbers(streams, sizes, len(payloads))
    numbers = np.concatenate([first + np.arange(size) for first, size in zip(firsts, sizes, strict=True)])
    total = numbers[-1] + 1
    stamps = [stamp for stream in streams if (stamp := _stamp_s(stream)) is not None]
    if len(stamps) == len(streams) > 1:
        period_s = (stamps[-1] - stamps[0]) / (firsts[-1] - firsts[0])
    else:
        period_s = length_s / total
    if total * period_s > 1.5 * length_s + 2:
        raise UserError("the video is a time lapse")
    t = _start_s(streams[0], held[0]) + numbers * period_s
    unit = parse_unit(streams[0]["SIUN"], sensor) if "SIUN" in streams[0] else 1.0
    return track_of_table(str(video), "sample", {sensor: unit}, t, values, lost=int(total) - len(numbers))


def _first_sample_numbers(streams: list[Stream], sizes: np.ndarray, payloads: int) -> np.ndarray:
    """Of each payload. The camera's running count keeps later samples in place when a payload is lost."""
    if all("TSMP" in stream for stream in streams):
        counted = np.array([stream["TSMP"].item() for stream in streams]) - sizes
        counted -= counted[0]
        if (np.diff(counted) >= sizes[:-1]).all() and counted[-1] <= 2 * payloads * sizes.max():
            return counted
    if len(streams) < payloads - 1:  # the last payload may be too short to hold a sample
        raise ValueError("payloads are lost, and nothing says which")
    return np.cumsum(sizes) - sizes


def _stamp_s(stream: Stream) -> float | None:
    """A HERO5 has only ticks, in milliseconds."""
    if "STMP" in stream:
        return stream["STMP"].item() / 1e6
    return stream["TICK"].item() / 1e3 if "TICK" in stream else None


def _start_s(stream: Stream, payload: Payload) -> float:
    """The first sample's time from the first frame. A HERO5's ticks say only when a stream was written."""
    frames = next((payload[key] for key in _FRAME_KEYS if key in payload), {})
    if "STMP" not in stream or "STMP" not in frames:
        return 0.0
    start_s = (stream["STMP"].item() - frames["STMP"].item()) / 1e6
    return start_s if abs(start_s) < 1 else 0.0


def _to_body(stream: Stream, model: str) -> np.ndarray:
    """A row for each of a sample's values: the direction that it measures."""
    name = f"{model} {stream.get('DVNM', '')}".lower()
    usual = next((order for known, order in _ORDER_BY_MODEL.items() if known in name), _FIRST_ORDER)
    order = stream.get("ORIN", usual)
    if sorted(order.upper()) != sorted(_DIRECTIONS):
        raise ValueError(order)
    return np.array([np.multiply(_DIRECTIONS[axis.upper()], 1 if axis.isupper() else -1) for axis in order])
