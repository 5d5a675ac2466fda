"""When a video's frames are shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

#: For footage that states no rate.
DEFAULT_FPS = 25


@dataclass(frozen=True)
class Timing:
    """Times in units of `time_base`. Frames past the last stamp follow at `last_duration`."""

    stamps: NDArray[np.int64]
    last_duration: int
    time_base: Fraction
    #: The nominal rate, for headers.
    rate: Fraction

    @classmethod
    def steady(cls, fps: float) -> Self:
        rate = Fraction(fps).limit_denominator(1001)
        return cls(np.zeros(1, np.int64), 1, 1 / rate, rate)

    def spans(self) -> Iterator[tuple[int, int]]:
        """Each frame's stamp and duration."""
        for start, end in pairwise(map(int, self.stamps)):
            yield start, end - start
        for start in count(int(self.stamps[-1]), self.last_duration):
            yield start, self.last_duration
