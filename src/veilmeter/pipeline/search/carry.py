"""Keeps covering the place where a target was seen on its carrier, such as a plate on its car."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import Floats, grown, interpolated, intersections

#: A target is on a carrier if this share of it lies in the carrier's box.
ON_CARRIER = 0.8
#: A place is covered already if this share of it lies in a box of the same frame.
COVERED = 0.5
#: A carrier's box wobbles, so the place gets this share of the carrier's shorter side all round.
WOBBLE = 0.03


def carried(targets: Boxes, carriers: Boxes) -> Boxes:
    """The tracks of `targets`, each continued for as long as its carrier is tracked.

    Both are in frame order. The added rows have a NaN score.
    """
    seen = targets[~np.isnan(targets.score)]
    carrier_rows = np.array([*_carrier_rows(seen, carriers)], np.int64)
    seen, under = seen[carrier_rows >= 0], carriers[carrier_rows[carrier_rows >= 0]]
    present: dict[int, dict[int, Floats]] = defaultdict(dict)
    for frame, track, box in zip(targets.frame, targets.track, targets.xywh, strict=True):
        present[frame][track] = box
    parts = [targets]
    pairs, counts = np.unique(np.c_[seen.track, under.track], axis=0, return_counts=True)
    for track, carrier in pairs[np.argsort(-counts, kind="stable")]:
        rows = (seen.track == track) & (under.track == carrier)
        path = carriers[carriers.track == carrier]
        places = _places(seen[rows], under[rows], path)
        bare = np.array(
            [_is_bare(p, track, present[f]) for f, p in zip(path.frame, places, strict=True)]
        )
        added = grown(places, WOBBLE * path.xywh[:, 2:].min(axis=1))[bare]
        for frame, box in zip(path.frame[bare], added, strict=True):
            present[frame][track] = box
        parts.append(Boxes.of(path.frame[bare], added, track))
    return Boxes.joined(parts).sorted()


def _carrier_rows(seen: Boxes, carriers: Boxes) -> Iterator[int]:
    """For each box, the row of the smallest carrier that it is on, or -1."""
    for frame, box in zip(seen.frame, seen.xywh, strict=True):
        rows: NDArray[np.int64] = np.arange(*np.searchsorted(carriers.frame, [frame, frame + 1]))
        rows = rows[intersections(box, carriers.xywh[rows]) >= ON_CARRIER * box[2:].prod()]
        yield int(rows[carriers.xywh[rows, 2:].prod(axis=1).argmin()]) if len(rows) else -1


def _places(seen: Boxes, under: Boxes, path: Boxes) -> Floats:
    """Where a target lies in each box of its carrier's `path`, going by where it was seen."""

    def corner_and_scale(carrier: Boxes) -> tuple[Floats, Floats]:
        return carrier.xywh * [1, 1, 0, 0], np.tile(carrier.xywh[:, 2:], 2)

    corner, scale = corner_and_scale(under)
    shares = interpolated(path.frame, seen.frame, (seen.xywh - corner) / scale)
    corner, scale = corner_and_scale(path)
    return corner + shares * scale


def _is_bare(place: Floats, track: int, present: dict[int, Floats]) -> bool:
    """Whether a frame has no box of this track, and no other at this place."""
    shared = intersections(place, np.reshape([*present.values()], (-1, 4)))
    return track not in present and not (shared >= COVERED * place[2:].prod()).any()
