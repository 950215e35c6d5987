"""Neither deciding many windows at once nor cutting a clip out of a stream changes a decision."""

from contextlib import closing

import numpy as np
import pytest

from owcl.datasets.excerpts import Excerpts
from owcl.edge.loop import Loop
from owcl.errors import UserError
from owcl.recognition.recogniser import Recogniser
from owcl.sensors.inputs import Frame, ImuSamples, Tick
from owcl.sensors.recording.format import RecordingInfo
from owcl.sensors.recording.reader import Recording
from owcl.sensors.recording.writer import RecordingWriter
from owcl.stretches.signature import has_sensors, signatures_of
from tests.edge.running import ON_THE_CPU, simulate


def steps_of(bundle, inputs, stored=False):
    with closing(Recogniser(bundle, ON_THE_CPU)) as recogniser:
        yield from Loop(recogniser).steps(inputs, stored)


def decisions_of(bundle, inputs):
    return [decision for step in steps_of(bundle, inputs) for decision in step.decisions]


def rough_imu(seed):
    """Samples come late, go missing, stick, turn upside down and change their rate."""
    random, late = np.random.default_rng(seed), []
    for item in simulate([("walking", 20), ("cycling", 20), ("sweeping", 20)], fps=2.5):
        if isinstance(item, ImuSamples):
            t, values, at = item.t, item.values, item.t[0]
            if 10 < at < 15:
                values = values * [1, -1, -1, 1, -1, -1]
            elif 20 < at < 24:
                values = np.ones_like(values)
            elif 40 < at < 45:
                t = np.linspace(t[0], t[-1], 400)
                values = np.column_stack([np.interp(t, item.t, axis) for axis in values.T])
            if not 30 < at < 34:
                on_time = len(t) - random.choice([0, 0, 0, 2, 9])
                yield from late
                yield ImuSamples(t[:on_time], values[:on_time])
                late = [ImuSamples(t[on_time:], values[on_time:])] if on_time < len(t) else []
        elif isinstance(item, Tick) or 50 < item.t < 54:
            yield item


@pytest.mark.parametrize("seed", range(2))
def test_a_stored_input_gives_the_very_steps_of_a_live_one(learned, seed):
    inputs = list(rough_imu(seed))
    one_by_one, together = (
        [
            (
                step.t,
                [(d.t, d.verdict, d.verdict.signature.tobytes(), d.window.degraded) for d in step.decisions],
            )
            for step in steps
        ]
        for steps in (steps_of(learned, inputs), steps_of(learned, inputs, stored=True))
    )
    assert sum(len(decisions) for _, decisions in together) > 50
    assert together == one_by_one


def test_the_steps_before_the_damage_in_a_stored_input_are_decided(learned):
    def damaged():
        yield from (item for item in simulate([("walking", 6)]) if not isinstance(item, Frame))
        raise UserError("cut short")

    seen = []
    with pytest.raises(UserError, match="cut short"):
        seen.extend(decision.t for step in steps_of(learned, damaged(), True) for decision in step.decisions)
    assert seen == pytest.approx(np.arange(3.2, 6.1, 0.4))


@pytest.mark.parametrize("model", ["starter", "learned"])
def test_a_verdict_has_its_windows_signature(model, request):
    (decision,) = decisions_of(request.getfixturevalue(model), simulate([("walking", 3.2)]))
    np.testing.assert_equal(decision.verdict.signature, signatures_of([decision.window])[0])
    assert has_sensors(decision.verdict.signature).all()


@pytest.mark.parametrize("start", [0.4, 1.2, 2.8])
def test_a_part_of_a_part_of_a_stream_has_its_key_frames(starter, tmp_path, start):
    inputs = list(simulate([("walking", 10)]))
    writer = RecordingWriter(tmp_path / "clip.mcap", RecordingInfo(origin_ns=10**9, run="", model=""), start)
    writer.write(item for item in inputs if np.min(item.t) >= start)
    writer.finish()
    whole = [decision.window.embeddings for decision in decisions_of(starter, inputs)]
    for part in Recording(writer.path), Excerpts().inputs(writer.path, 0.8, 10):
        embeddings = [decision.window.embeddings for decision in decisions_of(starter, part)]
        assert len(embeddings) > 8
        np.testing.assert_array_equal(embeddings, whole[-len(embeddings) :])
