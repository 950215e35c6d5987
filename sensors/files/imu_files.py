"""Which files belong to one recording: a video, and an IMU log or a log for each sensor.

Names say which files go together. What each holds is taken from its content.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from owcl.sensors.files.logs.header import (
    SENSOR_IN_NAME,
    count_numbers,
    named_header,
    sensor_in_name,
    sensors_of,
)
from owcl.sensors.files.table import find_row, first_lines
from owcl.sensors.files.video.containers import is_sound_only
from owcl.sensors.files.video.frames import VIDEO_SUFFIXES

LOG_SUFFIXES = (".csv", ".tsv", ".gcsv", ".txt")
LABELS_SUFFIX = ".labels.csv"  # says what happens when in the recording of the same name
MAX_FILES_OF_AN_EXPORT = 64  # a larger folder holds many recordings, so only names can pair its files

_WHOLE = frozenset({"accel", "gyro"})
_ACCELERATION = {"total", "accel", "linear"}
_RATE_IN_NAME = re.compile(r"[ _-]\d+(?:\.\d+)?hz", re.I)  # each sensor's file may name its own

Logs = dict[Path, frozenset[str]]  # with the sensors that each holds


@dataclass
class Files:
    video: Path | None = None
    logs: list[Path] = field(default_factory=list)
    camera_folder: Path | None = None  # of pictures or videos that are named by their times
    left_out: list[str] = field(default_factory=list)
    has_both_sensors: bool = False  # as the logs' own headers show

    @property
    def main(self) -> Path:
        return self.video or self.logs[0]


def is_labels_file(path: Path) -> bool:
    return path.name.lower().endswith(LABELS_SUFFIX)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and path.is_file() and not is_sound_only(path)


def sensors_in(path: Path) -> frozenset[str] | None:
    """Empty for a file that holds something else. None if it cannot be told, as for bare numbers."""
    if path.suffix.lower() not in LOG_SUFFIXES or is_labels_file(path) or path.is_dir():
        return frozenset()
    lines = first_lines(path) if path.is_file() else []
    if header := named_header(lines):
        sensors = frozenset(sensors_of(path, header))
        if sensors or header.columns.width < 6:
            return (
                frozenset({"total"}) if sensors == {"accel"} and sensor_in_name(path) == "total" else sensors
            )
    could_be_both = find_row(lines[:20], lambda cells: count_numbers(cells) >= 6) is not None
    is_unreadable = (
        len(lines) < 3 or "\0" in lines[0] or (len(lines) > 20 and not find_row(lines[:20], _is_table))
    )
    is_notes = path.suffix.lower() == ".txt"
    return None if not is_notes and (could_be_both or is_unreadable or sensor_in_name(path)) else frozenset()


def _is_table(cells: list[str]) -> bool:
    return len(cells) > 1 and count_numbers(cells) > 0


def recordings_in(folder: Path) -> dict[str, Files]:
    """By name. `walk.mp4` goes with `walk.csv`, or else with `walk_acc.csv` and `walk_gyro.csv`."""
    return {name or folder.name: files for name, files in recordings_among(entries_of(folder)).items()}


def entries_of(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def recordings_among(paths: Iterable[Path]) -> dict[str, Files]:
    """Phone apps name the files after the sensors alone. Such a recording's name is empty."""
    found: dict[str, Files] = {}
    known: dict[Path, frozenset[str] | None] = {}
    for path in paths:
        if is_video(path):
            found.setdefault(path.stem, Files(path))
        elif (sensors := sensors_in(path)) != frozenset():
            known[path] = sensors
    groups: dict[str, Logs] = {}
    for path in sorted(
        known, key=lambda path: (known[path] is None, LOG_SUFFIXES.index(path.suffix.lower()))
    ):
        in_name = sensor_in_name(path)
        presumed = _WHOLE if in_name in (None, "imu") else frozenset({str(in_name)})
        groups.setdefault(path.stem if path.stem in found else _recording_name(path), {})[path] = (
            known[path] or presumed
        )
    _join_halves(groups)
    videos = list(found)
    for name, logs in groups.items():
        used = _needed(logs)
        if not name and len(videos) == 1 and videos[0] not in groups:
            name = videos[0]
        elif name not in videos and len(used) == 1:
            name = used[0].stem
        files = found.setdefault(name, Files())
        files.logs = used
        files.has_both_sensors = all(known[path] for path in used) and _is_whole(logs[path] for path in used)
        for path in logs:
            if path not in used and _is_whole([logs[path]]):
                found.setdefault(path.stem, Files(None, [path], has_both_sensors=bool(known[path])))
    return found


def _recording_name(path: Path) -> str:
    if not (sensor := SENSOR_IN_NAME.search(path.stem)):
        return path.stem
    return (path.stem[: sensor.start()] + _RATE_IN_NAME.sub("", path.stem[sensor.end() :])).strip(" _.-")


def _is_whole(holdings: Iterable[frozenset[str]]) -> bool:
    sensors = frozenset().union(*holdings)
    return "gyro" in sensors and not sensors.isdisjoint(_ACCELERATION)


def _join_halves(groups: dict[str, Logs]) -> None:
    """Logs that each lack a sensor, and repeat none, are one recording whatever their names."""
    if any(_is_whole(logs.values()) for logs in groups.values()):
        return
    joined = {path: sensors for logs in groups.values() for path, sensors in logs.items()}
    held = [sensor for sensors in joined.values() for sensor in sensors]
    if _is_whole(joined.values()) and len(held) == len(set(held)):
        groups.clear()
        groups[""] = joined


def _needed(logs: Logs) -> list[Path]:
    """The best source of acceleration, of gravity if that may be needed, and of angular rate."""
    gravity = [path for path in logs if "gravity" in logs[path]]

    def shortcomings(path: Path) -> tuple[bool, ...]:
        is_linear = "linear" in logs[path]
        is_whole = _is_whole([logs[path]])
        is_raw = "uncalibrated" in path.stem.lower()
        return not is_whole, is_linear and not gravity, is_raw, is_linear, "total" not in logs[path]

    used = sorted((path for path in logs if logs[path] & _ACCELERATION), key=shortcomings)[:1]
    if used and logs[used[0]].isdisjoint({"total", "gravity"}):
        used += gravity[:1]
    if not any("gyro" in logs[path] for path in used):
        used += sorted((path for path in logs if "gyro" in logs[path]), key=shortcomings)[:1]
    return used or list(logs)[:1]


def files_of(path: Path) -> Files:
    """A video with its logs. A log comes without the video, but with the other sensors' logs."""
    video = path if path.suffix.lower() in VIDEO_SUFFIXES else None
    log = path.with_suffix(".csv") if video else path
    sensors = sensors_in(log) if log.is_file() else frozenset()
    # The usual layouts need no listing of a folder that may hold thousands of clips.
    lacks_gravity = sensors and "linear" in sensors and "gravity" not in sensors
    if (sensors is None and not sensor_in_name(log)) or (
        sensors and _is_whole([sensors]) and not lacks_gravity
    ):
        files = Files(video, [log])
    else:
        files = _with_neighbours(path, video)
    if not video:
        suffixes = (spelling for suffix in VIDEO_SUFFIXES for spelling in (suffix, suffix.upper()))
        films = (path.with_name(_recording_name(path) + suffix) for suffix in suffixes)
        files.left_out += [f"{film.name} (give it instead, to use both)" for film in films if film.is_file()][
            :1
        ]
    return files


def _with_neighbours(path: Path, video: Path | None) -> Files:
    entries = entries_of(path.parent)
    if len(entries) > MAX_FILES_OF_AN_EXPORT:
        name = path.stem if video else _recording_name(path)
        entries = [each for each in entries if name in (each.stem, _recording_name(each))]
    recordings = list(recordings_among(entries).values())
    if not video:
        return Files(None, next((files.logs for files in recordings if path in files.logs), [path]))
    logs = next((files.logs for files in recordings if files.video and files.video.stem == path.stem), [])
    same_name = [each for each in entries if each.stem == path.stem and each.suffix.lower() in LOG_SUFFIXES]
    left_out = [f"{each.name} (no IMU columns)" for each in same_name if not logs]
    if not logs and sum(bool(files.video) for files in recordings) == 1:
        others = (log for files in recordings if files.has_both_sensors for log in files.logs)
        left_out += [f"{log.name} (name it as the video, to use both)" for log in others]
    return Files(path, logs, left_out=left_out)
