"""Decides a finding from the evidence. In each function, the first rule that holds gives it."""

import cv2
import numpy as np

from veilmeter.core.images import Image
from veilmeter.metrics.exposure import limits, measures
from veilmeter.metrics.exposure.evidence import (
    Change,
    Coverage,
    Fill,
    Nearness,
    Regions,
    Texture,
    unchanged_slopes,
)
from veilmeter.metrics.exposure.findings import Finding
from veilmeter.metrics.exposure.measures import Levels


def judge(original: Levels, protected: Levels) -> Finding:
    """What remains in place. A result short of exposed does not rule out a moved copy."""
    regions = Regions.of(original, protected)
    change = Change.of(regions.before[0], regions.after[0], regions.grid.core)
    has_content = change.spread_before > limits.BLANK
    if has_content and change.spread_of_difference < limits.UNCHANGED_SPREAD * change.spread_before:
        return Finding.VISIBLE
    coverage = Coverage.of(regions)
    if coverage.left_share >= limits.TELLING or coverage.left_in_heart >= limits.LINKING:
        return Finding.PART
    if coverage.filled_share < limits.SOLID:
        return _judge_pattern(regions, change)
    fill = Fill.of(regions, coverage)
    shows_through = _shows_through(fill, is_small=regions.is_small)
    # A faint target is as even as a fill, whether or not anyone has touched it.
    is_untouched = False
    if has_content and abs(fill.tone[0] - fill.hidden_level) < limits.CODEC_ERROR:
        nearness = Nearness.of(regions.before[0], regions.after[0], regions.grid.core)
        is_untouched = _is_near_original(nearness, limits.CODEC_ERROR)
        if is_untouched and (shows_through or _keeps_spread(change, nearness)):
            return Finding.VISIBLE
    if shows_through:
        return Finding.FAINT
    if coverage.left_share >= limits.LINKING:
        return Finding.EDGE
    if is_untouched and fill.is_uneven:
        return Finding.COARSE
    finding = _judge_fill(fill, is_small=regions.is_small)
    return Finding.EMPTY if finding is Finding.FILLED and not has_content else finding


def judge_speck(original: Levels, protected: Levels) -> Finding:
    """For a box of a few pixels, which has no features to compare."""
    before, after = measures.channels(original)[0], measures.channels(protected)[0]
    weights = np.full_like(before, 1 / before.size)
    change, nearness = Change.of(before, after, weights), Nearness.of(before, after, weights)
    error = max(limits.SPECK_UNCHANGED_SPREAD * change.spread_before, limits.SPECK_ERROR)
    if change.spread_before <= limits.BLANK and nearness.from_original < error:
        return Finding.EMPTY
    # An encoder need not code a fill that is within its error of the frame before.
    may_be_fill = nearness.from_pure <= limits.SPECK_ERROR and nearness.from_original > limits.BLANK
    if _is_near_original(nearness, error) and not may_be_fill:
        return Finding.VISIBLE
    is_pure = abs(measures.tint(float(after.mean()))) < limits.RIPPLE
    ripple = limits.PURE_SPECK_RIPPLE if is_pure else limits.RIPPLE
    return Finding.FILLED if nearness.spread <= ripple else Finding.COARSE


def judge_solid(original: Image, pixel: Image) -> Finding:
    """For a region whose every sample is that of `pixel`: the quick way for the commonest case."""
    means, spreads = cv2.meanStdDev(original)
    if spreads.max() <= limits.BLANK:
        return Finding.EMPTY
    if original.ndim == 2:
        return Finding.FILLED
    target_tone, tone = (measures.channels(np.asarray(x, "f4").ravel()) for x in (means, pixel))
    return Finding.COARSE if _is_own_tone(target_tone, tone, amplitude=0) else Finding.FILLED


def may_be_mask(target: float, cover: float, ripple: float) -> bool:
    """Whether a cover has the level that a black or white mask would give the target.

    A codec can take a small face's features from such a mask, and leave the tone of its skin.
    A level within `ripple` of black or white is that of a fill.
    """
    pure = measures.nearer_end(cover)
    return ripple <= abs(cover - pure) <= limits.MASK_SHARE * abs(target - pure)


def _is_near_original(nearness: Nearness, error: float) -> bool:
    """A black fill is near a dark target too, but it is nearer to black."""
    return nearness.from_original < min(error, nearness.from_pure)


def _keeps_spread(change: Change, nearness: Nearness) -> bool:
    """Whether a pattern is left that is about as strong as the original's, and follows it."""
    is_strong = nearness.spread >= limits.KEPT_SPREAD * change.spread_before
    return is_strong and change.spread_of_difference < change.spread_before


def _shows_through(fill: Fill, *, is_small: bool) -> bool:
    enough = limits.RECOGNISABLE_IN_SMALL_FILL if is_small else limits.RECOGNISABLE_IN_FILL
    if fill.whole_agreement >= limits.RECOGNISABLE_WHEN_SMALL or fill.features >= enough:
        return True
    is_distinct = abs(fill.tone[0] - fill.hidden_level) > limits.DISTINCT_FILL
    return bool(_is_shaded(fill) and fill.features >= limits.RELATED and is_distinct)


def _is_shaded(fill: Fill) -> bool:
    return fill.amplitude >= limits.SHADED and fill.shading >= limits.SHADING


def _judge_fill(fill: Fill, *, is_small: bool) -> Finding:
    """For a fill through which no features show."""
    level = float(fill.tone[0])
    if fill.amplitude >= limits.COARSE:
        return Finding.COARSE
    if abs(measures.tint(level)) < limits.PURE and not _is_shaded(fill):
        return Finding.FILLED  # Over a dark target, black has that target's tone by chance.
    if fill.is_uneven and may_be_mask(fill.hidden_level, level, limits.MASK_TINT):
        return Finding.TRACE
    if _is_shaded(fill) or (fill.shading >= limits.CLEAR_SHADING and not is_small):
        return Finding.TRACE
    own_tone = _is_own_tone(fill.target_tone, fill.tone, fill.amplitude)
    return Finding.COARSE if own_tone else Finding.FILLED


def _is_own_tone(target_tone: Levels, tone: Levels, amplitude: float) -> bool:
    """A plain grey may match by chance. A skin tone, or a blur's last trace, does not."""
    is_telling = np.abs(tone[1:3]).max() > limits.COLOURFUL or amplitude >= limits.SHADED
    return bool(is_telling and np.abs(tone - target_tone)[:3].max() < limits.OWN_TONE)


def _judge_pattern(regions: Regions, change: Change) -> Finding:
    """Only noise counts as removed: a sticker cannot be told from a sketch or another likeness."""
    is_small, agreement = regions.is_small, measures.agreement(regions.before, regions.after)
    if agreement >= (limits.RECOGNISABLE_WHEN_SMALL if is_small else limits.RECOGNISABLE):
        return Finding.FEATURES
    telling = limits.TELLING_SLOPES_WHEN_SMALL if is_small else limits.TELLING_SLOPES
    if unchanged_slopes(regions) >= telling:
        return Finding.PART
    texture = Texture.of(regions)
    is_noise = texture.grain > limits.GRAINY
    if change.spread_before <= limits.FLAT:
        return Finding.EMPTY if is_noise else Finding.ADDED
    if not is_noise:
        is_related = texture.colour_gap < limits.SAME_COLOUR or texture.shape >= limits.SAME_SHAPE
        return Finding.COARSE if is_related else Finding.REPLACED
    if agreement >= limits.RELATED:
        return Finding.COARSE
    is_even = texture.patchiness < limits.EVEN_NOISE and texture.skew < limits.SKEWED
    return Finding.NOISE if is_even else Finding.REPLACED
