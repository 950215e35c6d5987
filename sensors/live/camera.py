"""Live cameras: V4L2, a GStreamer pipeline, a network address, or a video file played in real time."""

import math
import os
import re
import time
from collections.abc import Iterator
from concurrent.futures import wait
from pathlib import Path

import cv2
import numpy as np
from pydantic import Field

from owcl.c_streams import send_c_stdout_to_stderr
from owcl.errors import UserError
from owcl.model.jpeg import compress, jpeg_size
from owcl.sensors.address import Address, is_address, without_secrets
from owcl.sensors.clock import DeviceClock
from owcl.sensors.device import NETWORK_TIMEOUT_S, Device, SensorAbsent, SensorLost, reopening
from owcl.sensors.files.video.frames import one_thread, open_capture, read_video
from owcl.sensors.grid import RateCap
from owcl.sensors.inputs import Frame
from owcl.sensors.live.background import in_background
from owcl.sensors.live.mjpeg import MjpegCamera
from owcl.settings import Settings

STABLE_NAME_FOLDERS = (Path("/dev/v4l/by-id"), Path("/dev/v4l/by-path"))
MAX_DRIVER_LAG_S = 2.0  # a stamp older than this is on some other clock than the host's
PIPELINE_START_S = 15.0
CLIP_FPS = 10.0  # each frame wakes the CPU, and a decision uses only one in 0.4 s
USUAL_FPS = 30.0
STALLED_S = 3.0
SYSTEM_OPENCV_FIX = (
    "Uninstall pip's opencv-python-headless, and use the system's OpenCV 4.8 or later from a virtual "
    "environment made with --system-site-packages. On a Jetson, that is the package libopencv-python."
)
MJPG = int.from_bytes(b"MJPG", "little")
_EARLIEST_SHARE_OF_PERIOD = 0.75
_FRAMES_THAT_MAY_WAIT = 3  # in the driver, which OpenCV gives four buffers


class CameraSettings(Settings):
    width_px: int = Field(640, ge=16, le=8192)
    height_px: int = Field(480, ge=16, le=8192)
    fps: float | None = Field(None, gt=0, le=240)  # None asks for no more than clips use
    compressed_fps: float = Field(10, ge=2.5, le=60)  # the cap on frames that must be compressed here

    @property
    def wanted_fps(self) -> float:
        return self.fps or min(max(self.compressed_fps, CLIP_FPS), USUAL_FPS)


def open_camera(source: str, settings: CameraSettings) -> Device[Frame]:
    if is_address(source):
        address = Address.parse(source, "camera", ("rtsp", "http", "https"))
        if address.parts.scheme == "rtsp":
            return RtspCamera(address, settings)
        return MjpegCamera(address, settings.wanted_fps)
    if "!" in source and not os.access(source, os.F_OK):  # Path.exists raises in a folder that is not ours
        return GStreamerCamera(source, settings)
    if "://" in source:
        raise UserError("the camera is neither an address nor a pipeline. Start it with rtsp:// or http://")
    path = Path(f"/dev/video{source}" if source.isdecimal() else source)
    if path.is_file():
        return PacedCamera(read_video(path, settings.compressed_fps), f"camera: {path}, played in real time")
    return V4l2Camera(path, settings)


class PacedCamera:
    """Hands out stored or simulated frames at their own pace, from `started_at` or the first read on."""

    def __init__(self, frames: Iterator[Frame], description: str, started_at: float | None = None) -> None:
        self.description = description
        self._frames = frames
        self._first = [next(frames)]  # so that a bad file is refused on opening
        self._started_at = started_at

    def read(self) -> Frame:
        if self._started_at is None:
            self._started_at = time.monotonic()
        frame = self._first.pop() if self._first else next(self._frames, None)
        if frame is None:
            raise EOFError
        due = self._started_at + frame.t
        time.sleep(max(0.0, due - time.monotonic()))
        return Frame(due, frame.jpeg)

    def reopen(self) -> None:
        raise SensorLost("a file cannot come back")

    def close(self) -> None:
        self._frames = iter(())


class _CaptureCamera:
    """What the cameras that OpenCV reads share: the driver's stamps, and JPEG kept or made."""

    def __init__(self, name: str, settings: CameraSettings) -> None:
        self._name = name
        self._settings = settings
        self._start()

    def _open(self) -> cv2.VideoCapture:
        raise NotImplementedError

    def _start(self) -> None:
        self._capture = self._open()
        self._clock = DeviceClock()
        self._last_stamp = -1.0
        delivered, image = self._capture.read()
        self._usable_at = time.monotonic()
        if not delivered:
            self.close()
            raise UserError(
                f"the camera {self._name} opens but gives no frames. Close any other program that uses it. "
                "A Jetson CSI camera needs a GStreamer pipeline."
            )
        self._gives_jpeg = _is_compressed(image)
        self._max_fps = self._settings.wanted_fps if self._gives_jpeg else self._settings.compressed_fps
        self._rate_cap, self._kept_t = RateCap(self._max_fps), -math.inf
        self._on_host_clock = 0 <= time.monotonic() - self._stamp() < MAX_DRIVER_LAG_S
        width, height = (jpeg_size(image.tobytes()) or (0, 0)) if self._gives_jpeg else image.shape[1::-1]
        form = "JPEG" if self._gives_jpeg else f"raw, compressed at {self._settings.compressed_fps:g} fps"
        clock = "the driver's stamps" if self._on_host_clock else "stamps fitted to the host's clock"
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        # Frames that will be passed over need not each wake the CPU, if their stamps say when they came.
        waiting = min(int(fps / self._max_fps), _FRAMES_THAT_MAY_WAIT) if self._on_host_clock else 0
        self._rest_s = (waiting + 0.5) / fps if waiting > 1 else 0.0
        self.description = f"camera: {self._name}, {width}x{height} at {fps:g} fps, {form}, {clock}"

    def read(self) -> Frame | None:
        if (rest_s := self._kept_t + self._rest_s - time.monotonic()) > 0:
            time.sleep(rest_s)
        if not self._capture.grab():
            raise SensorLost("it gives no frames")
        arrival_t, stamp = time.monotonic(), self._stamp()
        if stamp <= 0 or stamp == self._last_stamp:
            t = arrival_t
        else:
            t = min(stamp, arrival_t) if self._on_host_clock else self._clock.to_host(stamp, arrival_t)
        self._last_stamp = stamp
        # A camera that keeps to the rate loses no frame to jitter. A faster one has the rest passed over.
        if not self._rate_cap.admits(t) and (t - self._kept_t) * self._max_fps < _EARLIEST_SHARE_OF_PERIOD:
            return None
        self._kept_t = t
        if jpeg := self._retrieve():
            self._usable_at = arrival_t
            return Frame(t, jpeg)
        # A stalled pipeline still passes `grab`, once that has timed out.
        if arrival_t - self._usable_at > STALLED_S:
            raise SensorLost("it has stalled, or its frames are damaged")
        return None

    def _retrieve(self) -> bytes | None:
        delivered, image = self._capture.retrieve()
        if not delivered:
            return None
        if not self._gives_jpeg:
            return compress(image)
        jpeg = image.tobytes()
        return jpeg if jpeg_size(jpeg) else None

    def reopen(self) -> None:
        self.close()
        with reopening():
            self._start()

    def close(self) -> None:
        self._capture.release()

    def _stamp(self) -> float:
        return self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000


def _is_compressed(image: np.ndarray) -> bool:
    return image.size == max(image.shape)


class V4l2Camera(_CaptureCamera):
    def __init__(self, path: Path, settings: CameraSettings) -> None:
        # After a replug the camera may be another /dev/videoN, but udev's links keep their names.
        # They also lead to a replacement: one in the same socket, or under the link that the user gave.
        by_id, by_path = (sorted(folder.glob("*")) for folder in STABLE_NAME_FOLDERS)
        own = [link for link in by_id + by_path if link.resolve() == path.resolve()]
        self._names = [*own, path] if path.is_symlink() or not own else own
        self._other_cameras = [link for link in by_id if link not in own]
        super().__init__(str(path), settings)

    def _open(self) -> cv2.VideoCapture:
        others = {link.resolve() for link in self._other_cameras}
        path = next((name for name in self._names if name.exists() and name.resolve() not in others), None)
        if not path:
            present = ", ".join(map(str, sorted(Path("/dev").glob("video*")))) or "none"
            raise SensorAbsent(f"there is no camera or video file at {self._name}. Cameras found: {present}.")
        if not os.access(path, os.R_OK | os.W_OK):
            raise UserError(
                f"no permission to use {self._name}. Run `sudo usermod -aG video $USER` and log in again."
            )
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "3")
        capture = open_capture(str(path.resolve()), cv2.CAP_V4L2)
        if not capture.isOpened():
            raise UserError(
                f"{self._name} does not capture video: it is busy, no camera, or a camera's metadata node. "
                "Run edge-doctor."
            )
        capture.set(cv2.CAP_PROP_FOURCC, MJPG)
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._settings.width_px)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._settings.height_px)
        capture.set(cv2.CAP_PROP_FPS, self._settings.wanted_fps)
        if int(capture.get(cv2.CAP_PROP_FOURCC)) == MJPG:
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        return capture


class RtspCamera(_CaptureCamera):
    def __init__(self, address: Address, settings: CameraSettings) -> None:
        self._address = address
        super().__init__(str(address), settings)

    def _open(self) -> cv2.VideoCapture:
        timeout_ms = round(1000 * NETWORK_TIMEOUT_S)
        capture = open_capture(
            self._address.parts.geturl(),
            cv2.CAP_FFMPEG,
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 2 * timeout_ms),  # it also waits for a key frame
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, timeout_ms),
            *one_thread(),  # each further thread would hold a frame back
        )
        if not capture.isOpened():
            raise SensorAbsent(
                f"the camera {self._name} gives no stream. "
                "Check the address, its user name and password, and that its app is serving."
            )
        return capture


class GStreamerCamera(_CaptureCamera):
    def __init__(self, pipeline: str, settings: CameraSettings) -> None:
        self._pipeline = whole_pipeline(pipeline)
        send_c_stdout_to_stderr()  # NVIDIA's elements print there, where a command's data goes
        super().__init__(without_secrets(pipeline), settings)

    def _start(self) -> None:
        super()._start()
        # Only now, because a CSI camera takes longer than this over its first frame.
        self._capture.set(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * STALLED_S)

    def _open(self) -> cv2.VideoCapture:
        if not cv2.videoio_registry.hasBackend(cv2.CAP_GSTREAMER):
            raise UserError(f"this OpenCV has no GStreamer. {SYSTEM_OPENCV_FIX}")
        refusal = f"the pipeline does not start. Try it with: gst-launch-1.0 {self._name}"
        # OpenCV can wait for ever on a pipeline with a misspelt element.
        opening = in_background(lambda: open_capture(self._pipeline, cv2.CAP_GSTREAMER))
        if not wait([opening], PIPELINE_START_S).done:
            raise UserError(refusal)
        if not opening.result().isOpened():
            raise SensorAbsent(refusal)
        return opening.result()


def whole_pipeline(pipeline: str) -> str:
    """Ending in JPEG or BGR, and an appsink. OpenCV would pass NV12 on as a tall grey picture."""
    elements = [element.strip() for element in pipeline.split("!")]
    sink = elements.pop() if elements[-1].startswith("appsink") else "appsink drop=true max-buffers=4"
    forms = re.findall(r"jpegenc|image/jpeg|dec|x-raw", " ".join(elements))
    to_bgr = [] if forms and "jpeg" in forms[-1] else ["videoconvert", "video/x-raw,format=BGR"]
    return " ! ".join([*elements, *to_bgr, sink])
