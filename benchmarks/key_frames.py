"""What fewer embedded frames and a smaller input cost the prototype learner, on inner folds.

python -m benchmarks.key_frames CLIP_FOLDER INCREMENT [--orders N] [--cache DIR]

PROTOTYPE_KEY_FRAMES and DEFAULT_IMAGE_PX keep accuracy and AUC within a point of the first row, as a mean
over sutd-ego and utd-mhad.
"""

from pathlib import Path

import typer

from owcl.evaluation.protocol import run_protocol
from owcl.evaluation.results import measure, summarise
from owcl.evaluation.splits import in_orders, splits_of
from owcl.learning.data.layouts import open_data
from owcl.learning.data.reading import read_clips
from owcl.learning.methods.registry import Blank
from owcl.learning.options import CacheOption
from owcl.learning.settings import TrainSettings

TRIED = [(8, 224), (2, 224), (1, 224), (2, 160), (2, 128)]  # key frames, and pixels


def main(folder: Path, increment: int, orders: int = 4, cache: CacheOption = None) -> None:
    print("| key frames | input, px | accuracy | AUC |\n|---|---|---|---|")
    for key_frames, side_px in TRIED:
        settings = TrainSettings(image_px=side_px, window={"key_frames": key_frames})
        data = open_data(folder, settings)
        blank = Blank(settings, data)
        splits = in_orders(splits_of(read_clips(data, blank.learner(), cache), validation=True), orders)
        results = summarise([measure(run_protocol(blank.learner(), split, increment)) for split in splits])
        print(f"| {key_frames} | {side_px} | {results['accuracy']:.1f} | {results['auc']:.1f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
