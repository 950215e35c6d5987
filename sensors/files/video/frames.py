"""Frames of a video file, with the file's own timestamps."""

import os
from array import array
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from owcl.errors import UserError
from owcl.log import log
from owcl.model.jpeg import MAX_FRAME_PIXELS, compress
from owcl.sensors.files.imu.track import Losses
from owcl.sensors.files.video.containers import avi_break, edited_length_s, is_sound_only, promised_size
from owcl.sensors.grid import RateCap
from owcl.sensors.inputs import Frame
from owcl.sensors.resample import GAP_PERIODS

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v")
READ_AHEAD_FRAMES = 8
MAX_DAMAGED_IN_A_ROW = 2000
MAX_MISSING_AT_END_S = 0.5
# Up to this size, FFmpeg's threads cost a fifth more CPU, and one keeps up with the rest of a replay.
MAX_ONE_THREAD_PIXELS = 1280 * 720

T = TypeVar("T")


def open_capture(source: str, api: int, *parameters: int) -> cv2.VideoCapture:
    """Open quietly: the caller reports a failure in its own words."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # OpenCV 4.8 has it at the top level
    return cv2.VideoCapture(source, api, parameters)


def one_thread() -> tuple[int, int]:
    """The parameter of `open_capture` that keeps FFmpeg on one thread."""
    if not hasattr(cv2, "CAP_PROP_N_THREADS"):  # as in Ubuntu 22.04's python3-opencv, which ROS 2 installs
        raise UserError(f"OpenCV {cv2.__version__} is too old to read video. Run edge-doctor for the cure.")
    return cv2.CAP_PROP_N_THREADS, 1


def read_ahead(frames: Iterator[T]) -> Iterator[T]:
    """The same frames, decoded on another thread while the caller works on the earlier ones."""
    with ThreadPoolExecutor(1) as decoder:
        coming = deque(decoder.submit(next, frames, None) for _ in range(READ_AHEAD_FRAMES))
        while (frame := coming.popleft().result()) is not None:
            coming.append(decoder.submit(next, frames, None))
            yield frame


def read_video(
    path: Path, max_fps: float, losses: Losses | None = None, start_t: float = 0.0
) -> Iterator[Frame]:
    return (Frame(t, compress(image)) for t, image in read_pictures(path, max_fps, losses, start_t))


def read_pictures(
    path: Path, max_fps: float, losses: Losses | None = None, start_t: float = 0.0
) -> Iterator[tuple[float, np.ndarray]]:
    """Times from `start_t`, and BGR pictures. Those past `max_fps` are skipped without being converted.

    Lost frames are counted in `losses`, or else in a warning.
    """
    capture = _open_video(path)
    try:
        # OpenCV 4.11 alone would leave a phone's video sideways.
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate_cap, first_ms = RateCap(max_fps), None
        for time_ms in _grabbed(capture, path, losses):
            first_ms = time_ms if first_ms is None else first_ms
            if rate_cap.admits(t := round(start_t + (time_ms - first_ms) / 1000, 6)):
                decoded, image = capture.retrieve()
                if decoded:
                    yield t, image
        if first_ms is None and is_sound_only(path):
            raise UserError(f"{path} holds only sound. Give a video, or an IMU log.")
        if first_ms is None:
            raise UserError(f"{path} has no readable video: it is cut short, damaged or another kind of file")
    finally:
        capture.release()


def _grabbed(capture: cv2.VideoCapture, path: Path, losses: Losses | None) -> Iterator[float]:
    """Each frame's time in ms. A damaged frame fails just as the end does, so the file's count decides."""
    promised, fps = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
    failures = damaged = 0
    times_ms = array("d")
    while True:
        if capture.grab():
            damaged, failures = damaged + failures, 0
            times_ms.append(capture.get(cv2.CAP_PROP_POS_MSEC))
            yield times_ms[-1]
        elif len(times_ms) + damaged + failures + 1 < promised and failures < MAX_DAMAGED_IN_A_ROW:
            failures += 1
        else:
            break
    lost = damaged
    if 2 < len(times_ms) < promised and fps > 0:
        length_s = edited_length_s(path) or promised / fps
        lost = max(
            lost, min(_missing_frames(np.array(times_ms) / 1000, length_s), int(promised) - len(times_ms))
        )
    if lost and losses is not None:
        losses.add(lost, f"{path.name}: missing or damaged frames are left out")
    elif lost:
        log.warning(f"{path}: {lost:,} damaged frames are left out")


def _missing_frames(times: np.ndarray, length_s: float) -> int:
    """Matroska's reader jumps over damage without failing, which leaves holes in the times."""
    steps = np.diff(times)
    if not (usual_s := float(np.median(steps))) > 0:
        return 0
    holes = steps[steps > GAP_PERIODS * usual_s] - usual_s
    at_the_ends_s = length_s - (times[-1] - times[0] + usual_s)
    # Sound may outlast the pictures a little.
    return round((holes.sum() + (at_the_ends_s if at_the_ends_s > MAX_MISSING_AT_END_S else 0)) / usual_s)


def duration_s(path: Path) -> float:
    """0 if the file does not say."""
    capture = _open_video(path)
    frames, fps = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
    capture.release()
    return frames / fps if frames > 0 and fps > 0 else 0.0


def _open_video(path: Path) -> cv2.VideoCapture:
    with path.open("rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        if size == 0:
            raise UserError(f"{path} is empty")
        if (promised := promised_size(stream)) > size:
            raise UserError(f"{path} is cut short: it has {size:,} of at least {promised:,} bytes")
        if broken_at := avi_break(stream):
            raise UserError(f"{path} is damaged at byte {broken_at:,}, so its later times would be wrong")
    capture = open_capture(str(path.resolve()), cv2.CAP_FFMPEG, *one_thread())
    pixels = capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    if pixels <= MAX_ONE_THREAD_PIXELS:
        return capture
    capture.release()
    if pixels > MAX_FRAME_PIXELS:
        raise UserError(f"{path} has pictures over the limit of {MAX_FRAME_PIXELS:,} pixels. Scale it down.")
    return open_capture(str(path.resolve()), cv2.CAP_FFMPEG)
