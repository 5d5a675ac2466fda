"""Shows a network a picture at a chosen scale, in overlapping parts so that memory stays small."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, resized, to_rgb


@dataclass(frozen=True, eq=False)
class Window:
    """A part of a picture, resized. Its point lies at `point * scale + shift` in the picture."""

    pixels: Image
    scale: NDArray[np.float64]
    shift: NDArray[np.float64]


def scale_for(image: Image, pixels: float) -> float:
    """The scale at which the picture has this many pixels."""
    return sqrt(pixels / (image.shape[0] * image.shape[1]))


def whole(image: Image, scale: float) -> Window:
    """The whole picture in one RGB window."""
    return next(windows(image, scale, ceil(max(image.shape[:2]) * scale) + 1))


def windows(
    image: Image, scale: float, side: int, overlap: int = 0, grid: int = 1
) -> Iterator[Window]:
    """The fewest RGB windows that show the whole picture at about `scale`.

    In the windows' own pixels, they are at most `side` across, share `overlap` with their
    neighbours, and are a multiple of `grid` each way.
    """
    spans = [_spans(length, side / scale, overlap / scale) for length in image.shape[:2]]
    for rows, columns in product(*spans):
        part = image[rows, columns]
        size = np.array(part.shape[1::-1])
        shown = np.maximum(np.rint(size * scale / grid), 1).astype(int) * grid
        pixels = to_rgb(resized(part, (shown[0], shown[1])))
        yield Window(pixels, size / shown, np.array([columns.start, rows.start], np.float64))


def _spans(length: int, longest: float, overlap: float) -> list[slice]:
    count = max(1, ceil((length - overlap) / (longest - overlap)))
    step = (length - overlap) / count
    return [slice(int(i * step), ceil((i + 1) * step + overlap)) for i in range(count)]
