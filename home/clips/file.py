"""What a clip holds beyond a recording: why it was saved, a thumbnail and its encoded windows."""

import base64
import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Literal

import numpy as np
from mcap.reader import SeekingReader
from mcap.records import Message, Metadata
from pydantic import model_validator

from owcl.errors import UserError
from owcl.formats import VERSIONS, parse_stored
from owcl.home.spans import RunSpan
from owcl.model.bundle import Bundle
from owcl.model.examples import windows_from_arrays, windows_to_arrays
from owcl.model.window import EncodedWindow
from owcl.sensors.recording.mcap_records import DAMAGE, MAX_RECORD_BYTES, read_records
from owcl.settings import Settings
from owcl.stretches.signature import SIZE, signature_of_all

CLIP_RECORD = "owcl-edge.clip"
THUMBNAIL = "thumbnail.jpg"
FROM_THE_JOURNAL = "the journal"  # the only sensor of a clip that was made from its windows

Reason = Literal["novel", "collected", "check", "example"]


class ClipInfo(Settings):
    """Times are seconds from the clip's own start, but for `start_in_run`."""

    format_version: int = VERSIONS["recording"]
    reason: Reason
    label: str | None = None  # given before it was recorded, for an example
    run: str
    model: str
    start_in_run: float
    wall_clock: float  # at its start, in Unix seconds; shown, never relied on
    duration_s: float = 0.0
    activity_start: float = 0.0  # the clip less its pre-roll and post-roll
    activity_end: float = 0.0
    nearest: str | None = None  # the known activity that it most looked like
    novelty: float = 0.0
    signature: str = ""  # little-endian float16 in base64; empty if it had no usable window

    @model_validator(mode="after")
    def _signature_unpacks(self) -> "ClipInfo":
        if len(base64.b64decode(self.signature)) % 2:
            raise ValueError("its signature is cut short")
        return self

    @property
    def span(self) -> RunSpan:
        return RunSpan(self.run, self.start_in_run, round(self.start_in_run + self.duration_s, 6))

    @property
    def signature_vector(self) -> np.ndarray | None:
        return unpack_signature(self.signature)

    @property
    def has_old_signature(self) -> bool:
        """Releases before 0.3 stored a shorter one, of other features."""
        return 0 < len(self.signature) < 2 * SIZE


def pack_signature(signature: np.ndarray) -> str:
    return base64.b64encode(signature.astype("<f2").tobytes()).decode()


def unpack_signature(text: str) -> np.ndarray | None:
    packed = base64.b64decode(text)
    return np.frombuffer(packed, "<f2").astype(np.float32) if len(packed) == 2 * SIZE else None


def windows_attachment(bundle: Bundle) -> str:
    """The name under which a clip keeps windows that fit this bundle."""
    spec = bundle.manifest.window
    shape = f"{spec.window_s:g}s-{spec.imu_rate_hz:g}hz-{spec.imu_bandwidth_hz:g}hz"
    if spec.key_frames and bundle.encoder_key:
        shape += f"-{spec.key_frames}keys"
    if spec.hops_per_frame > 1 and bundle.encoder_key:
        shape += f"-{spec.hops_per_frame}hops"
    return f"windows-{bundle.encoder_key or 'imu'}-{shape}.npz"


def pack_windows(ends: Sequence[float], windows: Sequence[EncodedWindow]) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, t=np.array(ends), **windows_to_arrays(windows))
    return stream.getvalue()


def read_windows(path: Path, bundle: Bundle) -> list[tuple[float, EncodedWindow]] | None:
    """Each window with its end. None if the clip has no sound ones that fit this bundle."""
    content = read_attachment(path, windows_attachment(bundle))
    return unpack_windows(content) if content else None


def unpack_windows(content: bytes) -> list[tuple[float, EncodedWindow]] | None:
    # Damage raises a dozen kinds of error here, and the clip can be encoded again from its inputs.
    with suppress(Exception), np.load(io.BytesIO(content), allow_pickle=False) as archive:
        if zipfile.ZipFile(io.BytesIO(content)).testzip() is None:
            return list(zip(archive["t"].tolist(), windows_from_arrays(dict(archive)), strict=True))
    return None


def with_new_signature(info: ClipInfo, path: Path) -> ClipInfo:
    stored = (content for name, content in read_attachments(path).items() if name != THUMBNAIL)
    windows = [window for _, window in next(filter(None, map(unpack_windows, stored)), [])]
    return info.model_copy(update={"signature": pack_signature(signature_of_all(windows)) if windows else ""})


def read_attachments(path: Path) -> dict[str, bytes]:
    with _indexed(path) as reader:
        return {each.name: each.data for each in reader.iter_attachments()}


def read_attachment(path: Path, name: str) -> bytes | None:
    with _indexed(path) as reader:
        return next((each.data for each in reader.iter_attachments() if each.name == name), None)


def read_clip_info(path: Path) -> ClipInfo | None:
    """None for an MCAP file that is no clip."""
    with _indexed(path) as reader:
        texts = [record.metadata["json"] for record in reader.iter_metadata() if record.name == CLIP_RECORD]
    # The first is written when the clip opens, for repair after a power cut; the last is complete.
    return parse_stored(ClipInfo, "recording", texts[-1], path) if texts else None


def read_opening_info(draft: Path) -> ClipInfo | None:
    """What a clip says first, even while it is being written. None if it is gone, empty or no clip."""
    with suppress(*DAMAGE, UserError, FileNotFoundError):
        for record in takewhile(lambda record: not isinstance(record, Message), read_records(draft)):
            if isinstance(record, Metadata) and record.name == CLIP_RECORD:
                return parse_stored(ClipInfo, "recording", record.metadata["json"], draft)
    return None


@contextmanager
def _indexed(path: Path) -> Iterator[SeekingReader]:
    with path.open("rb") as stream:
        try:
            yield SeekingReader(stream, record_size_limit=MAX_RECORD_BYTES)
        except (*DAMAGE, OSError, MemoryError):
            raise UserError(f"{path} is cut short or damaged") from None
