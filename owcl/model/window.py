"""A window: the stretch of input that one decision looks at."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from owcl.settings import Settings

HOP_S = 0.4
PROTOTYPE_SAMPLING = {"frame_stride": 2, "key_frames": 2}  # `benchmarks.sampling` compares others
NO_MOTION = np.zeros((4, 4, 2), np.float32)  # the optical flow between two frames, in a grid of cells

Sensors = Literal["camera+imu", "camera", "imu"]
MODALITIES: dict[Sensors, tuple[str, ...]] = {
    "camera+imu": ("rgb", "acc", "gyro"),
    "camera": ("rgb",),
    "imu": ("acc", "gyro"),
}


class WindowSpec(Settings):
    window_s: float = Field(3.2, ge=2 * HOP_S, le=20)
    imu_rate_hz: float = Field(25.0, ge=10, le=50)
    imu_bandwidth_hz: float = Field(12.5, ge=1, le=25)
    frame_stride: int = Field(1, ge=1, le=4)  # a frame is decoded once in so many hops
    key_frames: int | None = Field(None, ge=1, le=50)  # the most that are embedded; None embeds every frame

    @field_validator("window_s")
    @classmethod
    def _whole_hops(cls, window_s: float) -> float:
        if abs(window_s / HOP_S - round(window_s / HOP_S)) > 1e-6:
            raise ValueError(f"must be a multiple of {HOP_S} s")
        return window_s

    @property
    def frames(self) -> int:
        return round(self.window_s / HOP_S)

    @property
    def hops_per_frame(self) -> int:
        """The stride, or less in a window so short that it would show no motion."""
        return min(self.frame_stride, self.frames // 2)

    @property
    def imu_rows(self) -> int:
        return round(self.window_s * self.imu_rate_hz)


@dataclass(frozen=True)
class EncodedWindow:
    """What a head needs of a window. It holds no image, so it may be stored in a bundle."""

    embeddings: np.ndarray | None  # [frames, embedding size]
    imu: np.ndarray | None  # [imu_rows, 6]: m/s^2, then rad/s
    motion: np.ndarray | None = None  # [frames - 1, cells, cells, 2]: optical flow; comes with `embeddings`
    degraded: Mapping[str, str] = field(default_factory=dict)  # "camera" or "imu" -> why it was left out

    @property
    def sensors(self) -> Sensors | None:
        if self.embeddings is None:
            return None if self.imu is None else "imu"
        return "camera" if self.imu is None else "camera+imu"

    def only(self, sensors: Sensors) -> "EncodedWindow":
        """The same window, as if the other sensor were missing."""
        if sensors == "camera":
            return replace(self, imu=None)
        return replace(self, embeddings=None, motion=None) if sensors == "imu" else self
