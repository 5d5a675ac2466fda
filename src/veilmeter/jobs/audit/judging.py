"""Judges one target in one pair of frames."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from veilmeter.core.images import Image, to_grey
from veilmeter.metrics.exposure import Finding, copies, grid_side, judge, judge_solid, judge_speck
from veilmeter.vision.align.picture import Corners, Levels, Picture
from veilmeter.vision.align.placement import Placed

#: A box whose shorter side has fewer pixels than this has no features to compare.
SPECK = 8
#: A target under this many pixels is not looked for elsewhere, since chance gives a likeness.
DISTINCT = 12
#: A box that is longer for its width is judged in square parts, so that a head is not lost in a
#: body, nor the ends of a number plate in its middle.
ELONGATED, MOST_PARTS = 2.0, 6
#: A file whose values lie closer than this many levels can hide a face in what looks like a fill.
FINE_STEP = 0.1
#: A spread under this many levels is stretched to see what it holds. More is judged as it is,
#: since a codec's ripple would tell if it were stretched.
LOW_BITS_SPREAD = 0.5
#: Alpha under `OPAQUE` may itself hold a picture. Under `MOSTLY_CLEAR`, it hides the colours.
OPAQUE, MOSTLY_CLEAR = 250, 128
#: A turned or rearranged copy has this share of the target's grain. A blur has lost it.
KEPT_GRAIN = 0.6
#: A target's side when it is looked for in the whole picture.
DISTANT_SIDE = 24
#: Shuffled pixels keep their mean within these levels, and their spread under this ratio.
SHUFFLED_MEAN, SHUFFLED_SPREAD = 8, 1.25
#: The worst first.
FINDINGS = list(Finding)


def judge_target(original: Picture, placed: Placed, box: Corners) -> tuple[Finding, Image, Image]:
    """Judges what is left of one target.

    Returns the finding, and both regions as a viewer shows them: in grey, unless both have colour.
    `box` lies within the part of the original that `placed` shows.
    """
    before, pixel = original.region(box), placed.solid(box)
    if pixel is None:
        after = placed.region(box)
    else:
        after = np.asarray(cv2.repeat(pixel, *before.shape[:2]), np.uint8)
    if before.ndim != after.ndim:
        before, after = to_grey(before), to_grey(after)
    if pixel is not None:
        return judge_solid(before, after[:1, :1]), before, after
    finding = min((_judge_part(original, placed, part) for part in _parts(box)), key=FINDINGS.index)
    if finding in (Finding.REPLACED, Finding.NOISE):
        if copies.is_recoloured(before, after):
            finding = Finding.RECOLOURED
        elif _same_pixels_shuffled(before, after):
            finding = Finding.COARSE
    return finding, before, after


def _parts(box: Corners) -> Iterator[Corners]:
    """The box and, if it is long, its roughly square parts."""
    yield box
    left, top, right, bottom = box
    short, long = sorted((right - left, bottom - top))
    if long >= ELONGATED * short and short >= SPECK:
        tall = bottom - top == long
        cuts = np.linspace(0, long, min(round(long / short), MOST_PARTS) + 1).round().astype(int)
        for a, b in pairwise(cuts.tolist()):
            yield (left, top + a, right, top + b) if tall else (left + a, top, left + b, bottom)


def _judge_part(original: Picture, placed: Placed, box: Corners) -> Finding:
    """Judges a box in place, then looks in its low bits, its alpha and its surroundings."""
    pixels = min(box[2] - box[0], box[3] - box[1]) * min(1, *placed.placement.scale)
    size = (grid_side(pixels),) * 2
    before, after = original.samples(box, size)[..., :3], placed.samples(box, size)
    if pixels < SPECK:
        return judge_speck(before, after[..., :3])
    finding = judge(before, after[..., :3])
    if (
        finding.state != "exposed"
        and placed.step < FINE_STEP
        and _shows_in_low_bits(before, after, placed)
    ):
        return Finding.FAINT
    if after.shape[2] == 4 and (alpha := after[..., 3:]).min() < OPAQUE:
        traced = judge(before, np.repeat(alpha, 3, axis=2)) if np.ptp(alpha) else Finding.FILLED
        if traced.state == "exposed" or (
            finding.state == "exposed" and alpha.mean() < MOSTLY_CLEAR
        ):
            return Finding.UNDER_ALPHA
    unclear = pixels >= DISTINCT and finding in (Finding.COARSE, Finding.REPLACED, Finding.NOISE)
    if unclear and _has_moved(original, placed, box, replaced=finding is Finding.REPLACED):
        return Finding.MOVED
    return finding


def _shows_in_low_bits(before: Levels, after: Levels, placed: Placed) -> bool:
    """Whether the target shows once the fill's contrast is stretched.

    With 16 bits, a whole face fits between two levels of what a viewer shows.
    """
    rim = len(after) // 4
    middle = after[rim:-rim, rim:-rim, :3]
    spread = middle.std(axis=(0, 1)).max()
    if not 0 < spread < LOW_BITS_SPREAD:
        return False
    gain = min(1 / placed.step, before.std() / spread)
    stretched = (after[..., :3] - middle.mean(axis=(0, 1))) * np.float32(gain) + before.mean()
    return judge(before, stretched).state == "exposed"


def _has_moved(original: Picture, placed: Placed, box: Corners, *, replaced: bool) -> bool:
    """Whether a copy of the target lies nearby or, if it was `replaced`, anywhere at all."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top

    def on_grid(corners: Corners, side: float) -> tuple[int, int]:
        across, down = (corners[2] - corners[0]) / width, (corners[3] - corners[1]) / height
        return max(round(side * across), 1), max(round(side * down), 1)

    wider = left - width // 2, top - height // 2, right + width // 2, bottom + height // 2
    near = placed.placement.within(wider) or box
    target = original.luma(box, on_grid(box, copies.SIDE))
    around = placed.luma(near, on_grid(near, copies.SIDE))
    grain = [np.abs(np.diff(x, 2)).mean() for x in (target, placed.luma(box, target.shape[:2]))]
    if copies.has_copy(target, around, thorough=replaced or grain[1] > KEPT_GRAIN * grain[0]):
        return True
    if not replaced:
        return False
    side, whole = min(DISTANT_SIDE, width, height), placed.placement.seen
    return copies.has_plain_copy(
        original.luma(box, on_grid(box, side)), placed.luma(whole, on_grid(whole, side))
    )


def _same_pixels_shuffled(before: Image, after: Image) -> bool:
    """Whether the cover has the target's colours, as a scramble does, which a key can undo."""
    same_mean = np.abs(before.mean(axis=(0, 1)) - after.mean(axis=(0, 1))).max() < SHUFFLED_MEAN
    return bool(same_mean and to_grey(after).std() < SHUFFLED_SPREAD * to_grey(before).std())
