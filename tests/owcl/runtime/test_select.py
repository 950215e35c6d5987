"""Which run-time and precision a graph gets, and the parity gate."""

import shutil
import sys
from contextlib import closing

import numpy as np
import pytest

from owcl.errors import UserError
from owcl.runtime.runner import RuntimeSettings
from owcl.runtime.select import open_runner
from tests.simulated import IMAGES, PRECISIONS, embedding_of, starter_bundle


def chosen(bundle, **settings):
    with closing(open_runner(bundle, "frame", RuntimeSettings(**settings), None)) as runner:
        found = runner.run({"image": IMAGES[1]})["embedding"]
    np.testing.assert_allclose(found, embedding_of(IMAGES[1]), atol=1e-3)
    name, precision = runner.description.split(", ")
    return name.split()[0], precision


def test_without_tensorrt_the_default_is_fp32_on_onnx_runtime_and_no_warning(bundle, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    assert chosen(bundle) == ("ONNX", "fp32")
    assert not caplog.text
    with pytest.raises(UserError, match=r"tensorrt does not import.*python3-libnvinfer"):
        chosen(bundle, backend="tensorrt")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ("TensorRT", "fp16")),
        ({"precision": "int8"}, ("TensorRT", "int8")),
        ({"precision": "fp32"}, ("TensorRT", "fp32")),
        ({"backend": "onnxruntime"}, ("ONNX", "fp32")),
        ({"backend": "onnxruntime", "precision": "int8"}, ("ONNX", "int8")),
    ],
)
def test_settings_choose(gpu, bundle, settings, expected):
    assert chosen(bundle, **settings) == expected


def test_a_precision_that_the_bundle_lacks_is_refused_only_if_asked_for(gpu, tmp_path):
    plain = starter_bundle(tmp_path / "plain")
    assert chosen(plain) == ("TensorRT", "fp32")
    with pytest.raises(UserError, match=r"no int8 graph.*--int8"):
        chosen(plain, precision="int8")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("zeros", "away from the bundle's reference"),
        ("skewed", "away from the bundle's reference"),
        ("nan", "not numbers"),
        ("parse", "UNSUPPORTED_NODE"),
        ("build", "OutOfMemory"),
        ("context", "execution context"),
        ("bind", "could not bind"),
        ("execute", "could not run"),
    ],
)
def test_a_bad_engine_gives_way_to_the_next_safer_precision(gpu, bundle, faults, caplog, fault, cause):
    faults(f"{fault}:frame.fp16.onnx")
    assert chosen(bundle) == ("TensorRT", "fp32")
    (warning,) = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert "REJECTED the fp16 engine" in warning and cause in warning and "\n" not in warning


def test_engines_that_return_zeros_end_in_onnx_runtime_loudly(gpu, bundle, faults, caplog):
    faults("zeros")
    assert chosen(bundle, precision="int8") == ("ONNX", "fp32")
    assert [name for name, _ in gpu.builds] == ["frame.int8.onnx", "frame.fp16.onnx", "frame.onnx"]
    assert caplog.text.count("REJECTED") == 3 and "FALLING BACK to ONNX Runtime" in caplog.text


@pytest.mark.parametrize("fault", ["execute", "nan"])
def test_an_engine_that_fails_later_gives_way_even_if_its_bundle_is_gone(
    gpu, bundle, faults, tmp_path, fault
):
    first = starter_bundle(tmp_path / "first", precisions=PRECISIONS)
    with closing(open_runner(first, "frame", RuntimeSettings(), None)):
        runner = open_runner(bundle, "frame", RuntimeSettings(), None)
    shutil.rmtree(first.folder)
    with closing(runner):
        faults(fault)
        for image in IMAGES:
            np.testing.assert_allclose(
                runner.run({"image": image})["embedding"], embedding_of(image), atol=1e-3
            )
        assert runner.description.startswith("ONNX") and not gpu.leftovers()


def test_an_explicit_tensorrt_stops_instead(gpu, bundle, faults):
    faults("zeros")
    with pytest.raises(UserError, match="no TensorRT engine of the frame graph works"):
        chosen(bundle, backend="tensorrt")


@pytest.mark.parametrize("lack", ["no usable GPU", "pycuda does not import", "too old"])
def test_an_unusable_tensorrt_is_named_once(gpu, bundle, faults, monkeypatch, caplog, lack):
    if "GPU" in lack:
        faults("no-gpu")
    elif "pycuda" in lack:
        monkeypatch.setitem(sys.modules, "pycuda", None)
    else:
        monkeypatch.setenv("STAND_IN_VERSION", "8.6.2")
    assert chosen(bundle) == ("ONNX", "fp32")
    assert caplog.text.count(lack) == 1
    with pytest.raises(UserError, match=lack):
        chosen(bundle, backend="tensorrt")


def test_a_graph_that_onnx_runtime_cannot_load_is_one_line(tmp_path, capfd):
    with pytest.raises(UserError, match=r"cannot load .*frame\.onnx.*Mystery.*Export") as refused:
        chosen(starter_bundle(tmp_path / "odd", operator="Mystery"), backend="onnxruntime")
    assert "\n" not in str(refused.value) and not capfd.readouterr().err
