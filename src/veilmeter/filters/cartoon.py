"""Nawaz's cartoon: a median blur, flattened by mean shift, with its edges put back."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, to_grey, to_rgb
from veilmeter.filters.base import Filter, round_ratio
from veilmeter.filters.context import Context, Raster

if TYPE_CHECKING:
    from veilmeter.filters.mean_shift import MeanShift

#: A pixel whose |Sobel x| + |Sobel y| exceeds this keeps its blurred colour.
EDGE_THRESHOLD = 20


def _radii(intensity: int) -> tuple[int, int, int]:
    """The median kernel, and the mean shift's spatial and colour radii."""
    median = round_ratio(7 * intensity, 50) | 1
    return median, round_ratio(2 * intensity, 5), round_ratio(4 * intensity, 5)


def _prepare(region: Image, median: int) -> "MeanShift":
    """The mean shift of the blurred region, wanted only away from its edges."""
    # Numba takes half a second to load, and `apply` seldom needs it.
    from veilmeter.filters.mean_shift import MeanShift
    from veilmeter.filters.median import median_blur

    smooth = to_rgb(median_blur(region, median))
    grey = to_grey(smooth)
    across, down = cv2.Sobel(grey, cv2.CV_16S, 1, 0), cv2.Sobel(grey, cv2.CV_16S, 0, 1)
    return MeanShift(smooth, (np.abs(across) + np.abs(down) <= EDGE_THRESHOLD).astype(np.uint8))


class Cartoon(Filter):
    name = "cartoon"
    cost = 20.0
    takes_16_bits = False
    in_pixels = True

    def strength(self, intensity: int) -> int:
        # Intensities that share their radii are one strength, so they are computed once.
        same_as_previous = intensity > 1 and _radii(intensity - 1) == _radii(intensity)
        return intensity - same_as_previous

    def render(self, context: Context, strength: int, out: Raster) -> None:
        if out.dtype != np.uint8:
            raise InputError("cartoon is defined for 8-bit pictures only. Choose another filter.")
        median, spatial, colour = _radii(strength)
        prepared_for, shift = context.memo.get(self.name, (None, None))
        if prepared_for != median:
            shift = _prepare(context.region, median)
            context.memo[self.name] = median, shift
        coloured = out if out.ndim == 3 else np.empty((*out.shape, 3), np.uint8)
        shift.filter(spatial, colour, coloured)
        if out.ndim == 2:
            out[...] = coloured[..., 0]
