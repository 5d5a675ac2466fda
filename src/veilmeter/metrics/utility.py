"""Utility U (Nawaz, eq. 14-16): mean SSIM over full 11x11 Gaussian windows.

Pixels are centred on their mean first, which keeps float32 variances accurate.
"""

from functools import cache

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
from veilmeter.core.images import Image

LANES = 16
TAPS = 11
#: Adding the smallest terms first loses the fewest digits.
OUTSIDE_IN = (0, 10, 1, 9, 2, 8, 3, 7, 4, 6, 5)
#: A picture is taken in bands of about this many pixels, which stay in the CPU's cache.
BAND_PIXELS = 8192
SIGMA = 1.5
C1 = (0.01 * 255) ** 2
C2 = (0.03 * 255) ** 2

Floats = NDArray[np.float32]


@cache
def _taps(length: int) -> Floats:
    """The window along an axis, cut to the longest odd length that fits, padded with zeros."""
    radius = (length - 1) // 2
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / SIGMA) ** 2)
    # Weights that sum to exactly 1 in float32 give a flat area no variance of their own.
    weights = np.round(weights / weights.sum() * 2**20) / 2**20
    weights[radius] += 1 - weights.sum()
    return np.pad(weights, (0, TAPS - len(weights))).astype(np.float32)


def mean_ssim(grey: Image, outputs: Image, out: NDArray[np.float64]) -> None:
    """Write U for each of a stack of grey outputs."""
    height, width = grey.shape
    _mean_ssim(grey, outputs, _taps(min(height, TAPS)), _taps(min(width, TAPS)), out)


@inlined
def _windows(length: int) -> int:
    """How many full windows fit along an axis."""
    return length - (min(length, TAPS) - 1) // 2 * 2


@inlined
def _aligned_zeros(count: int) -> Floats:
    """Vectors that straddle cache lines load at half the speed."""
    spare = np.empty(count + LANES, np.float32)
    for index in range(len(spare)):
        spare[index] = 0
    start = -np.int64(spare.ctypes.data // 4) % LANES
    return spare[start : start + count]


@inlined
def _centre(grey: Image, plane: Floats, stride: int) -> np.float32:
    """Fill `plane` with the pixels less their mean, and return that mean."""
    height, width = grey.shape
    total = np.uint32(0)
    for y in range(height):
        row = grey[y]
        for x in range(width):
            total = np.uint32(total + row[x])
    mean = np.float32(total // grey.size)
    for y in range(height):
        for x in range(width):
            plane[np.uint64(y * stride + x)] = np.float32(grey[y, x]) - mean
    return mean


@inlined
def _sum_down(a: Floats, b: Floats, start: int, stride: int, taps: Floats, sums: Floats) -> None:
    """Weigh 11 rows of b, b*b and a*b into three rows of `sums`."""
    for x in range(0, stride, LANES):
        plain = square = cross = splat(np.float32(0), LANES)
        for tap in OUTSIDE_IN:
            value = load(b, start + tap * stride + x, LANES)
            weighted = value * taps[tap]
            plain += weighted
            square = multiply_add(weighted, value, square)
            cross = multiply_add(weighted, load(a, start + tap * stride + x, LANES), cross)
        store(sums, x, plain)
        store(sums, stride + x, square)
        store(sums, 2 * stride + x, cross)


@inlined
def _sum_across(sums: Floats, start: int, taps: Floats) -> Vector:
    total = splat(np.float32(0), LANES)
    for tap in OUTSIDE_IN:
        total = multiply_add(load(sums, start + tap, LANES), taps[tap], total)
    return total


@kernel
def _mean_ssim(
    grey: Image, outputs: Image, down: Floats, across: Floats, out: NDArray[np.float64]
) -> None:
    height, width = grey.shape
    stride = -(-width // LANES) * LANES
    rows, columns = _windows(height), _windows(width)
    band = min(rows, max(16, BAND_PIXELS // stride))
    a, b = _aligned_zeros((band + TAPS - 1) * stride), _aligned_zeros((band + TAPS - 1) * stride)
    means, variances = _aligned_zeros(band * stride), _aligned_zeros(band * stride)
    sums = _aligned_zeros(3 * stride + LANES)
    zero = splat(np.float32(0), LANES)
    for index in range(len(out)):
        out[index] = 0
    for top in range(0, rows, band):
        band_rows, bottom = min(band, rows - top), top + band + TAPS - 1
        centre_a = _centre(grey[top:bottom], a, stride)
        # The original's moments serve every output.
        for y in range(band_rows):
            _sum_down(a, a, y * stride, stride, down, sums)
            for x in range(0, columns, LANES):
                mean, square = _sum_across(sums, x, across), _sum_across(sums, stride + x, across)
                store(means, y * stride + x, mean)
                store(variances, y * stride + x, square - mean * mean)
        for index in range(len(outputs)):
            centre_b = _centre(outputs[index][top:bottom], b, stride)
            for y in range(band_rows):
                _sum_down(a, b, y * stride, stride, down, sums)
                total = zero
                for x in range(0, columns, LANES):
                    at = y * stride + x
                    mean_a, mean_b = load(means, at, LANES), _sum_across(sums, x, across)
                    variance_b = _sum_across(sums, stride + x, across) - mean_b * mean_b
                    covariance = _sum_across(sums, 2 * stride + x, across) - mean_a * mean_b
                    spread = load(variances, at, LANES) + variance_b
                    mean_a, mean_b = mean_a + centre_a, mean_b + centre_b
                    numerator = (mean_a * mean_b * 2 + C1) * (covariance * 2 + C2)
                    ssim = numerator / ((mean_a * mean_a + mean_b * mean_b + C1) * (spread + C2))
                    total += where_at_most(lane_numbers(zero), columns - 1 - x, ssim, zero)
                out[index] += lane(totals((total,)), 0)
    for index in range(len(out)):
        out[index] /= rows * columns
