"""What the detectors of whole people and vehicles share: tiles, and joining their answers."""

from abc import abstractmethod
from dataclasses import dataclass
from math import inf

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.geometry import intersections
from veilmeter.core.images import Image
from veilmeter.vision.detect.base import Detections, Detector
from veilmeter.vision.detect.onnx_windows import scale_for, whole, windows

#: The least height, in its own pixels, at which a network finds a person reliably.
SHOWN_HEIGHT = 32
#: The first look shows the whole picture with about this many pixels.
GLANCE_PIXELS = 200_000
#: No picture is searched with more pixels than this, which bounds the time for a large photo.
MOST_PIXELS = 2_000_000
#: A target that is larger than the overlap, and lies across two tiles, is seen in the first look.
OVERLAP = 96
#: Two boxes with a larger IoU are one target. It is high, since people walk behind one another.
SAME_TARGET = 0.7
#: A tile's box that has this share of its area in a box of the first look, and ends this few
#: pixels from the tile's edge, is a piece of that target.
PIECE, AT_EDGE = 0.9, 8


@dataclass(frozen=True, kw_only=True)
class ObjectDetector(Detector):
    """Finds several kinds at once. Picklable, and safe to call from several threads.

    Args:
        threshold: the lowest score returned.
        min_height: the shortest target looked for, in pixels; half of it costs four times as
            much. None takes only one quick look at the whole picture.
    """

    threshold: float = 0.5
    min_height: float | None = 50

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise InputError(f"the threshold must be above 0 and at most 1, not {self.threshold}.")
        if self.min_height is not None and not 10 <= self.min_height < inf:
            raise InputError(f"the least height must be 10 pixels or more, not {self.min_height}.")

    @property
    @abstractmethod
    def side(self) -> int:
        """The most pixels across a picture that the network is shown."""

    @abstractmethod
    def one_pass(self, image: Image) -> dict[str, Detections]:
        """Each kind's answers above the threshold, for an RGB picture at its own scale."""

    def describe(self) -> dict[str, str | float | None]:
        """For a manifest. Each detector adds `detector`, `model` and `sha256`."""
        return {"threshold": self.threshold, "min_height": self.min_height}

    def __call__(self, image: Image) -> Detections:
        """The targets in an RGB or grey picture, kind by kind and surest first."""
        fits = self.side / max(image.shape[:2])
        needed = SHOWN_HEIGHT / self.min_height if self.min_height else 0
        needed = min(needed, scale_for(image, MOST_PIXELS))
        glance = min(fits, self._glance(image, needed if needed <= fits else 0))
        window = whole(image, glance)
        first = self.one_pass(window.pixels)
        found = {kind: [boxes.mapped(window.scale)] for kind, boxes in first.items()}
        for tile in windows(image, needed, self.side, OVERLAP) if needed > fits else ():
            for kind, boxes in self.one_pass(tile.pixels).items():
                placed = boxes.mapped(tile.scale, tile.shift)
                pieces = _at_edge(boxes, tile.pixels) & lie_within(placed, found[kind][0], PIECE)
                found[kind].append(placed[~pieces])
        joined = (Detections.joined(parts).named(kind) for kind, parts in found.items())
        return Detections.joined([surest(boxes, SAME_TARGET) for boxes in joined])

    def _glance(self, image: Image, least: float) -> float:
        """The scale of the first look."""
        return max(least, scale_for(image, GLANCE_PIXELS))


def lie_within(boxes: Detections, others: Detections, share: float) -> NDArray[np.bool_]:
    """Whether each box has this share of its area inside one of the others."""
    shared = intersections(boxes.xywh[:, None], others.xywh).max(axis=1, initial=0)
    return np.asarray(shared >= share * boxes.xywh[:, 2:].prod(axis=1))


def from_centres(
    boxes: NDArray[np.floating], score: NDArray[np.floating], least: float
) -> Detections:
    """The rows of centre x, centre y, width and height that score at least `least`."""
    kept = (score >= least) & (boxes[:, 2:] > 0).all(axis=1)
    centre, size = boxes[kept, :2], boxes[kept, 2:]
    return Detections.of(np.hstack([centre - size / 2, size]), np.minimum(score[kept], 1))


def _at_edge(boxes: Detections, image: Image) -> NDArray[np.bool_]:
    start, size = boxes.xywh[:, :2], boxes.xywh[:, 2:]
    return np.asarray(np.minimum(start, image.shape[1::-1] - start - size).min(axis=1) < AT_EDGE)


def surest(boxes: Detections, same: float) -> Detections:
    """Surest first, without each box whose IoU with a surer one is over `same`."""
    kept = cv2.dnn.NMSBoxes(boxes.xywh.tolist(), boxes.score.tolist(), 0, same)
    return boxes[np.array(kept, int)]
