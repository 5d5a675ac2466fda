"""Turns each frame's detections into tracks that also cover the frames in which a face was missed.

1. Detections, even weak ones, are chained over frames. A chain with a strong one is a track.
2. A track's short gaps are interpolated.
3. A longer gap between two tracks at one place is covered too. They keep their own ids, since
   they may be two people, of whom only one is to stay visible.
4. Each track is extended both ways, within its shot.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes

Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.int64]

#: How far from where it was expected a face may be, in its own sizes: a strong and a weak one.
STRONG_REACH, WEAK_REACH = 1.2, 0.6
#: The same, across a long gap.
GAP_REACH = 2.0
#: Within this, a detection is in the very place where a track was.
SAME_PLACE = 0.25
#: How many times larger or smaller it may have become.
GROWTH = 1.8
#: The share of its detections that must be likely, in a track without a sure one.
LIKELY_OFTEN = 0.25
#: A track's speed at either end is taken over this many detections.
SPEED_OVER = 5


@dataclass(frozen=True)
class Linking:
    """Lengths are in frames."""

    #: The score that starts a track, and the lower one that does in a shot that has such a face.
    #: There a false alarm costs a patch; in a shot without, it would pass the footage as covered.
    sure: float
    likely: float
    #: The longest gap within a track, and between two tracks.
    short_gap: int
    long_gap: int
    extend: int
    #: From one search to the next.
    step: int = 1
    #: Whether what lies below a box belongs to its look, as clothes do to a face.
    clothes: bool = False


def link(found: Boxes, shot_starts: Rows, frame_count: int, linking: Linking) -> Boxes:
    """Tracks with ids from 1 in order of appearance. Rows that were filled in have a NaN score.

    `found` is in frame order, and `shot_starts` holds the first frame of each shot.
    """
    tracks: list[Boxes] = []
    for first, stop in pairwise([*shot_starts.tolist(), frame_count]):
        start_row, stop_row = np.searchsorted(found.frame, [first, stop])
        shot = found[start_row:stop_row]
        if not (shot.score >= linking.sure).any():
            continue
        chains = [shot[rows] for rows in _chains(shot, linking)]
        for chain, successor in zip(chains, _successors(chains, linking), strict=True):
            whole = _filled(chain, successor, range(first, stop), linking.extend)
            tracks.append(replace(whole, track=np.full(len(whole), len(tracks) + 1)))
    return Boxes.joined(tracks or [found[:0]]).sorted()


def _places(xywh: Floats) -> Floats:
    """Centre x, centre y and size."""
    return np.column_stack([xywh[:, :2] + xywh[:, 2:] / 2, np.sqrt(xywh[:, 2] * xywh[:, 3])])


def _distances(expected: Floats, seen: Floats) -> Floats:
    """Between each pair of places, in face sizes; infinite where the sizes are too unlike."""
    a, b = expected[:, None], seen[None]
    larger, smaller = np.maximum(a[..., 2], b[..., 2]), np.minimum(a[..., 2], b[..., 2])
    apart = np.sqrt((a[..., 0] - b[..., 0]) ** 2 + (a[..., 1] - b[..., 1]) ** 2) / larger
    return np.where(larger <= GROWTH * smaller, apart, np.inf)


def _cheapest_pairs(costs: Floats) -> Iterator[tuple[int, int]]:
    """Rows and columns, each at most once, from the lowest finite cost up."""
    rows, columns = np.nonzero(np.isfinite(costs))
    order = np.argsort(costs[rows, columns], kind="stable")
    used_rows, used_columns = set(), set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in used_rows and column not in used_columns:
            used_rows.add(row)
            used_columns.add(column)
            yield row, column


def _chains(shot: Boxes, linking: Linking) -> list[Rows]:
    """The rows of each chain that has a sure detection, is often likely, or retraces a track."""
    places, strong = _places(shot.xywh), shot.score >= linking.likely
    # For each row: its chain's first row, its speed, and whether it has had a strong detection.
    chain, speed, confirmed = np.arange(len(shot)), np.zeros((len(shot), 3)), strong.copy()
    ends = np.empty(0, np.int64)
    frames, starts = np.unique(shot.frame, return_index=True)
    for frame, span in zip(frames, pairwise([*starts, len(shot)]), strict=True):
        rows = np.arange(*span)
        ends = ends[frame - shot.frame[ends] <= linking.short_gap + 1]
        elapsed = frame - shot.frame[ends]
        moved = places[ends] + speed[ends] * elapsed[:, None]
        # A face that is lost may as well have stopped.
        apart = np.minimum(_distances(moved, places[rows]), _distances(places[ends], places[rows]))
        apart[apart > np.where(strong[rows], STRONG_REACH, WEAK_REACH)] = np.inf
        # Strong detections and confirmed chains choose first, and then those seen last.
        rank = 2.0 * ~strong[rows] + (2.0 * ~confirmed[ends] + 0.1 * np.log(elapsed))[:, None]
        going_on = np.zeros(len(ends), bool)
        for end, place in _cheapest_pairs(apart + rank):
            last, row = ends[end], rows[place]
            step = (places[row, :2] - places[last, :2]) / elapsed[end]
            speed[row, :2] = (speed[last, :2] + step) / 2
            chain[row], going_on[end] = chain[last], True
            confirmed[row] |= confirmed[last]
        ends = np.concatenate([ends[~going_on], rows])
    # Over many frames, clutter is bound to look likely once.
    often = np.bincount(chain, strong) >= LIKELY_OFTEN * np.bincount(chain)
    tracked = often[chain] | np.isin(chain, chain[shot.score >= linking.sure])
    # A track may stray onto weak clutter, and leave its face to a chain that is never likely.
    on_track = _on_a_track(tracked, shot.frame, places, linking.short_gap + 1)
    kept = np.flatnonzero(tracked | (np.bincount(chain, on_track) >= 2)[chain])
    kept = kept[np.argsort(chain[kept], kind="stable")]
    return np.split(kept, np.flatnonzero(np.diff(chain[kept])) + 1)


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
        found[rows] = (_distances(places[rows], track_places[near]) <= SAME_PLACE).any(axis=1)
    return found


def _successors(chains: list[Boxes], linking: Linking) -> Iterator[Boxes | None]:
    """For each chain, the first row of the nearest one that starts there after it is lost."""
    firsts = Boxes.joined([chain[:1] for chain in chains])  # in frame order
    places = _places(firsts.xywh)
    for chain in chains:
        last = chain.frame[-1]
        start, stop = np.searchsorted(firsts.frame, [last + 1, last + linking.long_gap + 2])
        (apart,) = _distances(_places(chain.xywh[-1:]), places[start:stop])
        waited = (firsts.frame[start:stop] - last) / (linking.long_gap + 1)
        costs = np.where(apart <= GAP_REACH, apart + waited, np.inf)
        yield firsts[np.array([start + costs.argmin()])] if np.isfinite(costs).any() else None


def _filled(chain: Boxes, successor: Boxes | None, shot: range, extend: int) -> Boxes:
    """The chain with a box in every frame from before its start to after its end."""
    first, last = chain.frame[[0, -1]].tolist()
    known = chain if successor is None else Boxes.joined([chain, successor])
    stop = min(last + 1 + extend, shot.stop) if successor is None else int(successor.frame[0])
    frames = np.arange(max(first - extend, shot.start), stop)
    corners = np.hstack([known.xywh[:, :2], known.xywh[:, :2] + known.xywh[:, 2:]])
    edges = np.column_stack([np.interp(frames, known.frame, edge) for edge in corners.T])
    # Beyond its ends a face may stand still or move on, so the box takes in both.
    for end, near in ((0, chain[:SPEED_OVER]), (len(chain) - 1, chain[-SPEED_OVER:])):
        elapsed = frames - chain.frame[end]
        if len(chain) > 1:
            rows = (np.abs(elapsed) <= extend) & (elapsed > 0 if end else elapsed < 0)
            centres = _places(near.xywh)[:, :2]
            speed = (centres[-1] - centres[0]) / (near.frame[-1] - near.frame[0])
            path = elapsed[rows, None] * speed
            edges[rows, :2] = np.minimum(edges[rows, :2], corners[end, :2] + np.minimum(path, 0))
            edges[rows, 2:] = np.maximum(edges[rows, 2:], corners[end, 2:] + np.maximum(path, 0))
    score = np.full(len(frames), np.nan)
    score[chain.frame - frames[0]] = chain.score
    return Boxes.of(frames, np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]]), score=score)
