"""The starter with the default frame encoder. It needs no torch, so a device makes its own."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import onnx
from safetensors import SafetensorError
from safetensors.numpy import load_file

from owcl.errors import UserError
from owcl.export.assembly import FP32_TOLERANCE, REFERENCE_RUNS, VerifiedGraph, assemble, trial_clips
from owcl.export.destination import place
from owcl.export.editing import cpu_runner
from owcl.export.generated import generated_images
from owcl.export.starter.mobilenet import mobilenet_graph
from owcl.model.bundle import DEFAULT_BACKBONE, DEFAULT_IMAGE_PX, EXAMPLES, FRAME_GRAPH, Encoder, Manifest
from owcl.model.examples import to_arrays
from owcl.model.hub import hub_client
from owcl.model.window import PROTOTYPE_SAMPLING, WindowSpec
from owcl.runtime.reference import Reference, run_each

if TYPE_CHECKING:
    from owcl.learning.data.layouts import DataSet

WEIGHTS = "model.safetensors"
HUB_TIMEOUT_S = 5


def export_default_starter(
    out: Path | None, weights: Path | None = None, data: "DataSet | None" = None, int8: bool = False
) -> Path:
    """`weights` is the backbone's file or its folder. Without it, that comes from the hub."""
    model = _graph_of(weights or _download())
    inputs = {"image": generated_images(REFERENCE_RUNS, DEFAULT_IMAGE_PX)[:, None]}
    with closing(cpu_runner(model)) as runner:
        reference = Reference(inputs, run_each(runner, inputs), {"fp32": FP32_TOLERANCE})
    size = reference.outputs["embedding"].shape[-1]
    manifest = starter_manifest(
        Encoder(backbone=DEFAULT_BACKBONE, image_px=DEFAULT_IMAGE_PX, embedding_size=size)
    )
    graphs, clips = (
        {FRAME_GRAPH: VerifiedGraph({"fp32": model}, reference)},
        trial_clips(manifest, data, int8),
    )
    with TemporaryDirectory() as scratch:
        draft = assemble(manifest, {EXAMPLES: to_arrays([])}, graphs, Path(scratch), clips, int8)
        return place(draft, out, Path("starter")).folder


def starter_manifest(encoder: Encoder) -> Manifest:
    return Manifest(window=WindowSpec(**PROTOTYPE_SAMPLING), encoder=encoder)


def _graph_of(weights: Path) -> onnx.ModelProto:
    file = weights / WEIGHTS if weights.is_dir() else weights
    fix = f"Give a folder that holds {WEIGHTS} of {DEFAULT_BACKBONE}."
    if not file.is_file():
        raise UserError(f"there is no {file}. {fix}")
    try:
        return mobilenet_graph(load_file(file), DEFAULT_IMAGE_PX)
    except (SafetensorError, KeyError, ValueError, TypeError):
        raise UserError(f"{file} is damaged, or holds another network. {fix}") from None


def _download() -> Path:
    hub = hub_client()
    if isinstance(cached := hub.try_to_load_from_cache(DEFAULT_BACKBONE, WEIGHTS), str):
        return Path(cached)
    try:
        # Asked once first. Left to itself, the client retries for most of a minute while edge-run waits.
        hub.get_hf_file_metadata(hub.hf_hub_url(DEFAULT_BACKBONE, WEIGHTS), timeout=HUB_TIMEOUT_S)
        return Path(hub.hf_hub_download(DEFAULT_BACKBONE, WEIGHTS))
    except Exception as error:  # Its HTTP library, and so its errors, differ from version to version.
        raise UserError(
            f"cannot download {DEFAULT_BACKBONE} from the Hugging Face hub ({type(error).__name__}). "
            f"Join a network, or copy its {WEIGHTS} into a folder here and add --weights FOLDER."
        ) from None
