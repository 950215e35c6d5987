"""Bundles and recordings of the simulated wearer, made without torch."""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from owcl.edge.loop import Loop
from owcl.model.bundle import (
    EXAMPLES,
    FRAME_GRAPH,
    PROTOTYPES,
    Activity,
    Encoder,
    Graph,
    Manifest,
    write_bundle,
)
from owcl.model.examples import Example, to_arrays
from owcl.model.window import PROTOTYPE_SAMPLING, WindowSpec
from owcl.prototype.fit import fit_prototypes
from owcl.recognition.recogniser import Recogniser
from owcl.runtime.reference import Reference
from owcl.runtime.runner import RuntimeSettings
from owcl.sensors.simulator.wearer import Wearer

KNOWN = ("walking", "reading", "cycling")
SIZE_PX = (160, 120)
STRANGER = 11  # the seed of a person who is not learned from

IMAGE_PX = 96
IMAGES = np.random.RandomState(0).randint(256, size=(3, 1, IMAGE_PX, IMAGE_PX, 3), dtype=np.uint8)
TOLERANCES = {"fp32": 0.001, "fp16": 0.03, "int8": 0.1}
PRECISIONS = tuple(TOLERANCES)


def embedding_of(image, cells=2):
    """What the frame encoder computes: the mean colour of each of cells x cells parts of the picture."""
    means = image.reshape(cells, IMAGE_PX // cells, cells, IMAGE_PX // cells, 3).mean(axis=(1, 3))
    return means.transpose(2, 0, 1).reshape(1, -1).astype(np.float32)


def _frame_graph(name, cells, operator):
    from onnx import TensorProto, helper

    cell = [IMAGE_PX // cells] * 2
    nodes = [
        helper.make_node("Cast", ["image"], ["float"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["float"], ["planes"], perm=[0, 3, 1, 2]),
        helper.make_node(operator, ["planes"], ["pooled"], kernel_shape=cell, strides=cell),
        helper.make_node("Flatten", ["pooled"], ["embedding"]),
    ]
    image = helper.make_tensor_value_info("image", TensorProto.UINT8, IMAGES[0].shape)
    embedding = helper.make_tensor_value_info("embedding", TensorProto.FLOAT, (1, 3 * cells**2))
    graph = helper.make_graph(nodes, name, [image], [embedding])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return model.SerializeToString()


def starter_bundle(folder, camera=True, cells=2, precisions=("fp32",), operator="AveragePool", **sampling):
    """A bundle that knows nothing. Another number of `cells` is another encoder.

    Its lower precisions differ from fp32 only in name.
    """
    files = {EXAMPLES: to_arrays([])}
    if not camera:
        return write_bundle(folder, Manifest(), files)
    names = {precision: f"frame.{precision}.onnx".replace(".fp32", "") for precision in precisions}
    graph = Graph(files=names, reference="frame.reference.npz")
    outputs = np.array([embedding_of(image, cells) for image in IMAGES])
    files[graph.reference] = Reference({"image": IMAGES}, {"embedding": outputs}, TOLERANCES).to_arrays()
    encoder = Encoder(backbone="pooling", image_px=IMAGE_PX, embedding_size=3 * cells**2)
    with tempfile.TemporaryDirectory() as scratch:
        for name in names.values():
            files[name] = Path(scratch, name)
            files[name].write_bytes(_frame_graph(name, cells, operator))
        window = WindowSpec(**PROTOTYPE_SAMPLING | sampling)
        return write_bundle(
            folder, Manifest(window=window, encoder=encoder, graphs={FRAME_GRAPH: graph}), files
        )


def learned_bundle(folder, starter, names=KNOWN, people=8):
    """`starter`, with a prototype head for the simulated activities `names`."""
    with closing(Recogniser(starter, RuntimeSettings(backend="onnxruntime"))) as recogniser:
        examples = [
            Example(decision.window, name, f"{name}-{person}", str(person), decision.t, origin="groups")
            for name in names
            for person in range(people)
            for step in Loop(recogniser).steps(Wearer([(name, 6.4)], person, SIZE_PX).inputs())
            for decision in step.decisions
        ]
    fit = fit_prototypes(examples, names)
    activities = [Activity(id=index, name=name) for index, name in enumerate(names)]
    manifest = starter.manifest.model_copy(update={"activities": activities, "novelty": fit.novelty})
    return write_bundle(
        folder, manifest, starter.files() | {PROTOTYPES: fit.arrays, EXAMPLES: to_arrays(examples)}
    )


def write_replay(stem, script, seed=STRANGER):
    """STEM.mp4 and STEM.csv. Returns the video's path."""
    wearer = Wearer(script, seed, SIZE_PX)
    wearer.write_video(stem.with_suffix(".mp4"))
    wearer.write_csv(stem.with_suffix(".csv"))
    return stem.with_suffix(".mp4")
