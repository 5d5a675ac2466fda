"""What a filter is, and a filter at one strength."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED

#: One channel or three. Scoring uses uint8; all built-in filters but `cartoon` take uint16 too.
Pixels: TypeAlias = NDArray[Any]
#: Left, top, right and bottom, in whole pixels, ends excluded.
Corners: TypeAlias = tuple[int, int, int, int]


@dataclass
class Target:
    """One box of one frame, on its way through the filters."""

    region: Pixels
    frame: int = 0
    track: int = UNTRACKED
    seed: int = 0
    #: The patch that `perturb` shows in its place.
    displaced: Pixels | None = None
    #: Work that a filter's strengths share.
    memo: dict[object, Any] = field(default_factory=dict)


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

    def strength(self, intensity: int) -> int:
        """The native strength at an intensity from 1 to 100."""
        return intensity

    def valid_size(self, size: int) -> int:
        """The nearest native size, at least as strong, that the filter can take."""
        return size

    @abstractmethod
    def render(self, target: Target, strength: int, out: Pixels) -> None:
        """Fill `out`, a contiguous array like `target.region`, and leave the region as it is."""

    def render_all(self, target: Target, strengths: Sequence[int]) -> Pixels:
        """The outputs at several strengths, stacked."""
        stack = np.empty((len(strengths), *target.region.shape), target.region.dtype)
        for strength, out in zip(strengths, stack, strict=True):
            self.render(target, strength, out)
        return stack


def round_ratio(numerator: int, denominator: int) -> int:
    """Nawaz's [x]: rounded half up, and at least 1. In integers, so that halves are exact."""
    return max(1, (2 * numerator + denominator) // (2 * denominator))
