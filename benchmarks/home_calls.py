"""Each command, Python call and page request on a home, after half an hour's wear and after five hours'.

python -m benchmarks.home_calls DATA

DATA holds classyglass, whose recordings are replayed end to end. Half of a home's clips are then named.
"""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import httpx
import numpy as np
import typer

import owcl
from benchmarks.commands import cost
from benchmarks.processes import cpu_s
from benchmarks.replay_cost import write_log
from tests.commands import reviewing
from tests.simulated import starter_bundle

HOURS = (0.5, 5)
NAMES = 8
ALWAYS = datetime(2000, 1, 1), datetime(2100, 1, 1)

Costs = dict[str, float]  # seconds of CPU


def timed(call: Callable[[], object]) -> float:
    started = time.process_time()
    call()
    return time.process_time() - started


@contextmanager
def copy_of(home: owcl.Home) -> Iterator[owcl.Home]:
    with tempfile.TemporaryDirectory() as scratch:
        yield owcl.Home(shutil.copytree(home.folder, Path(scratch, "home")))


def fill(home: owcl.Home, log: Path) -> Costs:
    home.install(starter_bundle(log.with_suffix(".bundle"), camera=False).folder)
    costs = {
        "`owcl.run` of a replay, into the home": timed(lambda: list(owcl.run(owcl.replay(log), home=home)))
    }
    for number, clip in enumerate(home.clips()[::2]):
        home.label(clip.path, f"activity {number % NAMES}")
    home.teach(force=True)
    rows = np.loadtxt(log, delimiter=",", skiprows=1).tolist()
    costs["`owcl.run` of a feed"] = timed(lambda: list(owcl.run(owcl.feed(imu=rows), model=home.model)))
    logits = dict(zip("abc", np.random.default_rng(0).normal(size=(3, len(rows) // 10, 20)), strict=True))
    costs["`MoasScorer`, on 10 rows a second"] = timed(lambda: owcl.MoasScorer(known=logits)(logits))
    costs["`edge-doctor` of the log"] = cost("edge-doctor", log)[0]
    return costs


def python_costs(home: owcl.Home) -> Costs:
    first, second = (clip.name for clip in home.clips()[:2])
    calls: dict[str, Callable[[owcl.Home], object]] = {
        "clips": lambda own: own.clips(),
        "activities": lambda own: own.activities(),
        "versions": lambda own: own.versions(),
        "questions": lambda own: own.questions(),
        "diary": lambda own: own.diary(start=ALWAYS[0], end=ALWAYS[1]),
        "label": lambda own: own.label(second, "another"),
        "label, and teach": lambda own: (own.label(second, "another"), own.teach(force=True)),
        "trim": lambda own: own.trim(first, 1, 5),
        "teach_files": lambda own: own.teach_files(home.clips()[1].path, "another", force=True),
        "add_camera": lambda own: own.add_camera(force=True),
        "share": lambda own: own.share(own.folder.with_name("shared")),
        "install": lambda own: own.install(home.model),
        "roll_back": lambda own: own.roll_back(),
        "forget": lambda own: own.forget("activity 0"),
        "erase": lambda own: own.erase(first),
        "erase_time": lambda own: own.erase_time(*ALWAYS),
    }
    costs = {}
    for name, call in calls.items():
        with copy_of(home) as own:
            costs[f"`Home`: {name}"] = timed(lambda call=call, own=own: call(own))
    return costs


def command_costs(home: owcl.Home) -> Costs:
    first, second = (str(clip.path) for clip in home.clips()[:2])
    commands = {
        "edge-teach --list": [],
        "edge-teach --questions": [],
        "edge-teach --force --label": ["another", second],
        "edge-teach --undo": [],
        "edge-teach --use": ["1"],
        "edge-teach --forget": ["activity 0"],
        "edge-teach --erase": [first],
        "edge-teach --install": [home.model],
        "edge-teach --share": [home.folder.with_suffix(".shared")],
        "edge-diary --all": [],
        "edge-diary --all --csv": [],
        "edge-diary --all --erase": [],
    }
    costs = {}
    for command, values in commands.items():
        with copy_of(home) as own:
            in_the_copy = [
                str(value).replace(str(home.folder / "clips"), str(own.folder / "clips")) for value in values
            ]
            costs[f"`{command}`"] = cost(*command.split(), *in_the_copy, "--home", own.folder)[0]
    return costs


def page_costs(home: owcl.Home) -> Costs:
    first, second = (clip.name for clip in home.clips()[:2])
    always = f"start={ALWAYS[0].timestamp()}&end={ALWAYS[1].timestamp()}"
    costs = {}
    with copy_of(home) as own, reviewing(own.folder) as (server, client):

        def request(route: str, body: object = None) -> httpx.Response:
            before, method = cpu_s(server.pid), "GET" if body is None else "POST"
            response = client.request(method, f"api/{route}", json=body)
            assert response.is_success, response.text
            costs[f"`{method} {route.partition('?')[0].replace(first, 'NAME')}`"] = cpu_s(server.pid) - before
            return response

        for route in (
            "overview",
            "live",
            "models",
            "groups",
            "clips",
            f"clips/{first}",
            "questions",
            "diary/latest",
        ):
            request(route)
        entry = request(f"diary?{always}").json()["entries"][-1]
        request(f"diary/entry?time={(entry['start'] + entry['end']) / 2}")
        request("diary/name", {"entry": entry, "label": "activity 2"})
        request("describe", {"clips": [first, second]})
        request("trim", {"clip": first, "span": [1, 5]})
        request("undo", request("label", {"clips": [second], "label": "another"}).json())
        request("teach", {"force": True})
        request("use", {"version": 1})
        request("pause", {"paused": False})
        request("trash", {"clips": [first], "trashed": True})
        request("erase", {"clips": [first]})
        request("diary/erase", {"entry": entry})
        request("forget", {"name": "activity 1"})
    return costs


def main(data: Path) -> None:
    columns = []
    with tempfile.TemporaryDirectory() as scratch:
        for hours in HOURS:
            log, home = Path(scratch, f"{hours}.csv"), owcl.Home(Path(scratch, f"home-{hours}"))
            write_log(log, data / "classyglass", hours)
            columns.append(fill(home, log) | python_costs(home) | command_costs(home) | page_costs(home))
            print(f"{hours} hours: {len(home.clips())} clips", flush=True)
    print("| | half an hour: CPU, s | five hours | ratio |\n|---|---|---|---|")
    small, large = columns
    for name in small:
        print(f"| {name} | {small[name]:.3f} | {large[name]:.3f} | {large[name] / small[name]:.1f} |")


if __name__ == "__main__":
    typer.run(main)
