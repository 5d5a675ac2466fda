"""The places that a reviewer should look at, likeliest mistakes first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import filterfalse
from typing import get_args

import numpy as np

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.geometry import Floats, grown, intersections
from veilmeter.core.targets import Decision, Reason, Settled
from veilmeter.media import Source
from veilmeter.media.timing import DEFAULT_FPS
from veilmeter.web.review.draft import Draft, DraftTrack
from veilmeter.web.review.following import BACKWARD, FORWARD, frames_from

#: A track that never scores this is a weak find.
SURE_SCORE = 0.7
#: A track may continue another if it begins this soon after it, and this many of its sizes away.
GAP_SECONDS, GAP_SIZES = 2, 1
#: The head is within this share of the height of a person's box, or half of its shorter side.
HEAD_SHARE = 0.4
_ORDER = {reason: place for place, reason in enumerate(get_args(Reason))}
_GAP: Mapping[Decision, str] = {"cover": "Cover the gap", "fine": "Nothing shows there"}
_END: Mapping[Decision, str] = {"cover": "Cover it further", "fine": "It is gone"}
_WEAK: Mapping[Decision, str] = {"fine": "Keep it covered", "dismiss": "A false alarm: delete it"}
_FACELESS: Mapping[Decision, str] = {"cover": "Cover the head", "fine": "No face shows"}


@dataclass(frozen=True, eq=False)
class Question:
    reason: Reason
    text: str
    #: The frames in question, and the frame and box that show it best.
    first: int
    last: int
    frame: int
    box: tuple[float, float, float, float]
    #: The words for each answer that it takes.
    decisions: Mapping[Decision, str]
    track: int | None = None
    #: Lower comes first among those of one reason.
    rank: float = 0
    #: For a gap, the box on either side; for an audit's question, what the audit saw.
    boxes: Boxes | None = None
    #: For an audit's question, the hash of the output.
    output: str = ""

    @property
    def id(self) -> str:
        place = ",".join(f"{side:g}" for side in self.box)
        return f"{self.reason}:{self.track}:{self.first}:{self.last}:{place}"

    def answered(self, decision: Decision, note: str = "") -> Settled:
        place = self.first, self.last, self.box, self.track
        return Settled(self.reason, decision, *place, note, self.output)

    def is_settled_by(self, answer: Settled) -> bool:
        """Of answers with its reason, track and output. A track's box may since have changed."""
        within = answer.first <= self.first and self.last <= answer.last
        if self.output:
            return within and answer.box == self.box
        # A cover ends the question. If that is asked again, the cover has been taken away.
        return within and answer.decision != "cover"


def queue(
    draft: Draft, source: Source, from_audit: Sequence[Question]
) -> list[tuple[Question, Settled | None]]:
    """Each question with its answer, the open ones first."""
    hidden = [track for track in draft.tracks.values() if not track.visible]
    questions = [*from_audit, *_faceless(draft), *_gaps_between(draft, source)]
    questions += [each for track in hidden for each in _of_track(track, source)]
    answers = defaultdict(list)
    for each in reversed(draft.rest.settled):
        answers[each.reason, each.track, each.output].append(each)

    def answer(question: Question) -> Settled | None:
        own = answers.get((question.reason, question.track, question.output), ())
        return next(filter(question.is_settled_by, own), None)

    questions.sort(key=lambda each: (_ORDER[each.reason], each.rank, each.first))
    return sorted(((each, answer(each)) for each in questions), key=lambda pair: bool(pair[1]))


def box_of(xywh: Floats) -> tuple[float, float, float, float]:
    left, top, width, height = xywh.round(2).tolist()
    return left, top, width, height


def heads(person: Boxes) -> Boxes:
    """Where the head is, in each box of an upright person."""
    xywh = person.xywh.copy()
    xywh[:, 3] = np.maximum(HEAD_SHARE * xywh[:, 3], xywh[:, 2:].min(axis=1) / 2)
    return replace(person, xywh=xywh).with_all(label="faces", origin=Origin.DRAWN, score=np.nan)


@lru_cache(2**14)
def _of_track(track: DraftTrack, source: Source) -> list[Question]:
    rows = track.boxes
    found = [
        _gap(track, Boxes.joined([track.nearest(end), track.nearest(start)]))
        for (_, end), (start, _) in zip(track.spans, track.spans[1:], strict=False)
    ]
    if track.score is not None and _is_weak(track):
        best = int(np.nanargmax(rows.score))
        place = track.first, track.last, int(rows.frame[best]), box_of(rows.xywh[best])
        text = f"A weak find: its best score is {track.score:.2f}."
        found.append(Question("weak", text, *place, _WEAK, track.id, track.score))
    return found + list(_ends(track, source) if track.is_followed else ())


def _is_weak(track: DraftTrack) -> bool:
    found = track.score is not None and Origin.DRAWN not in track.origins
    return found and (track.score or 0) < SURE_SCORE


def _ends(track: DraftTrack, source: Source) -> Iterator[Question]:
    """Where a drawn box stops although its object may not: within the footage and the picture."""
    for way, row, word in ((BACKWARD, 0, "before"), (FORWARD, -1, "after")):
        frame, xywh = int(track.boxes.frame[row]), track.boxes.xywh[row]
        centre = xywh[:2] + xywh[2:] / 2
        inside = (centre > 0).all() and (centre < source.sizes[frame]).all()
        if inside and len(frames_from(frame, source, way)) > 1:
            text, at = f"The drawn box is not followed {word} frame {frame}.", frame + way
            yield Question("end", text, at, at, at, box_of(xywh), _END, track.id)


def _gap(track: DraftTrack, ends: Boxes) -> Question:
    first, last = int(ends.frame[0]) + 1, int(ends.frame[1]) - 1
    length = last - first + 1
    text = f"Uncovered for {length:,} frame{'s' * (length > 1)} between two boxes."
    place = first, last, (first + last) // 2, box_of(ends.xywh.mean(axis=0))
    # The shorter a gap, the less likely that the target was really gone.
    return Question("gap", text, *place, _GAP, track.id, length, ends)


def _gaps_between(draft: Draft, source: Source) -> Iterator[Question]:
    """Where a track ends and the next one of its kind begins nearby, soon after.

    Weak finds do not count: most are false alarms, and each has its own question.
    """
    tracks = sorted(filterfalse(_is_weak, draft.tracks.values()), key=lambda track: track.first)
    if len(tracks) < 2:
        return
    firsts, lasts = np.array([(track.first, track.last) for track in tracks]).T
    starts, ends = (np.array([track.boxes.xywh[row] for track in tracks]) for row in (0, -1))
    low = np.searchsorted(firsts, lasts, "right")
    high = np.searchsorted(firsts, lasts + GAP_SECONDS * (source.fps or DEFAULT_FPS), "right")
    earlier = np.repeat(np.arange(len(tracks)), high - low)
    later = np.arange(len(earlier)) - np.repeat(np.cumsum(high - low) - high, high - low)
    reach = grown(ends, GAP_SIZES * ends[:, 2:].max(axis=1))
    near = intersections(reach[earlier], starts[later]) > 0
    earlier, later = earlier[near], later[near]
    soonest = np.argsort(firsts[later] - lasts[earlier], kind="stable")
    # A track continues one other at most, and is continued by one.
    ended, begun = set(), set()
    for a, b in zip(earlier[soonest].tolist(), later[soonest].tolist(), strict=True):
        before, after = tracks[a], tracks[b]
        if a not in ended and b not in begun and before.kind == after.kind:
            ended.add(a)
            begun.add(b)
            if after.first > before.last + 1 and not (before.visible and after.visible):
                yield _gap_between(before, after)


@lru_cache(2**14)
def _gap_between(before: DraftTrack, after: DraftTrack) -> Question:
    ends = Boxes.joined([before.boxes[-1:], after.boxes[:1]])
    return _gap(after if before.visible else before, ends)


def _faceless(draft: Draft) -> Iterable[Question]:
    people = [track for track in draft.tracks.values() if track.kind == "people"]
    faces = [track for track in draft.tracks.values() if track.kind == "faces"]
    if not people or not (faces or "faces" in draft.rest.searched):
        return
    firsts, lasts = np.reshape([(face.first, face.last) for face in faces], (-1, 2)).T
    for person in people:
        meanwhile = np.flatnonzero((firsts <= person.last) & (lasts >= person.first))
        if not any(_has_face(person, faces[row]) for row in meanwhile.tolist()):
            heights = person.boxes.xywh[:, 3]
            row = int(heights.argmax())
            frame, box = int(person.boxes.frame[row]), box_of(person.boxes.xywh[row])
            text, span = "No face was found on this person.", (person.first, person.last)
            yield Question("faceless", text, *span, frame, box, _FACELESS, person.id, -heights[row])


@lru_cache(2**14)
def _has_face(person: DraftTrack, face: DraftTrack) -> bool:
    """Whether the face lies mostly on the head in most of the frames that have both."""
    _, ours, theirs = np.intersect1d(person.boxes.frame, face.boxes.frame, return_indices=True)
    xywh = face.boxes.xywh[theirs]
    on_head = intersections(heads(person.boxes[ours]).xywh, xywh) > xywh[:, 2:].prod(axis=1) / 2
    return bool(2 * on_head.sum() > len(on_head))
