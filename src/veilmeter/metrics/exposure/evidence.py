"""Measures a pair of regions into records of evidence. Nothing is decided here.

There is a record for each question, so that a plain case costs only the measures that it needs.
"""

from typing import NamedTuple

import cv2
import numpy as np

from veilmeter.metrics.exposure import limits, measures
from veilmeter.metrics.exposure.measures import GRIDS, Grid, Levels, Mask, mean, spread, steepness

_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Regions(NamedTuple):
    """A target before and after it was protected, each in the six `measures.channels`."""

    before: Levels
    after: Levels
    grid: Grid
    #: On the smallest grid, where chance agrees more often.
    is_small: bool

    @classmethod
    def of(cls, original: Levels, protected: Levels) -> "Regions":
        side = len(original)
        before, after = measures.channels(original), measures.channels(protected)
        return cls(before, after, measures.grid_of(side), side == GRIDS[0])


class Change(NamedTuple):
    """How far the brightness has moved."""

    spread_before: float
    spread_of_difference: float

    @classmethod
    def of(cls, before: Levels, after: Levels, weights: Levels) -> "Change":
        return cls(spread(before, weights), spread(after - before, weights))


class Nearness(NamedTuple):
    """Whether an even region is more like a faint target, or like a black or white fill."""

    #: The mean distance of its brightness from the original's, and from black or white.
    from_original: float
    from_pure: float
    spread: float

    @classmethod
    def of(cls, before: Levels, after: Levels, weights: Levels) -> "Nearness":
        pure = measures.nearer_end(mean(after, weights))
        from_original, from_pure = (mean(np.abs(after - x), weights) for x in (before, pure))
        return cls(from_original, from_pure, spread(after, weights))


class Coverage(NamedTuple):
    """Where the protected region has its commonest level, and where it was left beside that."""

    filled: Mask
    left: Mask
    filled_share: float
    left_share: float
    #: The part of `left_share` that lies where the eyes, nose and mouth are.
    left_in_heart: float

    @classmethod
    def of(cls, regions: Regions) -> "Coverage":
        before, after, core = regions.before[0], regions.after[0], regions.grid.core
        level = measures.commonest(after, core)
        off_level = np.abs(after - level)
        filled = off_level <= limits.RIPPLE
        left = _left_beside_fill(regions, level, off_level, limits.RIPPLE)
        pure = measures.nearer_end(level)
        if abs(level - pure) < limits.RIPPLE and abs(mean(before, core) - pure) < limits.DIM:
            left |= _left_beside_fill(regions, pure, np.abs(after - pure), limits.DIM_RIPPLE)
        if not left.any():
            return cls(filled, left, mean(filled, core), 0, 0)
        return cls(
            filled, left, mean(filled, core), mean(left, core), mean(left, regions.grid.heart)
        )


class Fill(NamedTuple):
    """What lies within a solid cover. Ripple follows its edge and blocks; a leak, the original."""

    #: The fill's mean and the target's, in each channel.
    tone: Levels
    target_tone: Levels
    #: The mean brightness of the part of the target that it hides.
    hidden_level: float
    #: The spread of its brightness, and whether that or its colour has any pattern.
    amplitude: float
    is_uneven: bool
    #: Agreement with the original: of the whole region, and of the pattern within the fill.
    whole_agreement: float = 0
    features: float = 0
    #: The correlation of that pattern with the original's shading.
    shading: float = 0

    @classmethod
    def of(cls, regions: Regions, coverage: Coverage) -> "Fill":
        before, after, grid, _ = regions
        inner = _inside(coverage)
        weights = inner * grid.core
        weights /= weights.sum() + 1e-9
        tone = after.reshape(len(after), -1) @ weights.ravel()
        # Beyond the fill, the original's own outline would agree with the cover's.
        pattern = (after - tone[:, None, None]) * inner
        amplitudes = np.sqrt(np.square(pattern).reshape(len(pattern), -1) @ weights.ravel())
        uneven, amplitude = amplitudes[:3] > limits.UNEVEN, float(amplitudes[0])
        target_tone, hidden_level = before.mean(axis=(1, 2)), mean(before[0], weights)
        fill = cls(tone, target_tone, hidden_level, amplitude, bool(uneven.any()))
        if not fill.is_uneven:
            return fill
        features = measures.agreement(before[:1], pattern[:1]) if uneven[0] else 0
        if uneven[1:].any():
            chance = limits.COLOUR_CHANCE if len(inner) <= GRIDS[1] else 0
            features = max(features, measures.agreement(before[1:3], pattern[1:3]) - chance)
        shading = measures.smoothed(before[0], grid.feature)
        return fill._replace(
            whole_agreement=measures.agreement(before, after) if amplitude >= limits.SHADED else 0,
            features=features,
            shading=measures.correlation(shading, pattern[0], weights),
        )


class Texture(NamedTuple):
    """What a cover that is no fill is like."""

    #: The share of its spread that lies in its finest grain.
    grain: float
    #: How much its busyness varies, as a share of its mean. A sketch has lines on a plain ground.
    patchiness: float
    skew: float
    #: The largest gap between its mean and the target's in any channel.
    colour_gap: float
    #: The correlation of its shading with the target's.
    shape: float

    @classmethod
    def of(cls, regions: Regions) -> "Texture":
        before, after, grid, _ = regions
        light, core = after[0], grid.core
        whole = spread(light, core) + 1e-9
        busyness = measures.smoothed(np.sqrt(steepness(light)), grid.window)
        scores = (light - mean(light, core)) / whole
        shadings = [measures.smoothed(each[0], grid.feature) for each in (before, after)]
        return cls(
            grain=spread(light - cv2.blur(light, (3, 3)), core) / whole,
            patchiness=spread(busyness, core) / (mean(busyness, core) + 1e-9),
            skew=abs(mean(scores * scores * scores, core)),
            colour_gap=float(np.abs((before - after).mean(axis=(1, 2))).max()),
            shape=measures.correlation(shadings[0], shadings[1], core),
        )


def unchanged_slopes(regions: Regions) -> float:
    """The share of the original's sharper half that is still there, slope for slope."""
    before, after, core = regions.before[0], regions.after[0], regions.grid.core
    had, lost = (np.asarray(cv2.blur(steepness(x), (3, 3))) for x in (before, before - after))
    sharp = core * (had > np.median(had[core > 0]))
    return float(sharp[lost < limits.UNCHANGED_SLOPE * had].sum() / (sharp.sum() + 1e-9))


def _left_beside_fill(regions: Regions, level: float, off_level: Levels, ripple: float) -> Mask:
    """What a solid cover at `level` leaves as it was; nothing if there is no such cover."""
    before, after, core = regions.before[0], regions.after[0], regions.grid.core
    filled = off_level <= ripple
    share = mean(filled, core)
    is_partial = limits.PARTLY_SOLID <= share <= 1 - limits.LINKING
    if not is_partial or mean(off_level <= ripple / 3, core) < limits.EVEN_FILL * share:
        return np.zeros_like(filled)
    allowed = np.minimum(limits.LEFT_SHARE * np.abs(before - level), limits.LEFT_LEVELS)
    left = (np.abs(after - before) < allowed) & ~filled
    if abs(mean(before, core * filled) / share - level) <= limits.MOSAIC_LEVELS:
        # A mosaic's other blocks have the original's levels too, but not its slopes.
        same_slopes = steepness(before - after) < limits.UNCHANGED_SLOPE * steepness(before)
        left &= (share >= limits.MOSAIC_SHARE) & same_slopes
    return np.asarray(left)


def _inside(coverage: Coverage) -> Levels:
    """1 within the fill, away from its edge. Holes count: under a dark mask they are the eyes."""
    filled = coverage.filled
    reach = np.ones((len(filled) // 8 * 2 + 1,) * 2, np.uint8)
    closed = cv2.morphologyEx(filled.view(np.uint8), cv2.MORPH_CLOSE, reach, borderValue=0)
    return cv2.erode(np.maximum(closed, filled) * ~coverage.left, _NEIGHBOURS).astype(np.float32)
