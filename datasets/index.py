"""A data set's index.csv, which chooses its clips and gives their labels, times, groups and folds."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from owcl.datasets.rows import Sheet, read_sheet, typed_key
from owcl.datasets.spans import LABEL_TITLES, TIME_COLUMNS, Span, times_in, without_overlaps
from owcl.errors import UserError
from owcl.log import log
from owcl.novelty.origin import Origin
from owcl.sensors.files.imu_files import LOG_SUFFIXES
from owcl.sensors.files.table import parse_number
from owcl.sensors.files.video.frames import VIDEO_SUFFIXES

INDEX = "index.csv"

_COLUMNS = {
    "clip": ("clip", "file", "path"),
    "label": LABEL_TITLES,
    "group": ("group", "subject", "person", "participant"),
    "fold": ("fold",),
    **TIME_COLUMNS,
}
_SUFFIXES = (*VIDEO_SUFFIXES, *LOG_SUFFIXES, ".mcap")


@dataclass(frozen=True)
class Listing:
    name: str  # of the recording, within its data set
    label: str
    group: str
    fold: str | None = None
    span: tuple[float, float] | None = None
    origin: Origin = "files"


def read_index(index: Path, names: Collection[str], spans: Mapping[str, list[Span]]) -> list[Listing]:
    """`names` are the data set's recordings. One that has `spans` gives a clip for each of them."""
    sheet = read_sheet(index, _COLUMNS, ("clip",))
    if sheet is None:
        raise UserError(f"{index} has no header with a column 'clip'. Start it with: clip,label,group,fold")
    rows = _rows_by_recording(sheet, names)
    if not rows:
        raise UserError(f"{index} lists none of the clips in its folder. Name them as in {min(names)}.")
    if unlisted := [name for name in names if name not in rows and ("/" in name or name in spans)]:
        log.info(f"{index} does not list {len(unlisted)} of the clips, so they are left out")
    return [listing for name in sorted(rows) for listing in _of_recording(sheet, rows[name], spans.get(name))]


def _rows_by_recording(sheet: Sheet, names: Collection[str]) -> dict[str, list[tuple[int, Listing]]]:
    """Rows of folders that are not there are passed over, so that a subset can keep the index."""
    by_key = {typed_key(name): name for name in names}
    folders = {typed_key(folder): folder for name in names if (folder := name.rpartition("/")[0])}
    spellings = {("label", key): folder for key, folder in folders.items()}
    found, passed_over = defaultdict(list), 0
    for (line, row), span in zip(sheet.rows, times_in(sheet), strict=True):
        typed = PurePosixPath(row["clip"].replace("\\", "/"))
        if (name := _recording_named(typed, row.get("label", ""), names, by_key)) is None:
            if typed.parent.name and typed_key(typed.parent.name) not in folders:
                passed_over += 1
                continue
            raise sheet.problem(line, f"there is no clip '{row['clip']}'. Correct or remove the row.")
        for column in ("group", "fold"):
            if row.get(column) == "":
                raise sheet.problem(line, f"its {column} is empty. Fill it in on every row.")
        label, group, fold = (
            spellings.setdefault((column, typed_key(row[column])), row[column]) if row.get(column) else ""
            for column in ("label", "group", "fold")
        )
        with suppress(ValueError):  # 1, 01 and 1.0 are one fold
            fold = f"{parse_number(fold, '.'):g}"
        origin: Origin = "groups" if group else "files"
        found[name].append((line, Listing(name, label, group or name, fold or None, span, origin)))
    if found and passed_over:
        log.info(f"{sheet.path}: passed over {passed_over} rows whose label folders are not here")
    return found


def _recording_named(
    typed: PurePosixPath, label: str, names: Collection[str], by_key: Mapping[str, str]
) -> str | None:
    stem = typed.stem if typed.suffix.lower() in _SUFFIXES else typed.name
    places = [f"{typed.parent.name}/"] if typed.parent.name else [f"{label}/", ""]
    options = [place + name for place in places for name in (typed.name, stem)]
    exact = next((option for option in options if option in names), None)
    return exact or next(filter(None, (by_key.get(typed_key(option)) for option in options)), None)


def _of_recording(sheet: Sheet, rows: list[tuple[int, Listing]], spans: list[Span] | None) -> list[Listing]:
    """Its rows with times if it has any; else the spans of its file of labels; else all of it."""
    first = rows[0][1]
    folder = first.name.rpartition("/")[0]
    timed = all(row.span for _, row in rows)
    if not timed:
        for line, row in rows:
            if row != first:
                raise sheet.problem(line, f"'{row.name}' is listed again with other values. Keep one row.")
        if spans:
            return [replace(first, label=label, span=(start, end)) for start, end, label in spans]
    for line, row in rows:
        if not row.label and not folder:
            raise sheet.problem(line, f"'{row.name}' has no label. Add one, or a {row.name}.labels.csv.")
    if not timed:
        return [replace(first, label=first.label or folder)]
    labelled = [(line, Span(*row.span, row.label or folder)) for line, row in rows if row.span]
    by_end = {row.span[1]: row for _, row in rows if row.span}  # joining and trimming keep a row's end
    return [
        replace(by_end[end], label=label, span=(start, end))
        for start, end, label in without_overlaps(labelled, sheet)
    ]
