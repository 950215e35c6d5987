"""The main job on real recordings, through the installed commands.

python -m benchmarks.spliced_stream SUTD_EGO_FOLDER [--live]

For each fold: train on 12 activities, export, and replay the held-out clips of all 20 as one stream.
With --live, the first fold's stream is also played in real time, recorded, and replayed.
"""

import signal
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import typer

from benchmarks.processes import command
from owcl.datasets.clip_folder import LabelledClip, read_clip_folder
from owcl.datasets.spans import Span
from owcl.sensors.files.imu_csv import HEADER
from owcl.sensors.files.replay import open_replay
from owcl.sensors.files.video.frames import read_pictures
from owcl.sensors.inputs import ImuSamples
from owcl.sensors.simulator.port import SimulatedPort, text_packets
from tests.commands import BIN, events_of

KNOWN_ACTIVITIES = 12
CLIP_S = 3.2
FPS = 5


@dataclass(frozen=True)
class Bout:
    label: str
    known: bool
    start: float
    end: float


def samples_of(path: Path) -> ImuSamples:
    blocks = [item for item in open_replay(path) if isinstance(item, ImuSamples)]
    return ImuSamples(np.concatenate([b.t for b in blocks]), np.concatenate([b.values for b in blocks]))


def splice(clips: list[LabelledClip], known: list[str], novel: list[str], video: Path) -> list[Bout]:
    """Writes `video` and its CSV. The novel activities are spread evenly among the known ones."""
    places = [((i + 0.5) / len(labels), label) for labels in (known, novel) for i, label in enumerate(labels)]
    bouts = [[clip for clip in clips if clip.label == label] for _, label in sorted(places)]
    return [Bout(span.label, span.label in known, span.start, span.end) for span in write_bouts(bouts, video)]


def write_bouts(bouts: list[list[LabelledClip]], video: Path) -> list[Span]:
    """Joins the clips end to end, as `video` and its CSV."""
    spans, pictures, rows, t = [], [], [], 0.0
    for bout in bouts:
        start = t
        for clip in bout:
            pictures += [picture for at, picture in read_pictures(clip.path, FPS) if at < CLIP_S]
            imu = samples_of(clip.path.with_suffix(".csv"))
            rows.append(np.column_stack([imu.t + t, imu.values])[(imu.t >= 0) & (imu.t < CLIP_S)])
            t = len(pictures) / FPS
        spans.append(Span(start, t, bout[0].label))
    # Lossless, so that the stream's pictures are the data set's.
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*"FFV1"), FPS, pictures[0].shape[1::-1])
    for picture in pictures:
        writer.write(picture)
    writer.release()
    np.savetxt(video.with_suffix(".csv"), np.vstack(rows), "%.4f", ",", header=HEADER, comments="")
    return spans


def prepare(data: Path, fold: int, folder: Path, *training: object) -> list[Bout]:
    """Leaves `bundle`, `stream.mkv` and `stream.csv` in `folder`."""
    clips = read_clip_folder(data)
    labels = sorted({clip.label for clip in clips})
    order = [labels[index] for index in np.random.RandomState(1993 + fold).permutation(len(labels))]
    known, novel = order[:KNOWN_ACTIVITIES], order[KNOWN_ACTIVITIES:]
    index = ["clip,group"]
    for clip in clips:
        if clip.label in known and clip.fold != str(fold):
            index.append(f"{clip.label}/{clip.path.stem},{clip.group}")
            (folder / "train" / clip.label).mkdir(parents=True, exist_ok=True)
            for file in (clip.path, clip.path.with_suffix(".csv")):
                (folder / "train" / clip.label / file.name).symlink_to(file.absolute())
    (folder / "train" / "index.csv").write_text("\n".join(index))
    command("owcl-train", folder / "train", "--out", folder / "checkpoint.pt", *training)
    command("owcl-export", folder / "checkpoint.pt", "--out", folder / "bundle")
    return splice([clip for clip in clips if clip.fold == str(fold)], known, novel, folder / "stream.mkv")


def replay(path: Path, folder: Path, home: str) -> str:
    return command(
        "edge-run", "--replay", path, "--model", folder / "bundle", "--home", folder / home, "--events", "-"
    )


def count(bouts: list[Bout], events: str) -> Counter[str]:
    """A bout gets the label of most of its whole windows. It is in a clip if clips, less their rolls, cover
    a third of it."""
    decisions, clips = events_of(events, "decision"), events_of(events, "clip")
    counts = Counter(decisions=len(decisions), clips=len(clips))
    for bout in bouts:
        kind = "known" if bout.known else "novel"
        labels = Counter(
            d["label"] for d in decisions if bout.start + CLIP_S - 0.01 < d["t"] < bout.end + 0.01
        )
        counts[kind] += 1
        counts["known, rightly labelled"] += labels.most_common(1)[0][0] == bout.label
        counts[f"{kind}, in a clip"] += _is_covered(bout, clips)
        counts[f"{kind}, in a novel clip"] += _is_covered(bout, [c for c in clips if c["reason"] == "novel"])
        for event in events_of(events, "activity"):
            said = "new" if event["label"] is None else "right" if event["label"] == bout.label else "wrong"
            shared_s = max(0, min(bout.end, event["end"]) - max(bout.start, event["start"]))
            counts[f"{kind}, seconds called {said}"] += round(shared_s)
    return counts


def _is_covered(bout: Bout, clips: list[dict]) -> bool:
    overlaps = (min(bout.end, c["activity_end"]) - max(bout.start, c["activity_start"]) for c in clips)
    return sum(max(0, seconds) for seconds in overlaps) >= (bout.end - bout.start) / 3


def play_live(folder: Path) -> None:
    """The process is frozen twice, for longer than frames are kept waiting."""
    recording = folder / "live.mcap"
    with (
        SimulatedPort(text_packets([samples_of(folder / "stream.csv")])) as port,
        tempfile.TemporaryFile("w+") as out,
    ):
        sensors = "--camera", folder / "stream.mkv", "--imu", port.path
        outputs = "--home", folder / "live", "--record", recording, "--events", "-"
        with subprocess.Popen(
            [BIN / "edge-run", *sensors, "--model", folder / "bundle", *outputs], stdout=out
        ) as run:
            for _ in range(2):
                time.sleep(30)
                run.send_signal(signal.SIGSTOP)
                time.sleep(2.5)
                run.send_signal(signal.SIGCONT)
        out.seek(0)
        events = out.read()
    live, replayed = (
        events_of(events, "decision"),
        events_of(replay(recording, folder, "replayed"), "decision"),
    )
    # Only a live run has the wall clock.
    same = sum(a == b | {"time": a["time"]} for a, b in zip(live, replayed, strict=True))
    dropped = events_of(events, "summary")[0]["drops"]["frames"]
    print(f"live: {dropped} frames dropped; {same} of {len(live)} decisions are identical in the replay")


def main(data: Path, live: bool = False, folds: int = 5) -> None:
    total: Counter[str] = Counter()
    for fold in range(folds):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            bouts = prepare(data, fold, folder)
            counts = count(bouts, replay(folder / "stream.mkv", folder, "home"))
            print(f"fold {fold}: {dict(sorted(counts.items()))}", flush=True)
            total += counts
            if live and fold == 0:
                play_live(folder)
    print(f"all: {dict(sorted(total.items()))}")


if __name__ == "__main__":
    typer.run(main)
