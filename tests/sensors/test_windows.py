import numpy as np
import pytest

from owcl.model.window import WindowSpec
from owcl.sensors.inputs import Frame, ImuSamples, Tick
from owcl.sensors.timeline import merge
from owcl.sensors.windows import windows_of

SPEC = WindowSpec()
STRIDED = WindowSpec(frame_stride=2)


def as_it_is(jpeg, slot):
    return jpeg


def wave(t, hz):
    return np.sin(2 * np.pi * hz * t)[:, None] * np.ones(6)


def imu_windows(t, values, spec=SPEC):
    return list(windows_of(merge((), [ImuSamples(t.round(6), values)]), spec, as_it_is))


def numbered_frames(times):
    return [Frame(t, str(index).encode()) for index, t in enumerate(times)]


def test_decisions_fall_on_the_grid_and_each_sampled_frame_is_encoded_once():
    encoded = []
    frames = numbered_frames(np.arange(120) / 30)
    windows = list(
        windows_of(merge(frames, ()), SPEC, lambda jpeg, _: encoded.append(int(jpeg)) or int(jpeg))
    )
    assert [window.t for window in windows] == [3.2, 3.6, 4.0]
    assert encoded == list(range(0, 120, 12))
    assert windows[1].frames == encoded[1:9]


def test_the_next_frame_stands_in_for_a_damaged_one_and_the_last_for_an_empty_slot():
    frames = numbered_frames([0.0, 0.1, 0.4, 1.2, 1.6, 2.0, 2.4, 2.8, 3.1])
    (window,) = windows_of(merge(frames, ()), SPEC, lambda jpeg, _: int(jpeg) or None)
    assert window.frames == [1, 2, 2, 3, 4, 5, 6, 7]


def test_with_a_stride_the_first_frame_of_every_second_slot_is_sampled():
    sampled, frames = [], numbered_frames(np.arange(120) / 30)
    windows = list(
        windows_of(merge(frames, ()), STRIDED, lambda jpeg, _: sampled.append(int(jpeg)) or int(jpeg))
    )
    assert sampled == [0, 24, 48, 72, 96]
    assert [window.t for window in windows] == [3.2, 3.6, 4.0]
    assert windows[1].frames == [24, 24, 24, 48, 48, 72, 72, 96]  # nothing from before the window


def test_a_slow_camera_whose_frames_all_fall_between_the_strides_is_still_seen():
    (window,) = windows_of(merge(numbered_frames([0.7, 1.5, 2.3, 3.1]), ()), STRIDED, lambda jpeg, _: jpeg)
    assert sorted(set(window.frames)) == [b"0", b"1", b"2", b"3"]


def test_the_shortest_window_has_two_frames_whatever_the_stride():
    spec = WindowSpec(window_s=0.8, frame_stride=2)
    (window,) = windows_of(merge(numbered_frames([0.0, 0.4, 0.7]), ()), spec, lambda jpeg, _: jpeg)
    assert window.frames == [b"0", b"1"]


@pytest.mark.parametrize("rate_hz", [30, 200, 1000])
def test_a_window_in_a_stream_has_the_rows_that_it_would_have_alone(rate_hz):
    random = np.random.default_rng(rate_hz)
    t = np.cumsum(random.uniform(0.5, 1.5, 8 * rate_hz)) / rate_hz
    values = random.normal(size=(len(t), 6))
    windows = imu_windows(t, values)
    assert len(windows) > 10
    for window in windows:
        own = (window.t - 3.2 <= t.round(6)) & (t.round(6) < window.t)
        alone = imu_windows(t[own] - (window.t - 3.2), values[own])[0]
        np.testing.assert_allclose(window.imu, alone.imu, atol=1e-4)


@pytest.mark.parametrize("rate_hz", [25, 50, 200, 333, 1000])
def test_slow_motion_comes_through_at_any_rate(rate_hz):
    t = np.arange(0, 4, 1 / rate_hz)
    rows = imu_windows(t, wave(t, 1.5))[1].imu
    np.testing.assert_allclose(rows[3:-3], wave(0.42 + np.arange(80) / 25, 1.5)[3:-3], atol=0.03)


@pytest.mark.parametrize(
    ("rate_hz", "bandwidth_hz", "vibration_hz"),
    [(200, 12.5, 24), (200, 12.5, 77), (1000, 12.5, 199), (200, 5, 7)],
)
def test_vibration_above_the_bandwidth_does_not_alias(rate_hz, bandwidth_hz, vibration_hz):
    t = np.arange(0, 3.2, 1 / rate_hz)
    (window,) = imu_windows(t, wave(t, vibration_hz), WindowSpec(imu_bandwidth_hz=bandwidth_hz))
    assert np.sqrt(np.mean(window.imu**2)) < 0.025


def test_no_window_spans_a_gap():
    t = np.concatenate([np.arange(0, 4, 0.01), np.arange(4.3, 9, 0.01)])
    assert [window.t for window in imu_windows(t, wave(t, 1))] == [3.2, 3.6, 4.0, 7.6, 8.0, 8.4, 8.8]


def test_the_camera_carries_on_through_a_gap_in_the_imu():
    t = np.arange(0, 3.6, 0.01)
    inputs = merge(numbered_frames(np.arange(0, 4.4, 0.1)), [ImuSamples(t, wave(t, 1))])
    assert [window.imu is None for window in windows_of(inputs, SPEC, as_it_is)] == [False, False, True, True]


def test_a_short_clip_is_padded_into_one_window():
    t = np.arange(0, 2, 0.02)
    inputs = merge(numbered_frames([0.0, 0.5]), [ImuSamples(t, t[:, None] * np.ones(6))])
    (window,) = windows_of(inputs, SPEC, lambda jpeg, _: int(jpeg))
    assert window.frames == [0] + [1] * 7
    np.testing.assert_allclose(window.imu[60:], 1.98, atol=1e-3)


def test_windows_do_not_depend_on_how_samples_are_batched():
    random = np.random.default_rng(0)
    t = np.cumsum(random.uniform(0.004, 0.006, 1200)).round(6)
    values = random.normal(size=(len(t), 6))
    expected = [window.imu for window in imu_windows(t, values)]
    for _ in range(10):
        cuts = np.sort(random.choice(np.arange(1, len(t)), 30, replace=False))
        blocks = map(ImuSamples, np.split(t, cuts), np.split(values, cuts))
        inputs = [item for block in blocks for item in (block, Tick(block.t[-1]))] + [Tick(6.0)]
        np.testing.assert_array_equal([window.imu for window in windows_of(inputs, SPEC, as_it_is)], expected)


def test_a_silence_of_years_is_skipped():
    t = np.arange(0, 3.2, 0.01)
    t = np.concatenate([t, t + 4e8])
    assert [window.t for window in imu_windows(t, wave(t, 1))] == [3.2, 4e8 + 3.2]


def test_a_silence_is_skipped_though_what_follows_it_has_come():
    t = np.concatenate([np.arange(0, 3.2, 0.01), np.arange(0, 3.2, 0.01) + 4e8])
    inputs = [ImuSamples(t, wave(t, 1)), Frame(4e8 + 1, b"1"), Tick(4e8 + 3.2)]
    assert [window.t for window in windows_of(inputs, SPEC, lambda jpeg, _: int(jpeg))] == [3.2, 4e8 + 3.2]


def test_samples_that_share_one_time_are_held_like_any_other():
    (window,) = windows_of([ImuSamples(np.full(3, 0.5), np.ones((3, 6)))], SPEC, as_it_is)
    np.testing.assert_allclose(window.imu, 1, atol=1e-5)
