"""What of a target can still be seen in, or simply recovered from, its protected region.

Both regions come as small squares of RGB levels that are neither rounded nor clipped. Structure
is compared whatever its brightness, contrast and polarity, since anyone can undo those, and in
the middle of the box, since the corners are background. docs/audit.md shows where the limits lie
against the recognisers.
"""

from enum import Enum
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.images import Image, resized, to_grey

Levels: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.bool_]
State: TypeAlias = Literal["exposed", "obscured", "removed"]

GRIDS = (16, 24, 32, 48)
#: Agreement of features from which a face counts as there: about five blocks across it.
RECOGNISABLE = 0.62
#: The same inside a solid fill, and on the smallest grid, where chance reaches higher.
RECOGNISABLE_IN_FILL, RECOGNISABLE_WHEN_SMALL = 0.55, 0.68
#: The share of the box's middle that tells wherever it lies, and that which tells where the eyes,
#: nose and mouth are. A fifth at one edge, about 0.06, links pictures that were taken together.
TELLING, LINKING = 0.12, 0.035
#: Levels by which a codec ripples a solid fill, and the share of the middle that a fill holds.
RIPPLE, SOLID = 6, 0.85
#: Brightness and the two colour differences, then red, green and blue: any one may be what is left.
_CHANNELS = np.array(
    [[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081], *np.eye(3)], np.float32
)
_SQUARE = np.ones((3, 3), np.uint8)


class Finding(Enum):
    """Why a target has its state, the worst first."""

    VISIBLE = "exposed", "visible"
    UNDER_ALPHA = "exposed", "hidden only by transparency"
    PART = "exposed", "a telling part is visible"
    FEATURES = "exposed", "its features survive the filter"
    FAINT = "exposed", "shows through its cover"
    MOVED = "exposed", "moved, turned or rearranged"
    RECOLOURED = "exposed", "only its colours are swapped"
    OTHER_FACE = "exposed", "a face that is not in the original"
    ADDED = "exposed", "shows more than the original does"
    COARSE = "obscured", "coarse appearance remains"
    REPLACED = "obscured", "replaced by a picture that may depend on it"
    EDGE = "obscured", "an edge of it is visible"
    TRACE = "obscured", "a faint trace of its shading remains"
    UNDER_NOISE = "obscured", "shows through its noise over many frames"
    ECHO = "obscured", "the codec's echo of an exposed frame"
    NOISE = "removed", "covered by noise"
    FILLED = "removed", "covered by a solid fill"
    CROPPED = "removed", "cropped away"
    EMPTY = "removed", "blank in the original too"

    def __init__(self, state: State, reason: str) -> None:
        self.state, self.reason = state, reason


class _Grid(NamedTuple):
    #: Weights that sum to 1 over the middle of the box.
    core: Levels
    #: Those of them that lie a quarter of the box or more from its edges.
    heart: Levels
    #: Gaussians as matrices: a feature's size, and the neighbourhood that it is compared in.
    feature: Levels
    window: Levels


@cache
def _grid(side: int) -> _Grid:
    along = (np.arange(side) + 0.5) / side * 2 - 1
    core = np.clip((0.85 - np.hypot(along, along[:, None])) / 0.25, 0, 1)
    unit = np.eye(side, dtype=np.float32)
    feature, window = (
        np.asarray(cv2.GaussianBlur(unit, (1, 0), 0, None, side / n, cv2.BORDER_REFLECT), "f4")
        for n in (18, 10)
    )
    core = (core / core.sum()).astype(np.float32)
    return _Grid(core, core * (np.maximum(abs(along), abs(along[:, None])) < 0.5), feature, window)


def grid_side(pixels: float) -> int:
    """The grid for a box whose shorter side has this many pixels."""
    return max((side for side in GRIDS if side <= pixels), default=GRIDS[0])


def judge(original: Levels, protected: Levels) -> Finding:
    """What remains in place. A result short of exposed does not rule out a moved copy."""
    grid = _grid(len(original))
    ours, theirs = _channels(original), _channels(protected)
    spread = _spread(ours[0], grid.core)
    if spread > 1 and _spread(theirs[0] - ours[0], grid.core) < 0.3 * spread:
        return Finding.VISIBLE
    level = _commonest(theirs[0], grid.core)
    fill = np.abs(theirs[0] - level) <= RIPPLE
    left = _left_beside_fill(ours[0], theirs[0], fill, level, grid.core)
    if np.vdot(grid.core, left) >= TELLING or np.vdot(grid.heart, left) >= LINKING:
        return Finding.PART
    if np.vdot(grid.core, fill) >= SOLID:
        finding = _judge_fill(ours, theirs, fill, left, grid)
        if finding is Finding.FAINT and np.vdot(np.abs(theirs[0] - ours[0]), grid.core) < 3:
            return Finding.VISIBLE  # as faint as it ever was
        if finding is not Finding.FAINT and np.vdot(grid.core, left) >= LINKING:
            return Finding.EDGE
        return Finding.EMPTY if spread <= 1 and finding is Finding.FILLED else finding
    small = len(original) == GRIDS[0]
    if agreement(ours, theirs) >= (RECOGNISABLE_WHEN_SMALL if small else RECOGNISABLE):
        return Finding.FEATURES
    if _share_unchanged(ours[0], theirs[0], grid.core) >= (0.3 if small else 0.15):
        return Finding.PART
    return _judge_rest(ours, theirs, spread, grid)


def judge_speck(original: Levels, protected: Levels) -> Finding:
    """For a box of a few pixels, which has no features to compare."""
    ours, theirs = _channels(original)[0], _channels(protected)[0]
    if np.abs(ours - theirs).mean() < max(0.5 * ours.std(), 2):
        return Finding.VISIBLE if ours.std() > 1 else Finding.EMPTY
    return Finding.FILLED if theirs.std() <= RIPPLE else Finding.COARSE


def judge_solid(original: Image, pixel: Image) -> Finding:
    """For a region whose every sample is that of `pixel`: the quick way for the commonest case."""
    mean, spread = cv2.meanStdDev(original)
    if spread.max() <= 1:
        return Finding.EMPTY
    own_tone = original.ndim == 3 and _is_own_tone(
        _CHANNELS @ mean.ravel(), _CHANNELS @ pixel.ravel(), 0
    )
    return Finding.COARSE if own_tone else Finding.FILLED


def lean(original: Image, noise: Image) -> float:
    """How far noise leans towards the original's middle, in standard deviations of chance."""
    side = min(*original.shape[:2], 32)
    middle = np.s_[side // 8 : side - side // 8]
    ours, theirs = (
        resized(to_grey(each), (side, side))[middle, middle].ravel().astype(float)
        for each in (original, noise)
    )
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    return float(ours @ theirs / (np.linalg.norm(ours) * theirs.std() + 1e-9))


def _is_own_tone(ours: Levels, theirs: Levels, amplitude: float) -> bool:
    """A plain grey may match by chance. A skin tone, or a blur's last trace, does not."""
    telling = np.abs(theirs[1:3]).max() > 5 or amplitude >= 1
    return bool(telling and np.abs(theirs - ours)[:3].max() < 10)


def agreement(ours: Levels, theirs: Levels) -> float:
    """From 0 to 1: the local correlation of features, over the box's middle, in the best channel.

    Being local, it is swayed neither by a cover's edge nor by uneven contrast.
    """
    grid = _grid(ours.shape[-1])
    a, b = _features(ours, grid), _features(theirs, grid)
    ab, aa, bb = _smoothed(np.stack([a * b, a * a, b * b]), grid.window)
    local = ab / np.sqrt((aa + 1e-3) * (bb + 1e-3))
    return float(np.abs(local.reshape(len(local), -1) @ grid.core.ravel()).max())


def _judge_fill(ours: Levels, theirs: Levels, fill: Mask, left: Mask, grid: _Grid) -> Finding:
    """A codec's ripples follow the fill's edge and its blocks. A leak follows the original."""
    # Holes are closed: under a dark mask they are the eyes and the mouth.
    reach = np.ones((len(fill) // 8 * 2 + 1,) * 2, np.uint8)
    closed = cv2.morphologyEx(fill.view(np.uint8), cv2.MORPH_CLOSE, reach, borderValue=0)
    inner = cv2.erode(np.maximum(closed, fill) * ~left, _SQUARE).astype(np.float32)
    weights = inner * grid.core
    weights /= weights.sum() + 1e-9
    colour = theirs.reshape(len(theirs), -1) @ weights.ravel()
    # Beyond the fill, the original's own outline would agree with the cover's.
    rest = (theirs - colour[:, None, None]) * inner
    amplitude = np.sqrt(np.square(rest).reshape(len(rest), -1) @ weights.ravel())
    if (uneven := amplitude[:3] > 0.1).any():
        if amplitude[0] >= 1 and agreement(ours, theirs) >= RECOGNISABLE_WHEN_SMALL:
            return Finding.FAINT
        features = agreement(ours[:1], rest[:1]) if uneven[0] else 0
        if uneven[1:].any():
            # Colour is stored at half the size, so in a small box its ripples fit more often.
            chance = 0.2 if len(fill) <= GRIDS[1] else 0
            features = max(features, agreement(ours[1:3], rest[1:3]) - chance)
        shading = _correlation(_smoothed(ours[0], grid.feature), rest[0], weights)
        if features >= RECOGNISABLE_IN_FILL + 0.07 * (len(fill) == GRIDS[0]):
            return Finding.FAINT
        shaded = amplitude[0] >= 1 and shading >= 0.6
        if shaded and features >= 0.45 and abs(colour[0] - np.vdot(ours[0], weights)) > 20:
            return Finding.FAINT
        if amplitude[0] >= 2.5:
            return Finding.COARSE
        dimmed = _may_be_dimmed(float(np.vdot(ours[0], weights)), colour[0])
        if shaded or dimmed or (shading >= 0.7 and len(fill) > GRIDS[0]):
            return Finding.TRACE
    own_tone = _is_own_tone(ours.mean(axis=(1, 2)), colour, amplitude[0])
    return Finding.COARSE if own_tone else Finding.FILLED


def _may_be_dimmed(ours: float, theirs: float) -> bool:
    """Whether a cover's level is that of a black or white mask that lets about a tenth through.

    A codec can take a small face's features from such a mask, and leave the tone of its skin.
    """
    return any(4 <= abs(theirs - end) <= 0.13 * abs(ours - end) for end in (0, 255))


def _judge_rest(ours: Levels, theirs: Levels, spread: float, grid: _Grid) -> Finding:
    """Only noise counts as removed: a sticker cannot be told from a sketch or another likeness."""
    grain = _spread(theirs[0] - cv2.blur(theirs[0], (3, 3)), grid.core)
    noise = grain > 0.6 * _spread(theirs[0], grid.core)
    if spread <= 1:
        return Finding.EMPTY if noise else Finding.ADDED
    if noise:
        # Noise is as busy in one place as in another. A sketch has lines on a plain ground.
        busy = _smoothed(np.sqrt(_steepness(theirs[0])), grid.window)
        even = _spread(busy, grid.core) < 0.25 * np.vdot(busy, grid.core)
        scores = (theirs[0] - np.vdot(theirs[0], grid.core)) / _spread(theirs[0], grid.core)
        even = even and abs(np.vdot(scores**3, grid.core)) < 0.6
        related = agreement(ours, theirs) >= 0.45
        return Finding.COARSE if related else Finding.NOISE if even else Finding.REPLACED
    shapes = [_smoothed(each[0], grid.feature) for each in (ours, theirs)]
    same_colour = np.abs((ours - theirs).mean(axis=(1, 2))).max() < 12
    related = same_colour or _correlation(shapes[0], shapes[1], grid.core) >= 0.5
    return Finding.COARSE if related else Finding.REPLACED


def _left_beside_fill(ours: Levels, theirs: Levels, fill: Mask, level: float, core: Levels) -> Mask:
    """What a solid cover leaves as it was; nothing if there is no such cover."""
    share = float(np.vdot(core, fill))
    even = np.vdot(core, np.abs(theirs - level) <= RIPPLE / 3) >= 0.7 * share
    if not (even and 0.2 <= share <= 1 - LINKING):
        return np.zeros_like(fill)
    left = (np.abs(theirs - ours) < np.minimum(0.4 * np.abs(ours - level), 24)) & ~fill
    if abs(np.vdot(ours, core * fill) / share - level) <= 4 * RIPPLE:
        # With the mean of what it hides, it may be one block of a mosaic. The others have the
        # original's levels too, but not its slopes.
        left &= (share >= 0.5) & (_steepness(ours - theirs) < 0.25 * _steepness(ours))
    return np.asarray(left)


def _share_unchanged(ours: Levels, theirs: Levels, core: Levels) -> float:
    """The share of the original's sharper half that is still there, slope for slope."""
    had, lost = (np.asarray(cv2.blur(_steepness(x), (3, 3))) for x in (ours, ours - theirs))
    sharp = core * (had > np.median(had[core > 0]))
    return float(sharp[lost < 0.25 * had].sum() / (sharp.sum() + 1e-9))


def _channels(rgb: Levels) -> Levels:
    return (_CHANNELS @ rgb.reshape(-1, 3).T).reshape(-1, *rgb.shape[:2])


def _smoothed(levels: Levels, gaussian: Levels) -> Levels:
    return gaussian @ levels @ gaussian.T


def _features(levels: Levels, grid: _Grid) -> Levels:
    once = _smoothed(levels, grid.feature)
    return once - _smoothed(once, grid.feature)


def _steepness(levels: Levels) -> Levels:
    across, down = (cv2.Sobel(levels, -1, x, 1 - x, ksize=1) for x in (1, 0))
    return np.asarray(across**2 + down**2, np.float32)


def _commonest(levels: Levels, weights: Levels) -> float:
    lowest, highest, _, _ = cv2.minMaxLoc(levels)
    bins = ((levels.ravel() - lowest) * min(0.25, 1000 / (highest - lowest + 1))).astype(np.intp)
    shares = np.bincount(bins, weights.ravel())
    return float(np.vdot(levels * weights, bins == shares.argmax()) / shares.max())


def _spread(levels: Levels, weights: Levels) -> float:
    return float(np.sqrt(np.vdot(np.square(levels - np.vdot(levels, weights)), weights)))


def _correlation(a: Levels, b: Levels, weights: Levels) -> float:
    a, b = a - np.vdot(a, weights), b - np.vdot(b, weights)
    norms = np.sqrt(np.vdot(a * a, weights) * np.vdot(b * b, weights))
    return float(abs(np.vdot(a * b, weights)) / (norms + 1e-2))
