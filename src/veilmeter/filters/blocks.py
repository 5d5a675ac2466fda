"""The kernel of `pixelate`."""

import numpy as np
from numpy.typing import NDArray

from veilmeter.compiled import inlined, kernel
from veilmeter.filters.context import Raster


@inlined
def _fill_blocks(rows: Raster, channels: int, block: int, out: Raster) -> None:
    height, length = rows.shape
    column_sums = np.empty(length, np.uint32)
    for top in range(0, height, block):
        bottom = min(top + block, height)
        for x in range(length):
            column_sums[x] = 0
        for y in range(top, bottom):
            row = rows[y]
            for x in range(length):
                column_sums[x] += row[x]
        first = out[top]
        for left in range(0, length, block * channels):
            columns = min(block, (length - left) // channels)
            area = columns * (bottom - top)
            for start in range(left, left + channels):
                total = 0
                for column in range(columns):
                    total += column_sums[np.uint64(start + column * channels)]
                mean = (2 * total + area) // (2 * area)
                for column in range(columns):
                    first[np.uint64(start + column * channels)] = mean
        for y in range(top + 1, bottom):
            row = out[y]
            for x in range(length):
                row[x] = first[x]


@kernel
def pixelate(rows: Raster, channels: int, blocks: NDArray[np.int64], stack: Raster) -> None:
    """For each size, fill each block with its mean, rounded half up. Channels are interleaved."""
    for index in range(len(blocks)):
        _fill_blocks(rows, channels, blocks[index], stack[index])
