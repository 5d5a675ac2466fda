"""Where the original's picture lies in the protected one, and boxes mapped between the two."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, Size, resized
from veilmeter.media.orientation import Orientation
from veilmeter.vision.align.picture import Corners, Levels, Picture, size_within

#: Encoders pad to their block size by repeating the edge, which shows nothing new.
BLOCK_PADDING = 16
#: Rescaling smears the picture this many pixels into its margins.
SMEAR = 8


@dataclass(frozen=True)
class Placement:
    """In the protected picture, set upright by `turn`, a point is at `point * scale + shift`."""

    original_size: Size
    protected_size: Size
    turn: Orientation
    scale: tuple[float, float]
    shift: tuple[float, float] = (0.0, 0.0)
    #: No fine detail confirms it, as when the whole picture is filtered.
    loose: bool = False

    @property
    def _turned_size(self) -> Size:
        return self.turn.size(*self.protected_size)

    @cached_property
    def _is_plain(self) -> bool:
        unmoved = self.scale == (1, 1) and self.shift == (0, 0) and not any(self.turn)
        return unmoved and self.original_size == self.protected_size

    @cached_property
    def seen(self) -> tuple[int, ...]:
        """The corners of what the protected picture shows of the original."""
        edges = (np.array([(0, 0), self._turned_size]) - self.shift) / self.scale
        return tuple(np.clip(edges.round(), 0, self.original_size).astype(int).ravel().tolist())

    @cached_property
    def margins(self) -> list[Corners]:
        """The parts of the protected picture that lie beyond the original's edges."""
        left, top, right, bottom = self.to_protected(self.seen)
        width, height = self.protected_size
        strips = [
            (left, (0, 0, left - SMEAR, height)),
            (width - right, (right + SMEAR, 0, width, height)),
            (top, (0, 0, width, top - SMEAR)),
            (height - bottom, (0, bottom + SMEAR, width, height)),
        ]
        return [corners for depth, corners in strips if depth > BLOCK_PADDING]

    def within(self, corners: Corners) -> list[int] | None:
        """The part of a box that the protected picture shows, if there is any."""
        left, top = map(max, corners[:2], self.seen[:2])
        right, bottom = map(min, corners[2:], self.seen[2:])
        return [left, top, right, bottom] if right > left and bottom > top else None

    def to_protected(self, corners: Corners) -> tuple[int, ...]:
        """Where a box of the original lies; always at least a pixel of the protected picture."""
        if self._is_plain:
            return tuple(corners)
        edges = [0] * 4
        for axis, length in enumerate(self._turned_size):
            start, end = (round(c * self.scale[axis] + self.shift[axis]) for c in corners[axis::2])
            edges[axis] = min(max(start, 0), length - 1)
            edges[axis + 2] = min(max(end, edges[axis] + 1), length)
        return self.turn.stored_corners(edges, self._turned_size)

    def to_original(self, xywh: NDArray[np.float64]) -> NDArray[np.float64]:
        """Boxes of the protected picture, in the original's pixels."""
        start, sides = xywh[:, :2], xywh[:, 2:]
        if self.turn.transpose:
            start, sides = start[:, ::-1], sides[:, ::-1]
        start = np.where(self.turn[1:], np.subtract(self._turned_size, start + sides), start)
        return np.hstack([(start - self.shift) / self.scale, sides / self.scale])

    def size_for(self, longest: float) -> Size:
        """The size of `seen`, reduced to `longest` and to what the protected picture resolves."""
        size = self.seen[2] - self.seen[0], self.seen[3] - self.seen[1]
        return size_within(size, min(longest, min(self.scale) * max(size)))


class Placed(Picture):
    """The protected picture, addressed in the original's pixels within `placement.seen`."""

    def __init__(self, picture: Picture, placement: Placement) -> None:
        self._picture, self.placement, self._turn = picture, placement, placement.turn
        self.size, self.step = placement.original_size, picture.step

    def luma(self, corners: Corners, size: Size) -> Levels:
        there = self.placement.to_protected(corners)
        return self._turn.upright(self._picture.luma(there, self._turn.size(*size)))

    def samples(self, corners: Corners, size: Size) -> Levels:
        there = self.placement.to_protected(corners)
        return self._turn.upright(self._picture.samples(there, self._turn.size(*size)))

    def region(self, corners: Corners) -> Image:
        pixels = self._turn.upright(self._picture.region(self.placement.to_protected(corners)))
        size = corners[2] - corners[0], corners[3] - corners[1]
        return pixels if pixels.shape[1::-1] == size else resized(pixels, size)

    def solid(self, corners: Corners) -> Image | None:
        return self._picture.solid(self.placement.to_protected(corners))
