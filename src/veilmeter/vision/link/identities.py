"""Gives each detection an id by where it is and how it looks, and a new id in doubt."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import Floats, intersections
from veilmeter.vision.appearance import unlikeness
from veilmeter.vision.link.reunions import Piece, Reunions
from veilmeter.vision.link.rules import (
    SAME_PLACE,
    Linking,
    Rows,
    cheapest_pairs,
    distances,
    groups,
    places_of,
    shots_of,
)

#: A detection may continue a track at a cost of up to 1. Each of these alone would cost that: its
#: distance from where the track should be, in their sizes, and how unlike the track it looks.
REACH, UNLIKE = 2.5, 0.4
#: Added each time that the searches since the track was seen double.
WAIT_COST = 0.05
#: Where there is a choice, a weak detection and a track that was never trusted count as dearer.
WEAK_COST = 0.2
#: If another sure track would fit for less than this much more, both end.
DOUBT = 0.1
#: So do two faces that were clearly seen, if only one is found within this many sizes of both.
HIDING = 0.5
#: How much a track's past counts against a new detection, for its look and for its speed.
LOOK_MEMORY, SPEED_MEMORY = 0.7, 0.6
#: A box that shares this much of the smaller one with a surer box, and is no more unlike it than
#: this, is an echo: a second answer for the same target.
ECHO_SHARE, ECHO_UNLIKE = 0.3, 0.35


class Observation(NamedTuple):
    """What the footage shows of one frame's detections, with a row for each."""

    looks: Floats
    #: Pixels across and down to the next frame; NaN where that is not known.
    shifts: Floats


class Identities(NamedTuple):
    """Numbers for each row, from 1 in order of appearance."""

    track: Rows
    #: Changes where a track was lost or in doubt, and found again.
    piece: Rows


@dataclass(eq=False)
class _Track(Piece):
    """A piece that may still go on."""

    recent_look: Floats
    speed: Floats
    best_score: float = 0.0
    detections: int = 1

    def expected(self, frame: int) -> Floats:
        return np.asarray(self.end + np.append(self.speed * (frame - self.last), 0))

    def go_on(self, frame: int, place: Floats, look: Floats) -> None:
        self.heed((place - self.end)[:2] / (frame - self.last))
        self.detections += 1
        self.recent_look = self._mixed(self.recent_look, look, LOOK_MEMORY)
        self.mean_look = self._mixed(self.mean_look, look, 1)
        self.last, self.end = frame, place

    def heed(self, speed: Floats) -> None:
        if not np.isnan(speed).any():
            self.speed = self._mixed(self.speed, speed, SPEED_MEMORY)

    def _mixed(self, past: Floats, new: Floats, memory: float) -> Floats:
        """The plain mean, until the past would count for more than `memory`."""
        return np.asarray(new + min(memory, 1 - 1 / self.detections) * (past - new))


def identities(
    found: Boxes, observations: Iterable[Observation], shot_starts: Rows, linking: Linking
) -> Identities:
    """`found` is in frame order, and `observations` has an item for each of its frames."""
    pieces, new_ids = np.zeros(len(found), np.int64), count(1)
    reunions = Reunions(linking)
    live: list[_Track] = []
    for rows, (looks, shifts) in zip(groups(found.frame), observations, strict=True):
        here = found[rows]
        frame, shot = int(here.frame[0]), int(shots_of(here.frame, shot_starts)[0])
        originals = _originals(here, looks, linking)
        own = np.unique(originals)
        awaited = [t for t in live if t.shot == shot and frame - t.last <= linking.patience]
        owners, going_on = _matched(awaited, here[own], looks[own], linking)
        for track in live:
            if track not in going_on:
                reunions.add(track)
        live = going_on
        for number, (row, place) in enumerate(zip(own, places_of(here.xywh[own]), strict=True)):
            look = looks[row].copy()
            if number in owners:
                track = owners[number]
                track.go_on(frame, place, look)
            else:
                piece = next(new_ids), shot, frame, frame, place, place, look
                track = _Track(*piece, recent_look=look, speed=np.zeros(2))
                live.append(track)
            track.heed(shifts[row])
            track.best_score = max(track.best_score, here.score[row])
            pieces[rows[originals == row]] = track.id
        reunions.forget(frame, live)
    for track in live:
        reunions.add(track)
    pieces = _without_flashes(found, pieces)
    return Identities(np.unique(reunions.ids()[pieces], return_inverse=True)[1] + 1, pieces)


def _without_flashes(found: Boxes, pieces: Rows) -> Rows:
    """A piece of one frame joins the piece that is in its very place just before and after.

    A flash changes a look for that long, and nobody can come and go so fast.
    """
    pieces, places = pieces.copy(), places_of(found.xywh)
    for row in np.flatnonzero(np.bincount(pieces)[pieces] == 1):
        frame = found.frame[row]
        near = np.arange(*np.searchsorted(found.frame, [frame - 1, frame + 2]))
        near = near[distances(places[[row]], places[near])[0] <= SAME_PLACE]
        before, during, after = (
            set(pieces[near[found.frame[near] == frame + n]]) for n in (-1, 0, 1)
        )
        if around := (before & after) - during:
            pieces[row] = min(around)
    return pieces


def _originals(here: Boxes, looks: Floats, linking: Linking) -> Rows:
    """For each of a frame's rows, the surer one that it echoes, or else itself.

    Left to itself, an echo would draw a lost track onto someone else.
    """
    areas = here.xywh[:, 2:].prod(axis=1)
    shares = intersections(here.xywh[:, None], here.xywh) / np.minimum(areas[:, None], areas)
    shares[(shares < ECHO_SHARE) | (unlikeness(looks, looks) > ECHO_UNLIKE)] = 0
    originals, is_original = np.arange(len(here)), np.zeros(len(here), bool)
    for row in np.argsort(-here.score, kind="stable"):
        shared = shares[row] * is_original
        if shared.any() and here.score[row] < linking.trusted:
            originals[row] = shared.argmax()
        else:
            is_original[row] = True
    return originals


def _matched(
    live: list[_Track], here: Boxes, looks: Floats, linking: Linking
) -> tuple[dict[int, _Track], list[_Track]]:
    """The track that each row continues, if any, and the tracks that do not end in doubt."""
    if not live:
        return {}, []
    frame = int(here.frame[0])
    searches = np.ceil([(frame - track.last) / linking.step for track in live])
    best = np.array([track.best_score for track in live])
    apart = distances(np.array([track.expected(frame) for track in live]), places_of(here.xywh))
    costs = (
        apart / REACH
        + unlikeness(np.array([track.recent_look for track in live]), looks) / UNLIKE
        + WAIT_COST * np.log2(searches)[:, None]
    )
    costs[costs > 1] = np.inf
    is_weak, is_trusted = here.score < max(linking.likely, linking.certain), best >= linking.trusted
    costs += WEAK_COST * is_weak + WEAK_COST * ~is_trusted[:, None]
    pairs = dict(cheapest_pairs(costs))
    # A second answer for a target must not end the target's own track.
    rivals = (best >= linking.sure) & (is_trusted | ~is_trusted[:, None])
    doubted = _doubted(costs, pairs, rivals)
    if linking.clothes:
        at_hand = (apart <= HIDING) & np.isfinite(costs) & linking.is_clear(best)[:, None]
        doubted |= _hiding(at_hand, pairs, linking.is_clear(here.score))
    owners = {row: live[track] for track, row in pairs.items() if track not in doubted}
    return owners, [track for number, track in enumerate(live) if number not in doubted]


def _doubted(costs: Floats, pairs: dict[int, int], rivals: NDArray[np.bool_]) -> set[int]:
    """The tracks that could as well have swapped their rows, or left a row to one another."""
    doubted = set()
    for track, row in pairs.items():
        for rival in np.flatnonzero(np.isfinite(costs[:, row]) & rivals[track]).tolist():
            extra = costs[rival, row] - costs[track, row]
            if rival in pairs:
                extra += costs[track, pairs[rival]] - costs[rival, pairs[rival]]
            if rival != track and extra < DOUBT:
                doubted |= {track, rival}
    return doubted


def _hiding(
    at_hand: NDArray[np.bool_], pairs: dict[int, int], is_clear: NDArray[np.bool_]
) -> set[int]:
    """The tracks that meet at one clear row, where only one of them is clearly found.

    One face hides the other, and the clothes below it are of both. So its look cannot say whose
    it is.
    """
    found = {track: row for track, row in pairs.items() if is_clear[row]}
    meeting = set()
    for track, row in found.items():
        if hidden := set(np.flatnonzero(at_hand[:, row]).tolist()) - found.keys():
            meeting |= {track, *hidden}
    return meeting
