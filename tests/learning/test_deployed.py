"""An exported MAND bundle, run by `edge-run`, against the learner that it came from."""

import pytest

from tests.learning.deployed import assert_same_on_real_clips, assert_same_with_each_set_of_sensors, exported
from tests.learning.runs import train

pytestmark = pytest.mark.desktop


def test_scores_match_with_both_sensors_and_with_each_alone(first_task, small_cnn, tmp_path):
    learner = train(first_task, tmp_path / "a.pt", method="mand", backbone=small_cnn, training__epochs=10)
    assert_same_with_each_set_of_sensors(learner, exported(learner, tmp_path / "export"), tmp_path / "new")


def test_scores_match_on_real_clips(real_data, small_cnn, tmp_path):
    assert_same_on_real_clips(real_data, tmp_path, method="mand", backbone=small_cnn, training__epochs=10)
