"""Mends the ids of faces by the people they belong to, whose clothes tell them apart better.

Only ids change. Every detection stays, and so stays covered.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from veilmeter.core.boxes import Boxes
from veilmeter.core.geometry import interpolated
from veilmeter.vision.heads.bodies import CLEAR, usual_heads
from veilmeter.vision.link.rules import Linking, Rows, groups, places_of

#: A face is a person's within this many heads of where their head usually is, unless someone else's
#: is less than `LEAD` farther.
REACH, LEAD = 1.2, 0.6
#: A track is a person's if this share of its rows is, and no row is anyone else's.
MOST = 0.5
#: A track has passed to another person once this many rows on end are theirs.
PASSED = 3
#: A track with fewer clear faces than this is a glimpse.
PLAIN_ROWS = 3
NOBODY = 0


def by_owner(faces: Boxes, bodies: Boxes, linking: Linking) -> Boxes:
    """The faces with new ids, from 1 in order of appearance. Both are detections in frame order.

    A track that passes from one person to another is cut. Glimpses of one person's head are joined.
    """
    if not bodies:
        return faces
    owners = _owners(faces, _heads(bodies, linking.patience))
    cut = replace(faces, track=_cut(faces.track, owners))
    joined = _joined(cut, _without_groups(cut, owners, linking), linking)
    _, firsts, ids = np.unique(joined, return_index=True, return_inverse=True)
    return replace(faces, track=np.argsort(np.argsort(firsts))[ids] + 1)


def _heads(bodies: Boxes, longest_gap: int) -> Boxes:
    """In frame order, where each person's head usually is, between their detections too."""
    parts = []
    bodies = bodies[np.argsort(-bodies.score, kind="stable")]
    for rows in groups(bodies.track):
        seen, surest = np.unique(bodies.frame[rows], return_index=True)
        gaps = (np.arange(a, b) for a, b in pairwise(seen) if b - a <= longest_gap)
        frames = np.unique(np.concatenate([seen, *gaps]))
        xywh = interpolated(frames, seen, usual_heads(bodies.xywh[rows[surest]]))
        parts.append(Boxes.of(frames, xywh, bodies.track[rows[0]]))
    return Boxes.joined(parts).sorted()


def _owners(faces: Boxes, heads: Boxes) -> Rows:
    """For each face, the id of the one person whose it can be, or `NOBODY`."""
    owners = np.full(len(faces), NOBODY)
    for rows in groups(faces.frame):
        frame = faces.frame[rows[0]]
        if here := heads[slice(*np.searchsorted(heads.frame, [frame, frame + 1]))]:
            seen, usual = places_of(faces.xywh[rows])[:, None], places_of(here.xywh)
            apart = np.linalg.norm((seen - usual)[..., :2], axis=2) / usual[:, 2]
            nearest = apart.min(axis=1)
            alone = np.count_nonzero(apart < nearest[:, None] + LEAD, axis=1) == 1
            owners[rows] = np.where(alone & (nearest <= REACH), here.track[apart.argmin(1)], NOBODY)
    return owners


def _cut(ids: Rows, owners: Rows) -> Rows:
    """New ids where a track passes to another person: for them, and for the rows in between."""
    parts = np.zeros(len(ids), np.int64)
    for rows in groups(ids):
        owned = rows[owners[rows] != NOBODY]
        runs = np.split(owned, np.flatnonzero(np.diff(owners[owned])) + 1)
        for before, after in pairwise(run for run in runs if len(run) >= PASSED):
            if owners[before[0]] != owners[after[0]]:
                parts[rows] += np.searchsorted([before[-1] + 1, after[0]], rows, "right")
    return np.unique(np.column_stack([ids, parts]), axis=0, return_inverse=True)[1]


def _without_groups(faces: Boxes, owners: Rows, linking: Linking) -> Rows:
    """`NOBODY` around the times at which a body has two clear faces: its box is around a group."""
    owners = owners.copy()
    for rows in groups(owners):
        clear = faces[rows[faces.score[rows] >= CLEAR]]
        frames = np.unique(np.column_stack([clear.frame, clear.track]), axis=0)[:, 0]
        shared = frames[1:][np.diff(frames) == 0]
        around = faces.frame[rows] + [[-linking.patience], [linking.patience]]
        start, stop = np.searchsorted(shared, around)
        owners[rows[start < stop]] = NOBODY
    return owners


def _joined(faces: Boxes, owners: Rows, linking: Linking) -> Rows:
    """One id for the glimpses of a person's head that follow closely on one another.

    It is not that of their plain face, which a user would keep: a glimpse may be of someone behind.
    """
    ids, plain = faces.track.copy(), np.zeros(len(faces), bool)
    glimpses: dict[int, list[Rows]] = {}
    for rows in groups(faces.track):
        plain[rows] = np.count_nonzero(faces.score[rows] >= CLEAR) >= PLAIN_ROWS
        votes = owners[rows][owners[rows] != NOBODY]
        if not plain[rows[0]] and len(set(votes)) == 1 and len(votes) >= MOST * len(rows):
            glimpses.setdefault(votes[0], []).append(rows)
    for owner, tracks in glimpses.items():
        shown = faces.frame[plain & (owners == owner)]
        # A face that is seen beside the person's own is someone else's.
        beside = (np.isin(faces.frame[r], shown) & linking.is_clear(faces.score[r]) for r in tracks)
        own = [rows for rows, other in zip(tracks, beside, strict=True) if not other.any()]
        id, last = NOBODY, -np.inf
        for rows in sorted(own, key=min):
            # A long gap would be filled in, and cover the plain face even where that is kept.
            if faces.frame[rows[0]] - last > linking.patience:
                id = faces.track[rows[0]]
            ids[rows], last = id, max(last, faces.frame[rows[-1]])
    return ids
