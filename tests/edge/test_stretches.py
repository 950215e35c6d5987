"""From a run to its activities, its journal and its questions."""

import json
from itertools import pairwise

import pytest

from owcl.edge.diary.correcting import name_entry
from owcl.edge.diary.entries import read_diary, spans_between
from owcl.edge.diary.questions import questions
from owcl.edge.settings import RunSettings
from owcl.edge.teaching.erasing.erase import erase
from owcl.edge.teaching.install import install
from owcl.edge.teaching.teach import teach
from owcl.home.clips.file import read_clip_info
from owcl.home.folder import Home
from owcl.sensors.inputs import Frame, ImuSamples, Tick
from owcl.sensors.simulator.wearer import Wearer
from tests.commands import events_of, run
from tests.edge.running import of_type, run_session, simulate
from tests.simulated import STRANGER, starter_bundle

OUTING = [("walking", 20), ("sweeping", 20), ("reading", 20)]
SETTINGS = RunSettings(clips={"free_floor_gb": 0})


@pytest.fixture
def home(tmp_path, learned):
    home = Home(tmp_path / "home")
    install(home, learned.folder, SETTINGS)
    return home


def diary_of(home):
    return [(entry.label, entry.start_in_run, entry.end_in_run) for entry in read_diary(home)]


@pytest.mark.parametrize("without", [(), Frame, ImuSamples], ids=["both", "imu", "camera"])
def test_activities_cover_the_input_and_changes_come_within_five_seconds(
    learned, learned_on_every_frame, without
):
    model = learned_on_every_frame if without is ImuSamples else learned
    script = [("walking", 20), ("cycling", 20), ("reading", 20)]
    events = run_session(model, (item for item in simulate(script) if not isinstance(item, without)))
    activities, changes = of_type("activity", events), of_type("change", events)
    assert [event["label"] for event in activities] == ["walking", "cycling", "reading"]
    assert (activities[0]["start"], activities[-1]["end"]) == (0, 60)
    assert all(earlier["end"] == later["start"] for earlier, later in pairwise(activities))
    assert [event["start"] for event in activities] == pytest.approx([0, 20, 40], abs=1.7)
    assert [event["label"] for event in changes] == ["walking", "cycling", "reading"]
    assert all(0 < event["t"] - true <= 5 for event, true in zip(changes, (0, 20, 40), strict=True))
    assert [event["since"] for event in changes] == pytest.approx([0, 20, 40], abs=1.7)


def test_something_new_has_no_label_in_the_events_or_the_diary(home):
    events = run_session(home.current_model(), simulate(OUTING), home)
    told = [(event["label"], event["start"], event["end"]) for event in of_type("activity", events)]
    assert [label for label, _, _ in told] == ["walking", None, "reading"]
    assert [event["label"] for event in of_type("change", events)] == ["walking", None, "reading"]
    assert diary_of(home) == told


def test_a_long_activity_is_one_event_and_one_entry(home):
    inputs = (item for item in simulate([("walking", 200)], fps=1) if not isinstance(item, Frame))
    (activity,) = of_type("activity", run_session(home.current_model(), inputs, home))
    assert (
        diary_of(home) == [("walking", 0, 200)] == [(activity["label"], activity["start"], activity["end"])]
    )


def test_time_with_no_input_is_in_no_activity(learned):
    def is_lost(item):
        return not isinstance(item, Tick) and 20 <= (item.t if isinstance(item, Frame) else item.t[0]) < 40

    events = run_session(learned, (item for item in simulate([("walking", 60)]) if not is_lost(item)))
    before, after = of_type("activity", events)
    assert (before["end"], after["start"]) == pytest.approx((20, 40), abs=2.5)
    assert before["t"] < 30


def test_the_journal_has_nothing_of_a_pause(home):
    at = {20.0: lambda _: home.pause_marker.touch(), 40.0: lambda _: home.pause_marker.unlink()}
    run_session(home.current_model(), simulate(OUTING), home, at=at)
    (walking, _, end), (reading, start, _) = diary_of(home)
    assert (walking, reading) == ("walking", "reading")
    assert 18 < end <= 20 and 39.6 <= start < 42


def test_erasing_a_clip_or_a_date_reaches_the_journal(home):
    (clip,) = (
        c
        for c in of_type("clip", run_session(home.current_model(), simulate(OUTING), home))
        if c["reason"] == "novel"
    )
    run("edge-teach", "--home", home.folder, "--erase", clip["path"])
    walking, reading = read_diary(home)
    assert walking.end_in_run <= clip["start"] and reading.start_in_run >= clip["end"]
    erase(home, SETTINGS, spans=spans_between(home, walking.start, walking.end))
    assert read_diary(home) == [reading]


def test_correcting_an_entry_teaches_and_so_names_the_past(home):
    run_session(home.current_model(), simulate([*OUTING, ("sweeping", 20)]), home)
    first, second = (entry for entry in read_diary(home) if entry.label is None)
    assert name_entry(home, first, "swept") == name_entry(home, first, "sweeping")
    teach(home, SETTINGS)
    assert [label for label, _, _ in diary_of(home)] == ["walking", "sweeping", "reading", "sweeping"]
    assert read_diary(home)[-1].start == second.start


def test_an_empty_home_learns_a_day_from_its_questions_alone(tmp_path):
    script = [("reading", 50), ("walking", 20), ("cycling", 30), ("reading", 50), ("walking", 20)]
    wearer, day, home = Wearer(script, STRANGER), tmp_path / "day.csv", Home(tmp_path / "home")
    wearer.write_csv(day)
    install(home, starter_bundle(tmp_path / "starter", camera=False).folder, SETTINGS)
    run("edge-run", "--replay", day, "--model", home.current_folder())
    assert not home.journal.exists()
    for _ in range(2):
        events = run("edge-run", "--replay", day, "--home", home.folder, "--events", "-").stdout
    assert sum(entry.end - entry.start for entry in read_diary(home)) == pytest.approx(170)

    asked = list(map(json.loads, run("edge-teach", "--home", home.folder, "--questions").stdout.splitlines()))
    answers = []
    for question in asked[:3]:
        info = read_clip_info(home.clips / question["clip"])
        assert any(
            abs(e.start - e.start_in_run + info.start_in_run - info.wall_clock) < 1e-3
            for e in read_diary(home)
        )
        answers.append(wearer.motion.activity_at(info.start_in_run + info.duration_s / 2))
        run("edge-teach", "--home", home.folder, "--label", answers[-1], question["clip"])
    assert answers == ["reading", "walking", "cycling"]
    assert [question["explains_s"] for question in asked[:3]] == pytest.approx([100, 40, 30], rel=0.25)
    assert {event["label"] for event in events_of(events, "activity")} == {None}
    assert [entry.label for entry in read_diary(home)] == [activity for activity, _ in script]
    assert sum(question.explains_s for question in questions(home)) < 20
