"""Whether a protected frame really shows the original frame that it is paired with.

Frames are compared as thumbnails, by their slopes: the steps in brightness from each cell to the
next. A change of range or tone hardly moves those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import sqrt

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.vision.align.fitting import of_one_level
from veilmeter.vision.align.picture import Corners, Levels, Picture
from veilmeter.vision.align.placement import Placement

#: The cells of a thumbnail, whatever its shape.
CELLS = 96 * 54
#: A slope of more than `STEEP` levels is evidence. One of `FLAT` or less is none.
STEEP, FLAT = 6, 2
#: Fewer steep slopes than this prove nothing.
ENOUGH = 12
#: The share of them that must agree. Covers and captions account for the others.
AGREEING = 0.45
#: Blurring all of a picture leaves its shapes more alike than this. A crop of a plain scene
#: that is taken for the whole of it does not.
_ALIKE = 0.95
#: The window, in cells, within which shapes are blurred for that comparison.
_COARSE = 7, 7
#: A slope agrees with the original's if it differs by less than this share of itself.
SAME_SLOPE = 0.4
#: With a smaller share agreeing, the frame is compared again with its contrast restored.
PLAINLY_AGREEING = 0.7
#: Contrast is measured on slopes over `FAINT` levels, and never lowered below `LEAST_GAIN`.
FAINT, LEAST_GAIN = 0.25, 0.2
#: Shares of a target's size on each side: left out of the comparison, and counted as near it.
TARGET_MARGIN, SURROUNDINGS = 0.2, 1.5
#: The surroundings have changed if this share of their slopes differs by this share of itself.
CHANGED_SHARE, CHANGED_SLOPE = 0.4, 0.5
#: A slope sides with one of two frames if it lies within this share of the way to the other.
SIDING = 1 / 3
#: The empty scene is the median of at most this many frames.
SCENE_FRAMES = 9
_AROUND, _WIDER = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


class Match(IntEnum):
    """How surely a protected frame shows the original frame that it is paired with."""

    #: Its detail outside the targets agrees.
    EXACT = 0
    #: Nothing disagrees, but too little is left to be sure: the cover takes up the picture.
    LOOSE = 1
    #: It shows something else, or another moment.
    NONE = 2


def thumbnail_size(placement: Placement) -> tuple[int, int]:
    left, top, right, bottom = placement.seen
    aspect = max(right - left, bottom - top) / min(right - left, bottom - top)
    width, height = placement.size_for(sqrt(CELLS * aspect))
    return max(width, 2), max(height, 2)


def thumbnail(picture: Picture, placement: Placement) -> Levels:
    """The brightness of the part that both pictures show, in about `CELLS` cells."""
    return picture.luma(placement.seen, thumbnail_size(placement))


def slopes(levels: Levels) -> Levels:
    """The steps to each cell's right and lower neighbours, as (2, height, width)."""
    steps = np.zeros((2, *levels.shape), np.float32)
    np.subtract(levels[:, 1:], levels[:, :-1], out=steps[0, :, :-1])
    np.subtract(levels[1:], levels[:-1], out=steps[1, :-1])
    return steps


def flat_cells(levels: Levels) -> NDArray[np.bool_]:
    """The cells that differ from no neighbour, as those of a solid cover do."""
    return np.asarray(cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, _AROUND) <= FLAT)


def widened(cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The cells, and those within two cells of them."""
    return np.asarray(cv2.dilate(cells.view(np.uint8), _WIDER), np.bool_)


@dataclass
class Comparison:
    """One pair of frames. Slopes are kept as bytes, since a chunk holds hundreds of these."""

    match: Match
    #: The share of the protected frame's steep slopes that agree.
    share: float
    original: NDArray[np.int8]
    protected: NDArray[np.int8]
    #: Cells that are in neither a target nor a cover.
    free: NDArray[np.bool_]

    @classmethod
    def of(
        cls, original: Picture, protected: Picture, placement: Placement, boxes: Sequence[Corners]
    ) -> "Comparison":
        ours, theirs = thumbnail(original, placement), thumbnail(protected, placement)
        outside = ~_cells_of(boxes, placement, ours.shape, TARGET_MARGIN)
        steps = slopes(ours)
        tries = [_Agreement.of(ours, steps, theirs, outside)]
        if tries[0].share < PLAINLY_AGREEING and (gain := _gain(steps, slopes(theirs), outside)):
            tries.append(_Agreement.of(ours, steps, theirs * gain, outside))
        best = max(tries, key=lambda each: each.share * (each.evidence >= ENOUGH))
        if best.evidence >= ENOUGH and best.share >= AGREEING:
            match = Match.EXACT
        elif max(best.evidence, int(((np.abs(steps) > STEEP) & best.free).sum())) < ENOUGH:
            match = Match.LOOSE
        else:
            filtered = placement.loose or best.evidence < ENOUGH
            alike = filtered and _coarsely_alike(ours, theirs, best.free)
            match = Match.LOOSE if alike else Match.NONE
        return cls(match, best.share, as_bytes(steps), as_bytes(best.steps), best.free)

    def prefers(self, rival: NDArray[np.int8]) -> bool:
        """Whether the protected frame sides with `rival` where that differs from the original."""
        apart = np.subtract(self.original, rival, dtype=np.int16)
        cells = np.flatnonzero((np.abs(apart) > STEEP) & self.free)
        if len(cells) < ENOUGH:
            return False
        # 0 where it equals the original, and 1 where it equals the rival.
        gap = np.subtract(self.original.take(cells), self.protected.take(cells), dtype=np.float32)
        way = gap / apart.take(cells)
        against, backing = (np.count_nonzero(np.abs(way - end) < SIDING) for end in (1, 0))
        return bool(against >= 2 * backing + ENOUGH)

    def strays_near(self, box: Corners, placement: Placement) -> bool:
        """Whether the picture differs well beyond a box, as it does where a person has moved."""
        near = _cells_of([box], placement, self.free.shape, SURROUNDINGS) & self.free
        ours, theirs = (each[:, near].astype(np.int16) for each in (self.original, self.protected))
        steep = np.maximum(np.abs(ours), np.abs(theirs))
        differs = np.abs(ours - theirs) > CHANGED_SLOPE * steep + FLAT
        telling = differs[steep > STEEP]
        return bool(telling.sum() > CHANGED_SHARE * len(telling) + 2)


def matches(comparisons: Sequence[Comparison], reach: Sequence[int]) -> NDArray[np.int8]:
    """The `Match` of each of a run of frames of one size.

    A frame loses its match if it is more like the empty scene, or like an original that lies one
    of the distances in `reach` away, than like its own.
    """
    found = np.array([each.match for each in comparisons], np.int8)
    if len(comparisons) < 2:
        return found
    # The scene without what moves in it: a fixed camera agrees with that at any moment.
    sample = [each.original for each in comparisons[:: len(comparisons) // SCENE_FRAMES + 1]]
    scene = np.sort(sample, axis=0)[len(sample) // 2]
    for index, each in enumerate(comparisons):
        others = (index + sign * step for step in reach for sign in (-1, 1))
        rivals = [scene, *(comparisons[o].original for o in others if 0 <= o < len(comparisons))]
        if each.match == Match.EXACT and any(map(each.prefers, rivals)):
            found[index] = Match.NONE
    return found


def as_bytes(steps: Levels) -> NDArray[np.int8]:
    return np.rint(steps).clip(-127, 127).astype(np.int8)


@dataclass
class _Agreement:
    """How many steep slopes lie off the covers (`evidence`), and the `share` that agrees."""

    steps: Levels
    free: NDArray[np.bool_]
    evidence: int
    share: float

    @classmethod
    def of(
        cls, ours: Levels, our_steps: Levels, theirs: Levels, outside: NDArray[np.bool_]
    ) -> "_Agreement":
        change = theirs - ours
        usual = np.sort(change[::3, ::3][outside[::3, ::3]])
        offset = usual[len(usual) // 2] if len(usual) else 0
        # In a dark or flat scene a cover's edges are the only steep slopes, so none may be left
        # in. A slope belongs to the cell before it, which is one further from the cover.
        cover = of_one_level(theirs, flat_cells(theirs) & (np.abs(change - offset) > STEEP - FLAT))
        cover[:-1] |= cover[1:]
        cover[:, :-1] |= cover[:, 1:]
        free = outside & ~widened(cover)
        steps = slopes(theirs)
        steepness = np.abs(steps)
        steep = (steepness > STEEP) & free
        agreeing = np.count_nonzero(steep & (np.abs(steps - our_steps) < SAME_SLOPE * steepness))
        evidence = int(np.count_nonzero(steep))
        return cls(steps, free, evidence, float(agreeing / max(evidence, 1)))


def _gain(ours: Levels, theirs: Levels, outside: NDArray[np.bool_]) -> float | None:
    """The factor that brings the protected picture's contrast back to the original's."""
    both = (np.abs(ours) > STEEP) & (np.abs(theirs) > FAINT) & outside
    if np.count_nonzero(both) < ENOUGH:
        return None
    gain = float(np.median(ours[both] / theirs[both]))
    return gain if abs(gain) > LEAST_GAIN else None


def _coarsely_alike(ours: Levels, theirs: Levels, free: NDArray[np.bool_]) -> bool:
    a, b = (np.asarray(cv2.blur(each, _COARSE))[free] for each in (ours, theirs))
    a, b = a - a.mean(), b - b.mean()
    return bool(abs(a @ b) > _ALIKE * np.linalg.norm(a) * np.linalg.norm(b))


def _cells_of(
    boxes: Sequence[Corners], placement: Placement, shape: tuple[int, ...], margin: float
) -> NDArray[np.bool_]:
    """The cells whose slopes touch a box that is widened by `margin` of its size on each side."""
    cells = np.zeros(shape, np.bool_)
    x, y, x_end, y_end = placement.seen
    across, down = shape[1] / (x_end - x), shape[0] / (y_end - y)
    for left, top, right, bottom in boxes:
        wider, taller = margin * (right - left), margin * (bottom - top)
        first = int((top - y - taller) * down) - 1, int((left - x - wider) * across) - 1
        last = int((bottom - y + taller) * down) + 1, int((right - x + wider) * across) + 1
        cells[max(first[0], 0) : max(last[0], 0), max(first[1], 0) : max(last[1], 0)] = True
    return cells
