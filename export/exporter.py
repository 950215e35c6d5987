"""From what a learner hands over to a verified bundle in a scratch folder."""

from pathlib import Path

import numpy as np
from torch import nn

from owcl.errors import UserError
from owcl.export.assembly import (
    FP32_TOLERANCE,
    REFERENCE_RUNS,
    VerifiedGraph,
    assemble,
    error_of,
    trial_clips,
)
from owcl.export.generated import generated_images, generated_imu
from owcl.export.operators import check_operators
from owcl.export.starter.mobilenet import mobilenet_graph
from owcl.export.tracing import trace
from owcl.learning.data.layouts import DataSet
from owcl.learning.deployable import Deployable
from owcl.learning.networks.backbone import FrameNetwork, is_default
from owcl.log import log
from owcl.model.bundle import FRAME_GRAPH, WINDOW_GRAPH, Arrays, Bundle
from owcl.runtime.reference import Reference


def draft_bundle(
    deployable: Deployable, scratch: Path, data: DataSet | None = None, int8: bool = False
) -> Bundle:
    """`data` gives the real windows that int8 needs, and that fp16 is then judged on."""
    clips = trial_clips(deployable.manifest, data, int8)
    return assemble(deployable.manifest, deployable.archives, _fp32_graphs(deployable), scratch, clips, int8)


def _fp32_graphs(deployable: Deployable) -> dict[str, VerifiedGraph]:
    manifest, graphs, window_inputs = deployable.manifest, {}, {}
    if deployable.frame_network and manifest.encoder:
        images = generated_images(REFERENCE_RUNS, manifest.encoder.image_px)
        graphs[FRAME_GRAPH] = _verified(FRAME_GRAPH, deployable.frame_network, {"image": images[:, None]})
        picks = np.random.RandomState(0).randint(len(images), size=(REFERENCE_RUNS, manifest.window.frames))
        window_inputs["embeddings"] = graphs[FRAME_GRAPH].reference.outputs["embedding"][picks, 0][:, None]
    if "imu" in manifest.novelty:
        window_inputs["imu"] = generated_imu(REFERENCE_RUNS, manifest.window)[:, None]
    if deployable.window_network:
        graphs[WINDOW_GRAPH] = _verified(WINDOW_GRAPH, deployable.window_network, window_inputs)
    return graphs


def _verified(name: str, network: nn.Module, inputs: Arrays) -> VerifiedGraph:
    model, outputs = trace(network, inputs, f"the {name} network")
    if isinstance(network, FrameNetwork) and is_default(network.recipe.name):
        weights = {key: value.numpy() for key, value in network.model.state_dict().items()}
        model = mobilenet_graph(weights, network.image_px, network.recipe.pools_centre)
    check_operators(model, f"the {name} network")
    reference = Reference(inputs, outputs, {"fp32": FP32_TOLERANCE})
    error = error_of(model, reference)
    if error > FP32_TOLERANCE:
        raise UserError(
            f"the {name} graph differs from torch by {error:.1e}, over the limit of {FP32_TOLERANCE:.0e}. "
            "Use another backbone."
        )
    log.info(f"The {name} graph is within {error:.0e} of torch")
    return VerifiedGraph({"fp32": model}, reference)
