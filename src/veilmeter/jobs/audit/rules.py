"""The audit's rules for each kind of target. A kind that has no entry gets the plain `Rules()`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf

from veilmeter.vision.detect import Detector
from veilmeter.vision.detect.detr import Detr
from veilmeter.vision.detect.plates import PlateFinder

#: The score of a box that is beyond doubt: someone gave it, or its text was read.
CERTAIN = inf
#: An audit looks for people and vehicles down to this share of the height that `apply` does.
SMALLER = 0.8


def _as_it_is(detector: Detector) -> Detector:
    return detector


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What an uncovered find of one kind means for the verdict, and how it is searched for."""

    #: From this score it fails the audit.
    sure: float = 0.9
    #: From this score, what only the search of the output found is a doubt. Less is just listed.
    likely: float = 0.7
    #: Whether it can be searched for in an output at all.
    in_output: bool = True
    #: Makes the detector that searches the output from the one that `apply` uses.
    harder: Callable[[Detector], Detector] = _as_it_is
    #: The kind that it is a part of, so that consent for the whole extends to one such part.
    part_of: str | None = None
    #: That part's middle lies within this share of the whole's height from its top.
    within_top: float = 1.0


def _for_smaller(detector: Detector) -> Detector:
    if isinstance(detector, Detr) and detector.min_height:
        return replace(detector, min_height=SMALLER * detector.min_height)
    return detector


def _thorough(detector: Detector) -> Detector:
    return replace(detector, thorough=True) if isinstance(detector, PlateFinder) else detector


# A grille or a fence scores as highly as text does, so only the reader makes text sure.
_TEXT = Rules(sure=CERTAIN, likely=CERTAIN)
RULES = {
    # With YuNet, hands reach `likely`, and a face that is not mostly hidden reaches `sure`.
    "faces": Rules(sure=0.8, likely=0.7, part_of="people", within_top=1 / 3),
    "plates": replace(_TEXT, harder=_thorough, part_of="vehicles"),
    "text": _TEXT,
    "people": Rules(harder=_for_smaller),
    "vehicles": Rules(harder=_for_smaller),
    # Covers move too, and where one lingers it is taken for the background.
    "motion": Rules(in_output=False),
}


def rules_of(kind: str) -> Rules:
    return RULES.get(kind, Rules())
