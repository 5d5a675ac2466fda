"""dlib's face ResNet as an ONNX graph, built from the weights file that dlib itself loads.

dlib's own call takes 0.1 s a face and holds the GIL. The file is pinned by its hash, so this reads
only the tensors, and takes the layers from dlib's definition of the network.
"""

import hashlib
from collections.abc import Iterator
from importlib.util import find_spec
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError, require_extra

SIDE = 150
SHA256 = "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"
_PACKAGE = "face_recognition_models"
_MEAN_RGB = (122.782, 117.001, 104.298)
#: Each level's channels and residual blocks. All but the first begin by halving the picture.
_LEVELS = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))


def weights_path() -> Path:
    """The weights file, found without importing its package, which needs `pkg_resources`."""
    require_extra("dlib", _PACKAGE)
    spec = find_spec(_PACKAGE)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "models" / "dlib_face_recognition_resnet_model_v1.dat"


def dlib_graph() -> bytes:
    """A model from `faces`, (n, 3, 150, 150) RGB floats from 0 to 255, to (n, 128)."""
    from onnx import TensorProto, helper

    path = weights_path()
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise InputError("is not dlib's face network. Reinstall face-recognition-models.", path)
    net = _Builder(content)
    x = net.add("Sub", "faces", np.reshape(_MEAN_RGB, (3, 1, 1)))
    x = net.add("Relu", net.convolve(net.add("Div", x, np.array(256.0)), 3, 32, 7, 2))
    x = net.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2])
    depth, side = 32, 35
    for level, (channels, blocks) in enumerate(_LEVELS):
        for block in range(blocks):
            halves = level > 0 and block == 0
            y = net.add("Relu", net.convolve(x, depth, channels, 3, 1 + halves))
            y = net.convolve(y, channels, channels, 3, 1)
            if halves:
                # dlib adds tensors of different shapes as if the smaller were padded with zeros.
                x = net.add("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2])
                x = net.pad(x, channels - depth, 0)
                y = net.pad(y, 0, side // 2 - (side - 1) // 2)
                depth, side = channels, side // 2
            x = net.add("Relu", net.add("Add", x, y))
    x = net.add("Flatten", net.add("GlobalAveragePool", x))
    x = net.add("MatMul", x, net.read(b"fc_2", skip=2).reshape(depth, -1))
    graph = helper.make_graph(
        net.nodes,
        "dlib",
        [helper.make_tensor_value_info("faces", TensorProto.FLOAT, ["n", 3, SIDE, SIDE])],
        [helper.make_tensor_value_info(x, TensorProto.FLOAT, ["n", 128])],
        net.constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


class _Builder:
    """Collects nodes, and reads the file's layers in turn."""

    def __init__(self, content: bytes) -> None:
        self._content, self._at = content, 0
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        from onnx import helper

        output = f"layer{len(self.nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def convolve(self, x: str, depth: int, channels: int, size: int, stride: int) -> str:
        """A convolution, with the affine layer after it folded in."""
        stored = self.read(b"con_4")
        gain, shift = self.read(b"affine_").reshape(2, channels)
        weights = stored[:-channels].reshape(channels, depth, size, size)
        bias = stored[-channels:] * gain + shift
        pads = [size // 2 if stride == 1 else 0] * 4
        weights = weights * gain[:, None, None, None]
        return self.add("Conv", x, weights, bias, strides=[stride] * 2, pads=pads)

    def pad(self, x: str, channels: int, pixels: int) -> str:
        ends = np.array([0, 0, 0, 0, 0, channels, pixels, pixels], np.int64)
        return self.add("Pad", x, ends) if ends.any() else x

    def read(self, layer: bytes, skip: int = 0) -> NDArray[np.float32]:
        """The parameters of the next layer of this kind, which follow `skip` other numbers."""
        self._at = self._content.index(layer, self._at) + len(layer)
        *_, samples, depth, rows, columns = self._integers(skip + 5)
        count = prod((samples, depth, rows, columns))
        values = np.frombuffer(self._content, "<f4", count, self._at)
        self._at += values.nbytes
        return values

    def _integers(self, count: int) -> Iterator[int]:
        for _ in range(count):
            start, length = self._at + 1, self._content[self._at]
            self._at = start + length
            yield int.from_bytes(self._content[start : self._at], "little")

    def _constant(self, values: NDArray[Any]) -> str:
        from onnx import numpy_helper

        typed = values if values.dtype == np.int64 else values.astype(np.float32)
        self.constants.append(numpy_helper.from_array(typed, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)
