"""A device that has no torch, and could not reach the hub at its first run."""

import os
from pathlib import Path

import pytest

from owcl.edge.settings import RunSettings
from owcl.edge.teaching.install import add_camera, install
from owcl.errors import UserError
from owcl.home.folder import Home
from owcl.model.bundle import DEFAULT_BACKBONE
from owcl.model.hub import hub_client
from tests.commands import refusal, run
from tests.simulated import learned_bundle, starter_bundle, write_replay


def test_the_command_that_the_first_run_names_adds_the_camera_and_keeps_what_was_taught(tmp_path):
    weights = hub_client().hf_hub_download(DEFAULT_BACKBONE, "model.safetensors")
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    home = Home(tmp_path / "home")
    device = {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")])),
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path),
        "OWCL_HOME": str(home.folder),
    }
    options = {"env": os.environ | device}
    walk = write_replay(tmp_path / "walk", [("walking", 4)])
    assert "edge-teach --add-camera" in run("edge-teach", "--label", "walking", walk, **options).stderr
    assert "--weights FOLDER" in refusal("edge-teach", "--add-camera", **options)
    assert not home.current_model().manifest.encoder

    run("edge-teach", "--add-camera", "--weights", Path(weights).parent, **options)
    model = home.current_model().manifest
    assert [activity.name for activity in model.activities] == ["walking"] and "camera+imu" in model.novelty
    assert add_camera(home, None, RunSettings()) is None


def test_other_weights_and_a_model_that_would_lose_its_activities_are_refused(tmp_path):
    home = Home(tmp_path / "home")
    (tmp_path / "model.safetensors").write_text("<html>")
    with pytest.raises(UserError, match="damaged, or holds another network"):
        add_camera(home, tmp_path, RunSettings())
    trained = learned_bundle(tmp_path / "trained", starter_bundle(tmp_path / "imu", camera=False))
    install(home, trained.folder, RunSettings())
    with pytest.raises(UserError, match="would be lost"):
        add_camera(home, None, RunSettings())
