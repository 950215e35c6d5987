"""The stand-in is only worth its tests if it is strict, and if its names are NVIDIA's."""

import enum
import inspect
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from owcl.runtime.engine import Engine
from owcl.runtime.nvidia import EngineError, import_libraries
from tests.simulated import IMAGES


def public_names(owner, prefix=()):
    """All that the product can call, since it runs on nothing else."""
    for name, value in vars(owner).items():
        imported = inspect.ismodule(value) or getattr(value, "__module__", "") == "pathlib"
        if not name.startswith("_") and not imported and value is not Path:
            yield (*prefix, name)
            if isinstance(value, enum.EnumMeta):
                yield from ((*prefix, name, member) for member in value.__members__)
            elif inspect.isclass(value):
                yield from public_names(value, (*prefix, name))


def test_every_name_exists_in_tensorrt_rtx(gpu):
    real = pytest.importorskip("tensorrt_rtx")
    names = list(public_names(import_libraries()[0]))
    assert ("IExecutionContext", "execute_async_v3") in names
    for path in names:
        reduce(getattr, path, real)


def test_every_name_is_in_the_installed_tensorrt_bindings(gpu):
    """They cannot be imported without NVIDIA's libraries, but they hold their names as text."""
    spec = find_spec("tensorrt_bindings")
    if not spec:
        pytest.skip("needs tensorrt-cu12-bindings or tensorrt-cu13-bindings")
    library = next(Path(spec.origin).parent.glob("tensorrt*.so")).read_bytes()
    names = {path[-1] for path in public_names(import_libraries()[0])}
    assert [name for name in names if name.encode() + b"\0" not in library] == []


@pytest.fixture
def engine(gpu, bundle):
    trt, cuda = import_libraries()
    cuda.Device(0).retain_primary_context().push()
    engine = Engine(trt, cuda)
    engine.load(b"older\0frame.onnx\0" + bundle.path("frame.onnx").read_bytes())
    yield engine
    engine.release()
    cuda.Context.pop()
    gpu.misuses.clear()


def misuse_in_run(engine):
    try:
        engine.run({"image": IMAGES[0]})
    except (RuntimeError, EngineError) as error:
        return str(error)


def test_it_fails_on_another_thread(engine):
    assert misuse_in_run(engine) is None
    with ThreadPoolExecutor(1) as pool:
        assert "another thread" in pool.submit(misuse_in_run, engine).result()


def test_it_fails_in_another_context(engine):
    context = engine._cuda.Context(primary=False)
    context.push()
    assert "not the primary" in misuse_in_run(engine)
    context.pop()


def test_it_fails_on_an_unset_address(engine):
    engine._context.set_tensor_address("embedding", 0)
    assert "unset" in misuse_in_run(engine)


def test_it_fails_on_a_wrong_size(engine):
    small = engine._cuda.mem_alloc(4)
    engine._context.set_tensor_address("embedding", int(small))
    assert "wrong size" in misuse_in_run(engine)


def test_it_fails_on_a_read_before_synchronising(engine):
    engine._stream.synchronize = lambda: None
    assert "not numbers" in misuse_in_run(engine)
    assert np.isnan(engine._outputs["embedding"].host).all()
