"""The `edge-*` commands. Each imports its work lazily, so that `--help` is quick."""

import os

# Idle BLAS threads spin, on cores that the loop needs, and a device's matrices are too small to gain.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
