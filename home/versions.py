"""The list of a home's model versions. Replacing this one file is what changes the model."""

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from owcl.files import is_there, read_limited
from owcl.formats import VERSIONS, parse_stored
from owcl.model.bundle import FileName
from owcl.settings import Settings

MAX_VERSIONS_BYTES = 4 << 20

Origin = Literal["starter", "installed", "taught"]


class Version(Settings):
    number: int
    folder: FileName
    origin: Origin
    parent: int | None  # what was current before it, and is again after an undo
    wall_clock: float  # in Unix seconds; shown, never relied on


class Versions(Settings):
    format_version: int = VERSIONS["versions"]
    current: int | None = None
    kept: list[Version] = Field(default_factory=list)  # oldest first
    activity_ids: dict[str, int] = Field(default_factory=dict)
    next_activity_id: int = 0

    @model_validator(mode="after")
    def _current_is_kept(self) -> "Versions":
        if self.kept and not self.numbered(self.current):
            raise ValueError("the current version is not among those kept")
        return self

    def numbered(self, number: int | None) -> Version | None:
        return next((version for version in self.kept if version.number == number), None)


def read_versions(path: Path) -> Versions:
    if not is_there(path):
        return Versions()
    return parse_stored(Versions, "versions", read_limited(path, MAX_VERSIONS_BYTES), path)
