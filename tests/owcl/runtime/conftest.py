import pytest

from tests.simulated import PRECISIONS, starter_bundle
from tests.stand_in.fixtures import gpu  # noqa: F401


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    return starter_bundle(tmp_path_factory.mktemp("runtime") / "bundle", precisions=PRECISIONS)


@pytest.fixture
def faults(monkeypatch):
    return lambda *names: monkeypatch.setenv("STAND_IN_FAULTS", " ".join(names))
