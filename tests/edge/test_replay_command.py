import shutil
from pathlib import Path

import pytest

from owcl.home.clips.index import list_clips
from owcl.home.folder import Home
from tests.commands import events_of, refusal, run, start


def replay(path, learned, *options):
    return run("edge-run", "--replay", path, "--model", learned.folder, "--events", "-", *options)


def test_a_replay_reports_everything_and_saves_only_when_given_a_home(learned, outing, tmp_path):
    looked = replay(outing, learned)
    labels = {decision["t"]: decision["label"] for decision in events_of(looked.stdout, "decision")}
    assert (labels[8.0], labels[32.0]) == ("walking", "reading")
    assert [clip["path"] for clip in events_of(looked.stdout, "clip")] == [None]
    assert events_of(looked.stdout)[-1]["decisions"] == len(labels) == 83
    assert "83 decisions" in looked.stderr
    assert list(tmp_path.iterdir()) == []

    saved = replay(outing, learned, "--home", tmp_path / "home", "--record", tmp_path / "run.mcap")
    again = replay(tmp_path / "run.mcap", learned, "--home", tmp_path / "home")
    assert events_of(saved.stdout, "decision") == events_of(looked.stdout, "decision")
    assert events_of(again.stdout)[:-1] == events_of(saved.stdout)[:-1]
    (clip,) = (tmp_path / "home" / "clips").iterdir()
    assert clip == Path(events_of(saved.stdout, "clip")[0]["path"])
    assert (clip.stat().st_mode | (tmp_path / "home").stat().st_mode) & 0o077 == 0


def test_subtitles_name_each_activity_of_a_replay(learned, outing, tmp_path):
    result = replay(outing, learned, "--subtitles", tmp_path / "outing.srt")
    cues = [cue.splitlines() for cue in (tmp_path / "outing.srt").read_text().strip().split("\n\n")]
    assert len(cues) == len(events_of(result.stdout, "activity"))
    assert [cue[2] for cue in cues] == ["walking", "(something new)", "reading"]


def test_a_csv_alone_is_saved_as_an_example_for_as_long_as_asked(learned, outing, tmp_path):
    replay(outing.with_suffix(".csv"), learned, "--home", tmp_path, "--label", "../a walk", "--duration", 6)
    (clip,) = list_clips(Home(tmp_path))
    assert (clip.info.label, clip.info.duration_s) == ("../a walk", 6)


def test_a_cut_recording_is_replayed_up_to_the_cut_and_then_refused(learned, outing, tmp_path):
    whole = replay(outing, learned, "--record", tmp_path / "run.mcap")
    content = (tmp_path / "run.mcap").read_bytes()
    (tmp_path / "cut.mcap").write_bytes(content[: len(content) // 2])
    cut = run(
        "edge-run", "--replay", tmp_path / "cut.mcap", "--model", learned.folder, "--events", "-", expect=2
    )
    decided = events_of(cut.stdout, "decision")
    assert decided and decided == events_of(whole.stdout, "decision")[: len(decided)]
    assert "cut short" in cut.stderr.splitlines()[-1]


def test_it_stops_quietly_when_the_reader_of_its_events_leaves(learned, outing):
    process = start("edge-run", "--replay", outing, "--model", learned.folder, "--events", "-")
    process.stdout.close()
    assert "83 decisions" not in process.stderr.read()
    assert process.wait() == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give one kind of input"),
        ("--demo --imu port", "give one kind of input"),
        ("--camera /dev/video99", "no camera"),
        ("--imu /dev/ttyUSB99", "/dev/ttyUSB99"),
        ("--replay absent.mcap", "absent.mcap"),
        ("--replay empty.mcap", "empty"),
        ("--replay empty.mp4", "empty"),
        ("--camera precious.txt", "no readable video"),
        ("--replay outing.csv --model .", "not a bundle"),
        ("--replay outing.csv --events precious.txt", "no events file"),
        ("--replay outing.csv --record precious.txt", "never overwritten"),
        ("--replay outing.csv --home precious.txt", "is a file"),
        ("--replay outing.csv --backend cuda", "runtime.backend"),
        ("--replay outing.csv --config absent.yaml", "absent.yaml"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_nothing(arguments, cause, learned, outing, tmp_path):
    shutil.copy(outing.with_suffix(".csv"), tmp_path)
    (tmp_path / "precious.txt").write_text("precious")
    (tmp_path / "empty.mcap").touch()
    (tmp_path / "empty.mp4").touch()
    model = [] if "--demo" in arguments else ["--model", learned.folder]
    assert cause in refusal("edge-run", *model, *arguments.split(), cwd=tmp_path)
    assert (tmp_path / "precious.txt").read_text() == "precious"


def test_a_second_replay_into_a_home_reports_the_clips_that_the_first_collected(starter, outing, tmp_path):
    arguments = "--replay", outing, "--model", starter.folder, "--home", tmp_path, "--events", "-"
    first, second = (events_of(run("edge-run", *arguments).stdout, "clip") for _ in range(2))
    assert {clip["reason"] for clip in first} == {"collected"}
    assert second == first
    assert len(list((tmp_path / "clips").iterdir())) == len(first)
