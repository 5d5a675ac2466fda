"""`cv2.medianBlur`, about ten times faster for the cartoon's kernels of 7 to 15."""

import cv2
import numpy as np

from veilmeter.compiled import kernel
from veilmeter.compiled.simd import load, splat, store, where_at_most
from veilmeter.core.images import Image

LANES = 64


def median_blur(image: Image, size: int) -> Image:
    """`size` is odd and at most 15, so that a window's count fits a byte."""
    radius, channels = size // 2, 1 if image.ndim == 2 else image.shape[2]
    height, length = len(image), image[0].size
    padded = cv2.copyMakeBorder(image, radius, radius, radius, radius + LANES, cv2.BORDER_REPLICATE)
    out = np.empty((height, length + LANES), np.uint8)
    _medians(np.asarray(padded, np.uint8).reshape(len(padded), -1), channels, size, out)
    return np.ascontiguousarray(out[:, :length]).reshape(image.shape)


@kernel
def _medians(padded: Image, channels: int, size: int, out: Image) -> None:
    """Find each median bit by bit: it is the highest level with at most half the window below."""
    zero = splat(np.uint8(0), LANES)
    for y in range(len(out)):
        for x in range(0, out.shape[1] - LANES, LANES):
            median = zero
            for bit in range(7, -1, -1):
                guess = median + (1 << bit)
                below = zero
                for row in range(y, y + size):
                    start = row * padded.shape[1] + x
                    for column in range(size):
                        pixels = load(padded, start + column * channels, LANES)
                        below = where_at_most(guess, pixels, below, below + 1)
                median = where_at_most(below, size * size // 2, guess, median)
            store(out, y * out.shape[1] + x, median)
