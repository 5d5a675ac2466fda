"""The edits that the page can ask for. None uncovers more than it names."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from veilmeter.annotations.json import FrameNumber, Measure
from veilmeter.annotations.limits import MAX_PIXEL
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.geometry import intersections
from veilmeter.core.targets import Decision, Settled
from veilmeter.media import Source
from veilmeter.web.review.answers import answered, deleted
from veilmeter.web.review.draft import Draft, DraftTrack
from veilmeter.web.review.following import BACKWARD, FORWARD, beyond
from veilmeter.web.review.keyframes import with_keyframe, without_keyframe
from veilmeter.web.review.queue import Question, box_of

_Side = Annotated[Measure, Field(ge=1)]
Box = tuple[Measure, Measure, _Side, _Side]
Ids = Annotated[list[int], Field(min_length=1)]
Note = Annotated[str, Field(max_length=2000)]


class Scene(NamedTuple):
    """What an edit may look at besides the targets."""

    source: Source
    #: Those that are still open.
    questions: Sequence[Question]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    #: Made up by the page, so that a request which it repeats is carried out once.
    id: str = Field(max_length=100)
    #: The one that the page shows.
    revision: int


class Travel(Request):
    op: Literal["undo", "redo"]


class Edit(Request):
    #: What undo and redo call it.
    LABEL: ClassVar[str]

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        """Raises `InputError` if it makes no sense for these targets."""
        raise NotImplementedError


class Delete(Edit):
    LABEL = "delete"
    op: Literal["delete"]
    tracks: Ids
    note: Note = ""

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        return deleted(draft, self.tracks, self.note or "Deleted in the review.")


class Keep(Edit):
    LABEL = "keep visible"
    op: Literal["keep"]
    tracks: Ids
    note: Note = ""

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        chosen = map(draft.track, self.tracks)
        return draft.with_tracks(replace(each, visible=True, note=self.note) for each in chosen)


class Hide(Edit):
    LABEL = "cover again"
    op: Literal["hide"]
    tracks: Ids

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        chosen = map(draft.track, self.tracks)
        return draft.with_tracks(replace(each, visible=False, note="") for each in chosen)


class Resize(Edit):
    LABEL = "resize"
    op: Literal["resize"]
    tracks: Ids
    factor: float = Field(ge=0.1, le=10)

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        return draft.with_tracks(self._resized(draft.track(id)) for id in self.tracks)

    def _resized(self, track: DraftTrack) -> DraftTrack:
        start, sides = np.hsplit(track.boxes.xywh, 2)
        xywh = np.hstack([start + sides * (1 - self.factor) / 2, sides * self.factor]).round(2)
        if np.abs(xywh).max() > MAX_PIXEL or (self.factor < 1 and xywh[:, 2:].max() < 1):
            raise InputError(f"Track {track.id} cannot be resized any further.")
        return track.holding(replace(track.boxes, xywh=xywh))


class Merge(Edit):
    """Every box is kept, and the result is visible only if all of them were."""

    LABEL = "merge"
    op: Literal["merge"]
    tracks: Ids

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        tracks = [draft.track(id) for id in dict.fromkeys(self.tracks)]
        if len(tracks) < 2 or len({track.kind for track in tracks}) > 1:
            raise InputError("Choose two or more tracks of one kind to merge.")
        visible = all(track.visible for track in tracks)
        note = " ".join(dict.fromkeys(t.note for t in tracks if t.note)) if visible else ""
        first, *others = (track.id for track in tracks)
        merged = DraftTrack.of(
            first, *(track.boxes for track in tracks), visible=visible, note=note
        )
        answers = _handed_on(draft, others, first)
        return draft.without(others).with_tracks([merged]).with_settled(answers)


class Split(Edit):
    LABEL = "split"
    op: Literal["split"]
    track: int
    #: The first of the new track.
    frame: FrameNumber

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        track = draft.track(self.track)
        if not track.first < self.frame <= track.last:
            raise InputError(f"Split track {track.id} after its first frame, and up to its last.")
        head = track.holding(track.during(track.first, self.frame - 1))
        tail = replace(track, id=draft.next_id).holding(track.during(self.frame, track.last))
        return draft.with_tracks([head, tail]).with_settled(_handed_on(draft, [head.id], tail.id))


class Trim(Edit):
    LABEL = "trim"
    op: Literal["trim"]
    track: int
    first: FrameNumber | None = None
    last: FrameNumber | None = None

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        track = draft.track(self.track)
        kept = track.during(self.first or 0, track.last if self.last is None else self.last)
        if not kept:
            raise InputError(f"Nothing would be left of track {track.id}. Delete it instead.")
        # Whoever ends a drawn box has said that it ends there.
        ends = ((self.first, 0, BACKWARD), (self.last, -1, FORWARD))
        answers = (
            Settled("end", "fine", at, at, box_of(kept.xywh[row]), track.id)
            for given, row, way in ends
            if given is not None and track.is_followed and (at := int(kept.frame[row]) + way) >= 0
        )
        return draft.with_tracks([track.holding(kept)]).with_settled(answers)


class Draw(Edit):
    LABEL = "draw"
    op: Literal["draw"]
    frame: FrameNumber
    box: Box
    kind: str = Field("faces", max_length=100)
    follow: bool = True

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        drawn = _drawn(self.frame, self.box, self.kind, scene.source)
        ways = (BACKWARD, FORWARD) if self.follow else ()
        followed = (beyond(drawn, scene.source, way) for way in ways)
        return draft.with_tracks([DraftTrack.of(draft.next_id, drawn, *followed)])


class Keyframe(Edit):
    LABEL = "move a box"
    op: Literal["keyframe"]
    track: int
    frame: FrameNumber
    box: Box

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        track = draft.track(self.track)
        key = _drawn(self.frame, self.box, track.kind, scene.source)
        return draft.with_tracks([with_keyframe(track, key, scene.source)])


class Unkey(Edit):
    LABEL = "remove a keyframe"
    op: Literal["unkey"]
    track: int
    frame: FrameNumber

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        track = draft.track(self.track)
        return draft.with_tracks([without_keyframe(track, self.frame, scene.source)])


class AddZone(Edit):
    LABEL = "draw a zone"
    op: Literal["zone"]
    box: Box

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        _check_within(self.box, scene.source.sizes.max(axis=0))
        zones = tuple(dict.fromkeys([*draft.rest.zones, self.box]))
        return replace(draft, rest=replace(draft.rest, zones=zones))


class RemoveZone(Edit):
    LABEL = "remove a zone"
    op: Literal["unzone"]
    index: int

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        zones = tuple(zone for at, zone in enumerate(draft.rest.zones) if at != self.index)
        if zones == draft.rest.zones:
            raise InputError("There is no such zone.")
        return replace(draft, rest=replace(draft.rest, zones=zones))


class Settle(Edit):
    LABEL = "answer"
    op: Literal["settle"]
    item: str
    decision: Decision
    note: Note = ""

    def applied(self, draft: Draft, scene: Scene) -> Draft:
        question = next((each for each in scene.questions if each.id == self.item), None)
        if question is None or self.decision not in question.decisions:
            raise InputError("The queue has no open question with that answer.")
        return answered(draft, scene.source, question, self.decision, self.note)


_OfTracks = Delete | Keep | Hide | Resize | Merge | Split | Trim | Draw | Keyframe | Unkey
AnyRequest = Annotated[
    _OfTracks | AddZone | RemoveZone | Settle | Travel, Field(discriminator="op")
]


def _drawn(frame: int, box: Box, kind: str, source: Source) -> Boxes:
    _check_within(box, source.sizes[source.check_frame(frame)])
    return Boxes.of(frame, np.round(box, 2)).with_all(label=kind)


def _check_within(box: Box, size: Iterable[int]) -> None:
    if not intersections(np.array(box), np.array([0, 0, *size], float)):
        raise InputError("The box lies outside the picture.")


def _handed_on(draft: Draft, givers: Sequence[int], taker: int) -> Iterator[Settled]:
    """The answers about some tracks, now also about the one that has taken their boxes."""
    return (replace(each, track=taker) for each in draft.rest.settled if each.track in givers)
