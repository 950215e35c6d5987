import threading

import pytest

from owcl.errors import UserError
from owcl.jpeg import jpeg_size
from sensors import video
from sensors.simulator.wearer import Wearer
from sensors.video import read_ahead, read_video


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv"])
def test_a_cut_video_is_never_taken_for_a_short_one(tmp_path, suffix):
    path = tmp_path / f"cut{suffix}"
    Wearer([("walking", 12)], size_px=(160, 120)).write_video(path)
    assert len(list(read_video(path, 10))) == 120
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    with pytest.raises(UserError, match="cut short"):
        list(read_video(path, 10))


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
