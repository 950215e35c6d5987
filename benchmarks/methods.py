"""The tables of methods in docs/results.md: one study for each data set, each on a core of its own.

python -m benchmarks.methods DATA [--sets sutd-ego utd-mhad wearers/waist ...] [--methods mand er ...]
"""

import argparse
import logging
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import torch

from owcl.evaluation.evaluate import evaluate
from owcl.learning.methods.prototype import PrototypeLearner
from owcl.model.bundle import DEFAULT_BACKBONE

METHODS = (
    "prototype",
    "prototype-small",
    "mand",
    "er",
    "foster",
    "cmr-mfn",
    "icarl",
    "derpp",
    "god",
    "finetune",
)
# The first two sets have 8 training clips a class, so replay keeps 2 exemplars for each final class.
INCREMENTS_AND_BUFFERS = {"sutd-ego": (4, 40), "utd-mhad": (3, 54)}
EXEMPLAR_BYTES = 8 * 960 * 2 + 80 * 6 * 4 + 7 * 32 * 4  # embeddings, IMU rows and image motion
# A wearers set has hours of input, of which so few epochs are already several times the others' steps.
WEARERS = (3, 320)
WEARERS_EPOCHS = 3


def small_prototypes(buffer_size: int) -> type[PrototypeLearner]:
    class SmallPrototypes(PrototypeLearner):
        """It may store only as many bytes of windows as a replay buffer does."""

        defaults = {**PrototypeLearner.defaults, "store_bytes": buffer_size * EXEMPLAR_BYTES}  # noqa: RUF012

    return SmallPrototypes


def study(data: Path, name: str, methods: list[str], orders: int, out: Path) -> str:
    logging.basicConfig(format=f"{name}: %(message)s", force=True)
    logging.getLogger("owcl").setLevel(logging.INFO)
    torch.set_num_threads(1)  # more only add CPU time to networks this small
    started = time.process_time()
    increment, buffer_size = INCREMENTS_AND_BUFFERS.get(name, WEARERS)
    epochs = None if name in INCREMENTS_AND_BUFFERS else WEARERS_EPOCHS
    found = evaluate(
        data / name,
        methods={m: small_prototypes(buffer_size) if m == "prototype-small" else m for m in methods},
        increment=increment,
        orders=orders,
        backbone=DEFAULT_BACKBONE,
        config={"buffer_size": buffer_size, "training": {"tune_backbone": False, "epochs": epochs}},
        cache=out,
        keep_runs=out / "runs",
    )
    stem = out / Path(name).name
    found.write_json(stem.with_suffix(".json"))
    found.write_report(stem.with_suffix(".html"))
    found.write_table(stem.with_suffix(".md"))
    costs = (
        f"{m}: {r['kept_bytes'] / 1e6:.1f} MB, {r['task_cpu_s']:.1f} s" for m, r in found.results.items()
    )
    title = f"## {name}, in {(time.process_time() - started) / 60:.0f} min of CPU"
    tables = stem.with_suffix(".md").read_text(encoding="utf-8")
    return f"{title}\n\n{tables}\nKept, and CPU a task: {'; '.join(costs)}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(INCREMENTS_AND_BUFFERS))
    parser.add_argument("--methods", nargs="+", default=list(METHODS))
    parser.add_argument("--orders", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("build/methods"), help="keeps the runs and reports")
    arguments = parser.parse_args()
    options = {"methods": arguments.methods, "orders": arguments.orders, "out": arguments.out}
    with ProcessPoolExecutor() as pool:
        for tables in pool.map(partial(study, arguments.data, **options), arguments.sets):
            print(tables, flush=True)


if __name__ == "__main__":
    main()
