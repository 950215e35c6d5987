"""A clip as files to take away. None of them holds anything from outside its trim."""

import io
import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import IO

import cv2
import numpy as np

from owcl.edge.review.media import PLAYER_FPS, PLAYER_SHORT_SIDE_PX
from owcl.errors import UserError
from owcl.home.clips.cutting import copy_without
from owcl.home.folder import Home
from owcl.model.jpeg import decode, jpeg_size
from owcl.sensors.files.imu_csv import HEADER
from owcl.sensors.files.video.frames import duration_s
from owcl.sensors.grid import RateCap, slot_of
from owcl.sensors.inputs import Frame, ImuSamples
from owcl.sensors.recording.reader import Recording

DRAFT_PREFIX = "download-"
MAX_HOLD_S = 1.0  # a longer hole in the video is black
# Browsers play VP8, and its encoder is not under the GPL. It is slow, hence the player's size and rate.
CODEC = "VP80"


@dataclass(frozen=True)
class Download:
    """The video and the CSV count time from the trim's start, so that they replay as a pair."""

    home: Home
    name: str
    duration_s: float
    trim: tuple[float, float] | None

    def csv(self) -> bytes:
        start, end = self._span
        blocks = [np.column_stack([i.t, i.values]) for i in self._contents if isinstance(i, ImuSamples)]
        rows = np.concatenate(blocks) if blocks else np.zeros((0, 7))
        rows = rows[(start <= rows[:, 0]) & (rows[:, 0] < end)]
        if not len(rows):
            raise UserError("this clip has no IMU samples")
        rows[:, 0] -= start
        stream = io.BytesIO()
        np.savetxt(stream, rows, "%.6f", ",", header=HEADER, comments="")
        return stream.getvalue()

    def mcap(self) -> IO[bytes]:
        if not self.trim:
            return self.home.clip(self.name).open("rb")
        start, end = self.trim
        with self._draft(".mcap") as draft:
            copy_without(self.home.clip(self.name), draft, [(-math.inf, start), (end, math.inf)])
            return draft.open("rb")

    def webm(self) -> IO[bytes]:
        frames = self._frames()
        if not (first := next((frame for frame in frames if jpeg_size(frame.jpeg)), None)):
            raise UserError("this clip has no video")
        with self._draft(".webm") as draft:
            _write_video(draft, self._on_the_grid(first, frames), _video_size(first.jpeg))
            if not _is_whole(draft):
                raise UserError("the disk has no room to make the video")
            return draft.open("rb")

    @property
    def _contents(self) -> Iterator[object]:
        return Recording(self.home.clip(self.name)).contents()

    @property
    def _span(self) -> tuple[float, float]:
        return self.trim or (0.0, math.inf)

    def _frames(self) -> Iterator[Frame]:
        (start, end), cap = self._span, RateCap(PLAYER_FPS)
        for item in self._contents:
            if isinstance(item, Frame) and start <= item.t < end and cap.admits(item.t - start):
                yield Frame(item.t - start, item.jpeg)

    def _on_the_grid(self, first: Frame, later: Iterator[Frame]) -> Iterator[bytes]:
        """A JPEG for each frame, so that the video keeps the CSV's time across a drop. Empty for black."""
        start, end = self._span
        shown, due = first, next(later, None)
        for slot in range(max(1, round((min(end, self.duration_s) - start) * PLAYER_FPS))):
            if due and slot_of(due.t, 1 / PLAYER_FPS) <= slot:
                shown, due = due, next(later, None)
            yield shown.jpeg if abs(shown.t - slot / PLAYER_FPS) < MAX_HOLD_S else b""

    @contextmanager
    def _draft(self, suffix: str) -> Iterator[Path]:
        """A free path in the home. A file that is opened there lives on without its name."""
        path = self.home.run / f"{DRAFT_PREFIX}{secrets.token_hex(6)}{suffix}"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)


def remove_drafts(home: Home) -> None:
    """Those that a killed edge-review left."""
    for leftover in home.run.glob(DRAFT_PREFIX + "*"):
        with suppress(OSError):  # the page also serves a read-only card
            leftover.unlink()


def _write_video(path: Path, jpegs: Iterator[bytes], size: tuple[int, int]) -> None:
    path.touch(0o600)
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*CODEC), PLAYER_FPS, size)
    if not writer.isOpened():
        raise UserError("this OpenCV cannot write WebM. Download the MCAP file instead.")
    black = np.zeros((size[1], size[0], 3), np.uint8)
    for jpeg, repeats in groupby(jpegs):
        decoded = decode(jpeg, min(size))
        image = black if decoded is None else cv2.resize(decoded, size)
        for _ in repeats:
            writer.write(image)
    writer.release()


def _video_size(jpeg: bytes) -> tuple[int, int]:
    """Even, as the codec halves the colour's resolution."""
    width, height = jpeg_size(jpeg) or (2, 2)
    scale = min(1.0, PLAYER_SHORT_SIDE_PX / max(1, min(width, height)))
    return 2 * max(1, round(width * scale / 2)), 2 * max(1, round(height * scale / 2))


def _is_whole(video: Path) -> bool:
    """OpenCV's writer says nothing when the disk fills."""
    try:
        return duration_s(video) > 0
    except UserError:
        return False
