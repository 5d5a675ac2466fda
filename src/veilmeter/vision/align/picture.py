"""One frame as it is stored, read a box at a time.

A viewer clips what lies below black or outside a thermal window, and drops the low bits. Anyone
who has the file can still read them, so the audit judges the stored samples.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, Size, resized
from veilmeter.media.window import FULL_WINDOW, Window, windowed

#: Left, top, right and bottom, inside the picture.
Corners: TypeAlias = Sequence[int]
#: Samples on the scale of 8-bit levels, neither rounded nor clipped.
Levels: TypeAlias = NDArray[np.float32]
#: A reduction by more than this factor averages only a sample of the pixels, which is faster.
LARGE_REDUCTION = 8
_LUMA = np.array([[0.299, 0.587, 0.114]], np.float32)


class Picture(ABC):
    """One frame, from which boxes are read at any size."""

    size: Size
    #: The levels from one stored value to the next.
    step = 1.0

    @abstractmethod
    def luma(self, corners: Corners, size: Size) -> Levels:
        """A box's brightness, resized."""

    @abstractmethod
    def samples(self, corners: Corners, size: Size) -> Levels:
        """A box in RGB, resized, and then its alpha if the picture has any."""

    @abstractmethod
    def region(self, corners: Corners) -> Image:
        """A box as `Source.read` shows it."""

    def solid(self, corners: Corners) -> Image | None:
        """One pixel of a box as it is shown, if all its stored samples are plainly the same."""
        return None


def scaled(samples: NDArray[Any], size: Size, mix: Levels | None = None) -> Levels:
    """Resizes samples, by averaging them or by interpolating between them.

    `mix` makes one channel of several first, which leaves less to average.
    """
    height, width = samples.shape[:2]
    if width > LARGE_REDUCTION * size[0] and height > LARGE_REDUCTION * size[1]:
        samples = cv2.resize(samples, (4 * size[0], 4 * size[1]), interpolation=cv2.INTER_LINEAR)
    method = cv2.INTER_AREA if width * height > size[0] * size[1] else cv2.INTER_LINEAR
    levels = samples.astype(np.float32)
    mixed = levels if mix is None else cv2.transform(levels, mix)
    return np.asarray(cv2.resize(mixed, size, interpolation=method))


def size_within(size: Size, longest: float) -> Size:
    """`size`, made smaller until its longer side is no more than `longest`."""
    factor = min(1, longest / max(size))
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)


def reduced(image: Image, longest: int) -> Image:
    """The image, made smaller until its longer side is no more than `longest`."""
    size = image.shape[1], image.shape[0]
    return resized(image, size_within(size, longest)) if max(size) > longest else image


class ArrayPicture(Picture):
    """An upright array: 8 or 16 bits, grey or RGB, with alpha last if there is any."""

    def __init__(self, pixels: NDArray[Any], window: Window | None = None) -> None:
        self._pixels, self.size = pixels, (pixels.shape[1], pixels.shape[0])
        self._window = (pixels.ndim == 2 and window) or FULL_WINDOW
        if pixels.dtype != np.uint8:
            self.step = 255 / (self._window[1] - self._window[0])

    def luma(self, corners: Corners, size: Size) -> Levels:
        if self._pixels.dtype == np.uint8 and self._pixels.shape[2:] == (3,):
            return scaled(self._cut(corners), size, _LUMA)
        levels = self._levels(corners, size)
        if levels.shape[2] < 3:
            return np.ascontiguousarray(levels[..., 0])
        return np.asarray(cv2.transform(levels[..., :3], _LUMA))

    def samples(self, corners: Corners, size: Size) -> Levels:
        levels = self._levels(corners, size)
        return levels[..., [0, 0, 0, 1][: levels.shape[2] + 2]] if levels.shape[2] < 3 else levels

    def region(self, corners: Corners) -> Image:
        pixels = self._cut(corners)
        if pixels.dtype != np.uint8:
            pixels = windowed(pixels, self._window)
        if pixels.ndim == 3:
            pixels = pixels[..., 0] if pixels.shape[2] < 3 else pixels[..., :3]
        return np.ascontiguousarray(pixels)

    def _cut(self, corners: Corners) -> NDArray[Any]:
        left, top, right, bottom = corners
        return self._pixels[top:bottom, left:right]

    def _levels(self, corners: Corners, size: Size) -> Levels:
        levels = np.atleast_3d(scaled(self._cut(corners), size))
        if self._pixels.dtype == np.uint8:
            return levels
        return (levels - np.float32(self._window[0])) * np.float32(self.step)
