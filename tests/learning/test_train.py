import shutil
import time

import pytest
import torch

from owcl.errors import UserError
from owcl.learning.checkpoint import load_checkpoint
from owcl.learning.data import reading
from owcl.learning.train import train as train_task
from owcl.model.lessons import LESSONS
from owcl.sensors.files.imu_csv import HEADER
from tests import commands
from tests.learning.runs import accuracy, clips_of, train
from tests.tiny_models import clip_folder, tiny_backbone

pytestmark = pytest.mark.desktop

TUNED = {"training__tune_backbone": True, "training__epochs": 2}


@pytest.mark.parametrize("method", ["prototype", "mand", "er", "icarl", "derpp", "foster"])
def test_a_second_task_needs_no_old_data(
    method, first_task, second_task, first_task_again, small_cnn, tmp_path
):
    old_data = shutil.copytree(first_task, tmp_path / "old")
    first = train(old_data, tmp_path / "1.pt", method=method, backbone=small_cnn, training__epochs=15)
    assert accuracy(first, first_task_again) == 1
    shutil.rmtree(old_data)
    second = train(second_task, tmp_path / "2.pt", tmp_path / "1.pt")
    assert [(a.id, a.name) for a in second.activities] == list(enumerate(["nod", "read", "run", "sweep"]))
    assert accuracy(second, second_task) == 1
    assert accuracy(second, first_task_again) == 1
    assert {example.label for example in second.examples} == set(second.names)


def test_replay_keeps_what_finetune_forgets(tmp_path):
    old = clip_folder(tmp_path / "old", ["nod", "read"], camera=False)
    alike = clip_folder(tmp_path / "new", ["sweep", "type"], camera=False)  # they swing on the same axes
    kept = {}
    for method in ("finetune", "er"):
        train(old, tmp_path / f"{method}1.pt", method=method, training__epochs=20)
        kept[method] = accuracy(
            train(alike, tmp_path / f"{method}2.pt", tmp_path / f"{method}1.pt", training__epochs=40), old
        )
    assert kept["er"] == 1 and kept["finetune"] <= 0.5


@pytest.mark.parametrize("method", ["prototype", "mand"])
@pytest.mark.parametrize("sensor", ["camera", "imu"])
def test_one_sensor_is_enough(method, sensor, small_cnn, tmp_path):
    data = clip_folder(tmp_path / "data", camera=sensor == "camera", imu=sensor == "imu", rate_hz=10)
    backbone = small_cnn if sensor == "camera" else "never-loaded"
    learner = train(data, tmp_path / "a.pt", method=method, backbone=backbone, training__epochs=15)
    manifest = learner.deployable().manifest
    assert list(manifest.novelty) == [sensor] and (manifest.encoder is None) == (sensor == "imu")
    assert manifest.window.imu_bandwidth_hz == (5 if sensor == "imu" else 12.5)
    assert accuracy(learner, data) == 1


def test_clips_that_lack_a_sensor_teach_the_other(first_task, small_cnn, tmp_path):
    data = clip_folder(shutil.copytree(first_task, tmp_path / "data"), ["run"], camera=False)
    learner = train(data, tmp_path / "a.pt", method="mand", backbone=small_cnn, training__epochs=15)
    assert learner.logits(clips_of(data, learner)[-1]).keys() == {"acc", "gyro"}
    assert accuracy(learner, data) == 1


@pytest.mark.parametrize("method, keeps_images", [("icarl", True), ("finetune", False)])
def test_the_backbone_learns_in_mixed_precision_and_only_replay_keeps_images(
    method, keeps_images, first_task, second_task, small_cnn, tmp_path, monkeypatch
):
    precisions, convolve = set(), torch.nn.Conv2d.forward

    def watched(layer, x):
        precisions.add((y := convolve(layer, x)).dtype)
        return y

    monkeypatch.setattr(torch.nn.Conv2d, "forward", watched)
    first = train(
        first_task,
        tmp_path / "1.pt",
        method=method,
        backbone=small_cnn,
        training__mixed_precision=True,
        **TUNED,
    )
    second = train(second_task, tmp_path / "2.pt", tmp_path / "1.pt")
    assert torch.bfloat16 in precisions
    assert not torch.equal(*(next(learner.frame_network.parameters()) for learner in (first, second)))
    assert (b"JFIF" in (tmp_path / "2.pt").read_bytes()) == keeps_images
    assert {e.window.embeddings.shape for e in second.examples} == {(8, second.frame_network.embedding_size)}


def test_each_video_is_decoded_once_however_many_epochs(first_task, small_cnn, tmp_path, monkeypatch):
    read, windows_of = [], reading.windows_of
    monkeypatch.setattr(reading, "windows_of", lambda *args: read.append(1) or windows_of(*args))
    train(first_task, tmp_path / "a.pt", method="mand", backbone=small_cnn, **TUNED)
    assert len(read) == 8


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    data = clip_folder(tmp_path / "data", camera=False)
    config = tmp_path / "slow.yaml"
    config.write_text("method: mand\ntraining: {epochs: 30, save_every_s: 0}")
    out, saved = tmp_path / "killed.pt", tmp_path / "killed.pt.resume"
    arguments = ("owcl-train", data, "--out", out, "--config", config)
    with commands.start(*arguments) as process:
        while process.poll() is None and not saved.exists():
            time.sleep(0.005)
        process.kill()
    assert saved.exists() and not out.exists()
    assert "Resuming after epoch" in commands.run(*arguments).stderr
    assert not saved.exists()
    unbroken = train(data, tmp_path / "whole.pt", method="mand", training__epochs=30)
    torch.testing.assert_close(load_checkpoint(out).network.state_dict(), unbroken.network.state_dict())


def test_a_relabelled_clip_leaves_its_old_activity(first_task, small_cnn, tmp_path):
    train(first_task, tmp_path / "1.pt", method="mand", backbone=small_cnn, training__epochs=1)
    (tmp_path / "moved/READ").mkdir(parents=True)
    for path in first_task.glob("nod/nod[01].*"):
        shutil.copy(path, tmp_path / "moved/READ")
    learner = train(tmp_path / "moved", tmp_path / "1.pt", tmp_path / "1.pt")
    assert learner.names == ["nod", "read"]
    kept = [s.example for clip in (*learner.buffer.clips, *learner.held_out) for s in clip] + learner.examples
    assert {e.label for e in kept if e.clip.startswith(("nod0", "nod1"))} == {"read"}
    assert len(load_checkpoint(tmp_path / "1.pt.previous").card.tasks) == 1


@pytest.mark.parametrize(
    "flags, cause",
    [
        ({"method": "lwf"}, "no method 'lwf'"),
        ({"backbone": "no_such_model"}, "cannot load the backbone"),
        ({"method": "er", "buffer_size": 1}, "buffer_size must be at least"),
        ({"method": "mand", "training__sampling": "clip"}, "only for owcl-eval"),
        ({"method": "mand", "window__window_s": 0.8}, "24 IMU rows"),
    ],
)
def test_bad_settings_are_refused(flags, cause, first_task, small_cnn, tmp_path):
    with pytest.raises(UserError, match=cause):
        train(first_task, tmp_path / "a.pt", **{"backbone": small_cnn} | flags)
    assert not list(tmp_path.glob("*.pt*"))


def test_from_keeps_the_method_and_the_bandwidth(tmp_path):
    train(clip_folder(tmp_path / "slow", ["nod"], camera=False, rate_hz=10), tmp_path / "1.pt")
    fast = clip_folder(tmp_path / "fast", ["run"], camera=False)
    assert train(fast, tmp_path / "2.pt", tmp_path / "1.pt").settings.window.imu_bandwidth_hz == 5
    with pytest.raises(UserError, match="cannot change to mand"):
        train(fast, tmp_path / "3.pt", tmp_path / "1.pt", method="mand")


def test_a_home_is_learned_as_a_new_task(first_task, small_cnn, starter, tmp_path):
    train(first_task, tmp_path / "1.pt", method="mand", backbone=small_cnn, training__epochs=2)
    home, outing = (
        tmp_path / "home",
        clip_folder(tmp_path / "new", ["walk"], 1, seconds=10) / "walk/walk0.mp4",
    )
    commands.run("edge-run", "--replay", outing, "--model", starter.folder, "--home", home, "--label", "walk")
    learner = train(home, tmp_path / "2.pt", tmp_path / "1.pt")
    (clip,) = home.glob("clips/*.mcap")
    assert learner.names == ["nod", "read", "walk"]
    assert learner.deployable().archives[LESSONS]["clip"].tolist() == [clip.stem]
    assert {example.clip for example in learner.examples if example.label == "walk"} == {clip.stem}
    with pytest.raises(UserError, match="has learned every labelled clip"):
        train(home, tmp_path / "3.pt", tmp_path / "2.pt")


def test_from_takes_a_file_that_leaves_tuning_the_backbone_open(tmp_path):
    (config := tmp_path / "a.yaml").write_text("method: er\ntraining: {epochs: 1, tune_backbone: null}")
    out = tmp_path / "a.pt"
    for label, old in ("nod", None), ("run", out):
        train_task(
            clip_folder(tmp_path / label, [label], 1, camera=False), out, continue_from=old, config=config
        )
    assert load_checkpoint(out).names == ["nod", "run"]


def test_image_px_sets_the_encoders_input_where_the_backbone_allows_it(first_task, small_cnn, tmp_path):
    assert train(first_task, tmp_path / "a.pt", backbone=small_cnn, image_px=48).frame_network.image_px == 48
    vit = str(tiny_backbone(tmp_path / "vit", "test_vit"))
    with pytest.raises(UserError, match="takes only pictures of 32 pixels"):
        train(first_task, tmp_path / "b.pt", backbone=vit, image_px=48)


def test_a_fold_named_test_is_left_out_however_it_is_typed(tmp_path):
    data = clip_folder(tmp_path / "data", ["nod"], 2, camera=False)
    (data / "index.csv").write_text("clip,fold\nnod/nod0,Train\nnod/nod1,Test")
    assert {example.group for example in train(data, tmp_path / "a.pt").examples} == {"nod/nod0"}


def test_clips_of_one_name_with_a_stuck_imu_do_not_replace_each_other(small_cnn, tmp_path):
    out = tmp_path / "a.pt"
    for label, old in ("nod", None), ("run", out):
        folder = clip_folder(tmp_path / label, [label], 1, imu=False) / label
        (folder / f"{label}0.mp4").rename(folder / "take.mp4")
        rows = (f"{row / 50},0,0,9.81,0,0,0" for row in range(160))
        (folder / "take.csv").write_text("\n".join([HEADER, *rows]))
        learner = train(folder.parent, out, old, backbone=small_cnn)
    assert {example.label for example in learner.examples} == {"nod", "run"}
