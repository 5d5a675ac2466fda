"""What a filter is."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from veilmeter.filters.context import Context, Need, Raster


class Filter(ABC):
    """Turns a region into another of the same shape and type, at a whole-number strength."""

    name: str
    #: False where every intensity gives the same picture.
    has_intensity: bool = True
    #: What `name=value` sets; None where the filter has no native size.
    unit: Literal["pixels", "opacity"] | None = None
    #: Must change whenever the output does. None means that finished work is never reused.
    version: str | None = "1"
    #: Rough work per pixel, where scoring a pixel is 1. It only sizes chunks.
    cost: float = 1.0
    needs: Need = Need.NOTHING
    #: The type of each named parameter, which pydantic checks. Values come in the context.
    parameters: Mapping[str, Any] = {}
    #: If False, deeper footage is shown to it in 8 bits.
    takes_16_bits: bool = True
    #: Its strength is in pixels, so it hides less of a larger context.
    in_pixels: bool = False
    #: Set for a filter that leaves the target whole, and so is never advised.
    why_no_cover: str | None = None

    def wants_intensity(self, named: Collection[str]) -> bool:
        """Whether a setting that names these parameters still lacks an intensity."""
        return self.has_intensity

    def strength(self, intensity: int) -> int:
        """The native strength at an intensity from 1 to 100."""
        return intensity

    def valid_size(self, size: int) -> int:
        """The nearest native size, at least as strong, that the filter can take."""
        return size

    @abstractmethod
    def render(self, context: Context, strength: int, out: Raster) -> None:
        """Fill `out`, a contiguous array like `context.region`, and leave the region as it is."""

    def render_all(self, context: Context, strengths: Sequence[int]) -> Raster:
        """The outputs at several strengths, stacked."""
        stack = np.empty((len(strengths), *context.region.shape), context.region.dtype)
        for strength, out in zip(strengths, stack, strict=True):
            self.render(context, strength, out)
        return stack


def round_ratio(numerator: int, denominator: int) -> int:
    """Nawaz's [x]: rounded half up, and at least 1. In integers, so that halves are exact."""
    return max(1, (2 * numerator + denominator) // (2 * denominator))
