"""Shadows, washed-out highlights and flat pictures, with their contrast restored."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.images import Image, to_grey
from veilmeter.vision.detect.base import Faces
from veilmeter.vision.views.base import Geometry, View, areas_around

#: The bands of levels in which YuNet starts to miss faces: a tenth of the range in the dark, and
#: a seventh in the light.
SHADOWS, HIGHLIGHTS = (0, 28), (220, 255)
#: A picture is flat if this share of it lies within so many levels. The rest may be a caption.
FLAT_SHARE, FLAT_LEVELS = 0.85, 64
#: Levels are read as the means of cells of this many pixels, which takes out most noise.
CELL = 4
#: A place must lie within a band for this many cells each way, or a face would not fit.
SMALLEST = 5
#: Levels by which a cell must differ from those around it to show something. A sky's do not.
DETAIL = 0.5
#: Cells around such detail that are searched too.
REACH = 6
#: The share of a place's cells that may be clipped at either end, in percent.
_CLIPPED = 0.5
_PLACE = np.ones((SMALLEST, SMALLEST), np.uint8)


def restored_tones(image: Image, geometry: Geometry) -> Iterator[View]:
    """A view of each place that shows detail within one narrow band of levels."""
    height, width = image.shape[0] // CELL, image.shape[1] // CELL
    if min(height, width) < SMALLEST:
        return
    whole_cells = image[: height * CELL, : width * CELL]
    cells = np.asarray(cv2.resize(whole_cells, (width, height), interpolation=cv2.INTER_AREA))
    levels = to_grey(cells).astype(np.float32)
    detailed = np.abs(levels - cv2.blur(levels, (3, 3))) >= DETAIL
    for low, high in _bands(levels):
        within = (levels >= low) & (levels <= high)
        inner = cv2.erode(within.astype(np.uint8), _PLACE).astype(bool)
        for rows, columns in areas_around(inner & detailed, REACH, CELL):
            there = tuple(slice(s.start // CELL, s.stop // CELL) for s in (rows, columns))
            yield View(
                _stretched(image[rows, columns], cells[there][inner[there]]),
                partial(_back, (columns.start, rows.start), within),
                trusted=bool(within.mean() >= FLAT_SHARE),
            )


def _bands(levels: NDArray[np.float32]) -> list[tuple[int, int]]:
    counts = np.bincount(levels.astype(np.uint8).ravel(), minlength=256)
    totals = np.convolve(counts, np.ones(FLAT_LEVELS, int), "valid")
    if totals.max() < FLAT_SHARE * levels.size:
        return [SHADOWS, HIGHLIGHTS]
    low = int(totals.argmax())
    used = low + np.flatnonzero(counts[low : low + FLAT_LEVELS])
    return sorted({SHADOWS, HIGHLIGHTS} | {_band_of(int(used[0]), int(used[-1]))})


def _band_of(low: int, high: int) -> tuple[int, int]:
    """The shadows or the highlights if they hold these levels, so that none is searched twice."""
    holding = (band for band in (SHADOWS, HIGHLIGHTS) if band[0] <= low and high <= band[1])
    return next(holding, (low, high))


def _stretched(image: Image, samples: Image) -> Image:
    """The picture, with the range of `samples` spread over all levels, and their cast taken out."""
    low, high = np.percentile(samples, [_CLIPPED, 100 - _CLIPPED], axis=0)
    # A cell's mean falls short of its darkest and brightest pixels.
    low, gain = np.maximum(low - 1, 0), 255 / (np.max(high - low) + 2)
    curves = np.clip(np.subtract.outer(np.arange(256), low) * gain, 0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(image, curves[None]), np.uint8)


def _back(corner: tuple[int, int], within: NDArray[np.bool_], found: Faces) -> Faces:
    """What lies outside the band is clipped in the view, and was seen better in the frame."""
    found = found.mapped(shift=corner)
    middles = (found.xywh[:, :2] + found.xywh[:, 2:] / 2) // CELL
    x, y = np.clip(middles, 0, np.subtract(within.shape[::-1], 1)).astype(int).T
    return found[within[y, x]]
