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
from veilmeter.images import Image

LANES = 32
MAX_STEPS = 5
#: Pixels stepped together: enough to share states, few enough to stay in the CPU's cache.
BATCH = 8192
#: A state's slots: x, y, red, green, blue, and padding up to one short vector.
SLOTS = 8
STOPPED = -1

Planes = NDArray[np.uint16]
States = NDArray[np.int32]
Mask = NDArray[np.uint8]


class MeanShift:
    """Prepares an RGB image once for many radii. Pixels where `wanted` is 0 stay as they are."""

    def __init__(self, image: Image, wanted: Mask) -> None:
        self._image, self._wanted = image, wanted
        self._half = np.asarray(cv2.pyrDown(image))
        self._planes, self._half_planes = _planes(image), _planes(self._half)
        self._half_wanted = _coarse_support(wanted)

    def filter(self, spatial: int, colour: int, out: Image) -> None:
        """Fill `out`. The 16-bit sums hold spatial radii up to 127 and colour radii up to 255."""
        coarse = self._half.copy()
        _shift(self._half_planes, self._half_wanted, max(spatial, 2), colour**2, coarse)
        cv2.pyrUp(coarse, out, dstsize=out.shape[1::-1])
        redo = _near_colour_steps(coarse, max(colour**2, 16), self._wanted)
        _shift(self._planes, redo, 2 * spatial, colour**2, out)
        cv2.copyTo(self._image, 1 - self._wanted, out)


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


@kernel
def _near_colour_steps(coarse: Image, threshold: int, wanted: Mask) -> Mask:
    """The wanted full-size pixels that OpenCV computes afresh instead of enlarging."""
    height, width = coarse.shape[:2]
    redo = np.zeros(wanted.shape, np.uint8)
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            # The flag's off-centre reach is OpenCV's own.
            any_wanted = 0
            for y in range(2 * row, 2 * row + 3):
                for x in range(2 * column - 2, 2 * column + 1):
                    any_wanted |= wanted[y, x]
            if not any_wanted:
                continue
            largest = 0
            for y in range(row - 1, row + 2):
                for x in range(column - 1, column + 2):
                    distance = 0
                    for channel in range(3):
                        step = np.int64(coarse[y, x, channel]) - coarse[row, column, channel]
                        distance += step * step
                    largest = max(largest, distance)
            if largest >= threshold:
                for y in range(2 * row, 2 * row + 3):
                    for x in range(2 * column - 2, 2 * column + 1):
                        redo[y, x] = wanted[y, x]
    return redo


@inlined
def _half_to_even(doubled: int) -> int:
    half = doubled >> 1
    return half + (doubled & half & 1)


@inlined
def _step(
    planes: Planes, height: int, states: States, index: int, diameter: int, limit: int
) -> Vector:
    """The state after `states[index]`."""
    width = planes.shape[2]
    x, y = states[index, 0], states[index, 1]
    left = max(_half_to_even(2 * x - diameter), 0)
    right = min(_half_to_even(2 * x + diameter), width - 1)
    top = max(_half_to_even(2 * y - diameter), 0)
    bottom = min(_half_to_even(2 * y + diameter), height - 1)
    zero = splat(np.uint16(0), LANES)
    red, green, blue = zero + states[index, 2], zero + states[index, 3], zero + states[index, 4]
    columns = lane_numbers(zero)
    none = pair_sums(zero)
    all_count = all_x = all_y = all_red = all_green = all_blue = none
    strip = left
    while strip <= right:
        count = count_so_far = reds = greens = blues = zero
        at = top * 3 * width + strip
        for _ in range(bottom + 1 - top):
            r = load(planes, at, LANES)
            g = load(planes, at + width, LANES)
            b = load(planes, at + 2 * width, LANES)
            # A squared difference fits 16 bits even where the difference wrapped round.
            dr, dg, db = r - red, g - green, b - blue
            distance = add_saturated(add_saturated(dr * dr, dg * dg), db * db)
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
        return load(states, index * SLOTS, SLOTS)
    # OpenCV multiplies by the reciprocal, which can round differently from a division.
    return convert(convert(sums, np.float64) * (1.0 / kept), np.int32)


@inlined
def _has_settled(before: States, after: States, index: int) -> bool:
    moved = abs(after[index, 0] - before[index, 0]) + abs(after[index, 1] - before[index, 1])
    change = moved
    for slot in range(2, 5):
        difference = after[index, slot] - before[index, slot]
        change += difference * difference
    return bool((moved == 0) | (change <= 1))


@inlined
def _key(states: States, index: int) -> np.uint64:
    colour = states[index, 2] << 16 | states[index, 3] << 8 | states[index, 4]
    return np.uint64(states[index, 0] << 44 | states[index, 1] << 24 | colour)


@kernel
def _shift(planes: Planes, mask: Mask, diameter: int, limit: int, out: Image) -> None:
    """Write the final colour of each masked pixel. `diameter` is twice the spatial radius."""
    height, width = mask.shape
    batch = min(BATCH, height * width)
    table_bits = 2
    while 1 << table_bits < 8 * batch:
        table_bits += 1
    states = np.empty((MAX_STEPS * batch + 1, SLOTS), np.int32)
    results = np.empty((MAX_STEPS * batch, SLOTS), np.int32)
    successor = np.empty(MAX_STEPS * batch, np.int32)
    keys = np.empty(MAX_STEPS * batch + 1, np.uint64)
    table = np.empty(1 << table_bits, np.uint16)
    x = y = 0
    while y < height:
        pixels = 0
        while y < height and pixels < batch:
            states[pixels, 0], states[pixels, 1] = x, y
            for channel in range(3):
                states[pixels, 2 + channel] = planes[y, channel, x]
            pixels += mask[y, x] != 0
            x += 1
            if x == width:
                x, y = 0, y + 1
        # Start states are never looked up, so 0 can mean an empty slot.
        for slot in range(len(table)):
            table[slot] = 0
        first, end = 0, pixels
        for generation in range(MAX_STEPS):
            for index in range(first, end):
                store(results, index * SLOTS, _step(planes, height, states, index, diameter, limit))
            known = end
            for index in range(first, end):
                if generation == MAX_STEPS - 1 or _has_settled(states, results, index):
                    successor[index] = STOPPED
                    continue
                key = _key(results, index)
                slot = np.int64(key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - table_bits))
                # A clash overwrites the slot: that costs a repeated step, never a wrong one.
                if table[slot] == 0 or keys[table[slot]] != key:
                    table[slot], keys[known] = known, key
                    store(states, known * SLOTS, load(results, index * SLOTS, SLOTS))
                    known += 1
                successor[index] = table[slot]
            first, end = end, known
        for pixel in range(pixels):
            index = pixel
            for _ in range(MAX_STEPS - 1):
                index = index if successor[index] == STOPPED else successor[index]
            for channel in range(3):
                out[states[pixel, 1], states[pixel, 0], channel] = results[index, 2 + channel]
