"""The camera's part in stretches, which the wearers' data cannot show, as they have no video.

python -m benchmarks.camera_pilot DATA [--splicings 1 --splicings 3] [--motion-weight W]

Runs the pilot on three days spliced from sutd-ego, three clips of an activity to a bout, with each sensor
and with both. Then joins the ego-homes videos end to end, and counts the cuts that are found.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

import owcl
from benchmarks.spliced_stream import FPS, write_bouts
from owcl.datasets.clip_folder import read_clip_folder
from owcl.edge.settings import RunSettings
from owcl.evaluation.cli import print_tables
from owcl.evaluation.pilot.study import run_pilots
from owcl.sensors.files.video.frames import read_pictures
from owcl.stretches import signature

ACTIVITIES_BY_DAY = (12, 18, 20)
CLIPS_IN_A_BOUT = 3
SENSORS = {"both": (".mkv", ".csv"), "camera": (".mkv",), "imu": (".csv",)}
FOUND_WITHIN_S = 2.0


def splice_days(sutd_ego: Path, seed: int, folder: Path) -> None:
    """Writes SENSORS/pSEED/dayN. No clip is on two days."""
    random, clips = np.random.RandomState(seed), read_clip_folder(sutd_ego)
    clips = [clips[place] for place in random.permutation(len(clips))]
    labels = random.permutation(sorted({clip.label for clip in clips}))
    for day, count in enumerate(ACTIVITIES_BY_DAY):
        own = slice(day * CLIPS_IN_A_BOUT, (day + 1) * CLIPS_IN_A_BOUT)
        bouts = [[c for c in clips if c.label == label][own] for label in random.permutation(labels[:count])]
        spans = write_bouts(bouts, folder / "day.mkv")
        for sensors, suffixes in SENSORS.items():
            stem = folder / sensors / f"p{seed}" / f"day{day + 1}"
            stem.parent.mkdir(parents=True, exist_ok=True)
            for suffix in suffixes:
                shutil.copy(folder / f"day{suffix}", stem.with_suffix(suffix))
            rows = (f"{span.start},{span.end},{span.label}\n" for span in spans)
            stem.with_suffix(".labels.csv").write_text("start,end,label\n" + "".join(rows))


def cuts_between_videos(ego_homes: Path, seed: int | None, folder: Path) -> tuple[int, int, int]:
    """The joins that are found, all joins, and the other cuts. With no seed the videos keep their order."""
    videos = sorted(ego_homes.glob("*.mp4"))
    if seed is not None:
        np.random.RandomState(seed).shuffle(videos)
    parts = [[picture for _, picture in read_pictures(video, FPS)] for video in videos]
    path, size = folder / "joined.avi", parts[0][0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), FPS, size)
    for picture in (picture for part in parts for picture in part):
        writer.write(cv2.resize(picture, size))
    writer.release()
    joins = np.cumsum([len(part) / FPS for part in parts])[:-1]
    events = owcl.run(owcl.replay(path), home=folder / "home")
    cuts = np.array([event.start for event in events if event.type == "activity"][1:])
    found = int((np.abs(cuts[:, None] - joins) <= FOUND_WITHIN_S).any(axis=0).sum())
    return found, len(joins), len(cuts) - found


def main(
    data: Path,
    splicings: Annotated[list[int] | None, typer.Option()] = None,
    motion_weight: float = signature.MOTION_WEIGHT,
) -> None:
    signature.MOTION_WEIGHT = motion_weight
    seeds = splicings or [1, 3, 5, 7, 9]
    with tempfile.TemporaryDirectory() as scratch:
        days = Path(scratch, "days")
        days.mkdir()
        for seed in seeds:
            splice_days(data / "sutd-ego", seed, days)
        for spare in days.glob("day.*"):
            spare.unlink()
        print_tables(run_pilots(days, RunSettings()).tables())
        for order in (None, *seeds):
            found, joins, others = cuts_between_videos(data / "ego-homes", order, Path(scratch))
            print(f"ego-homes, order {order}: {found} of {joins} joins found, {others} other cuts")


if __name__ == "__main__":
    typer.run(main)
