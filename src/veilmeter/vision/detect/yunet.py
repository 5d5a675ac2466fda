"""YuNet (Wu, Peng and Yu 2023), run over tiles of a pyramid so that it sees faces of any size."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from math import ceil, inf
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.errors import InputError
from veilmeter.images import Image, resized
from veilmeter.vision.detect.base import Detector, Faces
from veilmeter.vision.detect.network import STRIDES, graph_of_any_size, one_pass
from veilmeter.vision.models import YUNET
from veilmeter.vision.overlap import intersections, iou

#: The narrowest and widest face that one pass finds well, in its own pixels.
NARROWEST, WIDEST = 12, 240
#: A tile's activations stay in the processor's cache, which nearly halves a pixel's cost.
TILE = 640
#: A face that is wider, and lies across two tiles, is seen whole at a coarser scale.
OVERLAP = 64
#: A face that is narrower than this and scores between these gets a second look, enlarged to
#: that width in a cell of this side. Most real ones are then clear, and few false alarms are.
SMALL, FAINT, CLEAR, CELL = 24, 0.1, 0.6, 64
CELLS = TILE // CELL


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
    graph: bytes = field(default_factory=graph_of_any_size, repr=False)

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
        scale = finest = NARROWEST / self.min_face
        level = image
        while True:
            if scale < 1:
                size = max(1, round(width * scale)), max(1, round(height * scale))
                level = resized(level, size)
            for faces, at_edge in self._by_tiles(level, max(scale, 1), scale == finest):
                cut.extend(at_edge)
                found.append(faces.mapped((width / level.shape[1], height / level.shape[0])))
            if min(width, height) * scale <= WIDEST and max(width, height) * scale <= TILE:
                return self._after_second_look(image, Faces.joined(found).distinct(doubtful=cut))
            scale /= self.scale_step

    def _by_tiles(self, image: Image, zoom: float, finest: bool) -> Iterator[tuple[Faces, Any]]:
        """Each tile's answers, and which of them the tile may have cut.

        Tiles are enlarged one by one, so that no enlarged picture is ever held whole.
        """
        height, width = image.shape[:2]
        for rows, columns in product(_spans(height, zoom), _spans(width, zoom)):
            tile = image[rows.start : rows.stop, columns.start : columns.stop]
            size = np.array(tile.shape[1::-1])
            if zoom > 1:
                tile = resized(tile, (round(size[0] * zoom), round(size[1] * zoom)))
            faces = one_pass(self.graph, tile, min(FAINT, self.threshold))
            faces = faces[(faces.score >= self.threshold) | (finest & (faces.xywh[:, 2] < SMALL))]
            if len(faces):
                faces = faces.mapped(size / tile.shape[1::-1], (columns.start, rows.start))
                x, y, w, h = faces.xywh.T
                yield faces, columns.cuts(x, w, width) | rows.cuts(y, h, height)

    def one_pass(self, image: Image) -> Faces:
        """Every answer of the network above the threshold, at the picture's own scale."""
        return one_pass(self.graph, image, self.threshold)

    def _after_second_look(self, image: Image, faces: Faces) -> Faces:
        """Small, doubtful faces are looked at again: many at once, side by side in one picture."""
        clear = faces.score >= max(CLEAR, self.threshold)
        doubtful = faces.xywh[~clear & (faces.xywh[:, 2] * NARROWEST < SMALL * self.min_face)]
        found = [faces[faces.score >= self.threshold]]
        for start in range(0, len(doubtful), CELLS**2):
            boxes = doubtful[start : start + CELLS**2]
            shared = intersections(boxes[:, None], faces.xywh[clear]).sum(axis=1)
            boxes = boxes[shared < boxes[:, 2] * boxes[:, 3] / 4]  # not a clear face's ear
            if not len(boxes):
                continue
            mosaic, places = _mosaic(image, boxes)
            seen = one_pass(self.graph, mosaic, max(CLEAR, self.threshold))
            scores = np.where(iou(places[:, None], seen.xywh) > 0.3, seen.score, 0)
            for row in np.flatnonzero(scores.any(axis=1)):
                scale = boxes[row, 2] / SMALL
                best = seen[scores[row].argmax(keepdims=True)]
                found.append(best.mapped(scale, boxes[row, :2] - places[row, :2] * scale))
        return Faces.joined(found).distinct() if len(found) > 1 else found[0]


def _mosaic(image: Image, xywh: NDArray[np.float64]) -> tuple[Image, NDArray[np.float64]]:
    """A cell for each box, with the box `SMALL` wide in its middle; and the boxes there."""
    across = ceil(len(xywh) ** 0.5)
    corners = CELL * np.column_stack(np.divmod(np.arange(len(xywh)), across)[::-1])
    mosaic = np.zeros((corners[-1, 1] + CELL, across * CELL, *image.shape[2:]), np.uint8)
    for (x, y, width, height), (left, top) in zip(xywh.tolist(), corners.tolist(), strict=True):
        side = max(2, round(CELL * width / SMALL))
        around = cv2.getRectSubPix(image, (side, side), (x + width / 2, y + height / 2))
        mosaic[top : top + CELL, left : left + CELL] = cv2.resize(around, (CELL, CELL))
    sizes = xywh[:, 2:] * SMALL / xywh[:, 2:3]
    return mosaic, np.hstack([corners + (CELL - sizes) / 2, sizes])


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
