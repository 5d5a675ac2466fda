"""Protection P (Nawaz, eq. 8-11): the Hellinger distance between histograms."""

import numpy as np
from numpy.typing import NDArray

from veilmeter.compiled import inlined, kernel
from veilmeter.core.images import Image

#: Bytes go to this many tables in turn, so that a run of equal pixels does not wait on one counter.
TABLES = 6


@inlined
def _fill_roots(pixels: Image, tables: NDArray[np.uint32], roots: NDArray[np.float64]) -> None:
    channels = len(roots)
    for table in range(TABLES):
        for level in range(256):
            tables[table, level] = 0
    rounds = len(pixels) // TABLES
    for turn in range(rounds):
        for table in range(TABLES):
            tables[table, pixels[np.uint64(turn * TABLES + table)]] += 1
    for table in range(len(pixels) - rounds * TABLES):
        tables[table, pixels[rounds * TABLES + table]] += 1
    share = channels / len(pixels)
    for channel in range(channels):
        for table in range(channel + channels, TABLES, channels):
            for level in range(256):
                tables[channel, level] += tables[table, level]
        for level in range(256):
            roots[channel, level] = np.sqrt(tables[channel, level] * share)


@kernel
def histogram_roots(pixels: Image, channels: int) -> NDArray[np.float64]:
    """The square roots of each channel's normalised histogram, from flat interleaved pixels."""
    roots = np.empty((channels, 256))
    _fill_roots(pixels, np.empty((TABLES, 256), np.uint32), roots)
    return roots


@kernel
def hellinger(original: NDArray[np.float64], outputs: Image, out: NDArray[np.float64]) -> None:
    """P for each row of `outputs`, given the original's `histogram_roots`."""
    tables = np.empty((TABLES, 256), np.uint32)
    roots = np.empty(original.shape)
    for index in range(len(outputs)):
        _fill_roots(outputs[index], tables, roots)
        # Half the squared distance is 1 - BC, without its cancellation: equal pictures give 0.
        total = 0.0
        for channel in range(len(roots)):
            for level in range(256):
                difference = roots[channel, level] - original[channel, level]
                total += difference * difference
        out[index] = min(np.sqrt(total / (2 * len(roots))), 1.0)
