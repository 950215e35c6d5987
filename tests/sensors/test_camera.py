"""Only OpenCV's capture object is faked."""

import subprocess
import sys
import time

import cv2
import numpy as np
import pytest

from owcl.errors import UserError
from owcl.model.jpeg import compress, jpeg_size
from owcl.sensors.device import SensorAbsent, SensorLost
from owcl.sensors.live import camera
from owcl.sensors.live.camera import CameraSettings, open_camera
from owcl.sensors.simulator.wearer import Wearer

PICTURE = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
JPEG = compress(PICTURE)
SETTINGS = CameraSettings()


class FakeCapture:
    """A 30 fps camera on a clock of the test's own. Each frame is stamped 20 ms before it is delivered."""

    def __init__(self, has_mjpeg=True, clock_offset_s=0.0):
        self.now = 1000.0
        self.plugged_in, self.stalled = True, False
        self.opened, self.retrieved = [], 0
        self._has_mjpeg, self._clock_offset_s = has_mjpeg, clock_offset_s
        self._properties = {cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"YUYV"), cv2.CAP_PROP_CONVERT_RGB: 1}

    def __call__(self, source, api, parameters):
        self.opened.append(source)
        return self

    def isOpened(self):
        return self.plugged_in

    def set(self, key, value):
        if key != cv2.CAP_PROP_FOURCC or self._has_mjpeg:
            self._properties[key] = value

    def get(self, key):
        if key == cv2.CAP_PROP_POS_MSEC:
            return 1000 * (self.now - 0.02 + self._clock_offset_s)
        return self._properties[key]

    def grab(self):
        self.now += 1 / 30
        return self.plugged_in

    def retrieve(self):
        self.retrieved += 1
        if self.stalled:
            return False, None
        converted = self._properties[cv2.CAP_PROP_CONVERT_RGB]
        return True, PICTURE if converted else np.frombuffer(JPEG, np.uint8)[None]

    def read(self):
        return self.retrieve() if self.grab() else (False, None)

    def release(self):
        pass


@pytest.fixture
def plug(monkeypatch):
    def plug(capture, path="/dev/null", settings=SETTINGS):
        monkeypatch.setattr(cv2, "VideoCapture", capture)
        monkeypatch.setattr(camera, "time", type("Clock", (), {"monotonic": lambda: capture.now}))
        return open_camera(str(path), settings)

    return plug


def test_jpeg_bytes_and_the_drivers_stamps_are_kept(plug):
    capture = FakeCapture()
    device = plug(capture)
    frame = device.read()
    assert frame.jpeg == JPEG
    assert frame.t == pytest.approx(capture.now - 0.02, abs=1e-6)
    assert "64x48 at 10 fps, JPEG, the driver's stamps" in device.description


def test_a_raw_camera_is_compressed_at_a_capped_rate(plug):
    capture = FakeCapture(has_mjpeg=False)
    device = plug(capture)
    frames = [frame for _ in range(90) if (frame := device.read())]
    assert len(frames) == capture.retrieved - 1 == pytest.approx(30, abs=1)
    assert jpeg_size(frames[0].jpeg) == (64, 48)


@pytest.mark.parametrize(
    ("settings", "asked_fps"),
    [({}, 10), ({"compressed_fps": 2.5}, 10), ({"compressed_fps": 60}, 30), ({"fps": 30}, 30)],
)
def test_a_camera_is_asked_for_the_frames_that_are_used_and_the_rest_are_passed_over(
    plug, settings, asked_fps
):
    capture = FakeCapture()
    device = plug(capture, settings=CameraSettings(**settings))
    frames = [frame for _ in range(90) if (frame := device.read())]
    assert capture.get(cv2.CAP_PROP_FPS) == asked_fps
    assert len(frames) == capture.retrieved - 1 == pytest.approx(3 * asked_fps, abs=1)


def test_jitter_costs_no_frame_of_a_camera_that_keeps_to_the_rate(plug):
    capture = FakeCapture(has_mjpeg=False)
    device = plug(capture)
    for index in range(1, 30):
        capture.now = 1001 + 0.02 - 1 / 30 + index / 10 + 0.003 * (-1) ** index
        assert device.read()


def test_stamps_on_another_clock_are_brought_to_the_hosts(plug):
    capture = FakeCapture(clock_offset_s=29)
    device = plug(capture)
    late_s = [capture.now - frame.t for _ in range(30) if (frame := device.read())]
    assert late_s[-1] == pytest.approx(0, abs=0.001)


def test_a_replugged_camera_is_found_under_its_new_name(plug, tmp_path, monkeypatch):
    link = tmp_path / "usb-Camera-video-index0"
    link.symlink_to("/dev/null")
    monkeypatch.setattr(camera, "STABLE_NAME_FOLDERS", [tmp_path, tmp_path / "by-path"])
    capture = FakeCapture()
    device = plug(capture)
    capture.plugged_in = False
    link.unlink()
    for attempt in (device.read, device.reopen):
        with pytest.raises(SensorLost):
            attempt()
    capture.plugged_in = True
    link.symlink_to("/dev/zero")
    device.reopen()
    assert capture.opened == ["/dev/null", "/dev/zero"]
    assert device.read().jpeg == JPEG


def test_a_replacement_is_taken_but_not_a_camera_that_was_there_all_along(plug, tmp_path, monkeypatch):
    def link(name, target):
        (tmp_path / name).unlink(missing_ok=True)
        (tmp_path / name).symlink_to(target)

    (tmp_path / "by-id").mkdir()
    monkeypatch.setattr(camera, "STABLE_NAME_FOLDERS", [tmp_path / "by-id", tmp_path / "by-path"])
    for name, target in {"by-id/ours": "null", "by-id/webcam": "zero", "owcl-camera": "null"}.items():
        link(name, f"/dev/{target}")
    device = plug(capture := FakeCapture(), tmp_path / "owcl-camera")
    (tmp_path / "by-id/ours").unlink()
    link("owcl-camera", "/dev/zero")
    with pytest.raises(SensorLost):
        device.reopen()
    link("owcl-camera", "/dev/full")
    device.reopen()
    assert capture.opened == ["/dev/null", "/dev/full"]


def test_a_camera_that_passes_grab_but_gives_nothing_is_lost(plug):
    device = plug(capture := FakeCapture())
    capture.stalled, start = True, capture.now
    with pytest.raises(SensorLost, match="stalled"):
        for _ in range(300):
            assert device.read() is None
    assert capture.now - start == pytest.approx(camera.STALLED_S, abs=0.1)


def test_what_a_pipelines_elements_print_stays_out_of_stdout():
    program = """
import contextlib, ctypes
from owcl.sensors.live.camera import CameraSettings, UserError, open_camera
with contextlib.suppress(UserError):
    open_camera("videotestsrc ! " + "queue ! " * 40 + "jpegenc", CameraSettings()).close()
ctypes.CDLL(None).puts(b"GST_ARGUS: Running")
print("data")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "data\n" and "GST_ARGUS" in result.stderr


def test_an_opencv_that_is_too_old_for_video_is_named(tmp_path, monkeypatch):
    Wearer([("walking", 0.2)], size_px=(64, 48)).write_video(tmp_path / "short.mp4")
    monkeypatch.delattr(cv2, "CAP_PROP_N_THREADS")
    with pytest.raises(UserError, match="too old"):
        open_camera(str(tmp_path / "short.mp4"), SETTINGS)


def test_what_is_no_camera_is_refused(tmp_path):
    with pytest.raises(SensorAbsent, match="no camera or video file"):
        open_camera(str(tmp_path / "video9"), SETTINGS)
    with pytest.raises(UserError, match="does not capture video"):
        open_camera("/dev/null", SETTINGS)


def test_no_permission_names_the_group(monkeypatch):
    monkeypatch.setattr(camera.os, "access", lambda *_: False)  # root is never denied
    with pytest.raises(UserError, match="usermod -aG video"):
        open_camera("/dev/null", SETTINGS)


def test_a_pipeline_runs_or_names_the_opencv_that_it_needs():
    pipeline = "videotestsrc is-live=true ! video/x-raw,width=64,height=48 ! jpegenc"
    if cv2.videoio_registry.hasBackend(cv2.CAP_GSTREAMER):
        device = open_camera(pipeline, SETTINGS)
        assert jpeg_size(device.read().jpeg) == (64, 48)
        device.close()
    else:
        with pytest.raises(UserError, match="libopencv-python"):
            open_camera(pipeline, SETTINGS)


@pytest.mark.parametrize(
    ("pipeline", "ending"),
    [
        ("v4l2src ! image/jpeg ! queue", "queue ! appsink drop=true max-buffers=4"),
        (
            "v4l2src ! image/jpeg ! jpegdec ! appsink",
            "jpegdec ! videoconvert ! video/x-raw,format=BGR ! appsink",
        ),
        ("src ! video/x-raw,format=NV12 ! appsink sync=0", "format=BGR ! appsink sync=0"),
    ],
)
def test_a_pipeline_is_made_to_end_in_jpeg_or_bgr(pipeline, ending):
    assert camera.whole_pipeline(pipeline).endswith(ending)


def test_a_video_file_plays_in_real_time(tmp_path):
    Wearer([("walking", 0.5)], size_px=(64, 48)).write_video(tmp_path / "short.mp4")
    device = open_camera(str(tmp_path / "short.mp4"), SETTINGS)
    times = [device.read().t for _ in range(5)]
    assert time.monotonic() >= times[-1]
    np.testing.assert_allclose(np.diff(times), 0.1, atol=1e-5)
    with pytest.raises(EOFError):
        device.read()


class BufferingCapture(FakeCapture):
    """It gives 30 fps whatever it is asked for, and keeps frames for a reader that comes late."""

    frame = 30_000
    wake_ups = 0

    def get(self, key):
        return {cv2.CAP_PROP_POS_MSEC: 1000 * self.frame / 30, cv2.CAP_PROP_FPS: 30}.get(key) or super().get(
            key
        )

    def grab(self):
        self.frame += 1
        assert self.now < (self.frame + 3) / 30, "the driver has run out of buffers"
        if (wait_s := self.frame / 30 + 0.005 - self.now) > 0:
            self.sleep(wait_s)
        return True

    def sleep(self, seconds):
        self.now += seconds
        self.wake_ups += 1


def test_frames_that_are_passed_over_do_not_each_wake_the_cpu(plug):
    device = plug(capture := BufferingCapture())
    camera.time.sleep = capture.sleep
    times = [frame.t for _ in range(300) if (frame := device.read())]
    np.testing.assert_allclose(np.diff(times[2:]), 0.1)
    assert len(times) >= 100 and capture.wake_ups <= len(times) + 3
