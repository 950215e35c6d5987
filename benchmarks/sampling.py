"""What decoding and embedding fewer frames, or smaller ones, costs the prototype learner, on inner folds.

python -m benchmarks.sampling DATA [--orders N]

The first row is 0.2.1's. PROTOTYPE_SAMPLING and DEFAULT_IMAGE_PX lose under a point of its mean accuracy
and AUC.
"""

from pathlib import Path
from unittest import mock

import numpy as np
import typer

from owcl.evaluation.protocol import run_protocol
from owcl.evaluation.results import measure, summarise
from owcl.evaluation.splits import in_orders, splits_of
from owcl.learning.data.layouts import open_data
from owcl.learning.data.reading import read_clips
from owcl.learning.methods.registry import Blank
from owcl.learning.networks import backbone
from owcl.learning.settings import TrainSettings

INCREMENTS = {"sutd-ego": 4, "utd-mhad": 3}
# The stride, the key frames, and the encoder's pixels.
TRIED = [(1, 8, 224), (1, 2, 224), (1, 2, 160), (2, 2, 160), (2, 2, 128), (2, 1, 160), (4, 2, 160)]


def accuracy_and_auc(folder: Path, settings: TrainSettings, orders: int) -> list[float]:
    data = open_data(folder, settings)
    blank = Blank(settings, data)
    splits = in_orders(splits_of(read_clips(data, blank.learner(), None), validation=True), orders)
    runs = (run_protocol(blank.learner(), split, INCREMENTS[folder.name]) for split in splits)
    results = summarise([measure(run) for run in runs])
    return [results["accuracy"], results["auc"]]


def print_row(data: Path, orders: int, pooling: str, stride: int, key_frames: int, side_px: int) -> None:
    settings = TrainSettings(image_px=side_px, window={"frame_stride": stride, "key_frames": key_frames})
    found = [accuracy_and_auc(data / name, settings, orders) for name in INCREMENTS]
    cells = (f"{accuracy:.1f} / {auc:.1f}" for accuracy, auc in [*found, np.mean(found, 0)])
    row = pooling, settings.window.frames // stride, key_frames, side_px, *cells
    print("|", " | ".join(map(str, row)), "|", flush=True)


def main(data: Path, orders: int = 8) -> None:
    print("| pooling | frames decoded | key frames | input, px |", " | ".join(INCREMENTS), "| mean |")
    print("|---" * (5 + len(INCREMENTS)) + "|")
    with mock.patch.object(backbone, "is_default", return_value=False):  # any other backbone is left whole
        print_row(data, orders, "0.2.1's", *TRIED[0])
    for tried in TRIED:
        print_row(data, orders, "centre", *tried)


if __name__ == "__main__":
    typer.run(main)
