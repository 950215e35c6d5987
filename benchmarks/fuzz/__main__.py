"""Fuzzes one of the project's parsers with atheris (pip install atheris), starting from valid inputs.

python -m benchmarks.fuzz TARGET SECONDS. Any exception but UserError is a finding, as are 5 seconds or 1 GB
spent on one input, and whatever else the target asserts. The input is then saved in the temporary folder.
"""

import importlib
import logging
import multiprocessing
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

from owcl.errors import UserError

MODULES = {
    "serial": ("witmotion", "witmotion61", "xsens", "hipnuc", "vectornav", "mavlink", "text", "detection"),
    "tables": ("csv", "cells", "index", "uestc"),
    "recordings": ("recording", "bag", "media"),
    "documents": ("settings", "stored", "requests"),
}


def fuzz(module: str, name: str, seconds: str, scratch: Path) -> None:
    with atheris.instrument_imports(include=["owcl", "sensors", "edge", "yaml"]):
        target_in = importlib.import_module(f"benchmarks.fuzz.{module}").TARGETS[name]
    logging.disable(logging.WARNING)
    folder, corpus = scratch / "files", scratch / "corpus"
    folder.mkdir()
    corpus.mkdir()
    parse, seeds = target_in(folder)
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)

    def try_one(data: bytes) -> None:
        with suppress(UserError):
            parse(data)

    limits = [f"-max_total_time={seconds}", "-timeout=5", "-rss_limit_mb=1024"]
    atheris.Setup([name, str(corpus), *limits, f"-artifact_prefix={scratch.parent}/"], try_one)
    atheris.Fuzz()


def main() -> None:
    modules = {name: module for module, names in MODULES.items() for name in names}
    if len(sys.argv) != 3 or sys.argv[1] not in modules:
        sys.exit(f"usage: python -m benchmarks.fuzz {'|'.join(modules)} SECONDS")
    # In a process of its own, because libFuzzer exits without any clean-up.
    with tempfile.TemporaryDirectory() as scratch:
        arguments = modules[sys.argv[1]], *sys.argv[1:], Path(scratch)
        process = multiprocessing.Process(target=fuzz, args=arguments)
        process.start()
        process.join()
    sys.exit(process.exitcode)


if __name__ == "__main__":
    main()
