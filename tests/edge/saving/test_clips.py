import errno
import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

from owcl.edge.saving import recorder
from owcl.edge.saving.repair import note_open_recording, repair_home
from owcl.edge.saving.shelf import Shelf
from owcl.edge.settings import ClipSettings
from owcl.errors import UserError
from owcl.home.clips.file import CLIP_RECORD, THUMBNAIL, read_attachment, read_clip_info, read_windows
from owcl.home.clips.index import list_clips
from owcl.home.folder import Home
from owcl.model.jpeg import jpeg_size
from owcl.sensors.files.replay import SAMPLED_FPS
from owcl.sensors.inputs import Frame, ImuSamples
from owcl.sensors.recording.reader import Recording
from owcl.sensors.recording.writer import RecordingWriter
from tests.edge.running import of_type, run_session, simulate
from tests.simulated import SIZE_PX, starter_bundle

ONE_NOVELTY = [("walking", 12), ("sweeping", 12), ("reading", 12)]
TWO_NOVELTIES = [("sweeping", 10), ("reading", 40), ("jumping", 10), ("reading", 8)]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


def example(label, seconds):
    return lambda session: session.record_example(label, seconds)


def test_one_novel_activity_makes_one_whole_clip(learned, home):
    events = run_session(learned, simulate(ONE_NOVELTY), home)
    (clip,) = of_type("clip", events)
    assert (clip["activity_start"], clip["activity_end"]) == pytest.approx((12, 24), abs=2)
    assert clip["activity_start"] - clip["start"] == pytest.approx(2.2, abs=0.21)
    assert clip["end"] - clip["activity_end"] == pytest.approx(2.2, abs=0.21)

    path, length_s = Path(clip["path"]), clip["end"] - clip["start"]
    assert list(home.clips.iterdir()) == [path]
    inputs = list(Recording(path))
    assert sum(isinstance(item, Frame) for item in inputs) == round(5 * length_s)
    assert sum(len(item.t) for item in inputs if isinstance(item, ImuSamples)) == round(50 * length_s)
    assert jpeg_size(read_attachment(path, THUMBNAIL)) == SIZE_PX
    assert (read_clip_info(path).model, read_clip_info(path).reason) == (learned.version, "novel")

    within = [d for d in of_type("decision", events) if clip["start"] < d["t"] <= clip["end"]]
    assert Recording(path).events() == [d | {"t": round(d["t"] - clip["start"], 6)} for d in within]
    replayed = of_type("decision", run_session(learned, inputs))
    assert [d["score"] for d in replayed] == pytest.approx([d["score"] for d in within[7:]], abs=1e-4)
    assert [t for t, _ in read_windows(path, learned)] == [d["t"] for d in replayed]


def test_doubtful_walking_stays_out_of_the_novel_clip(learned_on_every_frame):
    events = run_session(learned_on_every_frame, simulate(ONE_NOVELTY))
    assert any(decision["novel"] for decision in of_type("decision", events) if decision["t"] < 12)
    clip = of_type("clip", events)[-1]
    assert (clip["activity_start"], clip["activity_end"]) == pytest.approx((12, 24), abs=2)


def test_a_long_episode_is_split_with_no_window_lost(learned, home):
    clips = of_type(
        "clip", run_session(learned, simulate([("sweeping", 30)]), home, max_length_s=12, per_hour=None)
    )
    assert [(clip["start"], clip["end"]) for clip in clips] == [
        (0, 12),
        (8.8, 20.8),
        (17.6, 29.6),
        (26.4, 30),
    ]


@pytest.mark.parametrize("model", ["learned", "starter"])
def test_the_same_input_is_never_saved_twice(model, home, request):
    run_session(request.getfixturevalue(model), simulate(TWO_NOVELTIES), home)
    first = sorted(home.clips.iterdir())
    run_session(request.getfixturevalue(model), simulate(TWO_NOVELTIES), home)
    assert len(first) >= 2
    assert sorted(home.clips.iterdir()) == first


def test_the_starter_collects_each_activity_but_not_the_same_one_for_ever(starter, home):
    script = [("reading", 80), ("cycling", 16), ("sweeping", 16)]
    clips = of_type("clip", run_session(starter, simulate(script), home))
    middles = [(clip["start"] + clip["end"]) / 2 for clip in clips]
    reading, cycling, sweeping = np.histogram(middles, [0, 80, 96, 112])[0]
    assert 1 <= reading <= 3 and cycling >= 1 and sweeping >= 1


def test_an_imu_only_starter_keeps_the_video_even_with_no_imu(home, tmp_path):
    frames = (item for item in simulate([("walking", 9)]) if not isinstance(item, ImuSamples))
    (clip,) = of_type("clip", run_session(starter_bundle(tmp_path / "imu", camera=False), frames, home))
    assert sum(isinstance(item, Frame) for item in Recording(Path(clip["path"]))) == 8 * SAMPLED_FPS


def test_the_hourly_budget_holds_and_spares_examples(learned, home):
    run_session(learned, simulate(TWO_NOVELTIES), home, at={30.0: example("resting", 4)}, per_hour=1)
    assert sorted(clip.info.reason for clip in list_clips(home)) == ["example", "novel"]
    assert len(list(home.clips.iterdir())) == 2


def test_the_quota_removes_unlabelled_clips_and_never_labelled_ones(learned, home):
    run_session(learned, simulate([("reading", 6)]), home, at={0.4: example("resting", 6)})
    run_session(learned, simulate([("sweeping", 8)]), home)
    labelled, unlabelled = list_clips(home)
    quota = labelled.size + 1.5 * unlabelled.size
    events = run_session(learned, simulate([("jumping", 8)]), home, quota_gb=quota / 1e9)
    assert [Path(event["path"]).stem for event in of_type("clip_removed", events)] == [unlabelled.name]
    assert [clip.name for clip in list_clips(home)] == [
        labelled.name,
        Path(of_type("clip", events)[0]["path"]).stem,
    ]


def test_the_quota_takes_a_clip_that_a_newer_one_repeats_before_an_older_one(learned, home):
    for script in ([("jumping", 8)], [("sweeping", 8)], [("sweeping", 8.4)]):
        run_session(learned, simulate(script, fps=2.5), home)
    clips, events = list_clips(home), []
    settings = ClipSettings(quota_gb=sum(clip.size for clip in clips) / 1e9, free_floor_gb=0)
    Shelf(home, settings, events.append).make_room(clips[1].size + 1000, 0)
    assert [event.path.stem for event in events] == [clips[1].name, clips[0].name]


def test_at_the_free_space_floor_saving_stops_and_recognition_goes_on(learned, home, tmp_path):
    run_session(learned, simulate([("jumping", 8)]), home)
    before = list(home.clips.iterdir())
    floor_gb = shutil.disk_usage(tmp_path).total / 1e9
    events = run_session(
        learned, simulate(ONE_NOVELTY), home, record=tmp_path / "run.mcap", free_floor_gb=floor_gb
    )
    assert {(event["what"], event["state"]) for event in of_type("saving", events)} == {
        ("clips", "stopped"),
        ("recording", "stopped"),
    }
    assert of_type("decision", events)[-1]["t"] == 36
    assert list(home.clips.iterdir()) == before
    assert list(Recording(tmp_path / "run.mcap"))


def test_saving_resumes_after_a_disk_error(learned, home, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as failing_disk:
        failing_disk.setattr(RecordingWriter, "write", fail)
        events = run_session(learned, simulate(TWO_NOVELTIES), home, at={20.0: lambda _: failing_disk.undo()})
    assert [event["state"] for event in of_type("saving", events)] == ["stopped", "resumed"]
    assert [round(clip["activity_start"], -1) for clip in of_type("clip", events)] == [50]


def test_a_long_recording_rotates_and_replays_as_one(learned, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_PART_S", 4)
    events = run_session(learned, simulate([("walking", 11)]), record=tmp_path / "run.mcap")
    assert sorted(path.name for path in tmp_path.glob("*.mcap")) == [
        "run.0001.mcap",
        "run.0002.mcap",
        "run.mcap",
    ]
    replayed = run_session(learned, Recording(tmp_path / "run.mcap"))
    assert of_type("decision", replayed) == of_type("decision", events)
    (tmp_path / "run.0002.mcap").unlink()
    with pytest.raises(UserError, match=r"run\.0002\.mcap"):
        list(Recording(tmp_path / "run.mcap"))


def test_the_wall_clock_never_affects_the_order_of_clips(learned, home, monkeypatch):
    seeds = itertools.count(20)
    for wall_clock_ns in (2 * 10**18, 0, 10**18):
        monkeypatch.setattr("time.time_ns", lambda now=wall_clock_ns: now)
        run_session(
            learned, simulate([("walking", 4)], next(seeds)), home, at={0.4: example(str(wall_clock_ns), 4)}
        )
    assert [int(clip.info.label) for clip in list_clips(home)] == [2 * 10**18, 0, 10**18]


def test_a_clip_gets_the_right_date_once_the_clock_is_set(learned, home, monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 0)
    monkeypatch.setattr("time.time", lambda: 0.0)

    def set_clock_and_record(session):
        monkeypatch.setattr("time.time", lambda: 2e9)
        session.record_example("resting", 4)

    run_session(learned, simulate([("reading", 6)]), home, at={2.0: set_clock_and_record})
    assert list_clips(home)[0].info.wall_clock == pytest.approx(2e9, abs=1)


def test_an_example_that_the_disk_missed_is_not_made_up_for_with_later_input(learned, home, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as failing_disk:
        failing_disk.setattr(RecordingWriter, "write", fail)
        at = {0.4: example("first", 4), 20.0: lambda _: failing_disk.undo()}
        events = run_session(learned, simulate([("reading", 38)], fps=2.5), home, at=at)
    assert of_type("saving", events)[-1]["state"] == "resumed"
    assert not any(clip.info.label for clip in list_clips(home))
    assert [(event["state"], event["detail"]) for event in of_type("example", events)] == [
        ("failed", "Input/output error")
    ]


def test_one_file_that_cannot_be_repaired_holds_up_no_other(learned, home, tmp_path, caplog):
    recordings = [tmp_path / "first.mcap", tmp_path / "second.mcap"]
    run_session(learned, simulate([("reading", 4)]), home, at={0.4: example("x", 4)}, record=recordings[0])
    for path in recordings[::-1]:
        path.write_bytes(recordings[0].read_bytes()[:-9])
        note_open_recording(home, path)
    (clip,) = home.clips.iterdir()
    cut = clip.rename(home.clips / "0000002.open").read_bytes()[:-9]
    (home.clips / "0000001.open").write_bytes(cut.replace(b'"format_version":1', b'"format_version":9'))
    before, record, after = cut.partition(CLIP_RECORD.encode())
    (home.clips / "0000000.open").write_bytes(before + record + after.replace(b"json", b"jsom", 1))
    repair_home(home)
    assert not list(home.clips.glob(".*"))
    assert "recording format 9" in caplog.text
    assert [clip.name[:7] for clip in list_clips(home)] == ["0000002"]
    assert all(list(Recording(path)) for path in recordings)
