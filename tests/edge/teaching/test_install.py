import pytest

from owcl.edge.teaching.history import roll_back
from owcl.edge.teaching.importing import import_files
from owcl.edge.teaching.install import install
from owcl.edge.teaching.teach import teach
from owcl.errors import UserError
from owcl.home.clips.index import list_clips
from tests.edge.teaching.homes import SETTINGS, home_with, known, said, teach_clips, verdict
from tests.simulated import learned_bundle, starter_bundle, write_replay


@pytest.fixture(scope="module")
def other_encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    return learned_bundle(folder / "learned", starter_bundle(folder / "starter", cells=3), ["cycling"], 3)


def test_what_was_taught_survives_another_encoder_with_its_ids(home, other_encoder):
    before = home.current_model().manifest.activities
    notes = install(home, other_encoder.folder, SETTINGS)
    assert "taught here meanwhile" in said(notes)
    now = home.current_model()
    assert now.encoder_key == other_encoder.encoder_key
    assert [(a.name, a.id) for a in now.manifest.activities] == [
        ("cycling", 2),
        *((a.name, a.id) for a in before),
    ]
    assert [verdict(home, name).label for name in known(home)] == ["cycling", "reading", "walking"]


def test_clips_that_are_gone_carry_over_by_their_features_or_stop_the_install(home, starter, other_encoder):
    for clip in list_clips(home)[:3]:
        home.clip(clip.name).unlink()
    with pytest.raises(UserError, match="No example of “walking” is left"):
        install(home, other_encoder.folder, SETTINGS)
    assert len(list(home.models.iterdir())) == 4
    install(home, starter.folder, SETTINGS)
    assert verdict(home, "walking").label == "walking"
    assert "No longer known: “walking”" in said(install(home, other_encoder.folder, SETTINGS, force=True))


def test_a_bundle_that_has_learned_the_clips_is_installed_as_it_is(home):
    teach_clips(home, "sweeping")
    bundle = home.current_model()
    roll_back(home)
    assert not install(home, bundle.folder, SETTINGS).changes.learned
    assert home.current_model().version == bundle.version
    assert "Nothing new" in said(teach(home, SETTINGS))


def test_video_waits_under_an_imu_only_starter_until_the_camera_is_added(tmp_path):
    # The pooling encoder sees next to nothing, so video alone is told apart only by every frame's motion.
    starter = starter_bundle(tmp_path / "camera", frame_stride=1)
    home = home_with(tmp_path / "home", starter_bundle(tmp_path / "imu", camera=False))
    video = write_replay(tmp_path / "clip", [("sweeping", 4)])
    video.with_suffix(".csv").unlink()
    import_files(home, [video], "sweeping", SETTINGS)
    with pytest.raises(UserError, match="no IMU samples"):
        teach(home, SETTINGS)
    teach_clips(home, "walking")
    install(home, starter.folder, SETTINGS)
    teach(home, SETTINGS)
    assert known(home) == ["sweeping", "walking"]
    assert "camera+imu" in home.current_model().manifest.novelty
