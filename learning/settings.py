"""The settings of `owcl-train` and `owcl-eval`. A checkpoint keeps them for its next task."""

from collections.abc import Mapping
from copy import deepcopy
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from owcl.datasets.uestc import UestcSettings
from owcl.errors import UserError
from owcl.learning.methods.god import settings as god_settings
from owcl.model.bundle import DEFAULT_BACKBONE
from owcl.model.window import WindowSpec
from owcl.novelty.threshold import NoveltySettings
from owcl.settings import Settings, load_settings

# What gives a checkpoint's weights and stored windows their meaning.
FIXED_BY_CHECKPOINT = (
    "backbone",
    "image_px",
    "window",
    "network",
    "training.tune_backbone",
    *god_settings.FIXED_BY_CHECKPOINT,
)


class NetworkSettings(Settings):
    filters: int = Field(16, ge=1, le=512)
    lstm_size: int = Field(32, ge=1, le=1024)
    fusion_size: int = Field(128, ge=1, le=4096)
    dropout: float = Field(0.0, ge=0, lt=1)
    batch_norm: bool = True
    embedding_norm: float | None = Field(4.0, gt=0)  # None leaves embeddings at unit variance
    cosine_scale: float | None = Field(10.0, gt=0)  # None gives linear heads


class TrainingSettings(Settings):
    epochs: int | None = Field(None, ge=1, le=10_000)  # None: as many as the size of the task calls for
    batch_size: int = Field(16, ge=1, le=4096)
    learning_rate: float = Field(0.002, gt=0, le=1)
    warm_up_steps: int = Field(20, ge=0)
    segment_share: float = Field(0.5, gt=0, le=1)  # of a window's segments, drawn anew for each step
    backbone_learning_rate: float = Field(0.001, gt=0, le=1)
    momentum: float = Field(0.9, ge=0, lt=1)  # of SGD
    weight_decay: float = Field(5e-4, ge=0, le=1)
    decay_epochs: tuple[int, ...] | None = None  # the rates fall tenfold at each; None is a cosine to zero
    sampling: Literal["window", "clip"] = "window"
    balance_classes: bool = True
    imu_augmentation: float = Field(1.0, ge=0, le=3)
    held_out_share: float = Field(0.125, ge=0, le=0.5)
    tune_backbone: bool | None = None  # None: on a GPU only
    mixed_precision: bool | None = None  # None: on a GPU that has bfloat16
    save_every_s: float = Field(20.0, ge=0)


class MandSettings(Settings):
    head_weight: float = Field(3.0, ge=0)  # the paper's lambda
    distillation_weight: float = Field(0.3, ge=0)  # the paper's beta


class MoasSettings(Settings):
    temperature: float = Field(10.0, gt=0)
    gain: float = Field(1.0, ge=0)


class TrainSettings(Settings):
    method: str = "prototype"
    backbone: str = DEFAULT_BACKBONE
    image_px: int | None = Field(None, ge=32, le=1024)  # None: DEFAULT_IMAGE_PX, or another backbone's own
    seed: int = Field(0, ge=0, lt=2**31)
    buffer_size: int = Field(320, ge=1, le=100_000)
    store_bytes: int | None = Field(None, ge=1)  # a further limit on the store of examples
    window: WindowSpec = WindowSpec()
    novelty: NoveltySettings = NoveltySettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()
    mand: MandSettings = MandSettings()
    god: god_settings.GodSettings = god_settings.GodSettings()
    moas: MoasSettings = MoasSettings()
    uestc: UestcSettings = UestcSettings()

    def with_training(self, **changes: object) -> "TrainSettings":
        return self.model_copy(update={"training": self.training.model_copy(update=changes)})


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "image_px": 224,
        "buffer_size": 320,
        "network": {
            "filters": 64,
            "lstm_size": 128,
            "fusion_size": 512,
            "dropout": 0.5,
            "batch_norm": False,
            "embedding_norm": None,
            "cosine_scale": None,
        },
        "training": {
            "epochs": 50,
            "batch_size": 8,
            "learning_rate": 0.001,
            "warm_up_steps": 0,
            "segment_share": 1.0,
            "backbone_learning_rate": 0.001,
            "weight_decay": 5e-4,
            "decay_epochs": (10, 20),
            "sampling": "clip",
            "balance_classes": False,
            "imu_augmentation": 0.0,
            "held_out_share": 0.0,
        },
        "mand": {"head_weight": 0.3, "distillation_weight": 0.08},
        "moas": {"temperature": 1.0, "gain": 1.0},
    }
}


# A YAML file, or its content as nested dicts.
Config = str | Path | Mapping[str, Any]


def read_settings(
    config: Config | None, flags: Mapping[str, Any], preset: str | None = None
) -> TrainSettings:
    """Flags override `config`, which overrides the preset."""
    if preset and preset not in PRESETS:
        raise UserError(f"there is no preset '{preset}'. Choose one of: {', '.join(PRESETS)}.")
    if isinstance(config, Mapping):
        set_flags = {key: value for key, value in flags.items() if value is not None}
        given = load_settings(TrainSettings, None, deepcopy(dict(config)) | set_flags)
    else:
        given = load_settings(TrainSettings, Path(config) if config else None, flags)
    return overridden(PRESETS[preset] if preset else {}, given)


def continued(inherited: TrainSettings, given: TrainSettings) -> TrainSettings:
    """The settings for a checkpoint's next task."""
    settings = overridden(inherited.model_dump(), given).model_copy(update={"method": inherited.method})
    if settings.training.tune_backbone is None:  # the first task has decided it
        settings = settings.with_training(tune_backbone=inherited.training.tune_backbone)
    for key in FIXED_BY_CHECKPOINT:
        if (kept := attrgetter(key)(inherited)) != attrgetter(key)(settings):
            raise UserError(
                f"--from keeps the checkpoint's {key} ({kept}). "
                "Leave that setting out, or train without --from."
            )
    return settings


def overridden(base: Mapping[str, Any], given: TrainSettings) -> TrainSettings:
    """`base`, but for what the user set in `given`."""
    merged = dict(base)
    for key, value in given.model_dump(exclude_unset=True).items():
        merged[key] = {**base.get(key, {}), **value} if isinstance(value, dict) else value
    return TrainSettings.model_validate(merged)
