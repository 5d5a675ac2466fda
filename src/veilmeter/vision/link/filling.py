"""Adds boxes for the frames in which a target was missed: in gaps, and beyond a track's ends."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import hull, interpolated
from veilmeter.vision.link.rules import Linking, Rows, distances, groups, places_of

#: How far from where it was lost a target may come back after a long gap, in its own sizes.
GAP_REACH = 2.0
#: A track's speed at either end is taken over this many detections.
SPEED_OVER = 5


def filled(found: Boxes, pieces: Rows, chains: Rows, shot: range, linking: Linking) -> Boxes:
    """One shot's detections, with rows of NaN score that leave no gap in a track or a chain.

    Where a chain passes from one id to another, nobody knows who is in between. So those frames
    go to both ids, and stay covered unless both are left visible. An id that is known to be
    elsewhere at the time does not get them.
    """
    tracks = [found[rows] for rows in groups(found.track)]
    spans = {int(track.track[0]): track.frame[[0, -1]] for track in tracks}
    # Each piece is extended, in case the next one is someone else after all.
    parts = [_path(found[rows], None, shot, linking.overhang) for rows in groups(pieces)]
    parts += [_path(track, None, shot, 0) for track in tracks]
    joined = [found[rows] for rows in groups(chains)]
    for chain, successor in zip(joined, _successors(joined, linking), strict=True):
        if not linking.strays and chain.frame[-1] < spans[int(chain.track[-1])][1]:
            successor = None  # Its target was not lost, but went on in another chain.
        path = _path(chain, successor, shot, linking.overhang)
        known = chain if successor is None else Boxes.joined([chain, successor])
        parts += _shared_out(path, known, spans, linking)
    added, sure = Boxes.joined(parts), found[found.score >= linking.sure]
    # Where a target was surely seen, no guess widens its box.
    guessed = ~np.isin(added.track * shot.stop + added.frame, sure.track * shot.stop + sure.frame)
    return one_a_frame(Boxes.joined([found, added[guessed]]))


def _shared_out(path: Boxes, known: Boxes, spans: dict[int, Rows], linking: Linking) -> list[Boxes]:
    """A chain's path, once for the id before each row and once for the id after it.

    If one of them ends or starts at the gap, the other does not get it unless it does too: its box
    would have to reach from there to wherever it has gone.
    """
    after = np.minimum(np.searchsorted(known.frame, path.frame), len(known) - 1)
    before = np.maximum(np.searchsorted(known.frame, path.frame, "right") - 1, 0)
    owners = known.track[[before, after]]
    first, last = np.transpose([spans[each] for each in known.track.tolist()])[:, [before, after]]
    free = (path.frame < first) | (path.frame > last)
    adjoining = free & (known.frame[[before, after]] == [last[0], first[1]])
    needed = np.where(adjoining.any(axis=0), adjoining, free)
    if linking.strays:
        needed |= owners[0] == owners[1]
    return [replace(path, track=ids)[rows] for ids, rows in zip(owners, needed, strict=True)]


def one_a_frame(boxes: Boxes) -> Boxes:
    """By track and frame. A track's boxes in one frame become one around them all."""
    boxes = boxes[np.lexsort((boxes.frame, boxes.track))]
    starts = np.flatnonzero(np.diff(boxes.track, prepend=-1) | np.diff(boxes.frame, prepend=-1))
    start = np.minimum.reduceat(boxes.xywh[:, :2], starts)
    end = np.maximum.reduceat(boxes.xywh[:, :2] + boxes.xywh[:, 2:], starts)
    score = np.fmax.reduceat(boxes.score, starts)
    return replace(boxes[starts], xywh=np.hstack([start, end - start]), score=score)


def _successors(chains: list[Boxes], linking: Linking) -> Iterator[Boxes | None]:
    """For each chain, the first row of the nearest one that starts there after it is lost."""
    firsts = Boxes.joined([chain[:1] for chain in chains])  # in frame order
    places = places_of(firsts.xywh)
    for chain in chains:
        last = chain.frame[-1]
        start, stop = np.searchsorted(firsts.frame, [last + 1, last + linking.long_gap + 2])
        (apart,) = distances(places_of(chain.xywh[-1:]), places[start:stop])
        waited = (firsts.frame[start:stop] - last) / (linking.long_gap + 1)
        costs = np.where(apart <= GAP_REACH, apart + waited, np.inf)
        yield firsts[np.array([start + costs.argmin()])] if np.isfinite(costs).any() else None


def _path(found: Boxes, successor: Boxes | None, shot: range, overhang: int) -> Boxes:
    """A box in every frame from before the first detection to after the last."""
    found = one_a_frame(found.with_all(track=found.track[0]))
    first, last = found.frame[[0, -1]].tolist()
    known = found if successor is None else Boxes.joined([found, successor])
    stop = min(last + 1 + overhang, shot.stop) if successor is None else int(successor.frame[0])
    frames = np.arange(max(first - overhang, shot.start), stop)
    xywh = interpolated(frames, known.frame, known.xywh)
    # Beyond its ends a target may stand still or move on, so the box takes in both.
    for end, near in ((0, found[:SPEED_OVER]), (-1, found[-SPEED_OVER:])):
        elapsed = frames - found.frame[end]
        if len(found) > 1:
            rows = (np.abs(elapsed) <= overhang) & (elapsed > 0 if end else elapsed < 0)
            centres = places_of(near.xywh)[:, :2]
            speed = (centres[-1] - centres[0]) / (near.frame[-1] - near.frame[0])
            moved = found.xywh[end] + np.outer(elapsed[rows], [*speed, 0, 0])
            xywh[rows] = hull(xywh[rows], found.xywh[end], moved)
    return Boxes.of(frames, xywh, found.track[0])
