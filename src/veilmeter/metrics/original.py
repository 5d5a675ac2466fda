"""Measures many outputs against one original region."""

import numpy as np

from veilmeter.core.geometry import Floats
from veilmeter.core.images import Floats32, Image, to_grey
from veilmeter.metrics.detail import surviving_detail
from veilmeter.metrics.grey import grey_stack
from veilmeter.metrics.protection import hellinger, histogram_roots
from veilmeter.metrics.thumbnails import thumbnails
from veilmeter.metrics.utility import mean_ssim


class Original:
    """A region with what each score needs of it, computed on first use.

    Every method takes a stack of outputs, each of the region's shape, and gives a score for each.
    """

    def __init__(self, region: Image) -> None:
        self.region = _plain(region)
        self.grey = to_grey(self.region)
        self._roots: Floats | None = None
        self._thumbnail: Floats32 | None = None

    def protection(self, outputs: Image) -> Floats:
        if outputs.shape[1:] != self.region.shape:
            raise ValueError(f"{outputs.shape[1:]} is not the original's {self.region.shape}")
        if self._roots is None:
            self._roots = histogram_roots(self.region.ravel(), 3 if self.region.ndim == 3 else 1)
        out = np.empty(len(outputs))
        hellinger(self._roots, _plain(outputs).reshape(len(outputs), -1), out)
        return out

    def utility(self, outputs: Image) -> Floats:
        out = np.empty(len(outputs))
        mean_ssim(self.grey, self.greys(outputs), out)
        return out

    def detail(self, outputs: Image) -> Floats:
        if self._thumbnail is None:
            self._thumbnail = thumbnails(self.grey[None])
        out = np.empty(len(outputs))
        surviving_detail(np.concatenate([self._thumbnail, thumbnails(self.greys(outputs))]), out)
        return out

    def greys(self, outputs: Image) -> Image:
        # The kernels check no bounds.
        if outputs.shape[1:] not in (self.grey.shape, (*self.grey.shape, 3)):
            raise ValueError(f"{outputs.shape[1:]} is not the original's {self.region.shape}")
        if outputs.ndim == 3:
            return _plain(outputs)
        return grey_stack(_plain(outputs))


def _plain(pixels: Image) -> Image:
    """Contiguous and writable: any other array would have Numba compile each kernel again."""
    return pixels if pixels.flags.carray else pixels.copy()
