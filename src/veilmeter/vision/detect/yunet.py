"""YuNet (Wu, Peng and Yu 2023), run over tiles of a pyramid so that it sees faces of any size."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from math import ceil, inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.geometry import intersections
from veilmeter.core.images import Image, resized
from veilmeter.vision.detect.base import Detections, Detector
from veilmeter.vision.detect.network import STRIDES, graph_of_any_size, one_pass
from veilmeter.vision.detect.second_look import (
    SHOWN_WIDTH,
    scores_by_turn,
    turned_look,
    upright_look,
)
from veilmeter.vision.models import YUNET

#: The narrowest and widest face that one pass finds well, in its own pixels.
NARROWEST, WIDEST = 12, 240
#: A doubtful answer this narrow counts only at the finest scale.
SPECK = 16
#: A tile's activations stay in the processor's cache, which nearly halves a pixel's cost.
TILE = 640
#: A face that is wider, and lies across two tiles, is seen whole at a coarser scale.
OVERLAP = 64
#: A face that scores between these gets a second look: enlarged if it is narrower than
#: `SHOWN_WIDTH`, and turned if its size is at least `SMALLEST_TURNED`.
FAINT, CLEAR, SMALLEST_TURNED = 0.1, 0.6, 18
#: Three turns offer more to mistake, so they must find a face clearer.
CLEAR_TURNED = 0.7
#: So many of a picture's surest faces are asked which way is up. A turn is called for if one of
#: them then scores `PLAIN_TURNED`, and they score more in all than they do as they are.
ASKED, PLAIN_TURNED = 4, 0.78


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

    def __call__(self, image: Image) -> Detections:
        height, width = image.shape[:2]
        found: list[Detections] = []
        cut: list[bool] = []
        scale = finest = NARROWEST / self.min_face
        level = image
        while True:
            if scale < 1:
                size = max(1, round(width * scale)), max(1, round(height * scale))
                level = resized(level, size)
            for faces, at_edge in self._by_tiles(level, max(scale, 1)):
                # Among specks the network sees faces everywhere. A finer scale saw them better.
                speck = (faces.xywh[:, 2] * max(scale, 1) < SPECK) & (faces.score < CLEAR)
                kept = ~speck | (scale == finest)
                cut.extend(at_edge[kept])
                found.append(faces[kept].mapped((width / level.shape[1], height / level.shape[0])))
            if min(width, height) * scale <= WIDEST and max(width, height) * scale <= TILE:
                return self._after_second_look(image, Detections.joined(found), np.array(cut, bool))
            scale /= self.scale_step

    def turns(self, image: Image, found: Detections) -> list[int]:
        if not len(found):
            return []
        scores = scores_by_turn(self.graph, image, found.xywh[:ASKED], FAINT)
        totals = np.square(scores).sum(axis=1)
        called_for = (scores.max(axis=1) >= PLAIN_TURNED) & (totals > totals[0])
        return np.flatnonzero(called_for).tolist()

    def _by_tiles(self, image: Image, zoom: float) -> Iterator[tuple[Detections, Any]]:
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
            if len(faces):
                faces = faces.mapped(size / tile.shape[1::-1], (columns.start, rows.start))
                x, y, w, h = faces.xywh.T
                yield faces, columns.cuts(x, w, width) | rows.cuts(y, h, height)

    def one_pass(self, image: Image) -> Detections:
        """Every answer of the network above the threshold, at the picture's own scale."""
        return one_pass(self.graph, image, self.threshold)

    def _after_second_look(
        self, image: Image, answers: Detections, cut: NDArray[np.bool_]
    ) -> Detections:
        """The network doubts a face that is small, or that lies on its side or upside down."""
        pixel = self.min_face / NARROWEST
        # Apart, so that a faint false alarm cannot hide the small faces within it.
        faint = (answers.score < self.threshold) & (answers.xywh[:, 2] >= SHOWN_WIDTH * pixel)
        faces = Detections.joined([answers[rows].distinct(cut[rows]) for rows in (~faint, faint)])
        sure = max(CLEAR, self.threshold)
        clear, boxes = faces.xywh[faces.score >= sure], faces.xywh[faces.score < sure]
        small = _apart(boxes[boxes[:, 2] < SHOWN_WIDTH * pixel], clear)
        upright = upright_look(self.graph, image, small, sure)
        large = boxes[boxes[:, 2] * boxes[:, 3] >= (SMALLEST_TURNED * pixel) ** 2]
        large = _apart(large, np.vstack([clear, upright.xywh]))
        turned = turned_look(self.graph, image, large, max(CLEAR_TURNED, sure))
        found = faces[faces.score >= self.threshold]
        return (
            Detections.joined([found, upright, turned]).distinct() if upright or turned else found
        )


def _apart(boxes: NDArray[np.float64], faces: NDArray[np.float64]) -> NDArray[np.float64]:
    """The boxes that are neither a part of one of these faces, such as an ear, nor around one."""
    areas = faces[:, 2] * faces[:, 3]
    touching = [
        (intersections(box, faces) > np.minimum(areas, box[2] * box[3]) / 4).any() for box in boxes
    ]
    return np.asarray(boxes[~np.array(touching, bool)])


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
