"""Shortens the start of the commands that need torch."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Torch and timm make half a million objects that stay. Searching them for garbage takes seconds."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        if "triton" in sys.modules:  # at the exit, it prints a page about its objects that were not freed
            atexit.register(gc.unfreeze)
