"""edge-run on a video file played in real time and a simulated IMU on a pseudo-terminal."""

import json
import os
import signal
import socket
import time
from contextlib import contextmanager
from datetime import datetime

import pytest

from owcl.edge import link
from owcl.home.clips.index import list_clips
from owcl.home.folder import Home
from owcl.home.journal.database import reading
from owcl.sensors.inputs import Frame, ImuSamples, SerialBytes, Tick
from owcl.sensors.recording.reader import Recording
from owcl.sensors.simulator.port import SimulatedPort, witmotion_packets
from owcl.sensors.simulator.wearer import Wearer
from tests.commands import events_of, refusal, run, start
from tests.simulated import SIZE_PX, STRANGER

WEARER = Wearer([("sweeping", 60)], STRANGER, SIZE_PX)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("live") / "sweeping.mp4"
    WEARER.write_video(path)
    return path


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def live(learned, video, home):
    @contextmanager
    def live(*arguments, **options):
        with SimulatedPort(witmotion_packets(WEARER.imu(100))) as port:
            sensors = "--camera", video, "--imu", port.path
            common = "--model", learned.folder, "--home", home.folder, "--events", "-"
            with start("edge-run", *sensors, *common, *arguments, **options) as process:
                try:
                    yield process
                finally:
                    process.kill()

    return live


def events_until(process, t):
    events = []
    while not events or events[-1]["type"] != "decision" or events[-1]["t"] < t:
        events.append(json.loads(process.stdout.readline() or process.stderr.read()))
    return events


def stop(process, signal_number):
    process.send_signal(signal_number)
    events = events_of(process.stdout.read())
    assert process.wait() == 0, process.stderr.read()
    return events


def test_a_recording_replays_to_the_same_decisions_even_after_drops(live, learned, home, tmp_path):
    with live("--record", tmp_path / "run.mcap") as process:
        events = events_until(process, 4)
        process.send_signal(signal.SIGSTOP)
        time.sleep(2)
        process.send_signal(signal.SIGCONT)
        events += events_until(process, 9) + stop(process, signal.SIGINT)
    assert events[-1]["drops"]["frames"] > 0
    assert {Frame, ImuSamples, SerialBytes} <= set(map(type, Recording(tmp_path / "run.mcap")))
    saved = list_clips(home)

    arguments = "--model", learned.folder, "--home", home.folder, "--events", "-"
    replayed = run("edge-run", "--replay", tmp_path / "run.mcap", *arguments).stdout
    origins = [datetime.fromisoformat(event.pop("time")).timestamp() - event["t"] for event in events]
    assert max(origins) - min(origins) < 0.5 and 9 < time.time() - origins[0] < 120
    for kind in ("decision", "sensor", "clip"):
        assert events_of(replayed, kind) == [event for event in events if event["type"] == kind] != []
    assert list_clips(home) == saved


def test_as_a_service_it_reports_refuses_a_twin_obeys_the_pause_and_stops_cleanly(live, learned, home, video):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        name = f"owcl-test-{os.getpid()}"
        systemd.bind("\0" + name)
        with live("--label", "tidying", env=os.environ | {"NOTIFY_SOCKET": "@" + name}) as process:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            twin = "--camera", video, "--model", learned.folder, "--home", home.folder
            assert "another edge-run" in refusal("edge-run", *twin)
            seen_t = events_until(process, 4)[-1]["t"]
            assert json.loads((home.run / "status.json").read_text())["saving_clip"]
            home.pause_marker.touch()
            paused = next(event for event in map(json.loads, process.stdout) if event["type"] == "saving")
            events_until(process, paused["t"] + 1)
            assert stop(process, signal.SIGTERM)[-1]["type"] == "summary"
    (clip,) = list_clips(home)
    assert clip.info.label == "tidying"
    assert seen_t - 1 < clip.info.duration_s < paused["t"]
    assert not json.loads((home.run / "status.json").read_text())["running"]


def test_after_a_kill_the_next_start_repairs_the_clip_the_recording_and_the_journal(
    live, learned, home, video, tmp_path
):
    with live("--record", tmp_path / "run.mcap", "--label", "tidying") as process:
        seen_t = events_until(process, 5)[-1]["t"]
    assert list_clips(home) == []
    arguments = "--model", learned.folder, "--home", home.folder, "--duration", 0.1
    assert run("edge-run", "--camera", video, *arguments).stderr.count("repaired") == 2
    (clip,) = list_clips(home)
    assert clip.info.label == "tidying"
    for path in (home.clip(clip.name), tmp_path / "run.mcap"):
        assert max(item.t for item in Recording(path) if isinstance(item, Tick)) > seen_t - 1.3
    with reading(home) as journal:
        assert journal.execute("SELECT max(end) FROM stretches").fetchone()[0] > seen_t - 2.01


def test_it_waits_for_absent_sensors_when_asked_and_records_no_example_of_them(learned, home):
    arguments = "--model", learned.folder, "--home", home.folder, "--events", "-"
    with start(
        "edge-run", "--camera", "/dev/video99", "--imu", "/dev/ttyUSB99", "--wait", *arguments
    ) as process:
        try:
            lost = {
                (event["sensor"], event["state"]) for event in (next_of(process, "sensor") for _ in range(2))
            }
            answer, _ = link.ask(home, link.Record(label="tidying", seconds=5))
        finally:
            stop(process, signal.SIGTERM)
    assert lost == {("camera", "lost"), ("imu", "lost")}
    assert "no sensor" in answer["refused"]


def next_of(process, kind):
    return next(event for event in map(json.loads, process.stdout) if event["type"] == kind)


def wall_clock_at_start(event):
    return datetime.fromisoformat(event["time"]).timestamp() - event["t"]


def stored_times(home, recording):
    """The time in the run of each frame, sample, read of the port and part of a window in any file."""
    files = [(recording, 0.0), *((home.clip(clip.name), clip.info.start_in_run) for clip in list_clips(home))]
    times = []
    for path, start_t in files:
        for item in Recording(path).contents():
            if isinstance(item, ImuSamples):
                times += (start_t + item.t).tolist()
            elif isinstance(item, Frame | SerialBytes):
                times.append(start_t + item.t)
            elif isinstance(item, dict):
                times += [start_t + item["t"] - 0.4 * hop for hop in range(9)]
    return times


def test_a_pause_holds_and_ends_the_example_while_the_writer_is_stalled(live, home, tmp_path):
    card = home.create().run / "status.new"
    os.mkfifo(card)  # the writer waits at its first status, until this is read
    with live("--record", tmp_path / "run.mcap") as process:
        origin = wall_clock_at_start(next_of(process, "decision"))
        assert link.ask(home, link.Record(label="tidying", seconds=30))[0] == {}
        time.sleep(1.6)
        home.pause_marker.touch()
        since = time.time() - origin
        assert next_of(process, "saving")["state"] == "paused"
        assert "paused" in link.ask(home, link.Record(label="tidying", seconds=30))[0]["refused"]
        decided = events_until(process, since + 1)
        until = time.time() - origin
        home.pause_marker.unlink()
        assert next_of(process, "saving")["state"] == "resumed"
        events_until(process, until + 1.2)
        card.read_bytes()
        (example,) = (event for event in stop(process, signal.SIGTERM) if event["type"] == "example")
    times = stored_times(home, tmp_path / "run.mcap")
    assert decided and min(times) < 1 and max(times) > until + 1
    assert [t for t in times if since < t < until] == []
    (info,) = (clip.info for clip in list_clips(home) if clip.info.label)
    assert (example["state"], example["saved_s"]) == ("paused", info.duration_s)
    assert info.start_in_run + info.duration_s < since


def test_what_is_asked_while_the_whole_run_is_frozen_holds_for_that_time(live, home, tmp_path):
    with live("--record", tmp_path / "run.mcap") as process:
        origin = wall_clock_at_start(next_of(process, "decision"))
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        home.pause_marker.touch()
        since = time.time() - origin
        assert link.ask(home, link.Record(label="given up", seconds=4)) is None
        until = time.time() - origin
        home.pause_marker.unlink()
        process.send_signal(signal.SIGCONT)
        assert [next_of(process, "saving")["state"] for _ in range(2)] == ["paused", "resumed"]
        assert "no example" in link.ask(home, link.CancelExample())[0]["refused"]

        events_until(process, until + 1)
        assert link.ask(home, link.Record(label="cancelled", seconds=30))[0] == {}
        events_until(process, until + 2.4)
        assert link.ask(home, link.Live(after=0))[0]["example"]["label"] == "cancelled"
        assert link.ask(home, link.CancelExample())[0] == {}
        assert next_of(process, "example")["state"] == "cancelled"
        stop(process, signal.SIGTERM)
    assert [t for t in stored_times(home, tmp_path / "run.mcap") if since < t < until] == []
    assert not any(clip.info.label for clip in list_clips(home)) and not list(home.clips.glob("*.open"))
