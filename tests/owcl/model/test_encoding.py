import cv2
import numpy as np
import pytest

from owcl.model import encoding
from owcl.model.encoding import FrameEncoder
from owcl.model.jpeg import compress
from owcl.model.window import WindowSpec

SCENE = cv2.resize(np.random.default_rng(0).integers(0, 255, (24, 40, 3), np.uint8), (800, 480))
GRAVITY = np.array([0, 0, 9.8, 0, 0, 0])
EVERY_FRAME = FrameEncoder(WindowSpec(), 96, lambda rgb: rgb[0, :4, 0] / 7)


def frames(spoil=lambda image: image, step_px=16, count=8, encoder=EVERY_FRAME):
    images = (spoil(np.roll(SCENE, i * step_px, axis=1)) for i in range(count))
    return [encoder.sample(compress(image), slot) for slot, image in enumerate(images)]


def encode_window(frames, imu, encoder=EVERY_FRAME):
    return encoding.encode_window(frames, imu, encoder)


def imu(noise=1.0):
    return (GRAVITY + np.random.default_rng(0).normal(0, noise, (80, 6))).astype(np.float32)


def counting(key_frames=2):
    """An encoder, and the pictures that it has embedded. An embedding is its picture's top left corner."""
    embedded = []
    spec = WindowSpec(key_frames=key_frames)
    return FrameEncoder(spec, 96, lambda rgb: embedded.append(rgb) or rgb[0, :4, 0] / 7), embedded


def slide(sampled, encoder):
    return [encode_window(sampled[first : first + 8], None, encoder) for first in range(len(sampled) - 7)]


def test_a_changing_view_is_embedded_twice_a_window():
    encoder, embedded = counting()
    sampled = frames(count=24, encoder=encoder)
    windows = slide(sampled, encoder)
    assert [frame.slot for frame in sampled if frame.embedding is not None] == [0, 4, 8, 12, 16, 20]
    assert len(embedded) == 6
    assert (windows[3].embeddings == [sampled[slot].embedding for slot in (4, 4, 4, 4, 4, 8, 8, 8)]).all()


def test_a_view_that_stays_is_embedded_once_a_window_until_something_enters_it():
    random = np.random.default_rng(0)
    images = [cv2.add(SCENE, random.integers(0, 40, SCENE.shape, np.uint8)) for _ in range(24)]
    images[20][200:280, 300:380] = 0
    encoder, _ = counting()
    sampled = [encoder.sample(compress(image), slot) for slot, image in enumerate(images)]
    assert all(window.sensors == "camera" for window in slide(sampled, encoder))
    assert [frame.slot for frame in sampled if frame.embedding is not None] == [0, 8, 16, 20]


def test_the_next_frame_stands_in_for_a_faulty_key_frame():
    encoder, embedded = counting()
    good, dark = frames(encoder=encoder), frames(lambda image: image * 0, encoder=encoder)
    window = encode_window([dark[0], *good[1:4], dark[4], *good[5:]], None, encoder)
    assert (window.embeddings == [good[slot].embedding for slot in (1, 1, 1, 1, 1, 5, 5, 5)]).all()
    assert all(picture.any() for picture in embedded)


@pytest.mark.parametrize("key_frames", [None, 2])
def test_motion_is_the_pictures_shift_in_widths(key_frames):
    encoder, _ = counting(key_frames)
    window = encode_window(frames(encoder=encoder), imu(), encoder)
    assert (window.sensors, window.degraded) == ("camera+imu", {})
    assert np.median(window.motion, axis=(0, 1, 2)) == pytest.approx([16 / 800, 0], abs=0.004)


def test_motion_is_for_each_hop_whatever_the_stride():
    encoder = FrameEncoder(WindowSpec(frame_stride=2, key_frames=2), 96, lambda rgb: rgb[0, :4, 0] / 7)
    sampled = [frame for frame in frames(encoder=encoder)[::2] for _ in range(2)]
    window = encode_window(sampled, None, encoder)
    assert np.median(window.motion, axis=(0, 1, 2)) == pytest.approx([16 / 800, 0], abs=0.004)
    assert [frame.slot for frame in sampled[::2] if frame.embedding is not None] == [0, 4]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda image: image // 12, "dark"),
        (lambda image: image // 32 + np.uint8([20, 30, 160]), "covered"),
        (lambda image: image // 64 + 250, "covered"),
        (lambda image: cv2.blur(cv2.blur(np.sort(image, axis=1), (99, 99)), (99, 99)), "blurred"),
        (lambda image: SCENE, "frozen"),
    ],
)
@pytest.mark.parametrize("key_frames", [None, 2])
def test_a_bad_camera_is_left_out_and_named(spoil, reason, key_frames):
    encoder, _ = counting(key_frames)
    window = encode_window(frames(spoil, encoder=encoder), imu(), encoder)
    assert (window.sensors, window.degraded, window.motion) == ("imu", {"camera": reason}, None)


def test_one_lit_object_in_the_dark_is_a_picture():
    spotlight = np.pad(np.ones((100, 100, 1), np.uint8), ((190, 190), (350, 350), (0, 0)))
    assert encode_window(frames(lambda image: image * spotlight), None).sensors == "camera"


def test_a_few_bad_frames_are_replaced_by_their_neighbours():
    good, dark = frames(), frames(lambda image: image * 0)
    window = encode_window([*good[:3], *dark[:2], *good[5:]], None)
    assert not window.degraded
    assert (window.embeddings == [good[i].embedding for i in (0, 1, 2, 2, 2, 5, 6, 7)]).all()


def test_a_frame_repeated_for_a_missing_one_is_neither_frozen_nor_still():
    first, second = frames(count=2)
    window = encode_window([first] * 2 + [second] * 6, None)
    assert not window.degraded
    assert np.median(window.motion[..., 0], axis=(1, 2)) == pytest.approx([16 / 800] * 7, abs=0.004)
    assert encode_window([first] * 8, None).sensors == "camera"


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (imu(0), "stuck"),
        (imu(0) * 0, "stuck"),
        (imu(3) * [1, 1, 1, 0, 0, 0], "stuck"),
        ((imu() * 3).clip(-19.6, 19.6), "saturated"),
        (imu() * [1, 1, 1, 1, 1, 0] + [0, 0, 0, 0, 0, -34.9], "saturated"),
        (imu() * np.nan, "not a number"),
    ],
)
def test_a_bad_imu_is_left_out_and_named(rows, reason):
    window = encode_window(frames(), rows)
    assert (window.sensors, window.degraded) == ("camera", {"imu": reason})


@pytest.mark.parametrize("rows", [imu(0.003) * [1, 1, 1, 0, 0, 0], imu(15)])
def test_a_gyroscope_that_reads_zero_at_rest_and_a_violent_movement_are_sound(rows):
    assert encode_window(None, rows).sensors == "imu"
