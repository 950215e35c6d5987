"""A home: the owner-only folder of plain files that holds one wearable's clips, labels and models."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

from owcl.errors import UserError
from owcl.files import is_there, read_limited, write_atomically
from owcl.formats import VERSIONS, parse_stored
from owcl.home.versions import read_versions
from owcl.model.bundle import Bundle
from owcl.settings import Settings

MARKER = "home.json"
CLIP_SUFFIX = ".mcap"


class _Marker(Settings):
    format_version: int = VERSIONS["home"]


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def locate(cls, folder: Path | None) -> "Home":
        """The given folder, else OWCL_HOME, else the platform's data folder. Nothing is created."""
        chosen = folder or os.environ.get("OWCL_HOME") or platformdirs.user_data_path("owcl-edge")
        home = cls(Path(chosen).expanduser().absolute())
        marker = home.folder / MARKER
        if is_there(marker):
            parse_stored(_Marker, "home", read_limited(marker, 4096), marker)
        elif home.folder.exists() and not home.folder.is_dir():
            raise UserError(f"the home {home.folder} is a file. Give a folder.")
        return home

    def create(self) -> "Home":
        for folder in (self.folder, self.clips, self.models, self.engines, self.run):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (self.folder / MARKER).exists():
            write_atomically(self.folder / MARKER, _Marker().model_dump_json().encode())
        return self

    @property
    def clips(self) -> Path:
        return self.folder / "clips"

    def clip(self, name: str) -> Path:
        return self.clips / (name + CLIP_SUFFIX)

    @property
    def labels(self) -> Path:
        return self.folder / "labels.json"

    @cached_property  # a run looks at it for every step
    def erased(self) -> Path:
        return self.folder / "erased.json"

    @property
    def models(self) -> Path:
        return self.folder / "models"

    @property
    def versions(self) -> Path:
        return self.models / "versions.json"

    @property
    def engines(self) -> Path:
        return self.folder / "engines"

    @property
    def journal(self) -> Path:
        return self.folder / "journal.db"

    @property
    def profile(self) -> Path:
        return self.folder / "profile.json"

    @property
    def pause_marker(self) -> Path:
        """While this file exists, nothing is saved."""
        return self.folder / "paused"

    @property
    def run(self) -> Path:
        """What a running loop shares with other processes."""
        return self.folder / "run"

    def current_folder(self) -> Path | None:
        versions = read_versions(self.versions)
        current = versions.numbered(versions.current)
        return self.models / current.folder if current else None

    def current_model(self) -> Bundle | None:
        folder = self.current_folder()
        try:
            return Bundle.open(folder) if folder else None
        except UserError as error:
            raise UserError(f"{error} To go back a version: edge-teach --undo") from None
