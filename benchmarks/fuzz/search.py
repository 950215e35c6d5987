"""One run of libFuzzer on one target."""

import importlib
import logging
from contextlib import suppress
from pathlib import Path

import atheris

from owcl.errors import UserError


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
