"""Joins detections by position, even weak ones, to decide which of them are to be covered."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import Floats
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

#: How far from where it was expected a target may be, in its own sizes: a strong and a weak one.
STRONG_REACH, WEAK_REACH = 1.2, 0.6
#: The share of its detections that must be likely, in a chain without a sure one.
LIKELY_OFTEN = 0.25


def chained(found: Boxes, shot_starts: Rows, linking: Linking) -> Boxes:
    """The detections that count, in frame order as `found` is, with their chain as their track."""
    large = (found.xywh[:, 2:] >= linking.least_sides).all(axis=1)
    found = found[(found.score >= linking.weak) & (large | (found.score >= linking.certain))]
    shots = [found[:0]]
    for rows in groups(shots_of(found.frame, shot_starts)):
        if (found.score[rows] >= linking.sure).any():
            shot = _in_shot(found[rows], linking)
            shots.append(replace(shot, track=rows[shot.track]))
    return Boxes.joined(shots)


def _in_shot(shot: Boxes, linking: Linking) -> Boxes:
    """The chains that have a sure detection, are often likely, or retrace one that does."""
    places, strong = places_of(shot.xywh), shot.score >= linking.likely
    # For each row: its chain's first row, its speed, and whether it has had a strong detection.
    chain, speed, confirmed = np.arange(len(shot)), np.zeros((len(shot), 3)), strong.copy()
    ends = np.empty(0, np.int64)
    frames, starts = np.unique(shot.frame, return_index=True)
    for frame, span in zip(frames, pairwise([*starts, len(shot)]), strict=True):
        rows = np.arange(*span)
        ends = ends[frame - shot.frame[ends] <= linking.patience]
        elapsed = frame - shot.frame[ends]
        moved = places[ends] + speed[ends] * elapsed[:, None]
        # A target that is lost may as well have stopped.
        apart = np.minimum(distances(moved, places[rows]), distances(places[ends], places[rows]))
        apart[apart > np.where(strong[rows], STRONG_REACH, WEAK_REACH)] = np.inf
        # Strong detections and confirmed chains choose first, and then those seen last.
        rank = 2.0 * ~strong[rows] + (2.0 * ~confirmed[ends] + 0.1 * np.log(elapsed))[:, None]
        going_on = np.zeros(len(ends), bool)
        for end, place in cheapest_pairs(apart + rank):
            last, row = ends[end], rows[place]
            step = (places[row, :2] - places[last, :2]) / elapsed[end]
            speed[row, :2] = (speed[last, :2] + step) / 2
            chain[row], going_on[end] = chain[last], True
            confirmed[row] |= confirmed[last]
        ends = np.concatenate([ends[~going_on], rows])
    # Over many frames, clutter is bound to look likely once.
    often = np.bincount(chain, strong) >= LIKELY_OFTEN * np.bincount(chain)
    tracked = often[chain] | np.isin(chain, chain[shot.score >= linking.sure])
    # A track may stray onto weak clutter, and leave its target to a chain that is never likely.
    on_track = _on_a_track(tracked, shot.frame, places, linking.patience)
    kept = np.flatnonzero(tracked | (np.bincount(chain, on_track) >= 2)[chain])
    return replace(shot, track=chain)[kept]


def _on_a_track(
    tracked: NDArray[np.bool_], frames: Rows, places: Floats, reach: int
) -> NDArray[np.bool_]:
    """Which of the other rows lie where a tracked one does, within `reach` frames."""
    found = np.zeros(len(frames), bool)
    track_frames, track_places = frames[tracked], places[tracked]
    others = np.flatnonzero(~tracked)
    numbers, starts = np.unique(frames[others], return_index=True)
    for frame, rows in zip(numbers.tolist(), np.split(others, starts)[1:], strict=True):
        near = slice(*np.searchsorted(track_frames, [frame - reach, frame + reach + 1]))
        found[rows] = (distances(places[rows], track_places[near]) <= SAME_PLACE).any(axis=1)
    return found
