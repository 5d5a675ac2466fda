"""The states of a target, and the reasons for them."""

from enum import Enum
from typing import Literal, TypeAlias

State: TypeAlias = Literal["exposed", "obscured", "removed"]


class Finding(Enum):
    """Why a target has its state, the worst first."""

    VISIBLE = "exposed", "visible"
    UNDER_ALPHA = "exposed", "hidden only by transparency"
    PART = "exposed", "a telling part is visible"
    FEATURES = "exposed", "its features survive the filter"
    FAINT = "exposed", "shows through its cover"
    MOVED = "exposed", "moved, turned or rearranged"
    RECOLOURED = "exposed", "only its colours are swapped"
    OTHER_FACE = "exposed", "a face that is not in the original"
    OTHER_TARGET = "exposed", "a target that is not in the original"
    READABLE = "exposed", "its text can be read"
    ADDED = "exposed", "shows more than the original does"
    COARSE = "obscured", "coarse appearance remains"
    REPLACED = "obscured", "replaced by a picture that may depend on it"
    EDGE = "obscured", "an edge of it is visible"
    TRACE = "obscured", "a faint trace of its shading remains"
    UNDER_NOISE = "obscured", "shows through its noise over many frames"
    ECHO = "obscured", "the codec's echo of an exposed frame"
    NOISE = "removed", "covered by noise"
    FILLED = "removed", "covered by a solid fill"
    CROPPED = "removed", "cropped away"
    EMPTY = "removed", "blank in the original too"

    def __init__(self, state: State, reason: str) -> None:
        self.state, self.reason = state, reason
