"""Runs the detectors on one picture: to find its subject, and to find that face again."""

import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import cv2
import numpy as np

from veilmeter.core.geometry import Floats, intersections, iou
from veilmeter.core.images import Image, to_grey
from veilmeter.datasets.faces.model import EyePixels
from veilmeter.vision.detect import Detections, Detector, ViolaJones
from veilmeter.vision.recognize.base import USUAL_EYES

#: A face is still detected if its box overlaps the clear one this much.
SAME_PLACE = 0.5
#: Detectors draw different boxes around one face.
SAME_SUBJECT = 0.25
#: Beside a face with this share of its prominence, the foremost may be a bystander.
RIVAL = 0.75
_per_thread = threading.local()


@dataclass(frozen=True)
class Subject:
    """The face that a picture is of. Boxes are left, top, width, height; NaN if there is none."""

    box: Floats
    #: A row for each detector.
    detected: Floats
    #: (2, 2), as a detector saw them.
    eyes: Floats
    #: Another face could as well be the one meant.
    rivalled: bool


def find_subject(
    image: Image, detectors: Sequence[Detector], given: Floats | None, eyes: EyePixels | None
) -> Subject:
    """The face at the eyes, else the most prominent one; inside the given box, if there is one.

    Its box is the given one, else that of the first detector that finds it.
    """
    place = np.full(4, np.nan) if eyes is None else _box_around(np.reshape(eyes, (2, 2)))
    if given is not None and not detectors:
        return Subject(given, np.empty((0, 4)), np.full((2, 2), np.nan), rivalled=False)
    found: dict[int, Detections] = {}
    rivalled = False
    # Viola-Jones sees faces in collars and walls, so any other detector says where to look.
    for number, detector in sorted(
        enumerate(detectors), key=lambda d: isinstance(d[1], ViolaJones)
    ):
        faces = _detect(detector, image, given, place)
        if given is not None:
            faces = faces[2 * intersections(faces.xywh, given) > faces.xywh[:, 2:].prod(axis=1)]
        if np.isnan(place[0]) and len(faces):
            likely = faces[:1] if isinstance(detector, ViolaJones) else faces
            prominence = _prominence(likely, image)
            place = likely.xywh[prominence.argmax()]
            others = iou(likely.xywh, place) < SAME_SUBJECT
            rivalled = bool((prominence[others] >= RIVAL * prominence.max()).any())
        found[number] = faces
    own = Detections.joined([_nearest(found[number], place) for number in range(len(detectors))])
    boxes = own.xywh[np.isfinite(own.xywh[:, 0])]
    points = own.landmarks[np.isfinite(own.landmarks[:, 0, 0]), :2]
    return Subject(
        given if given is not None else boxes[0] if len(boxes) else place,
        own.xywh,
        points[0] if len(points) else np.full((2, 2), np.nan),
        rivalled,
    )


def still_detected(detector: Detector, image: Image, clear: Floats, box: Floats) -> bool:
    """Whether the detector finds a face where it found the clear one. `box` was filtered."""
    if np.isnan(clear[0]):
        return False
    return bool((iou(_detect(detector, image, box, clear).xywh, clear) >= SAME_PLACE).any())


def _detect(detector: Detector, image: Image, box: Floats | None, expected: Floats) -> Detections:
    if isinstance(detector, ViolaJones) and np.isfinite(expected[2]):
        detector = _OfOneSize(**asdict(detector), side=expected[2])
    if box is None or tuple(box) != (0, 0, *image.shape[1::-1]):
        return detector(image)
    # A detector needs some room around a tightly cropped face.
    margin = min(image.shape[:2]) // 5
    padded = cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    return detector(np.asarray(padded)).mapped(shift=-margin)


def _nearest(faces: Detections, place: Floats) -> Detections:
    overlaps = iou(faces.xywh, place)
    if not (overlaps >= SAME_SUBJECT).any():
        return Detections.of(np.full(4, np.nan))
    return faces[np.array([overlaps.argmax()])]


def _box_around(eyes: Floats) -> Floats:
    side = np.linalg.norm(eyes[1] - eyes[0]) / (USUAL_EYES[1, 0] - USUAL_EYES[0, 0])
    return np.array([*(eyes.mean(axis=0) - side * USUAL_EYES.mean(axis=0)), side, side])


def _prominence(faces: Detections, image: Image) -> Floats:
    """How much each face stands out, by being large, surely found and central."""
    centres = (faces.xywh[:, :2] + faces.xywh[:, 2:] / 2) / image.shape[1::-1]
    return np.asarray(faces.xywh[:, 2] * faces.score * (1 - np.linalg.norm(centres - 0.5, axis=1)))


@dataclass(frozen=True)
class _OfOneSize(ViolaJones):
    """Viola-Jones for a face of known size. It skips the small scales, which are the slow ones."""

    side: float = 0

    def __call__(self, image: Image) -> Detections:
        loaded = vars(_per_thread)
        if self.cascade not in loaded:
            loaded[self.cascade] = cv2.CascadeClassifier(str(self._file))
        least = (int(0.6 * self.side),) * 2
        search = loaded[self.cascade].detectMultiScale
        boxes = search(to_grey(image), self.scale_step, self.neighbours, minSize=least)
        return Detections.of(sorted(map(tuple, boxes)))
