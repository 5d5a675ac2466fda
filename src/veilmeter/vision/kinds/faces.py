"""Faces, found by YuNet in every frame, so that one which shows for a single frame is covered."""

from dataclasses import dataclass, replace

import numpy as np

from veilmeter.core.images import Image
from veilmeter.core.options.shared import FindOptions
from veilmeter.vision.detect import Detections, Detector, YuNet, choose_detector
from veilmeter.vision.heads import checked_by_people, without_unsteady
from veilmeter.vision.kinds.base import Kind

#: YuNet gives a half-hidden or turned face a narrow box. Tracks are at least this wide for their
#: height, since the rest may come into view while the face is lost.
LEAST_ASPECT = 0.8


@dataclass(frozen=True)
class _ForCovering(YuNet):
    """YuNet, with its doubtful faces tested and its narrow boxes widened."""

    def __call__(self, image: Image) -> Detections:
        faces = without_unsteady(self, image, super().__call__(image))
        lacking = np.maximum(LEAST_ASPECT * faces.xywh[:, 3] - faces.xywh[:, 2], 0)
        return replace(faces, xywh=faces.xywh + np.outer(lacking, [-0.5, 0, 1, 0]))


def _detector(options: FindOptions, lowest: float) -> Detector:
    chosen = choose_detector(options.detector, threshold=lowest, min_face=options.min_face)
    return _ForCovering(**vars(chosen)) if type(chosen) is YuNet else chosen


def _checked(
    detector: Detector, image: Image, found: Detections, options: FindOptions
) -> Detections:
    """Only YuNet can take a closer look, so another detector's faces stay as they are."""
    faces = found.of_kind("faces")
    if not isinstance(detector, YuNet):
        return faces
    return checked_by_people(detector, image, faces, found.of_kind("people"), options.threshold)


FACES = Kind(
    name="faces",
    singular="face",
    detector=_detector,
    check=_checked,
    checked_by=("people",),
    clothes=True,
)
