import os
import shutil
import socket

import pytest

from owcl.errors import UserError
from owcl.export.cli import export
from owcl.export.exporter import draft_bundle
from owcl.learning.deployable import Deployable
from owcl.learning.networks.backbone import FrameNetwork, Recipe
from owcl.model.bundle import DEFAULT_BACKBONE, EXAMPLES, Bundle
from owcl.model.examples import to_arrays
from tests.commands import events_of, refusal, run
from tests.stand_in.fixtures import environment

pytestmark = pytest.mark.desktop


def test_export_compiles_where_tensorrt_is_and_edge_run_takes_those_engines(trained, tmp_path):
    checkpoint, clips = trained("mand")
    home, out = ("--home", tmp_path / "home"), tmp_path / "bundle"
    made = run("owcl-export", checkpoint, "--out", out, "--int8", "--data", clips, *home, env=environment())
    assert made.stdout == f"{out}\n" and made.stderr.count("Building a TensorRT engine") == 3

    replay = ("--replay", clips / "run" / "run0.mp4", "--model", out, "--events", "-", *home)
    on_gpu = run("edge-run", *replay, env=environment())
    assert "TensorRT 10.3.0, fp16" in on_gpu.stderr and "Building" not in on_gpu.stderr
    fallen_back = run("edge-run", *replay, env=environment("zeros"))
    assert "FALLING BACK" in fallen_back.stderr
    (gpu_says,), (cpu_says,) = (events_of(result.stdout, "decision") for result in (on_gpu, fallen_back))
    assert gpu_says["label"] == cpu_says["label"]
    assert gpu_says["score"] == pytest.approx(cpu_says["score"], abs=0.02)
    assert "no TensorRT engine" in refusal(
        "edge-run", *replay, "--backend", "tensorrt", env=environment("zeros")
    )


def test_the_bare_command_reuses_an_equal_bundle_and_never_overwrites_another(trained, tmp_path, capsys):
    checkpoint = tmp_path / "model.pt"
    for kind in ("prototype", "prototype", "prototype-imu", "prototype"):
        export(shutil.copy(trained(kind)[0], checkpoint))
    names = [os.path.relpath(line, tmp_path) for line in capsys.readouterr().out.splitlines()]
    assert names == ["model.bundle", "model.bundle", "model-2.bundle", "model.bundle"]
    assert Bundle.open(tmp_path / "model.bundle").manifest.encoder


def test_the_same_backbone_gives_the_same_frame_graph(exported):
    assert exported("prototype").encoder_key == exported("mand").encoder_key
    assert exported("prototype").encoder_key != exported("prototype-vit").encoder_key


def test_the_starter_made_without_torch_shares_the_desktops_embeddings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(starter=True)
    starter = Bundle.open(tmp_path / "starter.bundle")
    # Export refuses a graph that differs from torch's own outputs.
    trained = Deployable(starter.manifest, FrameNetwork(DEFAULT_BACKBONE), None, {EXAMPLES: to_arrays([])})
    assert draft_bundle(trained, tmp_path).encoder_key == starter.encoder_key
    assert "fp16" in starter.manifest.graphs["frame"].files and not starter.manifest.activities


def test_the_default_backbone_as_0_2_stored_it_is_exported_whole(starter, tmp_path):
    recipe = FrameNetwork(DEFAULT_BACKBONE).recipe.model_dump(exclude={"pools_centre"})
    network = FrameNetwork(Recipe(**recipe | {"image_px": 224}))
    assert (network.image_px, network.embedding_size) == (224, 1280)
    manifest = starter.manifest.model_copy(update={"encoder": network.encoder, "graphs": {}, "hashes": {}})
    # Export refuses a graph that differs from torch's own outputs.
    bundle = draft_bundle(Deployable(manifest, network, None, {EXAMPLES: to_arrays([])}), tmp_path)
    assert bundle.manifest.encoder == network.encoder


def test_without_the_hub_the_starter_is_refused_with_no_retries(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and never listening
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        result = run("owcl-export", "--starter", "--out", tmp_path / "out", expect=2, env=os.environ | hub)
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: cannot download") and not (tmp_path / "out").exists()


def test_mistakes_in_the_arguments_are_refused_before_any_work(tmp_path):
    (tmp_path / "kept").write_text("mine")
    assert "either a checkpoint or --starter" in refusal("owcl-export")
    assert "either a checkpoint or --starter" in refusal("owcl-export", "a.pt", "--starter")
    assert "Add --data" in refusal("owcl-export", "a.pt", "--int8")
    assert "never overwritten" in refusal("owcl-export", "a.pt", "--out", tmp_path)
    assert (tmp_path / "kept").read_text() == "mine"


def test_data_that_cannot_serve_is_refused_and_nothing_is_written(trained, tmp_path):
    imu_model, imu_clips = trained("prototype-imu")
    with pytest.raises(UserError, match="has video"):
        export(trained("prototype")[0], tmp_path / "out", data=imu_clips)
    with pytest.raises(UserError, match="no frame encoder"):
        export(imu_model, tmp_path / "out", int8=True, data=imu_clips)
    assert not (tmp_path / "out").exists()
