"""What the answer to a question of the queue does to the targets."""

from collections.abc import Iterable
from math import ceil

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.targets import Decision
from veilmeter.media import Source
from veilmeter.media.timing import DEFAULT_FPS
from veilmeter.web.review.draft import NO_BOXES, Draft, DraftTrack
from veilmeter.web.review.following import BACKWARD, FORWARD, between, beyond, frames_from, held
from veilmeter.web.review.queue import Question, heads

#: What an audit saw is followed for this many seconds each way, and a lost box held for as long.
FURTHER_SECONDS = 1


def answered(
    draft: Draft, source: Source, question: Question, decision: Decision, note: str
) -> Draft:
    seen = question.boxes or NO_BOXES
    draft = draft.with_settled([question.answered(decision, note)])
    if decision == "cover":
        return draft.with_tracks([_covering(draft, source, question)])
    if decision == "keep":
        return draft.with_tracks([DraftTrack.of(draft.next_id, seen, visible=True, note=note)])
    if decision == "dismiss" and question.track is None:
        return draft.with_dismissed([seen], note)
    if decision == "dismiss" and question.track is not None:
        return deleted(draft, [question.track], note)
    return draft


def deleted(draft: Draft, ids: Iterable[int], note: str) -> Draft:
    """What was found of them counts as dismissed, or the audit would doubt it again."""
    tracks = [draft.track(id) for id in dict.fromkeys(ids)]
    found = (track.boxes[track.boxes.origin == Origin.FOUND] for track in tracks)
    return draft.without(track.id for track in tracks).with_dismissed(filter(None, found), note)


def _covering(draft: Draft, source: Source, question: Question) -> DraftTrack:
    """A new track, or a longer one, that covers what is in question."""
    seen, further = question.boxes or NO_BOXES, ceil(FURTHER_SECONDS * (source.fps or DEFAULT_FPS))
    if question.track is None:
        before = beyond(seen[:1], source, BACKWARD, further)
        after = beyond(seen[-1:], source, FORWARD, further)
        within = between(seen, source)
        return DraftTrack.of(draft.next_id, before, seen, within, after)
    track = draft.track(question.track)
    if question.reason == "faceless":
        return DraftTrack.of(draft.next_id, heads(track.boxes))
    if question.reason == "gap":
        return track.holding(track.boxes, between(seen, source))
    way = FORWARD if question.frame > track.last else BACKWARD
    return track.holding(track.boxes, _onward(track.nearest(question.frame), source, way, further))


def _onward(end: Boxes, source: Source, way: int, least: int) -> Boxes:
    """Followed on or, where its object is lost at once, held in place."""
    frames = frames_from(int(end.frame[0]), source, way)
    return beyond(end, source, way) or held(end, frames[1 : least + 1])
