"""The two fields of interlaced footage, wherever motion has combed them apart.

Odd and even lines were taken at different moments. A fast face is a ghost in the woven frame, and
plain in each field.
"""

from collections.abc import Iterator
from functools import partial
from math import ceil

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, to_grey
from veilmeter.vision.detect.base import Detections
from veilmeter.vision.views.base import Geometry, View, areas_of, grown

#: Combing is measured in cells of this many pixels, on every `_SAMPLED`-th pixel of each line.
CELL, _SAMPLED = 16, 4
#: In a combed cell, a line differs from the next by this many times what it does from the one
#: after that, and by this many levels more. Less will do in footage that is tagged as interlaced.
COMB_RATIO, COMB_LEVELS, COMB_LEVELS_IF_TAGGED = 1.5, 4.0, 1.0
#: Cells around the combing that are searched too: skin that moves over skin leaves none.
REACH = 3


def fields(image: Image, geometry: Geometry) -> Iterator[View]:
    """Where the file has a rotation tag, its lines are the frame's columns."""
    if min(image.shape[:2]) < CELL:
        return
    least = COMB_LEVELS_IF_TAGGED if geometry.interlaced else COMB_LEVELS
    for axis in (0, 1):
        for rows, columns in areas_of(grown(_combed(image, axis, least), REACH), CELL):
            back = partial(Detections.mapped, shift=(columns.start, rows.start))
            for first in (0, 1):
                yield View(_field(image[rows, columns], axis, first), back)


def _combed(image: Image, axis: int, least: float) -> NDArray[np.bool_]:
    """The cells that are combed along an axis: 0 if the lines are rows, and 1 if columns."""
    height, width = image.shape[:2]
    size = (width, height // _SAMPLED) if axis else (width // _SAMPLED, height)
    lines = to_grey(np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)))
    cells = ceil(width / CELL), ceil(height / CELL)
    to_next, to_second = (
        cv2.resize(cv2.absdiff(lines, np.roll(lines, n, axis)), cells, interpolation=cv2.INTER_AREA)
        for n in (1, 2)
    )
    return np.asarray(to_next > COMB_RATIO * to_second + least)


def _field(image: Image, axis: int, first: int) -> Image:
    """Every other line from `first`, at the picture's own size."""
    lines = image[:, first::2] if axis else image[first::2]
    return np.asarray(cv2.resize(lines, image.shape[1::-1]), np.uint8)
