"""The scores of a filtered box. To add one, write its measure and list it in `SCORES`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image

if TYPE_CHECKING:
    from veilmeter.metrics.original import Original  # Its kernels are slow to load.

#: From this D on, an informed attacker named half of the faces or more; see docs/detail.md.
HIGH_DETAIL = 0.4


@dataclass(frozen=True)
class Score:
    """What a score is called, and how it is summed up: a mean over frames, and a worst case."""

    name: str
    symbol: str
    #: A sentence or two for the report.
    meaning: str
    range: tuple[float, float] = (0, 1)
    worse: Literal["low", "high"] = "low"
    #: The worst `frame` is averaged over settings and sequences. The worst `box` is that of any.
    worst_of: Literal["frame", "box"] = "frame"

    def __post_init__(self) -> None:
        if not self.name.isidentifier():  # It names fields and files.
            raise ValueError(f"{self.name!r} cannot name a score")

    @property
    def label(self) -> str:
        return f"{self.name.title()} {self.symbol}"

    @property
    def worst_name(self) -> str:
        """The field that holds the worst case."""
        return f"{self.name}_{'min' if self.worse == 'low' else 'max'}"

    @property
    def timeline_name(self) -> str:
        """What is shown over time: the mean, or the worst box where that counts."""
        return self.name if self.worst_of == "frame" else self.worst_name

    def pooled(self, worst_cases: Sequence[float]) -> float:
        """The worst case of several settings or sequences, from that of each."""
        extreme = min if self.worse == "low" else max
        return fmean(worst_cases) if self.worst_of == "frame" else extreme(worst_cases)


PROTECTION = Score(
    "protection",
    "P",
    "How far a box's colours moved: the Hellinger distance between its histograms, from 0 to 1. A "
    "change that nobody can see may score high. So does heat against light: as Nawaz and "
    "colleagues warn, a high P does not make thermal footage private.",
)
UTILITY = Score(
    "utility",
    "U",
    "How much structure is left: SSIM against the original, 1 if untouched.",
    range=(-1, 1),
)
DETAIL = Score(
    "detail",
    "D",
    "How much identifying structure survives, from 0 to 1, whatever was done to brightness or "
    f"contrast. From {HIGH_DETAIL} on, an informed attacker named half or more of our test faces. "
    "A low D does not prove anonymity.",
    worse="high",
    worst_of="box",
)


class Outputs(NamedTuple):
    """What a measure gets: a stack of filtered pictures, also in grey, and their original."""

    original: "Original"
    pictures: Image
    greys: Image


#: The scores that every kind of result holds.
CORE_SCORES = PROTECTION, UTILITY, DETAIL
#: Each score's measure, which gives a finite number for each output of a stack.
SCORES: dict[Score, Callable[[Outputs], NDArray[Any]]] = {
    PROTECTION: lambda outputs: outputs.original.protection(outputs.pictures),
    UTILITY: lambda outputs: outputs.original.utility(outputs.greys),
    DETAIL: lambda outputs: outputs.original.detail(outputs.greys),
}


def measured(original: "Original", outputs: Image) -> NDArray[np.float64]:
    """A row for each output of a stack, and a column for each of `SCORES`."""
    stack = Outputs(original, outputs, original.greys(outputs))
    return np.array([measure(stack) for measure in SCORES.values()]).T
