"""YuNet (Wu, Peng and Yu 2023), run over tiles of a pyramid so that it sees faces of any size."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise, product
from math import ceil, inf
from typing import Any, NamedTuple

import cv2
import numpy as np

from veilmeter.errors import InputError
from veilmeter.images import Image, resized
from veilmeter.vision.detect.base import Detector, Faces
from veilmeter.vision.models import YUNET, open_session

#: The spacing of the network's three grids of answers. Its input is a multiple of the last.
STRIDES = (8, 16, 32)
#: The narrowest and widest face that one pass finds well, in its own pixels.
NARROWEST, WIDEST = 12, 240
#: A tile's activations stay in the processor's cache, which nearly halves a pixel's cost.
TILE = 640
#: A face that is wider, and lies across two tiles, is seen whole at a coarser scale.
OVERLAP = 64

_session = cache(open_session)


def _graph_of_any_size() -> bytes:
    """The hub's file declares a 640x640 input, though nothing in the network depends on that."""
    import onnx

    model = onnx.load(YUNET.path())
    height, width = model.graph.input[0].type.tensor_type.shape.dim[2:]
    height.dim_param, width.dim_param = "height", "width"
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.shape.dim[1].dim_param = f"cells_{output.name}"
    return bytes(model.SerializeToString())


@dataclass(frozen=True)
class YuNet(Detector):
    """Making one loads the model, and raises `VeilmeterError` if that cannot be had.

    Args:
        threshold: the lowest score returned.
        min_face: the narrowest face looked for, in pixels. Half of it costs four times as much.
        scale_step: the ratio between scales, up to 4; a smaller one searches more thoroughly.
    """

    threshold: float = 0.5
    min_face: float = NARROWEST
    scale_step: float = 3.0
    #: Travels with the detector, so that a cluster's workers need no model file.
    graph: bytes = field(default_factory=_graph_of_any_size, repr=False)

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise InputError(f"the threshold must be above 0 and at most 1, not {self.threshold}.")
        if not 4 <= self.min_face < inf:
            raise InputError(f"--min-face must be at least 4 pixels, not {self.min_face}.")
        if not 1.1 <= self.scale_step <= 4:
            raise InputError(f"the scale step must be from 1.1 to 4, not {self.scale_step}.")

    def describe(self) -> dict[str, str | float | None]:
        return {
            "detector": "yunet",
            "model": YUNET.file,
            "sha256": YUNET.sha256,
            "threshold": self.threshold,
            "min_face": self.min_face,
            "scale_step": self.scale_step,
        }

    def __call__(self, image: Image) -> Faces:
        height, width = image.shape[:2]
        found: list[Faces] = []
        cut: list[bool] = []
        scale, level = NARROWEST / self.min_face, image
        while True:
            if scale < 1:
                size = max(1, round(width * scale)), max(1, round(height * scale))
                level = resized(level, size)
            for faces, at_edge in self._by_tiles(level, max(scale, 1)):
                cut.extend(at_edge)
                found.append(faces.mapped((width / level.shape[1], height / level.shape[0])))
            if min(width, height) * scale <= WIDEST and max(width, height) * scale <= TILE:
                return Faces.joined(found).distinct(doubtful=cut)
            scale /= self.scale_step

    def _by_tiles(self, image: Image, zoom: float) -> Iterator[tuple[Faces, Any]]:
        """Each tile's answers, and which of them the tile may have cut.

        Tiles are enlarged one by one, so that no enlarged picture is ever held whole.
        """
        height, width = image.shape[:2]
        for rows, columns in product(_spans(height, zoom), _spans(width, zoom)):
            tile = image[rows.start : rows.stop, columns.start : columns.stop]
            size = np.array(tile.shape[1::-1])
            if zoom > 1:
                tile = resized(tile, (round(size[0] * zoom), round(size[1] * zoom)))
            faces = self.one_pass(tile)
            if len(faces):
                faces = faces.mapped(size / tile.shape[1::-1], (columns.start, rows.start))
                x, y, w, h = faces.xywh.T
                yield faces, columns.cuts(x, w, width) | rows.cuts(y, h, height)

    def one_pass(self, image: Image) -> Faces:
        """Every answer of the network above the threshold, at the picture's own scale."""
        height, width = image.shape[:2]
        grid = STRIDES[-1]
        blob = np.zeros((1, 3, ceil(height / grid) * grid, ceil(width / grid) * grid), np.float32)
        planes = [image] * 3 if image.ndim == 2 else cv2.split(image)[::-1]
        for channel, plane in enumerate(planes):
            blob[0, channel, :height, :width] = plane
        outputs = _session(self.graph).run(None, {"input": blob})
        found = [
            self._decoded(stride, blob.shape[3] // stride, *outputs[index :: len(STRIDES)])
            for index, stride in enumerate(STRIDES)
        ]
        return Faces.joined([faces for faces in found if faces is not None])

    def _decoded(self, stride: int, columns: int, *outputs: Any) -> Faces | None:
        is_face, is_object, boxes, points = outputs
        squared = (is_face * is_object).ravel()
        cells = np.flatnonzero(squared >= self.threshold**2)
        if not len(cells):
            return None
        cell = np.stack(np.divmod(cells, columns)[::-1], axis=1)
        box = boxes[0, cells].astype(np.float64)
        size = np.exp(box[:, 2:])
        return Faces(
            np.hstack([cell + box[:, :2] - size / 2, size]) * stride,
            np.sqrt(squared[cells], dtype=np.float64),
            (cell[:, None] + points[0, cells].reshape(-1, 5, 2)) * stride,
        )


class _Span(NamedTuple):
    """A tile along one axis."""

    start: int
    stop: int

    def cuts(self, starts: Any, sizes: Any, length: int) -> Any:
        """Whether boxes come near an edge of the tile that is not the picture's."""
        return ((self.start > 0) & (starts < self.start + sizes / 8)) | (
            (self.stop < length) & (starts + sizes > self.stop - sizes / 8)
        )


def _spans(length: int, zoom: float) -> list[_Span]:
    """The fewest tiles, of about equal length, that cover an axis."""
    overlap, grid = OVERLAP / zoom, STRIDES[-1] / zoom
    count = max(1, ceil((length - overlap) / (TILE / zoom - overlap)))
    # On the network's grid, so that only the last tile is padded.
    cuts = [int(round(i * (length - overlap) / count / grid) * grid) for i in range(count)]
    return [_Span(a, min(length, b + int(overlap))) for a, b in pairwise([*cuts, length])]
