"""Scores doubtful faces again: many at once, at one size, side by side in one picture."""

from collections.abc import Iterator, Sequence
from math import ceil

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import iou
from veilmeter.core.images import Image
from veilmeter.vision.detect.base import Detections
from veilmeter.vision.detect.network import one_pass

#: A face is shown this wide. Most real ones are then clear, and few false alarms are.
SHOWN_WIDTH = 24
#: The side of each face's cell. A turned face, which is looked at three times, gets less room.
UPRIGHT_CELL, TURNED_CELL = 64, 40
#: How many cells make a picture of about one tile.
_AT_ONCE = 100
#: Two looks whose boxes have a larger IoU saw the same thing.
SAME_PLACE = 0.3
_BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def upright_look(
    graph: bytes, image: Image, xywh: NDArray[np.float64], threshold: float
) -> Detections:
    """The faces at these boxes that reach the threshold."""
    return Detections.joined(list(_looks(graph, image, xywh, threshold, UPRIGHT_CELL, [0])))


def turned_look(
    graph: bytes, image: Image, xywh: NDArray[np.float64], threshold: float
) -> Detections:
    """The same, for faces that lie on either side or upside down."""
    looks = _looks(graph, image, _squares(xywh), threshold, TURNED_CELL, [1, 2, 3])
    return Detections.joined(list(looks))


def scores_by_turn(
    graph: bytes, image: Image, xywh: NDArray[np.float64], threshold: float
) -> NDArray[np.float64]:
    """For 0 to 3 anticlockwise quarter turns, the score at each of a few boxes, from one pass."""
    mosaic, places = _mosaic(image, _squares(xywh), TURNED_CELL)
    side = mosaic.shape[1]
    square = np.zeros((side, *mosaic.shape[1:]), np.uint8)
    square[: len(mosaic)] = mosaic
    seen = one_pass(graph, np.hstack([np.rot90(square, n) for n in range(4)]), threshold)
    scores = []
    for n in range(4):
        own = seen.mapped(shift=(-n * side, 0)).turned_back(n, (side, side))
        there = iou(places[:, None], own.xywh) > SAME_PLACE
        scores.append(np.where(there, own.score, 0).max(axis=1, initial=0))
    return np.array(scores)


def _squares(xywh: NDArray[np.float64]) -> NDArray[np.float64]:
    sides = np.sqrt(xywh[:, 2:3] * xywh[:, 3:])
    return np.hstack([xywh[:, :2] + (xywh[:, 2:] - sides) / 2, sides, sides])


def _looks(
    graph: bytes,
    image: Image,
    xywh: NDArray[np.float64],
    threshold: float,
    cell: int,
    quarter_turns: Sequence[int],
) -> Iterator[Detections]:
    for start in range(0, len(xywh), _AT_ONCE):
        boxes = xywh[start : start + _AT_ONCE]
        mosaic, places = _mosaic(image, boxes, cell)
        seen = Detections.joined([_turned_pass(graph, mosaic, threshold, n) for n in quarter_turns])
        scores = np.where(iou(places[:, None], seen.xywh) > SAME_PLACE, seen.score, 0)
        for row in np.flatnonzero(scores.any(axis=1)):
            scale = boxes[row, 2] / SHOWN_WIDTH
            best = seen[scores[row].argmax(keepdims=True)]
            yield best.mapped(scale, boxes[row, :2] - places[row, :2] * scale)


def _turned_pass(graph: bytes, image: Image, threshold: float, quarter_turns: int) -> Detections:
    """The faces that show once the picture is turned anticlockwise, in its own pixels."""
    turned = np.ascontiguousarray(np.rot90(image, quarter_turns))
    size = turned.shape[1], turned.shape[0]
    return one_pass(graph, turned, threshold).turned_back(quarter_turns, size)


def _mosaic(
    image: Image, xywh: NDArray[np.float64], cell: int
) -> tuple[Image, NDArray[np.float64]]:
    """A cell for each box, with the box `SHOWN_WIDTH` wide in its middle; and the boxes there."""
    across = ceil(len(xywh) ** 0.5)
    corners = cell * np.column_stack(np.divmod(np.arange(len(xywh)), across)[::-1])
    mosaic = np.zeros((corners[-1, 1] + cell, across * cell, *image.shape[2:]), np.uint8)
    for (x, y, width, height), (left, top) in zip(xywh.tolist(), corners.tolist(), strict=True):
        step = width / SHOWN_WIDTH
        reach = step * (cell - 1) / 2
        back = np.array([[step, 0, x + width / 2 - reach], [0, step, y + height / 2 - reach]])
        mosaic[top : top + cell, left : left + cell] = cv2.warpAffine(
            image, back, (cell, cell), None, _BACKWARDS, cv2.BORDER_REPLICATE
        )
    sizes = xywh[:, 2:] * SHOWN_WIDTH / xywh[:, 2:3]
    return mosaic, np.hstack([corners + (cell - sizes) / 2, sizes])
