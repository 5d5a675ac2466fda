"""Finds lines of text, in any script, with PP-OCRv4's detector (DBNet: Liao et al. 2020)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.geometry import intersections
from veilmeter.core.images import Image
from veilmeter.vision.detect.base import Detections, Detector
from veilmeter.vision.detect.onnx_session import shared
from veilmeter.vision.detect.onnx_windows import Window, scale_for, windows
from veilmeter.vision.models import Model, open_session

WITHOUT_TEXT = "Or choose --find faces, which leaves plates and other text uncovered."
TEXT_FINDER = Model(
    "PP-OCRv4 text detection",
    "SWHL/RapidOCR",
    "PP-OCRv4/ch_PP-OCRv4_det_infer.onnx",
    "d2a7720d45a54257208b1e13e36a8479894cb74155a5efe29462512d42f49da9",
    WITHOUT_TEXT,
)
#: The network's input is a multiple of `GRID` each way.
TILE, OVERLAP, GRID = 960, 96, 32
#: The network marks the core of each line. A pixel with a higher chance belongs to one.
CORE = 0.2
#: A thinner core, in the network's pixels, is noise.
THINNEST_CORE = 2
#: A line reaches beyond its core by this many times the core's area over its perimeter.
REACH = 1.6
#: The ratio between scales. The last has at most `COARSEST` pixels, for very large letters.
SCALE_STEP, COARSEST = 3, 100_000
#: A small picture is enlarged to this many pixels, but at most `MOST_ZOOM` times.
FEWEST_PIXELS, MOST_ZOOM = 400_000, 2
#: A box with this share of its area inside a larger one adds nothing to it.
REPEATED = 0.9


@dataclass(frozen=True, eq=False)
class Line:
    """A line of text, which may be tilted."""

    #: (4, 2): clockwise, with a long side first; from the top left, if the text is near level.
    corners: NDArray[np.float64]
    score: float

    @classmethod
    def level(cls, xywh: NDArray[np.float64]) -> "Line":
        """The line that fills a box."""
        return cls(xywh[:2] + xywh[2:] * [(0, 0), (1, 0), (1, 1), (0, 1)], 1.0)

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.corners[1] - self.corners[0]))

    @property
    def height(self) -> float:
        return float(np.linalg.norm(self.corners[3] - self.corners[0]))

    def shifted(self, shift: ArrayLike) -> "Line":
        return replace(self, corners=self.corners + np.asarray(shift))

    def upside_down(self) -> "Line":
        return replace(self, corners=np.roll(self.corners, 2, axis=0))

    def lengthened(self, share: float) -> "Line":
        """With this share of its height added at each end."""
        step = (self.corners[1] - self.corners[0]) * share * self.height / self.length
        return replace(self, corners=self.corners + np.array([-step, step, step, -step]))


@dataclass(frozen=True)
class TextFinder(Detector):
    """Making one loads the model, and raises `VeilmeterError` if that cannot be had.

    Args:
        threshold: the lowest score returned.
        most_pixels: a larger picture is reduced to this many.
    """

    threshold: float = 0.4
    most_pixels: float = 16e6

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise InputError(f"the threshold must be above 0 and at most 1, not {self.threshold}.")
        session_of(TEXT_FINDER)

    def describe(self) -> dict[str, str | float | None]:
        return {
            "detector": "text",
            "model": TEXT_FINDER.file,
            "sha256": TEXT_FINDER.sha256,
            "threshold": self.threshold,
            "most_pixels": self.most_pixels,
        }

    def __call__(self, image: Image) -> Detections:
        """The upright box around each line of text, surest first."""
        return boxes_around(self.lines(image))

    def lines(self, image: Image) -> list[Line]:
        """Lines of every size. One that is seen at several scales is given for each."""
        scale = float(np.clip(scale_for(image, FEWEST_PIXELS), 1, MOST_ZOOM))
        scale = min(scale, scale_for(image, self.most_pixels))
        found = self.lines_at(image, scale)
        while scale > scale_for(image, COARSEST):
            scale /= SCALE_STEP
            found += self.lines_at(image, scale)
        return found

    def lines_at(self, image: Image, scale: float) -> list[Line]:
        """The lines that the network sees in the picture at one scale."""
        parts = windows(image, scale, TILE, OVERLAP, GRID)
        return [line for part in parts for line in _lines(part) if line.score >= self.threshold]


@shared
def session_of(model: Model) -> Any:
    return open_session(model.path())


def as_input(image: Image) -> dict[str, NDArray[np.float32]]:
    """An RGB picture as both of PP-OCR's networks take it: BGR planes from -1 to 1."""
    planes = np.ascontiguousarray(image.transpose(2, 0, 1)[None, ::-1], np.float32)
    return {"x": planes / np.float32(127.5) - 1}


def each_box(lines: Sequence[Line]) -> Detections:
    """The upright box around each line."""
    corners = np.reshape([line.corners for line in lines], (-1, 4, 2))
    xywh = np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])
    return Detections.of(xywh, [line.score for line in lines])


def boxes_around(lines: Sequence[Line]) -> Detections:
    """Upright boxes, surest first, without those that a larger one holds."""
    boxes = each_box(lines)
    boxes = boxes[np.argsort(-boxes.xywh[:, 2:].prod(axis=1), kind="stable")]
    kept, score = np.zeros(len(boxes), bool), boxes.score.copy()
    for row in range(len(boxes)):
        shared_area = intersections(boxes.xywh[row], boxes.xywh) * kept
        holders = shared_area >= REPEATED * boxes.xywh[row, 2:].prod()
        score[holders] = np.maximum(score[holders], score[row])
        kept[row] = not holders.any()
    boxes = Detections.of(boxes.xywh[kept], score[kept])
    return boxes[np.argsort(-boxes.score, kind="stable")]


def _lines(window: Window) -> Iterator[Line]:
    chance = session_of(TEXT_FINDER).run(None, as_input(window.pixels))[0][0, 0]
    cores = (chance > CORE).astype(np.uint8)
    for outline in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (length, height), angle = cv2.minAreaRect(outline)
        if min(length, height) < THINNEST_CORE:
            continue
        if length < height:
            length, height, angle = height, length, angle + 90
        reach = REACH * length * height / (length + height)
        box = (x + 0.5, y + 0.5), (length + reach, height + reach), (angle + 90) % 180 - 90
        corners = np.roll(cv2.boxPoints(box), -1, axis=0)
        left, top, across, down = cv2.boundingRect(outline)
        own = chance[top : top + down, left : left + across]
        yield Line(corners * window.scale + window.shift, float(own[own > CORE].mean()))
