import os
import sys

import pytest

from owcl.runtime.engine_cache import KEPT_ENGINES, EngineCache
from owcl.runtime.engine_runner import EngineRunner
from tests.simulated import PRECISIONS, starter_bundle


def start(bundle, folder, precision="fp16"):
    EngineRunner(bundle, "frame", precision, folder).close()


def test_an_engine_is_built_once_for_all_bundles_with_its_graph(gpu, bundle, tmp_path):
    start(bundle, tmp_path / "engines")
    start(starter_bundle(tmp_path / "taught", precisions=PRECISIONS), tmp_path / "engines")
    assert gpu.builds == [("frame.fp16.onnx", b"")]


@pytest.mark.parametrize("change", ["graph", "precision", "gpu", "version", "options"])
def test_whatever_an_engine_depends_on_is_in_its_key(gpu, bundle, tmp_path, faults, monkeypatch, change):
    start(bundle, tmp_path)
    if change == "graph":
        bundle = starter_bundle(tmp_path / "retrained", cells=3, precisions=PRECISIONS)
    elif change == "gpu":
        faults("other-gpu")
    elif change == "version":
        monkeypatch.setattr(sys.modules["tensorrt"], "__version__", "11.4.1")
    elif change == "options":
        monkeypatch.setattr("owcl.runtime.engine_runner.BUILD_OPTIONS", "other")
    start(bundle, tmp_path, "fp32" if change == "precision" else "fp16")
    assert [timings for _, timings in gpu.builds] == [b"", b""]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:40] + bytes(len(b) - 40)])
def test_a_damaged_engine_is_rebuilt_from_its_timings(gpu, bundle, tmp_path, caplog, damage):
    start(bundle, tmp_path)
    (path,) = tmp_path.glob("*.engine")
    path.write_bytes(damage(path.read_bytes()))
    start(bundle, tmp_path)
    start(bundle, tmp_path)
    assert [timings for _, timings in gpu.builds] == [b"", b"timings"]
    assert "is damaged" in caplog.text


def test_an_engine_and_timings_that_tensorrt_refuses_are_replaced(gpu, bundle, tmp_path, faults, caplog):
    start(bundle, tmp_path)
    faults("stale")
    start(bundle, tmp_path)
    start(bundle, tmp_path)
    assert [timings for _, timings in gpu.builds] == [b"", b""]
    assert "Version tag does not match" in caplog.text


def test_a_cache_that_cannot_be_written_costs_only_a_warning(gpu, bundle, tmp_path, caplog):
    (tmp_path / "file").touch()
    start(bundle, tmp_path / "file" / "engines")
    assert "the next start will build it again" in caplog.text


def test_a_home_that_the_cache_makes_is_private(tmp_path):
    EngineCache(tmp_path / "home" / "engines").write("engine", b"plan")
    assert (tmp_path / "home").stat().st_mode & 0o077 == 0


def test_the_cache_is_bounded(tmp_path):
    (tmp_path / ".cut-by-a-dead-battery.unfinished").touch()
    for number in range(KEPT_ENGINES + 3):
        EngineCache(tmp_path, number).write("engine", b"plan")
    assert len(list(tmp_path.iterdir())) == KEPT_ENGINES
    assert EngineCache(tmp_path, number).read("engine") == b"plan"


def test_a_clock_that_went_back_does_not_cost_the_engine_in_use(tmp_path):
    for number in range(KEPT_ENGINES):
        EngineCache(tmp_path, number).write("engine", b"plan")
    for path in tmp_path.iterdir():
        os.utime(path, (4e9, 4e9))
    EngineCache(tmp_path, 0).read("engine")
    for name in ("new", "newer"):
        EngineCache(tmp_path, name).write("engine", b"plan")
    assert all(EngineCache(tmp_path, key).read("engine") for key in (0, "new", "newer"))
