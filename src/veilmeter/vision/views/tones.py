"""Shadows, washed-out highlights and flat pictures, with their contrast restored."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, resized, to_grey
from veilmeter.vision.detect.base import Detections
from veilmeter.vision.views.base import Geometry, View, areas_of, grown

#: The bands of levels within which YuNet starts to miss faces.
SHADOWS, HIGHLIGHTS = (0, 20), (228, 255)
#: A picture is flat if this share of it lies within so many levels. The rest may be a caption.
FLAT_SHARE, FLAT_LEVELS = 0.85, 64
#: Levels are read as the means of cells of this many pixels, which takes out most noise.
CELL = 4
#: A place must lie within a band for this many cells around its middle, or a face would not fit.
ROOM = 2
#: Levels by which a spot stands out, both across and down, from what lies these numbers of cells
#: away. An eye does. A sky, an edge and a fold do not.
SPOT_LEVELS, SPOT_SIZES = 0.5, (1, 3)
#: In a shadow or highlight it must also stand out by this share of its distance from black or
#: white. Less light dims an eye and its cheek alike, whereas dark cloth has only faint texture.
SPOT_SHARE = 0.2
#: Cells around a spot that are searched too, for each cell of its size; and the spots that must lie
#: within half of that. One alone is a speck.
REACH, FEWEST_SPOTS = 4, 2
#: The share of a place's cells that may be clipped at either end, in percent.
_CLIPPED = 0.5


def restored_tones(image: Image, geometry: Geometry) -> Iterator[View]:
    """A view of each place that shows detail within one narrow band of levels."""
    height, width = image.shape[0] // CELL, image.shape[1] // CELL
    if min(height, width) <= 2 * ROOM:
        return
    grey = to_grey(image)[: height * CELL, : width * CELL]
    levels = resized(grey, (width, height))
    for low, high in _bands(levels):
        within = (levels >= low) & (levels <= high)
        inner, flat = _shrunk(within, ROOM), bool(within.mean() >= FLAT_SHARE)
        share = 0 if flat else SPOT_SHARE
        for rows, columns in areas_of(_around_spots(grey, inner, share), CELL):
            place = image[rows, columns]
            there = tuple(slice(s.start // CELL, s.stop // CELL) for s in (rows, columns))
            yield View(
                _stretched(place, place[::CELL, ::CELL][inner[there]]),
                partial(_back, (columns.start, rows.start), within),
                trusted=flat,
            )


def _shrunk(marked: NDArray[np.bool_], reach: int) -> NDArray[np.bool_]:
    return np.asarray(grown(~marked, reach) == 0)


def _around_spots(grey: Image, inner: NDArray[np.bool_], share: float) -> NDArray[np.uint8]:
    """The cells near spots that lie well inside `inner`. `share` is as `SPOT_SHARE`."""
    near = np.zeros(inner.shape, np.uint8)
    for rows, columns in areas_of(grown(inner, REACH * max(SPOT_SIZES)), CELL):
        there = tuple(slice(s.start // CELL, s.stop // CELL) for s in (rows, columns))
        # Not rounded, since a face in deep shadow spans two or three levels.
        pixels, size = grey[rows, columns].astype(np.float32), near[there].shape[::-1]
        levels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        for step in SPOT_SIZES:
            spots = _spots(np.asarray(levels), step, _shrunk(inner[there], step - 1), share)
            side = REACH * step + 1
            crowd = cv2.boxFilter(spots.view(np.uint8), -1, (side, side), normalize=False)
            near[there] |= grown(spots & (crowd >= FEWEST_SPOTS * step), REACH * step)
    return near


def _spots(
    levels: NDArray[np.float32], step: int, inner: NDArray[np.bool_], share: float
) -> NDArray[np.bool_]:
    smooth = cv2.blur(levels, (step, step))
    kernel = np.zeros((1, 2 * step + 1), np.float32)
    kernel[0, ::step] = -0.5, 1, -0.5
    across, down = (np.abs(cv2.filter2D(smooth, -1, each)) for each in (kernel, kernel.T))
    contrast = np.minimum(across, down)
    spots = inner & (contrast >= SPOT_LEVELS)
    # Measured from the deepest spot, since a camera's black need not be 0, while a border's is.
    light = np.minimum(smooth, 255 - smooth)[spots]
    spots[spots] = contrast[spots] >= share * (light - light.min(initial=255))
    return np.asarray(spots)


def _bands(levels: Image) -> list[tuple[int, int]]:
    counts = np.bincount(levels.ravel(), minlength=256)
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
    low, gain = np.maximum(low - 1, 0), 255 / (np.max(high - low) + 2)
    curves = np.clip(np.subtract.outer(np.arange(256), low) * gain, 0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(image, curves[None]), np.uint8)


def _back(corner: tuple[int, int], within: NDArray[np.bool_], found: Detections) -> Detections:
    """What lies outside the band is clipped in the view, and was seen better in the frame."""
    found = found.mapped(shift=corner)
    middles = (found.xywh[:, :2] + found.xywh[:, 2:] / 2) // CELL
    x, y = np.clip(middles, 0, np.subtract(within.shape[::-1], 1)).astype(int).T
    return found[within[y, x]]
