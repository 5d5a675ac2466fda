"""DETR (Carion et al. 2020) with a ResNet-50, as an ONNX graph built from its weights.

The hub's repository holds only the weights. Their hash pins them, so the layers are taken from the
paper and nothing but tensors is read.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The pixels across one cell of the ResNet's answer. Each cell is a token of the transformer.
CELL = 32
#: The numbers in a token, and the heads of attention that share them.
WIDTH, HEADS = 256, 8
#: Of the encoder, and of the decoder.
LAYERS = 6
_BLOCKS = (3, 4, 6, 3)
#: Of ImageNet, from 0 to 1.
MEAN_RGB, SPREAD_RGB = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_EPSILON = 1e-5
_RESNET = "model.backbone.conv_encoder.model"


def positions(height: int, width: int) -> NDArray[np.float32]:
    """The waves that tell each token of a picture where it lies: (tokens, `WIDTH`)."""
    rows, columns = -(-height // CELL), -(-width // CELL)
    places = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns) * 2 * np.pi
    angles = places[..., None] / 10000 ** np.linspace(0, 1, WIDTH // 4, endpoint=False)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, WIDTH).astype(np.float32)


def detr_graph(weights: Path) -> bytes:
    """A model from `pixels`, an RGB picture, and its `positions` to `logits` and `pred_boxes`."""
    from onnx import TensorProto, helper
    from safetensors import safe_open

    describe = helper.make_tensor_value_info
    model = helper.make_model(
        helper.make_graph(
            [],
            "detr",
            [
                describe("pixels", TensorProto.UINT8, [1, "height", "width", 3]),
                describe("positions", TensorProto.FLOAT, ["tokens", WIDTH]),
            ],
            [
                describe("logits", TensorProto.FLOAT, ["queries", "classes"]),
                describe("pred_boxes", TensorProto.FLOAT, ["queries", 4]),
            ],
        ),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    with safe_open(weights, "numpy") as tensors:
        net = _Builder(model.graph, tensors)
        x = _decoder(net, _encoder(net, _resnet(net)))
        net.add("Identity", net.linear(x, "class_labels_classifier"), output="logits")
        for layer in range(2):
            x = net.add("Relu", net.linear(x, f"bbox_predictor.layers.{layer}"))
        net.add("Sigmoid", net.linear(x, "bbox_predictor.layers.2"), output="pred_boxes")
    return bytes(model.SerializeToString())


class _Builder:
    """Adds layers to a graph. Each method returns the name of its layer's output."""

    def __init__(self, graph: Any, tensors: Any) -> None:
        self._graph = graph
        self.read = tensors.get_tensor

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        from onnx import helper

        output = output or f"layer{len(self._graph.node)}"
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self._graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, values: Any) -> str:
        from onnx import numpy_helper

        array, name = np.asarray(values), f"constant{len(self._graph.initializer)}"
        typed = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self._graph.initializer.append(numpy_helper.from_array(typed, name))
        return name

    def parameters(self, layer: str) -> tuple[Any, Any]:
        return self.read(f"{layer}.weight"), self.read(f"{layer}.bias")

    def convolve(self, x: str, layer: str, norm: str, stride: int = 1) -> str:
        """A convolution, with the batch norm after it folded in."""
        gain, shift = self.parameters(norm)
        gain = gain / np.sqrt(self.read(f"{norm}.running_var") + _EPSILON)
        weights = self.read(f"{layer}.weight") * gain[:, None, None, None]
        bias = shift - gain * self.read(f"{norm}.running_mean")
        pads = [weights.shape[-1] // 2] * 4
        return self.add("Conv", x, weights, bias, strides=[stride] * 2, pads=pads)

    def linear(self, x: str, layer: str, gain: float = 1) -> str:
        weights, bias = self.parameters(layer)
        return self.add("Gemm", x, weights * gain, bias * gain, transB=1)

    def norm(self, x: str, layer: str) -> str:
        return self.add("LayerNormalization", x, *self.parameters(layer), epsilon=_EPSILON)

    def attend(self, x: str, layer: str, queries: str, keys: str, values: str) -> str:
        def by_head(tokens: str, order: list[int]) -> str:
            return self.add("Transpose", self.add("Reshape", tokens, [0, HEADS, -1]), perm=order)

        q = by_head(self.linear(queries, f"{layer}.q_proj", (WIDTH / HEADS) ** -0.5), [1, 0, 2])
        k = by_head(self.linear(keys, f"{layer}.k_proj"), [1, 2, 0])
        v = by_head(self.linear(values, f"{layer}.v_proj"), [1, 0, 2])
        y = self.add("MatMul", self.add("Softmax", self.add("MatMul", q, k)), v)
        y = self.add("Reshape", self.add("Transpose", y, perm=[1, 0, 2]), [-1, WIDTH])
        y = self.linear(y, f"{layer}.out_proj")
        return self.norm(self.add("Add", x, y), f"{layer}_layer_norm")

    def feed_forward(self, x: str, layer: str) -> str:
        y = self.linear(self.add("Relu", self.linear(x, f"{layer}.fc1")), f"{layer}.fc2")
        return self.norm(self.add("Add", x, y), f"{layer}.final_layer_norm")


def _resnet(net: _Builder) -> str:
    from onnx import TensorProto

    x = net.add("Cast", net.add("Transpose", "pixels", perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
    x = net.add("Sub", x, 255 * np.reshape(MEAN_RGB, (3, 1, 1)))
    x = net.add("Div", x, 255 * np.reshape(SPREAD_RGB, (3, 1, 1)))
    x = net.add("Relu", net.convolve(x, f"{_RESNET}.conv1", f"{_RESNET}.bn1", 2))
    x = net.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for level, blocks in enumerate(_BLOCKS, 1):
        for block in range(blocks):
            at = f"{_RESNET}.layer{level}.{block}"
            stride = 2 if level > 1 and block == 0 else 1
            y = net.add("Relu", net.convolve(x, f"{at}.conv1", f"{at}.bn1"))
            y = net.add("Relu", net.convolve(y, f"{at}.conv2", f"{at}.bn2", stride))
            if block == 0:
                x = net.convolve(x, f"{at}.downsample.0", f"{at}.downsample.1", stride)
            x = net.add("Relu", net.add("Add", net.convolve(y, f"{at}.conv3", f"{at}.bn3"), x))
    x = net.add("Conv", x, *net.parameters("model.input_projection"))
    return net.add("Transpose", net.add("Reshape", x, [WIDTH, -1]))


def _encoder(net: _Builder, x: str) -> str:
    for layer in range(LAYERS):
        at, placed = f"model.encoder.layers.{layer}", net.add("Add", x, "positions")
        x = net.feed_forward(net.attend(x, f"{at}.self_attn", placed, placed, x), at)
    return x


def _decoder(net: _Builder, picture: str) -> str:
    learnt = net.read("model.query_position_embeddings.weight")
    queries, x = net.constant(learnt), net.constant(np.zeros_like(learnt))
    keys = net.add("Add", picture, "positions")
    for layer in range(LAYERS):
        at, placed = f"model.decoder.layers.{layer}", net.add("Add", x, queries)
        x = net.attend(x, f"{at}.self_attn", placed, placed, x)
        x = net.attend(x, f"{at}.encoder_attn", net.add("Add", x, queries), keys, picture)
        x = net.feed_forward(x, at)
    return net.norm(x, "model.decoder.layernorm")
