"""Gives a target its id back after a gap or a doubt, if its whole track looks like an earlier one.

The mean look of a track says far more than one detection's, so this can wait until it has ended.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from veilmeter.core.geometry import Floats
from veilmeter.vision.appearance import unlikeness
from veilmeter.vision.link.rules import Linking, Rows, distances

#: Two pieces are one track at a cost of up to 1. Each of these alone would cost that: the distance
#: from the end of one to the start of the other, in their sizes, and how unlike they look.
REACH, UNLIKE = 10.0, 0.2
#: However alike they look, a target moves no faster than this many of its sizes a search.
TOP_SPEED = 1.0
#: Where there is a choice, the longest gap counts as dearer by this much.
WAIT_COST = 0.3
#: They stay apart if someone else would fit for less than this much more.
DOUBT = 0.1


@dataclass(eq=False)
class Piece:
    """A stretch of a track over which there was no doubt."""

    id: int
    shot: int
    #: The frame and the place of its first and of its last detection.
    first: int
    last: int
    start: Floats
    end: Floats
    mean_look: Floats


class Reunions:
    """Compares each piece that ends with those around it, and holds a look only for that long."""

    def __init__(self, linking: Linking) -> None:
        self._longest, self._step = max(linking.patience, linking.reunion), linking.step
        self._recent: list[Piece] = []
        self._spans: dict[int, tuple[int, int]] = {}
        #: By id, the cost of each piece that may come after it, and of each that may come before.
        self._later: dict[int, dict[int, float]] = {}
        self._earlier: dict[int, dict[int, float]] = {}

    def add(self, piece: Piece) -> None:
        """Take in a piece that has ended."""
        self._spans[piece.id] = piece.first, piece.last
        self._later[piece.id], self._earlier[piece.id] = {}, {}
        for other in self._recent:
            for a, b in (other, piece), (piece, other):
                if self._may_follow(a, b) and (cost := _cost(a, b, self._step)) <= 1:
                    self._later[a.id][b.id] = self._earlier[b.id][a.id] = cost
        self._recent.append(piece)

    def forget(self, frame: int, live: Sequence[Piece]) -> None:
        """Drop the looks that neither a live piece nor one from `frame` on is compared with."""
        self._recent = [
            piece
            for piece in self._recent
            if frame - piece.last <= self._longest
            or any(self._may_follow(piece, each) or self._may_follow(each, piece) for each in live)
        ]

    def ids(self) -> Rows:
        """The track of each piece, by its id. Both count from 1 in order of appearance."""

        def dearness(pair: tuple[int, int]) -> float:
            a, b = pair
            waited = (self._spans[b][0] - self._spans[a][1]) / self._longest
            return self._later[a][b] + WAIT_COST * waited

        pairs = [(a, b) for a, later in self._later.items() for b in later]
        before: dict[int, int] = {}
        continued = set()
        for a, b in sorted(pairs, key=dearness):
            if a not in continued and b not in before:
                continued.add(a)
                doubted = self._has_rival(b, self._later[a]) or self._has_rival(a, self._earlier[b])
                before[b] = b if doubted else a
        first = np.arange(len(self._spans) + 1)
        for b in sorted(before):
            first[b] = first[before[b]]
        return np.unique(first, return_inverse=True)[1]

    def _may_follow(self, a: Piece, b: Piece) -> bool:
        return a.shot == b.shot and 0 < b.first - a.last <= self._longest

    def _has_rival(self, chosen: int, costs: dict[int, float]) -> bool:
        """Whether a piece that is seen at the same time, and so is another, fits about as well."""
        first, last = self._spans[chosen]
        close = (id for id, cost in costs.items() if id != chosen and cost < costs[chosen] + DOUBT)
        return any(self._spans[id][0] <= last and first <= self._spans[id][1] for id in close)


def _cost(a: Piece, b: Piece, step: int) -> float:
    apart = distances(a.end[None], b.start[None]).item()
    if apart > TOP_SPEED * (b.first - a.last) / step:
        return np.inf
    return float(apart / REACH + unlikeness(a.mean_look[None], b.mean_look[None]).item() / UNLIKE)
