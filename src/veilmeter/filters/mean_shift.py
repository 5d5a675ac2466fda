"""OpenCV's `pyrMeanShiftFiltering` with its defaults, byte for byte, for the pixels asked for.

A pixel's state is its position and colour. Each step moves it to the mean of the nearby pixels of
like colour. Neighbours soon reach the same states, so the steps are taken a generation at a time
and each distinct state is stepped once.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.compiled import inlined, kernel
from veilmeter.compiled.simd import (
    Vector,
    add_saturated,
    convert,
    lane,
    lane_numbers,
    load,
    pair_sums,
    splat,
    store,
    totals,
    where_at_most,
)
from veilmeter.core.images import Image

LANES = 32
MAX_STEPS = 5
#: Pixels stepped together: enough to share states, few enough to stay in the CPU's cache
#: and to be numbered in 16 bits.
BATCH = 8192
#: A state's slots: x, y, red, green, blue, and padding up to one short vector.
SLOTS = 8
NO_KEY = np.uint64(2**64 - 1)

Planes = NDArray[np.uint16]
States = NDArray[np.int32]
Mask = NDArray[np.uint8]
#: Unsigned, which spares Numba's check for negative indices.
Index = np.uint64 | int


class MeanShift:
    """Prepares an RGB image once for many radii. Pixels where `wanted` is 0 stay as they are."""

    def __init__(self, image: Image, wanted: Mask) -> None:
        self._image, self._wanted = image, wanted
        self._half = np.asarray(cv2.pyrDown(image), np.uint8)
        self._planes, self._half_planes = _planes(image), _planes(self._half)
        self._half_wanted = _coarse_support(wanted)
        self._unwanted = 1 - wanted
        # Kept between calls: memory this large goes back to the system, and is slow to get again.
        self._work = np.empty((2, MAX_STEPS * min(BATCH, wanted.size) + 1, SLOTS), np.int32)

    def filter(self, spatial: int, colour: int, out: Image) -> None:
        """Fill `out`. The 16-bit sums hold spatial radii up to 127 and colour radii up to 255."""
        coarse = self._half.copy()
        _shift(self._half_planes, self._half_wanted, max(spatial, 2), colour**2, self._work, coarse)
        cv2.pyrUp(coarse, out, dstsize=out.shape[1::-1])
        redo = _near_colour_steps(_planes(coarse), max(colour**2, 16), self._wanted)
        _shift(self._planes, redo, 2 * spatial, colour**2, self._work, out)
        cv2.copyTo(self._image, self._unwanted, out)


def _planes(image: Image) -> Planes:
    """(row, channel, column), with spare rows so that a vector may overhang the last pixel."""
    height, width = image.shape[:2]
    planes = np.zeros((height + 1 + LANES // width, 3, width), np.uint16)
    planes[:height] = image.transpose(0, 2, 1)
    return planes


def _coarse_support(wanted: Mask) -> Mask:
    """The half-size pixels that can change a wanted pixel, by enlargement or by flagging it."""
    reach = cv2.dilate(wanted, np.ones((7, 8), np.uint8), anchor=(4, 2))
    return np.ascontiguousarray(reach[::2, ::2], np.uint8)


@inlined
def _colour_distance(first: tuple[Vector, ...], second: tuple[Vector, ...]) -> Vector:
    """Squared, and capped at 65535. A square fits 16 bits even where the difference wrapped."""
    red, green, blue = first[0] - second[0], first[1] - second[1], first[2] - second[2]
    return add_saturated(add_saturated(red * red, green * green), blue * blue)


@inlined
def _colours(planes: Planes, at: int) -> tuple[Vector, ...]:
    width = planes.shape[2]
    red, green = load(planes, at, LANES), load(planes, at + width, LANES)
    return red, green, load(planes, at + 2 * width, LANES)


@kernel
def _near_colour_steps(coarse: Planes, threshold: int, wanted: Mask) -> Mask:
    """The wanted full-size pixels that OpenCV computes afresh instead of enlarging."""
    height, width = (len(wanted) + 1) // 2, coarse.shape[2]
    redo = np.zeros(wanted.shape, np.uint8)
    flags = np.empty(width + LANES, np.uint16)
    reached = np.zeros(2 * width, np.uint8)
    zero = splat(np.uint16(0), LANES)
    for row in range(1, height - 1):
        for column in range(1, width - 1, LANES):
            centre, flagged = _colours(coarse, row * 3 * width + column), zero
            for y in range(row - 1, row + 2):
                for x in range(column - 1, column + 2):
                    distance = _colour_distance(centre, _colours(coarse, y * 3 * width + x))
                    flagged = where_at_most(distance, threshold - 1, flagged, zero + 1)
            store(flags, column, flagged)
        # A flag reaches rows 2i to 2i+2 and columns 2j-2 to 2j. The asymmetry is OpenCV's own.
        flags[0] = flags[width - 1] = 0
        for column in range(width - 1):
            reached[2 * column] = flags[column] | flags[column + 1]
            reached[2 * column + 1] = flags[column + 1]
        for y in range(2 * row, 2 * row + 3):
            redo_row, wanted_row = redo[y], wanted[y]
            for x in range(len(redo_row)):
                redo_row[x] |= reached[x] & wanted_row[x]
    return redo


@inlined
def _half_to_even(doubled: int) -> int:
    half = doubled >> 1
    return half + (doubled & half & 1)


@inlined
def _step(
    planes: Planes, height: int, states: States, index: Index, diameter: int, limit: int
) -> Vector:
    """The state after `states[index]`."""
    width = planes.shape[2]
    x, y = states[index, 0], states[index, 1]
    left = max(_half_to_even(2 * x - diameter), 0)
    right = min(_half_to_even(2 * x + diameter), width - 1)
    top = max(_half_to_even(2 * y - diameter), 0)
    bottom = min(_half_to_even(2 * y + diameter), height - 1)
    zero = splat(np.uint16(0), LANES)
    colour = zero + states[index, 2], zero + states[index, 3], zero + states[index, 4]
    columns = lane_numbers(zero)
    none = pair_sums(zero)
    all_count = all_x = all_y = all_red = all_green = all_blue = none
    strip = left
    while strip <= right:
        count = count_so_far = reds = greens = blues = zero
        at = top * 3 * width + strip
        for _ in range(bottom + 1 - top):
            r, g, b = _colours(planes, at)
            distance = _colour_distance((r, g, b), colour)
            count = where_at_most(distance, limit, count + 1, count)
            reds = where_at_most(distance, limit, reds + r, reds)
            greens = where_at_most(distance, limit, greens + g, greens)
            blues = where_at_most(distance, limit, blues + b, blues)
            # Summing the running count weighs each pixel by its distance from the last row.
            count_so_far += count
            at += 3 * width
        last = min(right - strip, LANES)
        count = where_at_most(columns, last, count, zero)
        counts = pair_sums(count)
        all_count += counts
        all_x += pair_sums(count * columns) + counts * strip
        all_y += pair_sums(where_at_most(columns, last, count_so_far, zero))
        all_red += pair_sums(where_at_most(columns, last, reds, zero))
        all_green += pair_sums(where_at_most(columns, last, greens, zero))
        all_blue += pair_sums(where_at_most(columns, last, blues, zero))
        strip += LANES
    all_y = all_count * (bottom + 1) - all_y
    sums = totals((all_x, all_y, all_red, all_green, all_blue, all_count, none, none))
    kept = lane(sums, 5)
    if kept == 0:
        return load(states, np.int64(index) * SLOTS, SLOTS)
    # OpenCV multiplies by the reciprocal, which can round differently from a division.
    return convert(convert(sums, np.float64) * (1.0 / kept), np.int32)


@inlined
def _has_settled(before: States, after: States, index: Index) -> bool:
    moved = abs(after[index, 0] - before[index, 0]) + abs(after[index, 1] - before[index, 1])
    change = moved
    for slot in range(2, 5):
        difference = after[index, slot] - before[index, slot]
        change += difference * difference
    return bool((moved == 0) | (change <= 1))


@inlined
def _key(states: States, index: Index) -> np.uint64:
    colour = states[index, 2] << 16 | states[index, 3] << 8 | states[index, 4]
    return np.uint64(states[index, 0] << 44 | states[index, 1] << 24 | colour)


@inlined
def _start_states(planes: Planes, mask: Mask, position: int, states: States) -> tuple[int, int]:
    """Fill `states` with masked pixels from a flat position on. Returns their count and end."""
    height, width = mask.shape
    first_row, first_column = divmod(position, width)
    count = 0
    for y in range(first_row, height):
        row = mask[y]
        for x in range(first_column, width):
            if row[np.uint64(x)]:
                if count == BATCH:
                    return count, y * width + x
                state, column = np.uint64(count), np.uint64(x)
                states[state, 0], states[state, 1] = x, y
                for channel in range(3):
                    states[state, 2 + channel] = planes[y, channel, column]
                count += 1
        first_column = 0
    return count, height * width


@kernel
def _shift(planes: Planes, mask: Mask, diameter: int, limit: int, work: States, out: Image) -> None:
    """Write the final colour of each masked pixel. `diameter` is twice the spatial radius."""
    states, results = work[0], work[1]
    # The state that a state's result is; itself where the pixel stops there.
    successor = np.empty(len(states), np.uint16)
    keys = np.empty(len(states), np.uint64)
    position = 0
    while position < mask.size:
        pixels, position = _start_states(planes, mask, position, states)
        table_bits = 2
        while 1 << table_bits < 4 * pixels:
            table_bits += 1
        # Start states are never looked up, so 0 can mean an empty slot.
        table = np.zeros(1 << table_bits, np.uint16)
        keys[0] = NO_KEY
        first, end = 0, pixels
        for generation in range(MAX_STEPS):
            for index in range(np.uint64(first), np.uint64(end)):
                after = _step(planes, len(mask), states, index, diameter, limit)
                store(results, np.int64(index) * SLOTS, after)
                successor[index] = index
            if generation == MAX_STEPS - 1:
                break
            known = end
            # Written without branches, since neither test can be predicted.
            for index in range(np.uint64(first), np.uint64(end)):
                goes_on, key = not _has_settled(states, results, index), _key(results, index)
                slot = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - table_bits)
                found = np.int64(table[slot])
                is_new = goes_on & (keys[np.uint64(found)] != key)
                found += is_new * (known - found)
                # A clash overwrites the slot: that costs a repeated step, never a wrong one.
                table[slot], keys[np.uint64(known)] = found, key
                store(states, known * SLOTS, load(results, np.int64(index) * SLOTS, SLOTS))
                successor[index] += goes_on * (found - np.int64(index))
                known += is_new
            first, end = end, known
        for pixel in range(pixels):
            last = np.uint16(pixel)
            for _ in range(MAX_STEPS - 1):
                last = successor[last]
            x, y = np.uint64(states[pixel, 0]), np.uint64(states[pixel, 1])
            for channel in range(3):
                out[y, x, channel] = results[last, 2 + channel]
