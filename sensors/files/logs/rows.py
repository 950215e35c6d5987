"""The numbers under an IMU log's header, a block of lines at a time."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from owcl.errors import UserError
from owcl.sensors.files.logs.header import count_numbers, find_header, is_number, sensors_of
from owcl.sensors.files.table import decimal_mark, line_blocks, parse_number, split_cells

SAMPLED_ROWS = 5000  # the clock and the layout are judged from these

_FEWEST_TO_SPLIT, _PARTS = 32, 8
# As spreadsheets show a cell that they could not work out or fit: #VALUE!, #N/A, #¡DIV/0!, ####.
_ERROR_CELL = re.compile(r"#[¡¿]?[^\W_a-z][^\s_a-z]*[!?]|#N/?[A-Z]|#{3,}")
_DEVICE = re.compile(r"device[ _]?(?:name|id|tag)|(?:mac[ _]?)?address", re.I)
_TIME_OF_DAY = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d{1,2})(?:([.,:_])(\d+))?\s*([ap]\.?m)?", re.I)


def time_of_day(cell: str) -> float:
    """Seconds since midnight. The date is left out, so its spelling cannot be misread."""
    found = _TIME_OF_DAY.search(cell)
    if not found:
        raise ValueError(cell)
    hours, minutes, seconds, mark, fraction, half = found.groups()
    if not hours and not fraction and (half or cell[: found.start()].strip()):
        hours, minutes, seconds = minutes, seconds, "0"  # after a date, 10:05 is hours and minutes
    hour = int(hours or 0)
    if half:
        hour = hour % 12 + 12 * (half[0] in "pP")
    # WitMotion's software puts a count of milliseconds after a colon.
    part = int(fraction[:9]) / 1000 if mark == ":" else float(f"0.{fraction or 0}")
    return hour * 3600 + int(minutes) * 60 + int(seconds) + part


def unix_time(cell: str) -> float | None:
    """Only a date that starts with its year is certain. Without a zone, the time is local."""
    if not (date := re.search(r"(20\d\d)[-/.](\d\d?)[-/.](\d\d?)", cell)):
        return None
    zone = re.search(r"(?:Z|[-+]\d\d:?\d\d)$", cell[date.end() :])
    text = f"{'-'.join(date.groups())} {zone[0] if zone else ''}".strip()
    try:
        midnight = datetime.strptime(text, "%Y-%m-%d %z" if zone else "%Y-%m-%d")
        return (midnight + timedelta(seconds=time_of_day(cell))).timestamp()
    except (ValueError, OverflowError):
        return None


class LogRows:
    """Its tables have a row's line number, then the columns asked for, with NaN where one is unreadable."""

    def __init__(self, path: Path, declared: str | None) -> None:
        self.path = path
        self.first_problem = ""  # with its line
        self.unreadable_time = ""
        self.expects_empty_cells = False  # where the sensors take turns, a row each
        blocks = self._line_blocks()
        lines = next(blocks, [])
        self.header = header = find_header(path, lines, declared)
        self.sensors = sensors_of(path, header)
        lines = lines[header.first_row :]
        self._is_all_sampled = len(lines) <= SAMPLED_ROWS and next(blocks, None) is None
        lines = lines[:SAMPLED_ROWS]
        rows = (split_cells(line, header.separator) for line in lines)
        first_rows = list(itertools.islice((cells for cells in rows if self._is_row(cells)), 20))
        if not first_rows:
            raise UserError(f"{path} has no rows under its header")
        self._narrowest = min(header.columns.width, Counter(map(len, first_rows)).most_common(1)[0][0])

        def cells_of(index: int) -> list[str]:
            return [row[index] for row in first_rows if index < len(row)]

        times = [index for index, _ in header.columns.times]
        self.times_of_day = {index for index in times if any(":" in cell for cell in cells_of(index))}
        self.first_time_of_day = next((cells_of(i)[0] for i in times if i in self.times_of_day), "")
        self.times = [i for i in times if i in self.times_of_day or any(map(is_number, cells_of(i)))]
        if times and not self.times and (cell := "".join(cells_of(times[0])[:1])):
            self.unreadable_time = (
                f"its column '{header.names[times[0]]}' holds {cell[:40]!r}, which is no time"
            )
        for index, name in enumerate(header.names):
            if _DEVICE.fullmatch(name) and len(devices := set(cells_of(index)) - {""}) > 1:
                raise UserError(
                    f"{path} mixes the rows of {len(devices)} devices, by its '{name}'. Keep those of one."
                )
        self._sampled = [*self.times, *(i for vector in self.sensors.values() for i in vector.indices)]
        self._decimal = self._decimal_mark(lines)
        self._sample = self._table(lines, header.first_row + 1, self._sampled)

    def sample(self, indices: list[int]) -> np.ndarray:
        """The first rows' table."""
        return self._sample[:, [0, *(1 + self._sampled.index(index) for index in indices)]]

    def tables(self, indices: list[int]) -> Iterator[np.ndarray]:
        if self._is_all_sampled and not self.first_problem:
            yield self.sample(indices)
            return
        self.first_problem, number = "", 1
        for lines in self._line_blocks():
            above = max(0, self.header.first_row + 1 - number)
            yield self._table(lines[above:], number + above, indices)
            number += len(lines)

    def scale(self, key: str) -> float | None:
        """A Gyroflow log gives its units as `tscale`, `ascale` and `gscale`, above its header."""
        if (text := self.header.facts.get(key)) is None:
            return None
        if not (is_number(text) and 0 < (scale := parse_number(text, ".")) < 1e6):
            raise UserError(f"{self.path}: {key} must be a number above 0")
        return scale

    def unused_columns(self, clock: int | None) -> list[str]:
        used = {clock, *(index for vector in self.sensors.values() for index in vector.indices)}
        return [name for index, name in enumerate(self.header.names) if index not in used and name.strip("_")]

    def mostly_unreadable(self) -> UserError:
        return UserError(
            f"{self.path}, {self.first_problem or 'its values are out of range'}. Most rows cannot be read."
        )

    def _line_blocks(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8-sig", errors="replace") as stream:
            yield from line_blocks(stream)

    def _decimal_mark(self, lines: list[str]) -> str:
        numeric = set(self._sampled) - self.times_of_day
        rows = (split_cells(line, self.header.separator) for line in lines if not line.startswith("#"))
        cells = (cell for row in rows for index, cell in enumerate(row) if index in numeric)
        try:
            return decimal_mark((cell for cell in cells if "." in cell or "," in cell), self.header.separator)
        except ValueError as error:
            raise UserError(f"{self.path}: {error}") from None

    def _is_row(self, cells: list[str]) -> bool:
        """Empty lines and comments are not. A row with an error in its first cell starts with # too."""
        if cells and cells[0].startswith("#"):
            is_full = len(cells) >= self.header.columns.width
            return (
                is_full
                and any(cells[1:])
                and bool(_ERROR_CELL.fullmatch(cells[0]) or count_numbers(cells) > 2)
            )
        return any(cells)

    def _table(self, lines: list[str], first_number: int, indices: list[int]) -> np.ndarray:
        numbers = np.arange(first_number, first_number + len(lines))
        if "" in lines:
            numbers, lines = numbers[list(map(bool, lines))], list(filter(None, lines))
        return self._rows(lines, numbers, indices)

    def _rows(self, lines: list[str], numbers: np.ndarray, indices: list[int]) -> np.ndarray:
        """A block with a bad line is split, so that only the lines around it are read one by one."""
        if lines and (table := self._clean_rows(lines, indices)) is not None:
            return np.column_stack([numbers, table])
        if len(lines) < _FEWEST_TO_SPLIT:
            rows = (
                self._row(line, number, indices) for line, number in zip(lines, numbers.tolist(), strict=True)
            )
            return np.array([row for row in rows if row]).reshape(-1, 1 + len(indices))
        size = math.ceil(len(lines) / _PARTS)
        parts = (slice(first, first + size) for first in range(0, len(lines), size))
        return np.concatenate([self._rows(lines[part], numbers[part], indices) for part in parts])

    def _clean_rows(self, lines: list[str], indices: list[int]) -> np.ndarray | None:
        """At numpy's speed, if every line is a whole row of plain numbers."""
        separator = self.header.separator
        if separator == " ":
            widths = set(map(len, map(str.split, lines)))
        elif "".join(lines).count(separator) == max(indices) * len(lines):
            widths = {max(indices) + 1}  # numpy refuses a shorter line, so none is longer
        else:
            widths = {count + 1 for count in set(map(str.count, lines, itertools.repeat(separator)))}
        ends_empty = max(widths) == self.header.widest + 1 and all(line.endswith(separator) for line in lines)
        if len(widths) > 1 or not self._narrowest <= min(widths) <= self.header.widest + ends_empty:
            return None
        if self._decimal == ",":
            if separator == "," or (not self.times_of_day and "." in "".join(lines)):
                return None
            lines = "\n".join(lines).replace(",", ".").split("\n")
        if self.expects_empty_cells and separator != " ":
            # Twice, because a match takes both of its separators.
            text, filled = "\n".join(lines) + "\n", f"{separator}nan{separator}"
            text = text.replace(separator * 2, filled).replace(separator * 2, filled)
            lines = text.replace(f"{separator}\n", f"{separator}nan\n").split("\n")[:-1]
        with suppress(ValueError):
            table = np.loadtxt(
                lines,
                delimiter=separator.strip(" ") or None,
                usecols=indices,
                converters=dict.fromkeys(self.times_of_day.intersection(indices), time_of_day) or None,
                quotechar='"',
                comments=None,
                encoding=None,
                ndmin=2,
            )
            if len(table) == len(lines) and (self.expects_empty_cells or np.isfinite(table).all()):
                return table
        return None

    def _row(self, line: str, number: int, indices: list[int]) -> list[float] | None:
        cells, widest = split_cells(line, self.header.separator), self.header.widest
        if not self._is_row(cells) or cells == self.header.names:
            return None
        if len(cells) < self._narrowest or any(cells[widest:]):
            self._note(number, f"it has {len(cells)} cells for {widest} columns")
            return [number] + [math.nan] * len(indices)
        return [
            number,
            *(self._number(cells[index] if index < len(cells) else "", index, number) for index in indices),
        ]

    def _number(self, cell: str, index: int, number: int) -> float:
        try:
            value = time_of_day(cell) if index in self.times_of_day else parse_number(cell, self._decimal)
        except ValueError:
            value = math.nan
        if math.isfinite(value):
            return value
        self._note(number, f"{self.header.names[index]} is {cell[:40]!r}, not a number")
        return math.nan

    def _note(self, number: int, problem: str) -> None:
        self.first_problem = self.first_problem or f"line {number}: {problem}"
