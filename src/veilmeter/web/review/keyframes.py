"""Corrects a track at one frame, and guesses again on either side. No frame loses its box."""

import numpy as np

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.errors import InputError
from veilmeter.core.geometry import intersections
from veilmeter.media import Source
from veilmeter.web.review.draft import DraftTrack
from veilmeter.web.review.following import BACKWARD, FORWARD, MAX_FRAMES, between, beyond


def with_keyframe(track: DraftTrack, key: Boxes, source: Source) -> DraftTrack:
    """With the one box of `key`. In a frame that had none, the track grows to reach it."""
    rows = track.boxes
    # After a merge a frame may have several boxes, and only one of them is meant.
    here = np.flatnonzero(rows.frame == key.frame[0])
    meant = here[np.argsort(-intersections(rows.xywh[here], key.xywh))[:1]]
    keyed = track.holding(rows[np.delete(np.arange(len(rows)), meant)], key)
    if track.visible:  # Following could carry the consent over to someone else.
        return keyed
    return _redone(keyed, [_guesses(track, key, source, way) for way in (BACKWARD, FORWARD)])


def without_keyframe(track: DraftTrack, frame: int, source: Source) -> DraftTrack:
    rows = track.boxes
    key = (rows.frame == frame) & (rows.origin == Origin.DRAWN)
    if not key.any():
        raise InputError(f"Track {track.id} has no keyframe at frame {frame}.")
    track = track.holding(rows[~key], rows[key].with_all(origin=Origin.FILLED))
    first, last = _span(track, frame) or (frame, frame)
    before, after = _sure(track, first, frame)[-1:], _sure(track, frame, last)[:1]
    if before and after:
        return _redone(track, [between(Boxes.joined([before, after]), source)])
    if before:
        return _redone(track, [beyond(before, source, FORWARD, last - before.frame[0])])
    if after:
        return _redone(track, [beyond(after, source, BACKWARD, after.frame[0] - first)])
    raise InputError("That is the only keyframe here. Trim or delete the track instead.")


def _guesses(track: DraftTrack, key: Boxes, source: Source, way: int) -> Boxes:
    """New boxes on one side of a keyframe: up to the next sure box, or else onward."""
    frame = int(key.frame[0])
    span = _span(track, frame)
    first, last = span or (frame - MAX_FRAMES, frame + MAX_FRAMES)
    if way == FORWARD and (after := _sure(track, frame + 1, last)[:1]):
        return between(Boxes.joined([key, after]), source)
    if way == BACKWARD and (before := _sure(track, first, frame - 1)[-1:]):
        return between(Boxes.joined([before, key]), source)
    # It goes as far as it went. Only a drawn track, corrected at or past its end, goes further.
    went = (last - frame if way == FORWARD else frame - first) if span else 0
    return beyond(key, source, way, went or MAX_FRAMES * track.is_followed)


def _span(track: DraftTrack, frame: int) -> tuple[int, int] | None:
    return next(((first, last) for first, last in track.spans if first <= frame <= last), None)


def _sure(track: DraftTrack, first: int, last: int) -> Boxes:
    """Its boxes in these frames that are no guesses."""
    rows = track.during(first, last)
    return rows[rows.origin != Origin.FILLED]


def _redone(track: DraftTrack, parts: list[Boxes]) -> DraftTrack:
    """With new guesses in place of old ones, except where a frame has several boxes."""
    rows, guesses = track.boxes, Boxes.joined(parts)
    frames, counts = np.unique(rows.frame, return_counts=True)
    alone = np.isin(rows.frame, frames[counts == 1])
    outdated = alone & (rows.origin == Origin.FILLED) & np.isin(rows.frame, guesses.frame)
    return track.holding(rows[~outdated], guesses)
