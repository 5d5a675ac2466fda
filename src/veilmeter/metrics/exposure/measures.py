"""Ways to measure and compare small squares of levels.

Structure is compared whatever its brightness, contrast and polarity, since anyone can undo those,
and in the middle of the box, since the corners are background.
"""

from functools import cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, resized, to_grey

Levels: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.bool_]

#: The sides of the squares that regions are resized to.
GRIDS = (16, 24, 32, 48)
BLACK, WHITE = 0, 255
#: Brightness and the two colour differences, then red, green and blue: any one may be what is left.
_CHANNELS = np.array(
    [[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081], *np.eye(3)], np.float32
)
#: In half sides from the centre: where the middle's weight ends, and how far it fades before that.
_CORE_RADIUS, _CORE_FADE = 0.85, 0.25
#: How many of each Gaussian's sigmas go across the box.
_FEATURES_ACROSS, _WINDOWS_ACROSS = 18, 10
#: A histogram's bins are this many levels wide, or wider if there would be more than `_MOST_BINS`.
_BIN_LEVELS, _MOST_BINS = 4, 1000
_LEAN_SIDE = 32


class Grid(NamedTuple):
    #: Weights that sum to 1 over the middle of the box.
    core: Levels
    #: Those of them that lie a quarter of the box or more from its edges.
    heart: Levels
    #: Gaussians as matrices: a feature's size, and the neighbourhood that it is compared in.
    feature: Levels
    window: Levels


@cache
def grid_of(side: int) -> Grid:
    along = (np.arange(side) + 0.5) / side * 2 - 1
    core = np.clip((_CORE_RADIUS - np.hypot(along, along[:, None])) / _CORE_FADE, 0, 1)
    unit = np.eye(side, dtype=np.float32)
    feature, window = (
        np.asarray(cv2.GaussianBlur(unit, (1, 0), 0, None, side / n, cv2.BORDER_REFLECT), "f4")
        for n in (_FEATURES_ACROSS, _WINDOWS_ACROSS)
    )
    core = (core / core.sum()).astype(np.float32)
    return Grid(core, core * (np.maximum(abs(along), abs(along[:, None])) < 0.5), feature, window)


def grid_side(pixels: float) -> int:
    """The grid for a box whose shorter side has this many pixels."""
    return max((side for side in GRIDS if side <= pixels), default=GRIDS[0])


def channels(rgb: Levels) -> Levels:
    """The six channels first, with brightness at 0 and the colour differences at 1 and 2."""
    return (_CHANNELS @ rgb.reshape(-1, 3).T).reshape(-1, *rgb.shape[:-1])


def agreement(before: Levels, after: Levels) -> float:
    """From 0 to 1: the local correlation of features, over the box's middle, in the best channel.

    Being local, it is swayed neither by a cover's edge nor by uneven contrast.
    """
    grid = grid_of(before.shape[-1])
    a, b = _features(before, grid), _features(after, grid)
    ab, aa, bb = smoothed(np.stack([a * b, a * a, b * b]), grid.window)
    local = ab / np.sqrt((aa + 1e-3) * (bb + 1e-3))
    return float(np.abs(local.reshape(len(local), -1) @ grid.core.ravel()).max())


def lean(original: Image, noise: Image) -> float:
    """How far noise leans towards the original's middle, in standard deviations of chance."""
    side = min(*original.shape[:2], _LEAN_SIDE)
    middle = np.s_[side // 8 : side - side // 8]
    before, after = (
        resized(to_grey(each), (side, side))[middle, middle].ravel().astype(float)
        for each in (original, noise)
    )
    before, after = before - before.mean(), after - after.mean()
    return float(before @ after / (np.linalg.norm(before) * after.std() + 1e-9))


def nearer_end(level: float) -> int:
    """Black or white."""
    return BLACK if level < WHITE / 2 else WHITE


def tint(level: float) -> float:
    """How far a level lies from black or white; negative beyond them."""
    return min(level - BLACK, WHITE - level)


def smoothed(levels: Levels, gaussian: Levels) -> Levels:
    return gaussian @ levels @ gaussian.T


def steepness(levels: Levels) -> Levels:
    """The square of each sample's slope."""
    across, down = (cv2.Sobel(levels, -1, x, 1 - x, ksize=1) for x in (1, 0))
    return np.asarray(across**2 + down**2, np.float32)


def mean(values: Levels | Mask, weights: Levels) -> float:
    """Of a mask, this is the share that it holds."""
    return float(np.vdot(weights, values))


def commonest(levels: Levels, weights: Levels) -> float:
    lowest, highest, _, _ = cv2.minMaxLoc(levels)
    scale = min(1 / _BIN_LEVELS, _MOST_BINS / (highest - lowest + 1))
    bins = ((levels.ravel() - lowest) * scale).astype(np.intp)
    shares = np.bincount(bins, weights.ravel())
    return float(np.vdot(levels * weights, bins == shares.argmax()) / shares.max())


def spread(levels: Levels, weights: Levels) -> float:
    return float(np.sqrt(np.vdot(np.square(levels - np.vdot(levels, weights)), weights)))


def correlation(a: Levels, b: Levels, weights: Levels) -> float:
    """From 0 to 1, whatever the polarity."""
    a, b = a - np.vdot(a, weights), b - np.vdot(b, weights)
    norms = np.sqrt(np.vdot(a * a, weights) * np.vdot(b * b, weights))
    return float(abs(np.vdot(a * b, weights)) / (norms + 1e-2))


def _features(levels: Levels, grid: Grid) -> Levels:
    once = smoothed(levels, grid.feature)
    return once - smoothed(once, grid.feature)
