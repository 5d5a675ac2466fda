"""Tells a mask on a small target from a fill, by its level alone.

A codec takes the features from such a mask. But a mask lets some light through, so it is tinted:
it lies further from black or white than the codec's ripple would put a fill.
"""

from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.metrics.exposure import Finding, may_be_mask, tint
from veilmeter.metrics.exposure.limits import DISTINCT_FILL
from veilmeter.vision.align.picture import Corners, Picture
from veilmeter.vision.align.placement import Placed

#: From this many pixels on its shorter side, a masked target keeps features that give it away.
LARGE = 48
#: A codec moves a fill's mean by up to `RIPPLE_BY_SIDE` levels divided by its shorter side in
#: pixels, and by up to `LEAST_RIPPLE` levels however large it is.
RIPPLE_BY_SIDE, LEAST_RIPPLE = 40, 2
#: The findings that a streak of ripple can give a tiny fill.
PATTERNS = Finding.COARSE, Finding.REPLACED


def ripple_of(sides: ArrayLike) -> NDArray[Any]:
    """The levels by which a codec may move the mean of a fill with each shorter side."""
    return np.asarray(np.maximum(RIPPLE_BY_SIDE / np.maximum(sides, 1), LEAST_RIPPLE))


def with_tint(
    finding: Finding, original: Picture, placed: Placed, box: Corners
) -> tuple[Finding, float]:
    """The finding once the fill's level is taken into account, and its tint in levels.

    A fill that passes has a tint only if a mask would explain it. A pattern that is about as
    bright as its target is no fill, and its tint is infinite.
    """
    left, top, right, bottom = box
    across, down = (right - left) // 4, (bottom - top) // 4
    middle = left + across, top + down, right - across, bottom - down
    side = min(right - left, bottom - top) * min(1, *placed.placement.scale)
    if finding in (Finding.FAINT, Finding.TRACE):
        return finding, tint(_level(placed, middle))
    if finding in PATTERNS:
        target, cover = _level(original, middle), _level(placed, middle)
        return finding, tint(cover) if abs(target - cover) > DISTINCT_FILL else inf
    if finding is not Finding.FILLED or side >= LARGE or placed.solid(box) is not None:
        return finding, 0
    target, cover = _level(original, middle), _level(placed, middle)
    if may_be_mask(target, cover, float(ripple_of(side))):
        return Finding.TRACE, tint(cover)
    return finding, tint(cover) if may_be_mask(target, cover, 0) else 0


def _level(picture: Picture, box: Corners) -> float:
    return float(picture.luma(box, (1, 1))[0, 0])
