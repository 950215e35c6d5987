"""Fuzz targets. Each takes a scratch folder, and gives what tries one input and the inputs to start from."""

from collections.abc import Callable

Target = tuple[Callable[[bytes], object], list[bytes]]


def shared(*targets: Target) -> Target:
    """An input's first byte says which of them gets the rest."""

    def try_one(data: bytes) -> None:
        if data:
            targets[data[0] % len(targets)][0](data[1:])

    return try_one, [bytes([index]) + seed for index, (_, seeds) in enumerate(targets) for seed in seeds]
