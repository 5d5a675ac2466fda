"""Keeps covering the place where a target was seen on its carrier, such as a plate on its car."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import Floats, grown, interpolated, intersections, iou

#: A target is on a carrier if this share of it lies in the carrier's box.
ON_CARRIER = 0.8
#: Tracks whose boxes on one carrier have a larger IoU are at one place.
SAME_PLACE = 0.2
#: Every place with a score of `PLAIN` is kept. Doubtful ones are kept only up to `USUAL_PLACES`, a
#: car's front and back: over minutes, every part of a parked car is mistaken once.
PLAIN, USUAL_PLACES = 0.7, 2
#: A carrier's box wobbles, so the place gets this share of the carrier's shorter side all round.
WOBBLE = 0.03


def carried(targets: Boxes, carriers: Boxes) -> Boxes:
    """`targets`, with rows added at their places for as long as their carriers are tracked.

    Both are in frame order. An added row has a NaN score, and the id of the first track there.
    """
    seen = targets[~np.isnan(targets.score)]
    rows = np.fromiter(_carrier_rows(seen, carriers), np.int64)
    seen, under = seen[rows >= 0], carriers[rows[rows >= 0]]
    on_own = _on_usual_carrier(seen.track, under.track)
    seen, under = seen[on_own], under[on_own]
    corner, scale = _corner_and_scale(under)
    in_shares = replace(seen, xywh=(seen.xywh - corner) / scale)
    parts = [targets]
    for carrier in np.unique(under.track):
        path = carriers[carriers.track == carrier]
        for place in _places(in_shares[under.track == carrier]):
            parts.append(_where_missing(place, path))
    return _one_row_a_frame(Boxes.joined(parts)).sorted()


def _one_row_a_frame(boxes: Boxes) -> Boxes:
    """Where a track was both filled in and carried, it gets one box around both."""
    keys = np.c_[boxes.frame, boxes.track]
    _, firsts, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    starts, ends = boxes.xywh[:, :2], boxes.xywh[:, :2] + boxes.xywh[:, 2:]
    start, end = starts[firsts], ends[firsts]
    np.minimum.at(start, group, starts)
    np.maximum.at(end, group, ends)
    return replace(boxes[firsts], xywh=np.hstack([start, end - start]))


def _carrier_rows(seen: Boxes, carriers: Boxes) -> Iterator[int]:
    """For each box, the row of the smallest carrier that it is on, or -1."""
    for frame, box in zip(seen.frame, seen.xywh, strict=True):
        rows: NDArray[np.int64] = np.arange(*np.searchsorted(carriers.frame, [frame, frame + 1]))
        rows = rows[intersections(box, carriers.xywh[rows]) >= ON_CARRIER * box[2:].prod()]
        yield int(rows[carriers.xywh[rows, 2:].prod(axis=1).argmin()]) if len(rows) else -1


def _on_usual_carrier(tracks: NDArray[np.int64], carriers: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which sightings are on the carrier that their track is on most. Others pass behind it."""
    counts = Counter(zip(tracks.tolist(), carriers.tolist(), strict=True))
    usual = dict(sorted(counts, key=counts.__getitem__))
    return np.asarray(carriers == [usual[track] for track in tracks.tolist()], bool)


def _corner_and_scale(carriers: Boxes) -> tuple[Floats, Floats]:
    """What turns a box in shares of a carrier into pixels: `corner + shares * scale`."""
    return carriers.xywh * [1, 1, 0, 0], np.tile(carriers.xywh[:, 2:], 2)


def _places(seen: Boxes) -> list[Boxes]:
    """The sightings on one carrier, grouped by place, for the places that are worth keeping."""
    middles, place_of = np.empty((0, 4)), np.zeros(len(seen), np.int64)
    for track in np.unique(seen.track):
        own = seen.track == track
        middle = np.median(seen.xywh[own], axis=0)
        if not (iou(middles, middle) > SAME_PLACE).any():
            middles = np.vstack([middles, middle])
        place_of[own] = iou(middles, middle).argmax()
    places = [seen[place_of == number] for number in np.unique(place_of)]
    places.sort(key=lambda place: (place.score.max() < PLAIN, -len(place)))
    return [p for rank, p in enumerate(places) if rank < USUAL_PLACES or p.score.max() >= PLAIN]


def _where_missing(place: Boxes, path: Boxes) -> Boxes:
    """A row at the place in each frame of its carrier's `path` in which it was not seen.

    Also where its track was filled in: a carrier is easier to follow than what it carries.
    """
    path = path[~np.isin(path.frame, place.frame)]
    corner, scale = _corner_and_scale(path)
    xywh = corner + interpolated(path.frame, place.frame, place.xywh) * scale
    return Boxes.of(path.frame, grown(xywh, WOBBLE * path.xywh[:, 2:].min(axis=1)), place.track[0])
