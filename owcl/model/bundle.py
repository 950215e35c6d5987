"""A bundle: the immutable folder that holds one model version."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal
from zipfile import BadZipFile, ZipFile

import numpy as np
from pydantic import Field

from owcl.errors import UserError
from owcl.files import atomic_folder, is_there, read_limited, sha256_of
from owcl.formats import VERSIONS, parse_stored
from owcl.model.window import Sensors, WindowSpec
from owcl.novelty.rule import NoveltyRule
from owcl.settings import Settings

DEFAULT_BACKBONE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
DEFAULT_IMAGE_PX = 160  # half the work of its own 224. `benchmarks.sampling` shows what that costs.
MANIFEST = "manifest.json"
PROTOTYPES = "prototypes.npz"
EXAMPLES = "examples.npz"
FRAME_GRAPH = "frame"
WINDOW_GRAPH = "window"
MAX_MANIFEST_BYTES = 1 << 20
MAX_ARRAYS_BYTES = 2 << 30  # the examples of about 1,800 activities

# A plain name, so that a manifest cannot point outside its folder.
FileName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
Precision = Literal["fp32", "fp16", "int8"]
Arrays = Mapping[str, np.ndarray]


class Activity(Settings):
    id: int  # never changes, and is never given to another activity
    name: str


class Encoder(Settings):
    backbone: str
    image_px: int = Field(ge=8, le=1024)
    embedding_size: int = Field(ge=1)


class Graph(Settings):
    files: dict[Precision, FileName]
    reference: FileName  # generated inputs, and the outputs that any run-time must reproduce


class Manifest(Settings):
    format_version: int = VERSIONS["bundle"]
    method: str = "prototype"  # what trained the encoders
    head: Literal["prototype", "graph"] = "prototype"
    activities: list[Activity] = Field(default_factory=list)  # in the order of the logits
    window: WindowSpec = WindowSpec()
    imu_frame: Literal["body", "unknown"] = "unknown"
    encoder: Encoder | None = None  # None in an IMU-only model
    graphs: dict[str, Graph] = Field(default_factory=dict)
    novelty: dict[Sensors, NoveltyRule] = Field(default_factory=dict)
    hashes: dict[FileName, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        """Read the manifest and check every file against its hash."""
        path = folder / MANIFEST
        if not is_there(path):
            cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
            raise UserError(f"{folder} is not a bundle: {cause}. Make one with: owcl-export CHECKPOINT")
        bundle = cls(folder, parse_stored(Manifest, "bundle", read_limited(path, MAX_MANIFEST_BYTES), path))
        manifest = bundle.manifest
        for name, needed in (FRAME_GRAPH, manifest.encoder), (WINDOW_GRAPH, manifest.head == "graph"):
            if needed and (name not in manifest.graphs or "fp32" not in manifest.graphs[name].files):
                raise bundle.damaged(f"its manifest lists no fp32 {name} graph")
        for name, expected in manifest.hashes.items():
            if not (folder / name).is_file():
                raise bundle.damaged(f"{name} is missing")
            if sha256_of(folder / name) != expected:
                raise bundle.damaged(f"{name} does not match its hash")
        return bundle

    @cached_property
    def version(self) -> str:
        """Names this model by its content."""
        return hashlib.sha256((self.folder / MANIFEST).read_bytes()).hexdigest()[:12]

    @cached_property
    def encoder_key(self) -> str | None:
        """Equal for bundles whose embeddings are interchangeable."""
        graph = self.manifest.graphs.get(FRAME_GRAPH)
        return self.manifest.hashes[self.path(graph.files["fp32"]).name][:12] if graph else None

    def files(self) -> dict[str, Path]:
        """Every file but the manifest, as `write_bundle` takes them."""
        return {name: self.folder / name for name in self.manifest.hashes}

    def path(self, name: str) -> Path:
        if name not in self.manifest.hashes:
            raise self.damaged(f"its manifest has no hash for {name}")
        return self.folder / name

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        try:
            with ZipFile(self.path(name)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_ARRAYS_BYTES:
                    raise ValueError(f"it unpacks to more than the limit of {MAX_ARRAYS_BYTES:,} bytes")
            with np.load(self.path(name), allow_pickle=False) as arrays:
                return dict(arrays)
        except (BadZipFile, ValueError, EOFError, MemoryError) as error:
            raise self.damaged(f"{name} cannot be read ({error})") from None

    def damaged(self, cause: str) -> UserError:
        return UserError(f"the bundle {self.folder} is damaged: {cause}. Copy or export it again.")


def write_bundle(
    folder: Path, manifest: Manifest, files: Mapping[str, Path | Arrays], shared: Bundle | None = None
) -> Bundle:
    """Write a new bundle, whole or not at all. Each file is a copy of a path, or an archive of arrays.

    Files of `shared` are hard-linked where the file system can, which saves a card's space and time.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists, and a bundle is never overwritten. Choose another name.")
    hashes: dict[str, str] = {}
    with atomic_folder(folder) as draft:
        for name, content in files.items():
            if not isinstance(content, Path):
                np.savez(draft / name, **content)
            elif shared and content.parent == shared.folder and _link(content, draft / name):
                hashes[name] = shared.manifest.hashes[content.name]
                continue
            else:
                shutil.copyfile(content, draft / name)
            hashes[name] = sha256_of(draft / name)
        manifest = manifest.model_copy(update={"hashes": hashes, "format_version": VERSIONS["bundle"]})
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    return Bundle(folder, manifest)


def _link(source: Path, path: Path) -> bool:
    try:
        path.hardlink_to(source)
    except OSError:
        return False
    return True
