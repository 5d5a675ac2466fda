"""One pass of YuNet's network in ONNX Runtime, on a picture of any size."""

from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from veilmeter.core.images import Image
from veilmeter.vision.detect.base import Detections
from veilmeter.vision.graph_cache import cached_graph
from veilmeter.vision.models import YUNET, open_session

#: The spacing of the network's three grids of answers. Its input is a multiple of the last.
STRIDES = (8, 16, 32)

_session = cache(open_session)


def graph_of_any_size() -> bytes:
    """The network, for pictures of any size. Raises `VeilmeterError` if its file cannot be had."""
    YUNET.path()  # Checked even if its graph is stored: a wrong file is never passed over.
    graph = cached_graph(YUNET, _without_sizes)
    return graph if isinstance(graph, bytes) else graph.read_bytes()


def _without_sizes(file: Path) -> bytes:
    """The hub's file declares a 640x640 input, though nothing in the network depends on that."""
    import onnx  # Slow to load, and needed only the first time.

    model = onnx.load(file)
    model.graph.ClearField("value_info")
    for tensor in (*model.graph.input, *model.graph.output):
        tensor.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())


def one_pass(graph: bytes, image: Image, threshold: float) -> Detections:
    """Every answer of the network above the threshold, at the picture's own scale."""
    height, width = image.shape[:2]
    grid = STRIDES[-1]
    blob = np.zeros((1, 3, ceil(height / grid) * grid, ceil(width / grid) * grid), np.float32)
    planes = [image] * 3 if image.ndim == 2 else cv2.split(image)[::-1]
    for channel, plane in enumerate(planes):
        blob[0, channel, :height, :width] = plane
    outputs = _session(graph).run(None, {"input": blob})
    found = [
        _decoded(threshold, stride, blob.shape[3] // stride, *outputs[index :: len(STRIDES)])
        for index, stride in enumerate(STRIDES)
    ]
    return Detections.joined([faces for faces in found if faces is not None])


def _decoded(threshold: float, stride: int, columns: int, *outputs: Any) -> Detections | None:
    is_face, is_object, boxes, points = outputs
    squared = (is_face * is_object).ravel()
    cells = np.flatnonzero(squared >= threshold**2)
    if not len(cells):
        return None
    cell = np.stack(np.divmod(cells, columns)[::-1], axis=1)
    box = boxes[0, cells].astype(np.float64)
    size = np.exp(box[:, 2:])
    return Detections(
        np.hstack([cell + box[:, :2] - size / 2, size]) * stride,
        np.sqrt(squared[cells], dtype=np.float64),
        (cell[:, None] + points[0, cells].reshape(-1, 5, 2)) * stride,
        np.full(len(cells), "", object),
    )
