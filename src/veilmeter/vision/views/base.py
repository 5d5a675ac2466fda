"""What a view is, and what the kinds of view share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image
from veilmeter.vision.detect.base import Detections

if TYPE_CHECKING:
    from veilmeter.media import Source


@dataclass(frozen=True)
class Geometry:
    """What a file says about how its frames are to be shown."""

    #: A pixel's width over its height.
    pixel_shape: float = 1.0
    interlaced: bool = False
    spherical: bool = False

    @classmethod
    def of(cls, source: "Source") -> Self:
        return cls(float(source.pixel_shape), source.interlaced, source.spherical)


@dataclass(frozen=True, eq=False)
class View:
    image: Image
    #: Takes what was found in `image` to the picture that it was made from. It may drop a box, or
    #: give several for one.
    back: Callable[[Detections], Detections]
    #: False where the view mostly offers new things to mistake, so that only a clear find counts.
    trusted: bool = True


def areas_of(marked: NDArray[np.uint8], cell: int) -> Iterator[tuple[slice, slice]]:
    """Rows and columns of pixels around each group of marked cells, which are `cell` pixels wide.

    No area lies across another, so that together they cost no more than the frame.
    """
    taken = marked.copy()
    while True:
        outlines, _ = cv2.findContours(taken, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        groups = [cv2.boundingRect(outline) for outline in outlines]
        if all(taken[y : y + height, x : x + width].all() for x, y, width, height in groups):
            break
        for x, y, width, height in groups:
            taken[y : y + height, x : x + width] = 1
    for x, y, width, height in groups:
        yield np.s_[y * cell : (y + height) * cell, x * cell : (x + width) * cell]


def grown(marked: NDArray[np.bool_], reach: int) -> NDArray[np.uint8]:
    """1 in every cell that lies within `reach` of a marked one."""
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    return np.asarray(cv2.dilate(marked.astype(np.uint8), square), np.uint8)
