import struct
import threading

import pytest

from owcl.errors import UserError
from owcl.model.jpeg import jpeg_size
from owcl.sensors.files.imu.track import Losses
from owcl.sensors.files.video import frames as video
from owcl.sensors.files.video.frames import read_ahead, read_video
from owcl.sensors.simulator.wearer import Wearer


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv"])
def test_a_cut_video_is_never_taken_for_a_short_one(tmp_path, suffix):
    path = tmp_path / f"cut{suffix}"
    Wearer([("walking", 12)], size_px=(160, 120)).write_video(path)
    assert len(list(read_video(path, 10))) == 120
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    with pytest.raises(UserError, match="cut short"):
        list(read_video(path, 10))


def test_damage_in_the_middle_is_passed_over_and_reported(tmp_path, monkeypatch):
    path, warnings = tmp_path / "walk.mp4", []
    monkeypatch.setattr(video.log, "warning", warnings.append)
    Wearer([("walking", 12)], size_px=(160, 120)).write_video(path)
    sound, content = list(read_video(path, 10)), bytearray(path.read_bytes())
    content[len(content) // 3 : len(content) // 3 + 8000] = bytes(8000)
    path.write_bytes(content)
    frames = list(read_video(path, 10))
    assert (frames[:30], frames[-30:]) == (sound[:30], sound[-30:])
    assert warnings == [f"{path}: {120 - len(frames)} damaged frames are left out"]


def test_frames_that_an_edit_hides_are_not_reported_as_lost(tmp_path):
    path, losses = tmp_path / "trimmed.mp4", Losses()
    Wearer([("walking", 12)], size_px=(160, 120)).write_video(path)
    content = bytearray(path.read_bytes())
    for box, length_at in ((b"mvhd", 20), (b"elst", 12)):
        struct.pack_into(">I", content, content.rindex(box) + length_at, 5000)
    path.write_bytes(content)
    assert (len(list(read_video(path, 10, losses))), losses.count) == (50, 0)


def test_an_avi_that_lost_a_stretch_is_refused_because_its_times_have_moved(tmp_path):
    path = tmp_path / "walk.avi"
    Wearer([("walking", 12)], size_px=(160, 120)).write_video(path)
    assert len(list(read_video(path, 10))) == 120
    content = bytearray(path.read_bytes())
    content[len(content) // 3 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 3)
    path.write_bytes(content)
    with pytest.raises(UserError, match=r"is damaged at byte [\d,]+, so its later times"):
        list(read_video(path, 10))


def test_a_video_that_was_filmed_upright_is_turned(tmp_path):
    path = tmp_path / "phone.mp4"
    Wearer([("walking", 0.2)], size_px=(160, 120)).write_video(path)
    content = bytearray(path.read_bytes())
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(content)
    assert jpeg_size(next(read_video(path, 10)).jpeg) == (120, 160)


def test_a_large_video_gives_the_same_frames_on_more_threads_up_to_the_limit(tmp_path, monkeypatch):
    path = tmp_path / "walk.mp4"
    Wearer([("walking", 2)], size_px=(160, 120)).write_video(path)
    frames = list(read_video(path, 2.5))
    assert [jpeg_size(frame.jpeg) for frame in frames] == [(160, 120)] * 5
    monkeypatch.setattr(video, "MAX_ONE_THREAD_PIXELS", 100)
    assert list(read_ahead(read_video(path, 2.5))) == frames
    monkeypatch.setattr(video, "MAX_FRAME_PIXELS", 10_000)
    with pytest.raises(UserError, match="limit of 10,000 pixels"):
        list(read_video(path, 2.5))


def test_reading_ahead_is_bounded_and_keeps_an_error_in_its_place():
    def frames():
        for number in range(100):
            made.append(number)
            yield number
        raise UserError("damaged")

    made, taken, threads = [], [], set(threading.enumerate())
    assert next(read_ahead(frames())) == 0
    assert len(made) <= video.READ_AHEAD_FRAMES + 1
    assert set(threading.enumerate()) <= threads
    with pytest.raises(UserError, match="damaged"):
        taken.extend(read_ahead(frames()))
    assert taken == list(range(100))
