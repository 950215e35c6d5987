"""The frame encoder: any timm model, with its preprocessing inside."""

import json
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import nn

from owcl.errors import UserError
from owcl.learning.imports import lasting_imports
from owcl.model.bundle import DEFAULT_BACKBONE, DEFAULT_IMAGE_PX, Encoder
from owcl.model.hub import hub_client
from owcl.model.pooling import centre_weights
from owcl.settings import Settings


class Recipe(Settings):
    """What rebuilds a backbone, less its weights, without the hub."""

    name: str
    architecture: str = Field(pattern=r"^\w+$")
    image_px: int = Field(ge=8, le=1024)
    arguments: dict[str, Any]
    pools_centre: bool = False  # for the default backbone, but not as 0.2.1 and earlier stored it


class FrameNetwork(nn.Module):
    """RGB uint8 [n, side, side, 3] to embeddings [n, embedding_size]."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, backbone: str | Recipe, image_px: int | None = None) -> None:
        """A timm name or folder gives pretrained weights; a recipe gives random ones."""
        super().__init__()
        if isinstance(backbone, Recipe):
            self.model, self.recipe = _rebuilt(backbone), backbone
        else:
            self.model, self.recipe = _pretrained(backbone, image_px)
        if self.recipe.pools_centre:
            self.model.global_pool = _CentrePool(self.recipe.image_px)
            self.model.conv_head = self.model.norm_head = nn.Identity()
        config = _timm().data.resolve_model_data_config(self.model)
        self.image_px = self.recipe.image_px
        self.register_buffer("mean", 255 * torch.tensor(config["mean"]).view(1, 3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(config["std"]).view(1, 3, 1, 1))
        self.eval()
        self.embedding_size = len(self.embed(np.zeros((self.image_px, self.image_px, 3), np.uint8)))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.model(standardised_planes(image, self.mean, self.std))

    @torch.no_grad()
    def embed(self, image: np.ndarray) -> np.ndarray:
        return self(torch.from_numpy(image)[None].to(self.mean.device))[0].cpu().numpy()

    @property
    def encoder(self) -> Encoder:
        return Encoder(backbone=self.recipe.name, image_px=self.image_px, embedding_size=self.embedding_size)


class _CentrePool(nn.Module):
    weights: torch.Tensor

    def __init__(self, image_px: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.from_numpy(centre_weights(image_px)), persistent=False)

    def forward(self, grid: torch.Tensor) -> torch.Tensor:
        return (grid * self.weights).mean((2, 3), keepdim=True)


def standardised_planes(image: torch.Tensor, mean: torch.Tensor, std: torch.Tensor) -> torch.Tensor:
    """RGB uint8 [n, side, side, 3] to float [n, 3, side, side]."""
    # TensorRT takes uint8 only into a Cast, so the cast comes before the transpose.
    return (image.float().permute(0, 3, 1, 2) - mean) / std


def is_default(backbone: str) -> bool:
    return backbone.removeprefix("timm/") == DEFAULT_BACKBONE.removeprefix("timm/")


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def _timm() -> ModuleType:
    """It takes as long to import as torch, and a model without a camera never needs it."""
    with lasting_imports():
        import timm
    hub_client()
    return timm


def _pretrained(backbone: str, image_px: int | None) -> tuple[nn.Module, Recipe]:
    timm, folder = _timm(), Path(backbone).expanduser()
    source, name, arguments = backbone.removeprefix("timm/"), backbone, {}
    try:
        if folder.is_dir():
            source, name = f"local-dir:{folder}", folder.resolve().name
            arguments = json.loads((folder / "config.json").read_bytes()).get("model_args", {})
        model = timm.create_model(source, pretrained=True, num_classes=0)
    except Exception as error:  # timm, the hub client and the weight readers each raise their own kinds
        cause = str(error).partition("\n")[0][:200].rstrip(".")
        raise UserError(
            f"cannot load the backbone {backbone}: {cause}. "
            "Give a timm name that can be downloaded, or a folder with config.json and model.safetensors."
        ) from None
    config: Any = model.pretrained_cfg
    architecture, own_side = config["architecture"], config["input_size"][-1]
    side = image_px or (DEFAULT_IMAGE_PX if is_default(name) else own_side)
    if side != own_side and config.get("fixed_input_size"):
        raise UserError(f"{name} takes only pictures of {own_side} pixels. Leave image_px out.")
    return model, Recipe(
        name=name,
        architecture=architecture,
        image_px=side,
        arguments=arguments,
        pools_centre=is_default(name),
    )


def _rebuilt(recipe: Recipe) -> nn.Module:
    size = {"input_size": (3, recipe.image_px, recipe.image_px)}
    fixed: dict[str, Any] = {
        "pretrained": False,
        "checkpoint_path": None,
        "num_classes": 0,
        "pretrained_cfg_overlay": size,
    }
    return _timm().create_model(recipe.architecture, **(recipe.arguments | fixed))
