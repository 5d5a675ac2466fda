"""When a video's frames are shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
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

    @property
    def seconds(self) -> NDArray[np.float64]:
        """Each frame's time from the first."""
        ticks = self.stamps - self.stamps[0]
        return np.asarray(ticks * self.time_base.numerator / self.time_base.denominator)

    @property
    def duration(self) -> float:
        return float(self.seconds[-1] + self.last_duration * self.time_base)

    def without_repeats(self) -> Self:
        """Frames that share a stamp share the time up to the next one, so that no other moves."""
        distinct, firsts, counts = np.unique(self.stamps, return_index=True, return_counts=True)
        if len(distinct) == len(self.stamps):
            return self
        gaps, usual = np.diff(distinct), max(round(1 / self.rate / self.time_base), 1)
        gaps = np.r_[gaps, gaps[-1] if len(gaps) else usual * counts[0]]
        # A clock that is too coarse to tell them apart gets finer ticks.
        finer = int(np.ceil(counts / gaps).max())
        spacing = np.minimum(gaps * finer / counts, usual * finer)
        places = np.arange(len(self.stamps)) - firsts.repeat(counts)
        stamps = self.stamps * finer + (places * spacing.repeat(counts)).astype(np.int64)
        last = int(spacing[-1]) if counts[-1] > 1 else self.last_duration * finer
        return replace(self, stamps=stamps, last_duration=last, time_base=self.time_base / finer)

    def spans(self) -> Iterator[tuple[int, int]]:
        """Each frame's stamp and duration."""
        for start, end in pairwise(map(int, self.stamps)):
            yield start, end - start
        for start in count(int(self.stamps[-1]), self.last_duration):
            yield start, self.last_duration
