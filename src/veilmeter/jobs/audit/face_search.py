"""Searches one picture for faces, harder than `apply` does."""

from dataclasses import dataclass
from itertools import product
from typing import ClassVar, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import iou
from veilmeter.core.images import Image, resized
from veilmeter.core.options.shared import DEFAULT_DETECTOR
from veilmeter.jobs.audit.rules import rules_of
from veilmeter.vision.align.picture import reduced
from veilmeter.vision.detect import Detections, Detector, ViolaJones, YuNet
from veilmeter.vision.views import Geometry, search_views
from veilmeter.vision.views.turns import turned

#: YuNet runs with a lower threshold, smaller faces and closer scales than in `apply`.
THRESHOLD, MIN_FACE, SCALE_STEP = 0.25, 9, 2
#: Its threshold in a closer look, and in a turned picture.
CLOSER_THRESHOLD, TURNED_THRESHOLD = 0.1, 0.5
#: A user's own detector is taken at its word from this score.
USERS_THRESHOLD = 0.5
#: A face with a lower score in the end is not even listed.
POSSIBLE = 0.45
#: A closer look shows this many times a face's length each way.
AROUND = 2.4
#: The face's size in each closer look, which is also taken mirrored.
LOOKS = (40, 80)
#: A doubtful face of this width is also set straight by these angles.
NARROWEST_TILTED, TILTS = 16, (-45, 45)
#: A score that needs no closer look, and that a face must reach once it is turned or tilted.
PLAIN = 0.85
#: The longer side for Viola-Jones, and for the turned pictures.
CASCADE_SIDE, TURNED_SIDE = 640, 960
#: What a closer look finds is the same face if their IoU is larger.
_SAME_FACE = 0.3


@dataclass(frozen=True)
class FaceSearch:
    """Candidates come from YuNet, from Viola-Jones and from turned pictures.

    Most are hands, foliage or a cover's outline, so YuNet looks at each again from close up.
    """

    first: Detector
    #: None for a detector of the user's choice, whose finds are all taken as sure.
    closer: YuNet | None

    #: The slower passes: Viola-Jones, and three turned pictures.
    PASSES: ClassVar[int] = 4

    @classmethod
    def of(cls, usual: Detector) -> Self:
        """The harder search that goes with the detector of `apply`."""
        if usual.describe()["detector"] != DEFAULT_DETECTOR:
            return cls(usual, None)
        first = YuNet(THRESHOLD, MIN_FACE, SCALE_STEP)
        return cls(first, YuNet(CLOSER_THRESHOLD, graph=first.graph))

    def __call__(self, image: Image, geometry: Geometry, turn: int | None) -> Detections:
        """The faces in a picture. `turn` chooses one of the slower passes; None takes them all."""
        found = [search_views(image, self._in_view, geometry)]
        if self.closer is None:
            return Detections.of(found[0].xywh)
        if turn in (None, 0):
            small = reduced(image, CASCADE_SIDE)
            faces = ViolaJones(2, 1.2, "frontalface_alt2")(small)
            found.append(self._confirmed(image, faces.mapped(len(image) / len(small))))
        for quarter_turns in (n for n in (1, 2, 3) if turn in (None, n)):
            small = reduced(image, TURNED_SIDE)
            view = turned(small, quarter_turns)
            faces = self._confirmed(
                view.image, YuNet(TURNED_THRESHOLD, graph=self.closer.graph)(view.image)
            )
            # A turned picture offers new things to mistake, so only a plain face counts.
            found.append(view.back(faces[faces.score >= PLAIN]).mapped(len(image) / len(small)))
        return Detections.joined(found).distinct()

    def _in_view(self, image: Image) -> Detections:
        faces = self.first(image)
        if self.closer is None:
            return faces[faces.score >= USERS_THRESHOLD].named("faces").of_kind("faces")
        plain = faces.score >= PLAIN
        return Detections.joined([faces[plain], self._confirmed(image, faces[~plain])])

    def _confirmed(self, image: Image, faces: Detections) -> Detections:
        """Gives each face the score of its closer looks, which is high for a face of any size."""
        scores = np.array([self._closer_score(image, xywh, 0) for xywh in faces.xywh])
        wide = faces.xywh[:, 2] >= NARROWEST_TILTED
        for row in np.flatnonzero((scores >= THRESHOLD) & (scores < rules_of("faces").sure) & wide):
            tilted = max(self._closer_score(image, faces.xywh[row], tilt) for tilt in TILTS)
            if tilted >= PLAIN:
                scores[row] = tilted
        return Detections.of(faces.xywh, scores)[scores >= POSSIBLE]

    def _closer_score(self, image: Image, xywh: NDArray[np.float64], tilt: float) -> float:
        assert self.closer is not None
        longest = max(xywh[2:])
        step = int(longest // (4 * LOOKS[-1])) + 1  # A close-up needs few of its pixels.
        middle, reach = (xywh[:2] + xywh[2:] / 2) / step, round(AROUND * longest / step)
        move = cv2.getRotationMatrix2D(middle.tolist(), tilt, 1)
        move[:, 2] += (reach - 1) / 2 - middle
        # Mirrored beyond the picture, a face that its edge cuts in half is whole again.
        around = cv2.warpAffine(
            image[::step, ::step], move, (reach, reach), borderMode=cv2.BORDER_REFLECT
        )
        scores = []
        for side, mirror in product(LOOKS, (1, -1)):
            view = resized(np.asarray(around, np.uint8), (round(AROUND * side),) * 2)
            seen = self.closer.one_pass(np.ascontiguousarray(view[:, ::mirror]))
            sides = xywh[2:] * side / longest
            there = iou(seen.xywh, np.r_[AROUND / 2 * side - sides / 2, sides]) > _SAME_FACE
            scores.append(seen.score[there].max(initial=0))
        return float(np.mean(scores))
