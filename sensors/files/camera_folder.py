"""A camera as a folder of pictures or videos with their times: EuRoC's cam0, Sensor Logger's Camera."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from owcl.errors import UserError
from owcl.files import read_limited
from owcl.model.jpeg import compress
from owcl.sensors.files.imu.track import Losses
from owcl.sensors.files.logs.clocks import UNIX_TIMES_S
from owcl.sensors.files.pictures import IMAGE_SUFFIXES, MAX_IMAGE_BYTES, decode_picture
from owcl.sensors.files.table import find_row, first_lines, line_blocks, split_cells
from owcl.sensors.files.video.frames import VIDEO_SUFFIXES, read_video
from owcl.sensors.grid import RateCap
from owcl.sensors.imu.names import read_label
from owcl.sensors.inputs import Frame

_TIME = re.compile(r"\d{1,19}(?:\.\d{1,9})?")
_LIST = "data.csv"


def camera_folder_in(folder: Path) -> Path | None:
    """`folder`, if its list or its files' names give each picture a time."""
    if (folder / _LIST).is_file() and (folder / "data").is_dir():
        return folder if _first_listed(folder) else None
    return folder if any(_time_in_name(path) for path in folder.iterdir()) else None


def _time_in_name(path: Path) -> float | None:
    """Unix time, in any unit. Smaller numbers count the pictures, and give no time."""
    if path.suffix.lower() not in (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES) or not _TIME.fullmatch(path.stem):
        return None
    times = (float(path.stem) / per_second for per_second in (1, 1e3, 1e6, 1e9))
    return next((t for t in times if UNIX_TIMES_S[0] < t < UNIX_TIMES_S[1]), None)


def _is_listing(cells: list[str]) -> bool:
    return len(cells) > 1 and bool(_TIME.fullmatch(cells[0])) and cells[1].lower().endswith(IMAGE_SUFFIXES)


def _first_listed(folder: Path) -> tuple[int, str] | None:
    return find_row(first_lines(folder / _LIST), _is_listing)


class CameraFolder:
    def __init__(self, folder: Path) -> None:
        self._unlisted = 0
        if (folder / "data").is_dir() and (folder / _LIST).is_file():
            self._entries = sorted(self._listed(folder))
        else:
            self._entries = sorted((t, path) for path in folder.iterdir() if (t := _time_in_name(path)))
        if not self._entries:
            raise UserError(f"{folder} holds no pictures with times")
        self.first_t, self.last_t = self._entries[0][0], self._entries[-1][0]
        self.is_unix_time = self.first_t > UNIX_TIMES_S[0]

    def _listed(self, folder: Path) -> Iterator[tuple[float, Path]]:
        first, separator = _first_listed(folder) or (0, ",")
        title = split_cells("".join(first_lines(folder / _LIST)[max(0, first - 1) : first]), separator)
        unit = read_label("".join(title[:1])).unit_of("time") or 1e-9
        with (folder / _LIST).open(encoding="utf-8-sig", errors="replace") as stream:
            for number, line in enumerate(line for block in line_blocks(stream) for line in block):
                if _is_listing(cells := split_cells(line, separator)):
                    yield float(cells[0]) * unit, folder / "data" / Path(cells[1]).name
                elif number > first and any(cells) and not line.startswith("#"):
                    self._unlisted += 1

    def frames(self, max_fps: float, origin_t: float, losses: Losses) -> Iterator[Frame]:
        """With times from `origin_t`."""
        losses.add(self._unlisted, f"rows of {_LIST} that name no time and picture")
        rate_cap = RateCap(max_fps)
        for start_t, path in self._entries:
            t = round(start_t - origin_t, 6)
            if path.suffix.lower() in VIDEO_SUFFIXES:
                yield from (each for each in read_video(path, max_fps, losses, t) if rate_cap.admits(each.t))
            elif rate_cap.admits(t):
                if (picture := _picture(path)) is None:
                    losses.add(1, f"pictures that are missing or damaged, first {path.name}")
                else:
                    yield Frame(t, compress(picture))


def _picture(path: Path) -> np.ndarray | None:
    try:
        return decode_picture(read_limited(path, MAX_IMAGE_BYTES))
    except (UserError, OSError, ValueError):
        return None
