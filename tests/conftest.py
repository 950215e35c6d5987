import os
from pathlib import Path

import pytest

from tests import simulated


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("OWCL_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public data sets: set OWCL_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test may touch the developer's own home."""
    monkeypatch.delenv("OWCL_HOME", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg-data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg-state"))


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    return simulated.starter_bundle(tmp_path_factory.mktemp("starter"))


@pytest.fixture(scope="session")
def learned(tmp_path_factory, starter):
    """A bundle that knows simulated walking, reading and cycling."""
    return simulated.learned_bundle(tmp_path_factory.mktemp("learned"), starter)


@pytest.fixture(scope="session")
def learned_on_every_frame(tmp_path_factory):
    """The pooling encoder sees next to nothing, so what the camera tells rests on every frame's motion."""
    starter = simulated.starter_bundle(tmp_path_factory.mktemp("starter"), frame_stride=1)
    return simulated.learned_bundle(tmp_path_factory.mktemp("learned"), starter)


@pytest.fixture(scope="session")
def outing(tmp_path_factory):
    """A video with its CSV: 12 s each of walking, sweeping (which is new) and reading."""
    script = [("walking", 12), ("sweeping", 12), ("reading", 12)]
    return simulated.write_replay(tmp_path_factory.mktemp("outing") / "outing", script)
