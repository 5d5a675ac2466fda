"""Searches the protected footage, without regard to any box that it was made with.

Faces are searched for in every frame. The other kinds need larger networks, so they are searched
for in some frames and followed through the rest, as in `apply`.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from veilmeter.core.boxes import UNTRACKED, Boxes, Origin
from veilmeter.core.geometry import Floats, iou
from veilmeter.core.targets import Targets
from veilmeter.execution import Runner
from veilmeter.jobs.audit import judgements
from veilmeter.jobs.audit.badges import is_badge
from veilmeter.jobs.audit.certainty import is_sure, with_best_scores
from veilmeter.jobs.audit.face_search import FaceSearch
from veilmeter.jobs.audit.judgements import REMOVED, Judgements, code, kinds_of, states
from veilmeter.jobs.audit.rules import rules_of
from veilmeter.media import Source
from veilmeter.metrics.exposure import Finding
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.search.scan import scan
from veilmeter.pipeline.search.tracks import tracks_of
from veilmeter.vision.align.alignment import Alignment, FramePair, boxes_in_frame
from veilmeter.vision.align.comparison import Match
from veilmeter.vision.detect.plates import UNREAD
from veilmeter.vision.kinds import KINDS
from veilmeter.vision.kinds.picture import PictureSearch
from veilmeter.vision.views import Geometry

#: A find with a larger IoU is a target that is known already.
SAME_TARGET = 0.3
#: A task has about this many pixels, and at most this many frames.
CHUNK_PIXELS, CHUNK_FRAMES = 5e7, 40


class Searched(NamedTuple):
    """What the search of one file gave."""

    #: The finds that add to what was known, sure or not.
    rows: Judgements
    #: The most people whose bodies show in one frame; None if they were not counted.
    people: int | None


@dataclass(frozen=True)
class OutputSearch:
    """The harder search for the kinds in an audit's scope."""

    faces: FaceSearch | None
    #: For all the other kinds.
    followed: PictureSearch | None

    @classmethod
    def of(cls, finder: Finder) -> Self:
        """Raises `VeilmeterError` if a model cannot be had."""
        usual = {kind.name: detector for kind, detector in finder.search.detectors.items()}
        faces = FaceSearch.of(usual["faces"]) if "faces" in finder.kinds else None
        others = tuple(
            kind for kind in finder.kinds if kind != "faces" and rules_of(kind).in_output
        )
        if not others:
            return cls(faces, None)
        search = finder.search.only(others)
        harder = {kind: rules_of(kind.name).harder(each) for kind, each in search.detectors.items()}
        # A detector that runs anyway and finds people too, as DETR does, counts them for nothing.
        counter = next((each for each in harder.values() if "people" in each.kinds), None)
        if counter and "people" not in others:
            harder[KINDS["people"]] = counter
        return cls(faces, PictureSearch(harder, replace(search.options, find=others)))

    def describe(self) -> dict[str, dict[str, Any]]:
        """Each kind's detector, with its model and hash."""
        others = self.followed.detectors if self.followed else {}
        described = {kind.name: detector.describe() for kind, detector in others.items()}
        return ({"faces": self.faces.first.describe()} if self.faces else {}) | described

    def __call__(self, alignment: Alignment, known: Judgements, runner: Runner) -> Searched:
        """Finds and judges what is not among the `known` targets, or is worse than they are."""
        protected = alignment.protected
        tracks, seen = self._follow(protected, runner)
        pixels = protected.sizes.prod(axis=1).mean()
        length = int(np.clip(CHUNK_PIXELS / pixels, 1, CHUNK_FRAMES))
        frames = range(len(protected)) if self.faces else np.unique(tracks.frame).tolist()
        parts = runner.map(
            _Searcher(self.faces, tracks, seen[seen.labels == "vehicles"], alignment, known),
            [frames[start : start + length] for start in range(0, len(frames), length)],
            label="Searching the output",
            files=[*alignment.original.files, *protected.files],
        )
        return Searched(judgements.joined(list(parts)), self._most_people(seen))

    def _follow(self, protected: Source, runner: Runner) -> tuple[Boxes, Boxes]:
        """The tracks of the other kinds, and all that the detectors saw on the way."""
        if (search := self.followed) is None:
            return Boxes.of(0, []), Boxes.of(0, [])
        scanned = scan(protected, range(len(protected)), search, runner)
        tracks = Targets.joined([*map(Targets, tracks_of(search, scanned, protected, runner))])
        return with_best_scores(tracks.boxes), scanned.found

    def _most_people(self, seen: Boxes) -> int | None:
        """The most people in one frame, if they were looked for and are no targets."""
        search = self.followed
        if not search or KINDS["people"] not in search.detectors or "people" in search.options.find:
            return None
        sure = (seen.labels == "people") & (seen.score >= rules_of("people").sure)
        return int(np.bincount(seen.frame[sure]).max(initial=0))


@dataclass(frozen=True)
class _Searcher:
    """Searches some frames for faces, and judges those and the followed tracks."""

    faces: FaceSearch | None
    #: In the protected file's frames and pixels, as are the vehicles.
    tracks: Boxes
    vehicles: Boxes
    alignment: Alignment
    known: Judgements

    def __call__(self, frames: range | list[int]) -> Judgements:
        rows = []
        ends = np.searchsorted(self.known["frame"], [frames[0], frames[-1] + 1])
        nearby = self.known[ends[0] : ends[1]]
        for pair in self.alignment.read(frames):
            known = nearby[nearby["frame"] == pair.frame]
            finds = Boxes.joined(
                [self._faces(pair, len(frames)), boxes_in_frame(self.tracks, pair.frame)]
            )
            judged = (self._judged(pair, finds[n : n + 1], known) for n in range(len(finds)))
            rows += [row for row in judged if _is_news(row, known)]
        return judgements.joined(rows)

    def _faces(self, pair: FramePair, run_length: int) -> Boxes:
        if self.faces is None:
            return Boxes.of(0, [])
        takes_turns = self.alignment.protected.times is not None and run_length >= FaceSearch.PASSES
        turn = pair.frame % FaceSearch.PASSES if takes_turns else None
        found = self.faces(pair.shown, self._geometry(pair), turn)
        boxes = Boxes.of(pair.frame, found.xywh, UNTRACKED, score=found.score, origin=Origin.FOUND)
        return boxes.with_all(label="faces")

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

    def _judged(self, pair: FramePair, find: Boxes, known: Judgements) -> Judgements:
        """The row of one find. A face that the original does not have there is exposed too."""
        box = np.rint(_corners(pair.placement.to_original(find.xywh)[0])).astype(int).tolist()
        finding, _, row = judgements.judged(pair, box, find)
        kind = find.labels[0]
        unmatched = self.alignment.match[pair.frame] == Match.NONE
        if (
            finding.state != "exposed"
            and (unmatched or finding in (Finding.REPLACED, Finding.CROPPED))
            and find.origin[0] == Origin.FOUND
        ):
            row["finding"] = code(Finding.OTHER_FACE if kind == "faces" else Finding.OTHER_TARGET)
        row["corners"], row["searched"] = np.rint(_corners(find.xywh[0])), True
        if find.origin[0] == Origin.FOUND and not self._is_badge(pair, find, known):
            judgements.try_reading(row, lambda: (pair.shown, find.xywh[0]))
        return row

    def _is_badge(self, pair: FramePair, find: Boxes, known: Judgements) -> bool:
        if find.labels[0] != "plates":
            return False
        # A plate that was never read may be a wheel, and then the word may be the plate.
        read = (kinds_of(known) == "plates") & (known["score"] > UNREAD)
        corners = known["corners"][read].astype(float)
        plates = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
        vehicles = boxes_in_frame(self.vehicles, pair.frame).xywh
        return is_badge(pair.shown, find.xywh[0], vehicles, plates)


def _corners(xywh: Floats) -> Floats:
    return np.concatenate([xywh[:2], xywh[:2] + xywh[2:]])


def _is_news(find: Judgements, known: Judgements) -> bool:
    """Whether a find is in a worse state than any sure target of its kind in the same place."""
    known = known[is_sure(known) & np.isin(kinds_of(known), ["", *kinds_of(find)])]
    same = iou(known["xywh"].astype(float), find["xywh"].astype(float)) > SAME_TARGET
    return bool(states(find)[0] < states(known[same]).min(initial=REMOVED))
