"""Searches the protected footage for faces, without regard to any box that it was made with."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import iou
from veilmeter.core.images import Image, resized
from veilmeter.core.options.shared import DEFAULT_DETECTOR
from veilmeter.execution import Runner
from veilmeter.jobs.audit import judgements
from veilmeter.jobs.audit.judgements import POSSIBLE, SURE, Judgements
from veilmeter.jobs.audit.judging import FINDINGS
from veilmeter.metrics.exposure import Finding
from veilmeter.vision.align.alignment import Alignment, FramePair
from veilmeter.vision.align.comparison import Match
from veilmeter.vision.align.picture import reduced
from veilmeter.vision.detect import (
    Detections,
    Detector,
    DetectorLike,
    ViolaJones,
    YuNet,
    choose_detector,
)
from veilmeter.vision.views import Geometry, search_views
from veilmeter.vision.views.turns import turned

#: Beside `apply`'s 0.5, 12 pixels and 3.
THRESHOLD, MIN_FACE, SCALE_STEP = 0.25, 9, 2
#: The face's size in each closer look, which is also taken mirrored.
LOOKS = (40, 80)
#: A doubtful face of this width is also set straight by these angles.
NARROWEST_TILTED, TILTS = 16, (-45, 45)
#: A score that needs no closer look, and that a face must reach once it is turned or tilted.
PLAIN = 0.85
#: The longer side for Viola-Jones, and for the turned pictures.
CASCADE_SIDE, TURNED_SIDE = 640, 960
_SAME_FACE = 0.3
_CHUNK_PIXELS = 5e7


@dataclass(frozen=True)
class Search:
    """Candidates come from YuNet, from Viola-Jones and from turned pictures.

    Most are hands, foliage or a cover's outline, so YuNet looks at each again from close up.
    """

    first: Detector
    #: None for a detector of the user's choice, which is taken at its word.
    closer: YuNet | None

    @classmethod
    def of(cls, detector: DetectorLike) -> Self:
        if not (isinstance(detector, str) and detector.lower() == DEFAULT_DETECTOR):
            return cls(choose_detector(detector), None)
        first = YuNet(THRESHOLD, MIN_FACE, SCALE_STEP)
        return cls(first, YuNet(0.1, graph=first.graph))

    @property
    def name(self) -> str:
        return "YuNet and Viola-Jones" if self.closer else str(self.first.describe()["detector"])

    def __call__(self, image: Image, geometry: Geometry, turn: int | None) -> Detections:
        """A video's frames take the four slower passes in `turn`; a still gets them all."""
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
            faces = self._confirmed(view.image, YuNet(0.5, graph=self.closer.graph)(view.image))
            # A turned picture offers new things to mistake, so only a plain face counts.
            found.append(view.back(faces[faces.score >= PLAIN]).mapped(len(image) / len(small)))
        return Detections.joined(found).distinct()

    def _in_view(self, image: Image) -> Detections:
        faces = self.first(image)
        if self.closer is None:
            return faces
        plain = faces.score >= PLAIN
        return Detections.joined([faces[plain], self._confirmed(image, faces[~plain])])

    def _confirmed(self, image: Image, faces: Detections) -> Detections:
        """With the score of the closer looks, which is high for a face at any size."""
        scores = np.array([self._closer_score(image, xywh, 0) for xywh in faces.xywh])
        wide = faces.xywh[:, 2] >= NARROWEST_TILTED
        for row in np.flatnonzero((scores >= THRESHOLD) & (scores < SURE) & wide):
            tilted = max(self._closer_score(image, faces.xywh[row], tilt) for tilt in TILTS)
            if tilted >= PLAIN:
                scores[row] = tilted
        return Detections.of(faces.xywh, scores)[scores >= POSSIBLE]

    def _closer_score(self, image: Image, xywh: NDArray[np.float64], tilt: float) -> float:
        assert self.closer is not None
        longest = max(xywh[2:])
        step = int(longest // (4 * LOOKS[-1])) + 1  # A close-up needs few of its pixels.
        middle, reach = (xywh[:2] + xywh[2:] / 2) / step, round(2.4 * longest / step)
        move = cv2.getRotationMatrix2D(middle.tolist(), tilt, 1)
        move[:, 2] += (reach - 1) / 2 - middle
        # Mirrored beyond the picture, a face that its edge cuts in half is whole again.
        around = cv2.warpAffine(
            image[::step, ::step], move, (reach, reach), borderMode=cv2.BORDER_REFLECT
        )
        scores = []
        for side, mirror in product(LOOKS, (1, -1)):
            view = resized(np.asarray(around, np.uint8), (round(2.4 * side),) * 2)
            seen = self.closer.one_pass(np.ascontiguousarray(view[:, ::mirror]))
            sides = xywh[2:] * side / longest
            there = iou(seen.xywh, np.r_[1.2 * side - sides / 2, sides]) > _SAME_FACE
            scores.append(seen.score[there].max(initial=0))
        return float(np.mean(scores))


def search_protected(
    search: Search, alignment: Alignment, known: Judgements, runner: Runner
) -> Judgements:
    """The faces that add to what is `known`, sure or not."""
    protected = alignment.protected
    length = int(np.clip(_CHUNK_PIXELS / protected.sizes.prod(axis=1).mean(), 1, 40))
    chunks = [range(a, min(a + length, len(protected))) for a in range(0, len(protected), length)]
    parts = runner.map(
        _Searcher(search, alignment, known),
        chunks,
        label="Searching the output",
        files=[*alignment.original.files, *protected.files],
    )
    return judgements.joined(list(parts))


@dataclass(frozen=True)
class _Searcher:
    search: Search
    alignment: Alignment
    known: Judgements

    def __call__(self, frames: range) -> Judgements:
        found = []
        is_film = self.alignment.protected.times is not None
        ends = np.searchsorted(self.known["frame"], [frames.start, frames.stop])
        nearby = self.known[ends[0] : ends[1]]
        for pair in self.alignment.read(frames):
            image = pair.protected.region((0, 0, *pair.protected.size))
            turn = pair.frame % 4 if is_film and len(frames) > 3 else None
            faces = self.search(image, self._geometry(pair), turn)
            known = nearby[nearby["frame"] == pair.frame]
            for xywh, score in zip(faces.xywh, faces.score, strict=True):
                row = self._row(pair, xywh)
                state = judgements.states(row)[0]
                same = iou(known["xywh"].astype(float), row["xywh"].astype(float)) > _SAME_FACE
                if state < judgements.states(known[same]).min(initial=judgements.REMOVED):
                    row["certainty"] = score
                    found.append(row)
        return judgements.joined(found)

    def _geometry(self, pair: FramePair) -> Geometry:
        """The protected file may have lost its tags, so the original's count too."""
        original, protected = self.alignment.original, self.alignment.protected
        _, _, wide, high = pair.placement.to_original(np.array([[0.0, 0, 1, 1]]))[0]
        shape = original.pixel_shape * wide / high
        return Geometry(
            float(1 / shape if pair.placement.turn.transpose else shape),
            original.interlaced or protected.interlaced,
            original.spherical or protected.spherical,
        )

    def _row(self, pair: FramePair, xywh: NDArray[np.float64]) -> Judgements:
        left, top, width, height = pair.placement.to_original(xywh[None])[0]
        box = [round(edge) for edge in (left, top, left + width, top + height)]
        finding, _, values = judgements.Judged.of(pair, box, judgements.SEARCHED)
        row = np.array([values], judgements.JUDGEMENT)
        unmatched = self.alignment.match[pair.frame] == Match.NONE
        if finding.state != "exposed" and (
            unmatched or finding in (Finding.REPLACED, Finding.CROPPED)
        ):
            row["finding"] = FINDINGS.index(Finding.OTHER_FACE)
        row["corners"] = np.rint([*xywh[:2], *(xywh[:2] + xywh[2:])])
        return row
