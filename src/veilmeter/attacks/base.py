"""What an attacker is, what it may learn from, and what it is asked to name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.attacks.unscramble import Oracle
from veilmeter.core.images import Image, Size
from veilmeter.vision.recognize.base import Face, Features, Matcher

#: For each recogniser, how alike each probe is to each album of the gallery: (probe, album).
Similarities: TypeAlias = list[NDArray[np.float64]]


@dataclass(frozen=True)
class Lesson:
    """The gallery under one treatment. It holds nothing of the probes."""

    #: Some clear faces with their treated versions, and the number of the first one's picture.
    pairs: Sequence[tuple[Image, Image]]
    first_picture: int
    #: The size at which the classical recognisers work.
    size: Size
    #: Ways to run the filter as on the picture of a given number. None for another tool's output.
    oracles: Sequence[Callable[[int], Oracle]]
    #: Trains each recogniser on the treated gallery.
    train_on_treated: Callable[[], list[Matcher]]
    #: Compares any faces with the clear gallery.
    match_with_clear: Callable[[list[Face]], Similarities]


@dataclass(frozen=True)
class Probes:
    """A block of treated faces, with the work that attackers share."""

    pictures: list[int]
    faces: list[Face]
    #: What each recogniser makes of them, and how they compare with the clear gallery.
    features: list[Features]
    against_clear: Similarities


Guess: TypeAlias = Callable[[Probes], Similarities]


@dataclass(frozen=True)
class Attacker:
    name: str
    #: A sentence for the report.
    meaning: str
    learn: Callable[[Lesson], Guess]
