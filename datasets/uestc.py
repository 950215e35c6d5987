"""UESTC-MMEA-CL (Xu et al. 2024), in the layout of its download."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import Field

from owcl.datasets.clip_folder import LabelledClip
from owcl.errors import UserError
from owcl.files import read_limited
from owcl.sensors.files.replay import SAMPLED_FPS
from owcl.sensors.files.video.frames import read_ahead, read_video
from owcl.sensors.imu.units import STANDARD_GRAVITY
from owcl.sensors.inputs import ImuSamples, Input
from owcl.sensors.timeline import merge
from owcl.settings import Settings

SPLITS = ("train", "val", "test")
SENSOR_FOLDERS = ("sensor", "mpu")
IMU_RATE_HZ = 25.0
MAX_LIST_BYTES = 16 << 20
# By the number that starts each class folder's name, less one. The MAND authors use it for every seed.
CLASS_ORDER = (
    *(26, 14, 23, 4, 11, 25, 31, 10, 29, 5, 6, 9, 17, 22, 2, 19),
    *(13, 1, 21, 16, 8, 3, 27, 28, 15, 30, 0, 7, 12, 18, 20, 24),
)


class UestcSettings(Settings):
    # The data set's page says 16384, and its authors' loader 8192.
    acc_counts_per_g: float = Field(8192.0, gt=0)
    gyro_counts_per_deg_s: float = Field(16.4, gt=0)


def is_uestc(folder: Path) -> bool:
    return (folder / "train.txt").is_file() and (folder / "test.txt").is_file()


def read_split_lists(folder: Path) -> tuple[list[LabelledClip], list[str]]:
    """The clips, each with its split as its fold, and the class names in the reference order."""
    clips, names = [], {}
    for split in SPLITS:
        path = folder / f"{split}.txt"
        lines = read_limited(path, MAX_LIST_BYTES).decode("utf-8-sig", "replace").splitlines()
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            fields = line.rsplit(maxsplit=3)
            # The lists' paths start with a placeholder, so only their last two parts count.
            parts = [part for part in re.split(r"[/\\]", fields[0]) if part.strip(".")][-2:]
            if len(fields) < 4 or len(parts) < 2 or fields[3] not in map(str, CLASS_ORDER):
                raise UserError(
                    f"{path}, line {number}: expected 'CLASS/CLIP frames rows label', with a label of 0 to 31"
                )
            label, stem = parts
            names[int(fields[3])] = label
            clips.append(LabelledClip(folder / "video" / label / f"{stem}.mp4", label, stem, split))
    if not clips:
        raise UserError(f"the split lists in {folder} are empty. Download them again.")
    return clips, [names[number] for number in CLASS_ORDER if number in names]


def check_complete(clips: list[LabelledClip]) -> None:
    missing = [path for clip in clips for path in (clip.path, _csv_of(clip.path)) if not path.is_file()]
    if missing:
        raise UserError(
            f"{len(missing)} files of UESTC-MMEA-CL are missing, such as {missing[0]}. "
            "Unpack video/ and sensor/ beside the split lists."
        )


def inputs_of(clip: LabelledClip, settings: UestcSettings) -> Iterator[Input]:
    frames = read_ahead(read_video(clip.path, SAMPLED_FPS))
    return merge(frames, [_read_counts(_csv_of(clip.path), settings)])


def _csv_of(video: Path) -> Path:
    paths = [video.parents[2] / name / video.parent.name / f"{video.stem}.csv" for name in SENSOR_FOLDERS]
    return next((path for path in paths if path.is_file()), paths[0])


def _read_counts(path: Path, settings: UestcSettings) -> ImuSamples:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # numpy only warns of an empty file
            counts = np.loadtxt(path, delimiter=",", ndmin=2, usecols=range(6), encoding="utf-8-sig")
            np.asarray_chkfinite(counts)
    except (ValueError, UserWarning) as error:
        raise UserError(f"{path} must hold six columns of raw counts and no header: {error}") from None
    scale = [STANDARD_GRAVITY / settings.acc_counts_per_g, np.radians(1 / settings.gyro_counts_per_deg_s)]
    return ImuSamples((np.arange(len(counts)) / IMU_RATE_HZ).round(6), counts * np.repeat(scale, 3))
