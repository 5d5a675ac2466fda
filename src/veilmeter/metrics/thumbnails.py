"""Brings grey regions of any size to one small size, in floats, so that no faint trace is lost."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from veilmeter.compiled import kernel
from veilmeter.compiled.simd import convert, load, multiply_add, splat, store
from veilmeter.core.images import Image

SIDE = 32

Floats = NDArray[np.float32]


def thumbnails(greys: Image) -> Floats:
    """A `SIDE` x `SIDE` picture for each of a stack."""
    out = np.empty((len(greys), SIDE, SIDE), np.float32)
    _resample(greys, *_weights(greys.shape[1]), _weights(greys.shape[2])[0], out)
    return out


@lru_cache(512)
def _weights(length: int) -> tuple[Floats, NDArray[np.int64]]:
    """Each pixel's weight in each cell, and each cell's first and last pixel.

    Shrinking averages. Enlarging interpolates, since repeated pixels would add edges of their own.
    """
    pixel, scale = np.arange(length)[:, None], length / SIDE
    if length >= SIDE:
        edges = np.arange(SIDE + 1) * scale
        weights = (np.minimum(pixel + 1, edges[1:]) - np.maximum(pixel, edges[:-1])) / scale
    else:
        weights = 1 - abs(pixel - np.clip((np.arange(SIDE) + 0.5) * scale - 0.5, 0, length - 1))
    used = weights > 0
    spans = np.column_stack([used.argmax(axis=0), length - 1 - used[::-1].argmax(axis=0)])
    return (weights * used).astype(np.float32), spans


@kernel
def _resample(
    greys: Image, down: Floats, spans: NDArray[np.int64], across: Floats, out: Floats
) -> None:
    count, height, width = greys.shape
    stride = -(-width // SIDE) * SIDE
    pixels = np.zeros(height * width + SIDE, np.uint8)
    lines = np.empty((SIDE, stride), np.float32)
    zero = splat(np.float32(0), SIDE)
    for index in range(count):
        grey = greys[index].reshape(-1)
        for at in range(len(grey)):
            pixels[at] = grey[at]
        for row in range(SIDE):
            for x in range(0, width, SIDE):
                total = zero
                for y in range(spans[row, 0], spans[row, 1] + 1):
                    values = convert(load(pixels, y * width + x, SIDE), np.float32)
                    total = multiply_add(values, down[np.uint64(y), row], total)
                store(lines, row * stride + x, total)
        # Four rows at a time, since each sum must wait for its own last term.
        for row in range(0, SIDE, 4):
            first = second = third = fourth = zero
            four = lines[row : row + 4]
            for x in range(width):
                weights = load(across, x * SIDE, SIDE)
                first = multiply_add(weights, four[0, x], first)
                second = multiply_add(weights, four[1, x], second)
                third = multiply_add(weights, four[2, x], third)
                fourth = multiply_add(weights, four[3, x], fourth)
            for offset, total in enumerate((first, second, third, fourth)):
                store(out[index], (row + offset) * SIDE, total)
