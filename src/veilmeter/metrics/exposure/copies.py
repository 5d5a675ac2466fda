"""Looks for a target that is still there, but somewhere else or in other colours."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from veilmeter.core.images import Image
from veilmeter.metrics.exposure.measures import Levels

#: A target's side, in the pictures that these searches take.
SIDE = 32
#: Correlations that chance does not reach for the target's middle: nearby; nearby at any angle or
#: size; anywhere in the picture. The more that is tried, the higher chance reaches.
COPY, DISTORTED_COPY, DISTANT_COPY = 0.75, 0.78, 0.85
#: The same for a ninth of the target, and how many of the nine must be found.
PIECE, ENOUGH_PIECES = 0.88, 4
#: A look-up table shows in this many pixels that repeat a level, and leaves less than this share
#: of the variance unexplained.
REPEATS, UNEXPLAINED = 50, 0.5
#: A template is found everywhere if it is flatter than this, or a bare edge: one whose second
#: singular value is under this share of its first.
FLAT_TEMPLATE, BARE_EDGE = 0.1, 0.2
_MIDDLE = np.s_[5:-5, 5:-5]


def has_copy(target: Levels, around: Levels, *, thorough: bool = False) -> bool:
    """Whether the grey `around` holds the grey `target`, shifted, mirrored or turned.

    `thorough` also tries other angles and sizes, and the target in pieces.
    """
    picture = _detail(around)
    if any(_best(picture, _detail(view)[_MIDDLE]) >= COPY for view in _turns(target)):
        return True
    if not thorough:
        return False
    if any(_best(picture, view) >= DISTORTED_COPY for view in _distortions(target)):
        return True
    detail = _detail(target)
    pieces = (detail[y : y + 10, x : x + 10] for y, x in product((3, 11, 19), repeat=2))
    return sum(_best(picture, piece) >= PIECE for piece in pieces) >= ENOUGH_PIECES


def has_plain_copy(target: Levels, picture: Levels) -> bool:
    """Whether `picture` holds `target`, of any size in pixels, upright and at the same scale."""
    rim = len(target) // 6
    return _best(_detail(picture), _detail(target)[rim:-rim, rim:-rim]) >= DISTANT_COPY


def is_recoloured(original: Image, protected: Image) -> bool:
    """Whether one region's levels predict the other's, as after any look-up table."""
    ours, theirs = (np.atleast_3d(each)[..., 0].ravel() for each in (original, protected))
    counts = np.bincount(ours)
    freedom = len(ours) - np.count_nonzero(counts)
    means = np.bincount(ours, theirs) / np.maximum(counts, 1)
    return bool(
        freedom >= REPEATS
        and np.square(theirs - means[ours]).sum() / freedom < UNEXPLAINED * theirs.var()
    )


def _detail(levels: Levels) -> Levels:
    fine, coarse = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (0.8, 1.6))
    return np.asarray(fine - coarse, np.float32)


def _turns(target: Levels) -> Iterator[Levels]:
    for view, quarters in product((target, target[:, ::-1]), range(4)):
        yield np.ascontiguousarray(np.rot90(view, quarters))


def _distortions(target: Levels) -> Iterator[Levels]:
    middle = (SIDE - 1) / 2
    for angle in range(10, 360, 10):
        turn = cv2.getRotationMatrix2D((middle, middle), angle, 1)
        turned = cv2.warpAffine(target, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        yield _detail(np.asarray(turned, np.float32))[_MIDDLE]
    for side in (20, 23, 26, 29, 36, 40, 45):
        scaled = cv2.resize(target, (side, side), interpolation=cv2.INTER_AREA)
        rim = round(side * 0.16)
        yield _detail(np.asarray(scaled, np.float32))[rim:-rim, rim:-rim]


def _best(picture: Levels, template: Levels) -> float:
    if picture.shape[0] < template.shape[0] or picture.shape[1] < template.shape[1]:
        return 0.0
    strengths = np.linalg.svd(template, compute_uv=False)
    if template.std() < FLAT_TEMPLATE or strengths[1] < BARE_EDGE * strengths[0]:
        return 0.0
    return float(np.abs(cv2.matchTemplate(picture, template, cv2.TM_CCORR_NORMED)).max())
