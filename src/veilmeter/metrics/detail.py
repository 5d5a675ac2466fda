"""Detail D: how much of the original's identifying structure survives. See docs/detail.md.

It compares the directions of edges. A direction is the same whatever was done to brightness,
contrast or polarity, and every place has one vote, so a cover's own strong edges cannot drown a
part that was left clear.
"""

from math import comb

import numpy as np
from numpy.typing import NDArray

from veilmeter.compiled import inlined, kernel
from veilmeter.compiled.simd import (
    Vector,
    lane,
    lane_numbers,
    load,
    multiply_add,
    splat,
    store,
    totals,
    where_at_most,
)
from veilmeter.metrics.thumbnails import SIDE, Floats

#: The evidence that full agreement gives: of the clearest part, of the features (16 x 16), of the
#: shape (4 x 4), and of the four quarters' brightness.
PART, FEATURES, SHAPE, LAYOUT = 1.5, 2.25, 1.0, 0.6
#: Two directions agree by cos^32 of their angle, which halves at 12 degrees. This is its mean.
CHANCE = comb(32, 16) / 4**16
#: A squared gradient below this, in grey levels, has no direction.
FLAT = 1e-4
#: Parts are windows of about an eighth of the area, in cells of 4 x 4: bands, bars and a square.
PARTS = ((1, 8), (8, 1), (2, 4), (4, 2), (3, 3))
#: How far a shifted copy is looked for, in sixteenths, and how well it must match to be tried.
REACH, LIKELY_COPY = 6, 0.15

# A pyramid holds the pictures of 32, 16, 8, 4 and 2 pixels one below another, in rows of 32.
HALF, QUARTER, EIGHTH, QUARTERS, ROWS = 32, 48, 56, 60, 63
#: Where a direction's second component lies, after its first.
SECOND = ROWS * SIDE
#: The original's directions at 16 x 16 are laid in a border of zeros, for shifting.
FIELD = 48


@inlined
def _total(vector: Vector) -> float:
    return float(lane(totals((vector,)), 0))


@inlined
def _describe(pyramid: Floats, directions: Floats) -> float:
    """Fill both from the pyramid's first picture, and return its mean squared gradient."""
    top, side = 0, SIDE
    zero = splat(np.float32(0), SIDE)
    energy = zero
    while side > 2:
        for y in range(top, top + side - 1):
            at = y * SIDE
            falling = load(pyramid, at + SIDE + 1, SIDE) - load(pyramid, at, SIDE)
            rising = load(pyramid, at + SIDE, SIDE) - load(pyramid, at + 1, SIDE)
            square = falling * falling + rising * rising
            square = where_at_most(lane_numbers(zero), side - 2, square, zero)
            scale = where_at_most(square, FLAT, zero, (zero + 1) / square)
            # The angle is doubled, so that opposite directions are one.
            store(directions, at, (falling * falling - rising * rising) * scale)
            store(directions, SECOND + at, falling * rising * scale * 2)
            if side == SIDE:
                energy += square
        for y in range(side // 2):
            upper, lower = pyramid[top + 2 * y], pyramid[top + 2 * y + 1]
            smaller = pyramid[top + side + y]
            for x in range(side // 2):
                smaller[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) / 4
        top, side = top + side, side // 2
    return _total(energy) / (SIDE - 1) ** 2


@inlined
def _agreement(a: Floats, b: Floats, row: int) -> Vector:
    """From 0 to 1, at each place of a row."""
    at = row * SIDE
    cosine = load(a, at, SIDE) * load(b, at, SIDE)
    power = (multiply_add(load(a, SECOND + at, SIDE), load(b, SECOND + at, SIDE), cosine) + 1) * 0.5
    # Far-apart directions would underflow, which is slow.
    power = where_at_most(power, 0.55, power * 0, power)
    for _ in range(4):
        power *= power
    return power


@inlined
def _has_direction(directions: Floats, row: int) -> Vector:
    first, second = load(directions, row * SIDE, SIDE), load(directions, SECOND + row * SIDE, SIDE)
    return first * first + second * second


@inlined
def _share_agreeing(a: Floats, b: Floats, top: int, side: int) -> float:
    """The share of the original's directions that the output repeats, beyond chance."""
    agreeing = present = splat(np.float32(0), SIDE)
    for row in range(top, top + side - 1):
        own = _has_direction(a, row)
        agreeing += _agreement(a, b, row) - own * _has_direction(b, row) * CHANCE
        present += own
    return max(0.0, _total(agreeing)) / (1 - CHANCE) / max(1.0, _total(present))


@inlined
def _clearest_part(a: Floats, b: Floats, line: Floats, sums: Floats) -> float:
    """The highest mean agreement of any part, at full size. `sums` is a summed-area table."""
    for cell_row in range(8):
        total = splat(np.float32(0), SIDE)
        for row in range(4 * cell_row, min(4 * cell_row + 4, SIDE - 1)):
            total += _agreement(a, b, row)
        store(line, 0, total)
        so_far = np.float32(0)
        for cell in range(8):
            so_far += line[4 * cell] + line[4 * cell + 1] + line[4 * cell + 2] + line[4 * cell + 3]
            sums[cell_row + 1, cell + 1] = sums[cell_row, cell + 1] + so_far
    best = np.float32(0)
    for height, width in PARTS:
        for y in range(9 - height):
            upper, lower = sums[y], sums[y + height]
            for x in range(9 - width):
                inside = lower[x + width] - lower[x] - upper[x + width] + upper[x]
                # The last row and column of pixels have no gradient.
                places = (4 * height - (y + height == 8)) * (4 * width - (x + width == 8))
                best = max(best, inside / np.float32(places))
    return float(best)


@inlined
def _layout(a: Floats, b: Floats, gradient_energy: float) -> float:
    """The squared correlation of the quarters' means, discounting what fine noise would give."""
    sum_a = sum_b = square_a = square_b = product = 0.0
    for y in range(QUARTERS, QUARTERS + 2):
        for x in range(2):
            first, second = np.float64(a[y, x]), np.float64(b[y, x])
            sum_a, sum_b, product = sum_a + first, sum_b + second, product + first * second
            square_a, square_b = square_a + first * first, square_b + second * second
    spread_a = square_a - sum_a * sum_a / 4 + FLAT
    spread_b = square_b - sum_b * sum_b / 4 + FLAT + gradient_energy / 50
    return (product - sum_a * sum_b / 4) ** 2 / (spread_a * spread_b)


@inlined
def _match_shifts(field: Floats, b: Floats, dy: int, matches: Floats, row: int) -> None:
    """Sum the cosines between the output and the original moved by `dy` and each dx from -8 on."""
    first = second = third = fourth = splat(np.float32(0), 16)
    for y in range(max(0, -dy), min(15, 15 - dy)):
        own, other = b[HALF + y], b[ROWS + HALF + y]
        for x in range(0, 16, 2):
            at = (y + dy) * FIELD + x
            first = multiply_add(load(field, at, 16), own[x], first)
            second = multiply_add(load(field, at + 15 * FIELD, 16), other[x], second)
            third = multiply_add(load(field, at + 1, 16), own[x + 1], third)
            fourth = multiply_add(load(field, at + 1 + 15 * FIELD, 16), other[x + 1], fourth)
    store(matches, row * 16, first + second + third + fourth)


@inlined
def _half_step(before: float, peak: float, after: float) -> int:
    """-1, 0 or 1: where a parabola through three matches peaks, in half steps."""
    return round((before - after) / min(before - 2 * peak + after, -1e-6))


@inlined
def _find_copy(fields: Floats, b: Floats, matches: Floats, least: float) -> tuple[int, int, bool]:
    """The shift (down, across) and mirroring that best lays the output on the original."""
    mirrored = 2 * REACH + 1
    for row in range(mirrored):
        _match_shifts(fields[0], b, row - REACH, matches, row)
    _match_shifts(fields[1], b, 0, matches, mirrored)
    best, y, x = least, REACH, 8
    for row in range(mirrored + 1):
        for column in range(8 - REACH, 9 + REACH):
            if matches[row, column] > best:
                best, y, x = matches[row, column], row, column
    if best == least:
        return 0, 0, False
    across = 2 * (x - 8) + _half_step(matches[y, x - 1], best, matches[y, x + 1])
    if y == mirrored:
        return 0, across, True
    inner = 0 < y < mirrored - 1
    step = _half_step(matches[y - 1, x], best, matches[y + 1, x]) if inner else 0
    return 2 * (y - REACH) + step, across, False


@inlined
def _lay_out(pyramid: Floats, thumbnail: Floats, down: int, across: int, mirrored: bool) -> None:
    """Start a pyramid from a thumbnail, moved with its edges repeated, and then mirrored."""
    for y in range(SIDE):
        source = min(max(y - down, 0), SIDE - 1)
        if across == 0 and not mirrored:
            store(pyramid, y * SIDE, load(thumbnail, source * SIDE, SIDE))
            continue
        for x in range(SIDE):
            moved = SIDE - 1 - x if mirrored else x
            pyramid[y, x] = thumbnail[source, min(max(moved - across, 0), SIDE - 1)]


@kernel
def surviving_detail(pictures: Floats, out: NDArray[np.float64]) -> None:
    """Write D for each thumbnail after the first, which is the original's."""
    pyramid_a, pyramid_b = np.zeros((ROWS, SIDE), np.float32), np.zeros((ROWS, SIDE), np.float32)
    a, b = np.zeros((2 * ROWS, SIDE), np.float32), np.zeros((2 * ROWS, SIDE), np.float32)
    fields = np.zeros((2, 2 * 15 * FIELD), np.float32)
    matches, sums = np.zeros((2 * REACH + 2, 16), np.float32), np.zeros((9, 9), np.float32)
    line = np.zeros(SIDE, np.float32)
    directions = 0.0
    for mirrored in (1, 0):
        _lay_out(pyramid_a, pictures[0], 0, 0, mirrored == 1)
        _describe(pyramid_a, a)
        for y in range(15):
            directions += _total(_has_direction(a, HALF + y)) / 2
            store(fields[mirrored], y * FIELD + 8, load(a, (HALF + y) * SIDE, 16))
            store(fields[mirrored], (15 + y) * FIELD + 8, load(a, SECOND + (HALF + y) * SIDE, 16))
    whole = 0.0
    for index in range(len(pictures)):
        evidence, down, across, flip = 0.0, 0, 0, False
        for attempt in range(2):
            _lay_out(pyramid_b, pictures[index], down, across, flip)
            gradient_energy = _describe(pyramid_b, b)
            evidence = max(
                evidence,
                PART * _clearest_part(a, b, line, sums) ** 2
                + FEATURES * _share_agreeing(a, b, HALF, 16)
                + SHAPE * _share_agreeing(a, b, EIGHTH, 4)
                + LAYOUT * _layout(pyramid_a, pyramid_b, gradient_energy) ** 4,
            )
            if attempt == 0:
                down, across, flip = _find_copy(fields, b, matches, LIKELY_COPY * directions)
                if down == 0 and across == 0 and not flip:
                    break
        # Evidence saturates, as recognition does; the original against itself sets the scale.
        share = 1 - np.exp(-evidence)
        if index == 0:
            whole = share
        else:
            out[index - 1] = min(1.0, share / whole) if whole > 0.01 else 0.0
