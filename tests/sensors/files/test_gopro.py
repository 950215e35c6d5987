import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owcl.calibration.image_motion import track
from owcl.errors import UserError
from owcl.sensors.files.replay import open_replay
from owcl.sensors.files.video.frames import read_pictures
from owcl.sensors.inputs import Frame, ImuSamples
from tests.sensors.files.gopro_files import exposures, payload, plain_video, stream, with_payloads
from tests.sensors.files.logs import CLEAN, TRUE, replayed, written
from tests.sensors.imu.packets import walk

BODY = np.array(walk(150, rate_hz=50)) - [100, 0, 0, 0, 0, 0, 0]


def as_stored(body, order):
    forward, left, up = body.T
    axes = {"X": left, "Y": -forward, "Z": up}
    return np.column_stack([axes[axis.upper()] * (1 if axis.isupper() else -1) for axis in order])


def payloads(order="ZXY", states_order=False, camera=b"Camera", late_us=None, speed=1):
    for second in range(3):
        part, first_frame_us = BODY[50 * second : 50 * second + 50], 700_000 + second * 10**6 * speed
        facts = {"order": order if states_order else None}
        if late_us is not None:
            facts |= {"total": 50 * second + 50, "stamp_us": first_frame_us + late_us}
        accel, gyro = as_stored(part[:, 1:4], order), as_stored(part[:, 4:], order)
        streams = stream(b"ACCL", accel, **facts), stream(b"GYRO", gyro, **facts), exposures(first_frame_us)
        yield payload(*streams, camera=camera)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gopro")
    video = plain_video(folder / "plain.mp4", 3)

    def write(parts, name="GX010001.MP4", **container):
        (folder / name).write_bytes(with_payloads(video, list(parts), **container))
        return folder / name

    return write


@pytest.mark.parametrize(
    "camera",
    [{}, {"order": "YxZ", "camera": b"Hero6 Black"}, {"order": "zxY", "states_order": True, "late_us": 0}],
)
def test_every_model_gives_the_body_frame_on_the_videos_clock(camera, film):
    path = film(payloads(**camera))
    samples, events = replayed(path)
    np.testing.assert_allclose(samples, BODY, atol=0.002)
    assert not events
    assert sum(isinstance(item, Frame) for item in open_replay(path, max_fps=10)) == 30


@pytest.mark.parametrize(
    ("order", "container"), [("yXZ", {"firmware": b"FS1.04.01.70.00"}), ("ZXY", {"large": True})]
)
def test_a_model_is_known_by_its_firmware_and_a_large_file_is_read(order, container, film):
    np.testing.assert_allclose(replayed(film(payloads(order), **container))[0], BODY, atol=0.002)


def test_stamps_place_the_samples_and_a_lost_payload_moves_no_other(film):
    first, second, third = payloads(late_us=15_000)
    samples, (event,) = replayed(film([first, bytes(len(second)), third]))
    np.testing.assert_allclose(samples, np.delete(BODY, range(50, 100), 0) + np.eye(7)[0] * 0.015, atol=0.002)
    assert event.count >= 50


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        (payloads(late_us=0, speed=10), "time lapse"),
        ([payload(stream(b"GYRO", BODY[:50, 4:]))] * 3, "no accelerometer"),
        (payloads(order="XXZ", states_order=True), "damaged"),
    ],
    ids=range(3),
)
def test_a_track_that_cannot_be_used_is_named_with_the_reason(parts, reason, film):
    source = open_replay(film(parts))
    assert "left out: the IMU embedded in GX010001.MP4" in source.description[-1]
    assert reason in source.description[-1]
    assert not any(isinstance(item, ImuSamples) for item in source)


def test_a_log_of_the_same_name_goes_first_and_the_next_chapter_is_named(film):
    path = film(payloads(), "GH010002.MP4")
    film(payloads(), "GH020002.MP4")
    written(path.parent, GH010002=CLEAN)
    np.testing.assert_allclose(replayed(path)[0], TRUE, atol=1e-6)
    assert all(words in open_replay(path).description[-1] for words in ("its log is used", "GH020002.MP4"))


@settings(max_examples=30, derandomize=True, database=None, deadline=None)
@given(st.dictionaries(st.integers(0, 2), st.tuples(st.integers(0, 900), st.binary(min_size=1, max_size=4))))
def test_damage_gives_ordered_finite_samples_or_a_reason(film, changes):
    parts = list(payloads(states_order=True, late_us=0))
    for index, (at, content) in changes.items():
        parts[index] = parts[index][:at] + content + parts[index][at + len(content) :]
    assert_ordered_finite_samples_or_a_reason(film(parts), damaged=bool(changes))


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(st.integers(5, 104), st.binary(min_size=4, max_size=4))
def test_so_does_damage_to_the_tables_that_locate_the_payloads(film, from_end, content):
    path = film(payloads(late_us=0), large=True)
    data = path.read_bytes()
    path.write_bytes(data[:-from_end] + content + data[4 - from_end :])
    try:
        assert_ordered_finite_samples_or_a_reason(path, damaged=True)
    except UserError as error:  # FFmpeg reads the same tables, once the frames are wanted
        assert "GX010001.MP4 has no readable video" in str(error)


def assert_ordered_finite_samples_or_a_reason(path, damaged):
    try:
        source = open_replay(path)
    except UserError as error:
        assert damaged and "GX010001.MP4" in str(error)
        return
    blocks = [np.c_[item.t, item.values] for item in source if isinstance(item, ImuSamples)]
    assert blocks or "left out: the IMU" in source.description[-1]
    samples = np.vstack([np.empty((0, 7)), *blocks])
    assert np.isfinite(samples).all() and (np.diff(samples[:, 0]) > 0).all()


def test_a_real_cameras_gyroscope_turns_as_its_picture_does(real_data):
    path = real_data / "gopro/karma.mp4"
    samples, motion = replayed(path)[0], track(read_pictures(path, 10))
    assert samples[:, 1:4].mean(axis=0) == pytest.approx([0, 0, 9.8], abs=0.5)
    assert samples[-1, 0] == pytest.approx(362 / 29.97, abs=0.05)
    middles = (motion.start_t + motion.end_t) / 2
    # Turning left moves the picture right. The camera hangs in a gimbal, so it neither nods nor rolls.
    turning_left = np.interp(middles, samples[:, 0], samples[:, 6])
    assert np.corrcoef(turning_left, motion.shift_px[:, 0])[0, 1] > 0.9
