"""The kernels of the LBP recogniser."""

import numpy as np
from numpy.typing import NDArray

from veilmeter.compiled import kernel
from veilmeter.core.images import Image
from veilmeter.vision.recognize.base import Features, Matcher

CELLS, CODES = 8, 256
#: Gallery pictures that are matched at once: their counts stay in the processor's cache.
_BLOCK = 256
_EPSILON = np.finfo(np.float32).eps


def _neighbours() -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Each neighbour's top, bottom, left and right in a 3 x 3 window, and its four weights.

    In float32 and untidied, as in OpenCV: on flat areas the rounding decides the code.
    """
    angles = 2 * np.pi * np.arange(8) / 8
    x, y = np.cos(angles).astype(np.float32), (-np.sin(angles)).astype(np.float32)
    across, down = x - np.floor(x), y - np.floor(y)
    places = np.column_stack([np.floor(y), np.ceil(y), np.floor(x), np.ceil(x)]) + 1
    weights = [(1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down]
    return places.astype(np.intp), np.column_stack(weights)


_PLACES, _WEIGHTS = _neighbours()


def histograms(grey: Image) -> NDArray[np.uint8]:
    """How often each cell has each code. A cell must have fewer than 256 pixels."""
    counts = np.zeros((CELLS, CELLS, CODES), np.uint8)
    _count_codes(grey.astype(np.float32, order="C"), _PLACES, _WEIGHTS, counts)
    return counts.ravel()


@kernel
def _count_codes(
    grey: NDArray[np.float32],
    places: NDArray[np.intp],
    weights: NDArray[np.float32],
    counts: NDArray[np.uint8],
) -> None:
    cell_height, cell_width = (grey.shape[0] - 2) // CELLS, (grey.shape[1] - 2) // CELLS
    codes = np.empty(cell_width * CELLS, np.int32)
    for y in range(cell_height * CELLS):
        codes[:] = 0
        centres = grey[y + 1, 1:]
        for bit in range(8):
            top, bottom, left, right = places[bit]
            a, b = grey[y + top, left:], grey[y + top, right:]
            c, d = grey[y + bottom, left:], grey[y + bottom, right:]
            wa, wb, wc, wd = weights[bit]
            for x in range(len(codes)):
                sample = wa * a[x] + wb * b[x] + wc * c[x] + wd * d[x]
                codes[x] |= np.int32(sample - centres[x] > -_EPSILON) << bit
        for cell in range(CELLS):
            own = counts[y // cell_height, cell]
            for code in codes[cell * cell_width : (cell + 1) * cell_width]:
                own[code] += 1


def matcher(gallery: Features) -> Matcher:
    """Similarity is minus OpenCV's chi-square distance, 2 sum (a - b)^2 / (a + b)."""
    # With every cell summing to one, that is 4 cells - 8 sum ab / (a + b), and only the bins that
    # the probe fills add to this sum: about a quarter of them.
    cell_pixels = int(gallery[0, :CODES].sum())
    padded = np.pad(gallery, ((0, -len(gallery) % 32), (0, 0)))  # whole vectors
    blocks = [padded[at : at + _BLOCK].T.copy() for at in range(0, len(padded), _BLOCK)]
    pictures = len(gallery)

    def match(probes: Features) -> NDArray[np.float64]:
        shared = np.hstack([_shared(probes, block) for block in blocks])[:, :pictures]
        return np.asarray(8 * shared.astype(np.float64) / cell_pixels - 4 * CELLS**2)

    return match


@kernel
def _shared(probes: NDArray[np.uint8], by_bin: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The sum of ab / (a + b) for each probe and gallery picture."""
    sums = np.zeros((len(probes), by_bin.shape[1]), np.float32)
    filled = np.empty(CODES, np.intp)
    # Cell by cell, so that the gallery's counts are read from the nearest cache.
    for first in range(0, probes.shape[1], CODES):
        for probe in range(len(probes)):
            count = 0
            for code in range(first, first + CODES):
                filled[count] = code
                count += probes[probe, code] > 0
            own = sums[probe]
            for code in filled[:count]:
                a, theirs = np.float32(probes[probe, code]), by_bin[code]
                for picture in range(len(own)):
                    b = np.float32(theirs[picture])
                    own[picture] += a * b / (a + b)
    return sums
