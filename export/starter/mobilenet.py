"""Writes the default frame encoder, MobileNetV4-Conv-Small, as an ONNX graph from its weights alone.

The desktop exports this backbone the same way. torch rounds differently from one CPU to the next, while this
file comes out the same, so its hash tells a home that a model from a desktop shares the starter's embeddings.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from owcl.model.bundle import Arrays
from owcl.model.pooling import centre_weights

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)

_BLOCKS_IN_STAGE = (2, 2, 6, 6, 1)  # the first block of each but the last halves the picture
_BOTTLENECK_LAYERS = ("dw_start", "pw_exp", "dw_mid", "pw_proj")  # a block has some of these
_NORM_EPSILON = np.float32(1e-5)


def mobilenet_graph(weights: Arrays, image_px: int, pools_centre: bool = True) -> onnx.ModelProto:
    """`weights` has timm's names. Raises KeyError or ValueError if they are another network's."""
    net = _Network(weights)
    net.standardise()
    net.convolve("conv_stem", "bn1", stride=2)
    for stage, count in enumerate(_BLOCKS_IN_STAGE):
        for index in range(count):
            halves = index == 0 and stage < len(_BLOCKS_IN_STAGE) - 1
            _add_block(net, f"blocks.{stage}.{index}", stride=2 if halves else 1)
    if pools_centre:
        net.add("Mul", "global_pool", net.constant("centre", centre_weights(image_px)))
    net.add("GlobalAveragePool", "global_pool.pool")
    if not pools_centre:
        net.convolve("conv_head", "norm_head")
    return net.finished(image_px)


def _add_block(net: "_Network", block: str, stride: int) -> None:
    if f"{block}.conv.weight" in net.weights:
        return net.convolve(f"{block}.conv", f"{block}.bn1", stride)
    shortcut = net.latest
    for layer in _BOTTLENECK_LAYERS:
        if layer.startswith("pw") or f"{block}.{layer}.conv.weight" in net.weights:
            path, relu = f"{block}.{layer}", layer in ("pw_exp", "dw_mid")
            net.convolve(f"{path}.conv", f"{path}.bn", stride if layer == "dw_mid" else 1, relu)
    if stride == 1:
        net.add("Add", block, shortcut)


class _Network:
    """A chain of nodes, each of which takes the output of the one before."""

    def __init__(self, weights: Arrays) -> None:
        self.weights = weights
        self.latest = "image"
        self._channels = 3
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, module: str, *others: str, output: str = "", **attributes: Any) -> None:
        output = output or f"{module}/{operator}"
        self._nodes.append(helper.make_node(operator, [self.latest, *others], [output], output, **attributes))
        self.latest = output

    def standardise(self) -> None:
        self.add("Cast", "image", to=TensorProto.FLOAT)
        self.add("Transpose", "image", perm=[0, 3, 1, 2])
        for operator, name, shares in (("Sub", "mean", IMAGENET_MEAN), ("Div", "std", IMAGENET_STD)):
            levels = 255 * np.array(shares, np.float32).reshape(1, 3, 1, 1)
            self.add(operator, "image", self.constant(name, levels))

    def convolve(self, conv: str, norm: str, stride: int = 1, relu: bool = True) -> None:
        """With the batch normalisation folded into the kernel and a bias."""
        gain, shift, mean, variance = (
            self.weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + _NORM_EPSILON)
        kernel = self.weights[f"{conv}.weight"] * scale[:, None, None, None]
        outputs, inputs_of_group, side, _ = kernel.shape
        self.add(
            "Conv",
            conv,
            self.constant(f"{conv}.kernel", kernel),
            self.constant(f"{conv}.bias", shift - mean * scale),
            dilations=[1, 1],
            group=self._channels // inputs_of_group,
            kernel_shape=[side, side],
            pads=[side // 2] * 4,
            strides=[stride, stride],
        )
        self._channels = outputs
        if relu:
            self.add("Relu", conv)

    def finished(self, image_px: int) -> onnx.ModelProto:
        self.add("Flatten", "flatten", output="embedding", axis=1)
        image = helper.make_tensor_value_info("image", TensorProto.UINT8, (1, image_px, image_px, 3))
        embedding = helper.make_tensor_value_info("embedding", TensorProto.FLOAT, (1, self._channels))
        graph = helper.make_graph(self._nodes, "graph", [image], [embedding], self._constants)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])

    def constant(self, name: str, value: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(value, name))
        return name
