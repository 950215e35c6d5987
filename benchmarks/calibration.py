"""How well `edge-calibrate` recovers what is known: shifts put into real logs, and simulated truths."""

import json
import resource
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.processes import command
from owcl.calibration.imu import calibrate_imu
from owcl.cli import run_command
from owcl.edge.calibrate.sync import offset_of_recording
from owcl.errors import UserError
from owcl.sensors.files.video.frames import read_pictures
from owcl.sensors.imu.settings import ImuSettings
from owcl.sensors.simulator.motion import ACTIVITIES
from owcl.sensors.simulator.wearer import Wearer
from tests.calibration.poses import UNITS, degrees_between, guided_take, in_units

SHIFTS_S = (-0.5, -0.2371, -0.011, 0.0043, 0.1666, 0.5)


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def real_recording(video: Path, folder: Path) -> str:
    header, *rows = video.with_suffix(".csv").read_text().splitlines()
    (folder / video.name).symlink_to(video.absolute())
    duration_s = max(t for t, _ in read_pictures(video, 1000))
    started = time.process_time()
    found = offset_of_recording(video, ImuSettings())
    work_s, errors, command_s = time.process_time() - started, [], []
    for shift_s in SHIFTS_S:
        shifted = (f"{float(t) + shift_s:.6f},{rest}" for t, rest in (row.split(",", 1) for row in rows))
        (folder / video.name).with_suffix(".csv").write_text("\n".join([header, *shifted]))
        started = _children_cpu_s()
        offset_s = json.loads(command("edge-calibrate", "sync", folder / video.name, "--json"))["offset_s"]
        command_s.append(_children_cpu_s() - started)
        errors.append(abs(offset_s - found.offset_s - shift_s))
    return (
        f"{video.name} ({duration_s:.1f} s): offset {found.offset_s * 1000:+.1f} ms, confidence "
        f"{found.confidence:.2f}, shifts within {max(errors) * 1000:.2f} ms; in CPU time "
        f"{duration_s / work_s:.1f}x real time, {duration_s / np.median(command_s):.1f}x with start-up"
    )


def simulated_offsets(activity: str, folder: Path) -> str:
    errors, refused = [], 0
    for seed, true_s in enumerate((-0.31, 0.0, 0.0472, 0.25)):
        wearer = Wearer([(activity, 10)], seed)
        wearer.write_video(folder / "take.mp4", fps=30, offset_s=true_s)
        wearer.write_csv(folder / "take.csv")
        try:
            errors.append(abs(offset_of_recording(folder / "take.mp4", ImuSettings()).offset_s - true_s))
        except UserError:
            refused += 1
    return f"simulated {activity}: within {max(errors, default=np.nan) * 1000:.2f} ms, {refused} of 4 refused"


def simulated_poses(takes: int) -> str:
    errors, right_units = [], 0
    for seed in range(1000, 1000 + takes):
        take, units = guided_take(seed, rate_hz=(10, 50, 200)[seed % 3]), UNITS[seed % len(UNITS)]
        fit = calibrate_imu(take.t, in_units(take, *units), {"accel": None, "gyro": None})
        errors.append(degrees_between(fit.rotation, take.rotation))
        right_units += (fit.gyro_unit, fit.gyro_gain) == (units[1], 1)
    return (
        f"simulated poses: mounting within {np.median(errors):.2f} degrees (median), {max(errors):.2f} at "
        f"worst; the gyroscope's unit right in {right_units} of {takes}"
    )


def calibration(data: Annotated[Path, typer.Argument(envvar="OWCL_DATA")], takes: int = 200) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for video in sorted((data / "sync").glob("*.mp4")):
            print(real_recording(video, Path(folder)), flush=True)
        for activity in ACTIVITIES:
            print(simulated_offsets(activity, Path(folder)), flush=True)
    print(simulated_poses(takes))


if __name__ == "__main__":
    run_command(calibration)
