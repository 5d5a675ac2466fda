"""OpenCV's Viola-Jones cascade: Korshunov's detector, and the one that needs no download."""

import hashlib
import threading
from dataclasses import dataclass
from math import sqrt
from pathlib import Path

import cv2
import numpy as np

from veilmeter.core.images import Image, resized, to_grey
from veilmeter.vision.detect.base import Detections, Detector

#: The cascade keeps some 50 bytes for each pixel, so a larger picture is shrunk to this many.
MAX_PIXELS = 3840 * 2160
_per_thread = threading.local()  # a cascade keeps its working memory inside itself


@dataclass(frozen=True)
class ViolaJones(Detector):
    """Finds upright faces from about 24 pixels wide. The defaults are OpenCV's.

    Args:
        neighbours: how many more windows must agree on a face.
        scale_step: the ratio between scales.
        cascade: one of OpenCV's, such as `frontalface_alt2` or `profileface`.
    """

    neighbours: int = 3
    scale_step: float = 1.1
    cascade: str = "frontalface_default"

    @property
    def _file(self) -> Path:
        return Path(cv2.__file__).parent / "data" / f"haarcascade_{self.cascade}.xml"

    def describe(self) -> dict[str, str | float | None]:
        return {
            "detector": "viola-jones",
            "model": self._file.name,
            "sha256": hashlib.sha256(self._file.read_bytes()).hexdigest(),
            "neighbours": self.neighbours,
            "scale_step": self.scale_step,
        }

    def __call__(self, image: Image) -> Detections:
        loaded = vars(_per_thread)
        if self.cascade not in loaded:
            loaded[self.cascade] = cv2.CascadeClassifier(str(self._file))
        grey = to_grey(image)
        shrink = max(1.0, sqrt(grey.size / MAX_PIXELS))
        if shrink > 1:
            grey = resized(grey, (round(grey.shape[1] / shrink), round(grey.shape[0] / shrink)))
        boxes, votes = loaded[self.cascade].detectMultiScale2(
            grey, self.scale_step, self.neighbours
        )
        faces = Detections.of(boxes).mapped(shrink)
        return faces[np.lexsort((*faces.xywh.T, -np.asarray(votes, np.int64).ravel()))]
