"""What a filter may need beyond its box's pixels, and the one object that hands it over."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from hashlib import blake2b
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED

#: A picture of one channel or three: uint8, or uint16 for a filter that `takes_16_bits`.
Raster: TypeAlias = NDArray[Any]
#: Left, top, right and bottom, in whole pixels, ends excluded.
Corners: TypeAlias = tuple[int, int, int, int]
Value: TypeAlias = bool | int | float | str
#: Seeds stay below this, so that every library's generator takes them.
_SEEDS = 2**31


class Need(Flag):
    """What a filter declares. A job prepares only that, and skips a filter that it cannot serve."""

    NOTHING = 0
    #: A third of the box's side around it, as far as the frame goes.
    SURROUNDINGS = auto()
    PLACE = auto()
    WHOLE_FRAME = auto()
    PREVIOUS_FRAME = auto()
    #: Frames in order, on one thread, with a state that lasts from one to the next.
    ORDER = auto()


#: What a still picture cannot give.
FOOTAGE = Need.PREVIOUS_FRAME | Need.ORDER


@dataclass
class Context:
    """One box of one frame, with all that its filters need."""

    region: Raster
    corners: Corners = (0, 0, 0, 0)
    frame: int = 0
    track: int = UNTRACKED
    run_seed: int = 0
    #: Tells apart pictures that are each a frame 0, so that their seeds differ.
    picture_name: str = ""
    #: The box with what lies around it, and the box's left and top in that.
    surroundings: tuple[Raster, int, int] | None = None
    whole_frame: Raster | None = None
    #: The clear frame before this one. None at the start, and where the size changes.
    previous_frame: Raster | None = None
    #: The setting's named parameters.
    parameters: Mapping[str, Value] = field(default_factory=dict)
    #: Shared by all the boxes of one piece of footage; see `state`.
    states: dict[object, dict[Any, Any]] = field(default_factory=dict)
    #: Work that a filter's strengths share.
    memo: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def cut(cls, image: Raster, corners: Corners, needs: Need, **known: Any) -> Self:
        """Copy out what is needed of a frame, so that the rest can be let go."""
        left, top, right, bottom = corners
        context = cls(np.array(image[top:bottom, left:right], order="C"), corners, **known)
        if Need.SURROUNDINGS in needs:
            across, down = (right - left) // 3, (bottom - top) // 3
            x, y = min(across, left), min(down, top)
            around = image[top - y : bottom + down, left - x : right + across]
            context.surroundings = around.copy(), x, y
        if Need.WHOLE_FRAME in needs:
            context.whole_frame = image
        if context.previous_frame is not None and context.previous_frame.shape != image.shape:
            context.previous_frame = None
        return context

    @property
    def seed(self) -> int:
        """A seed for this frame and box alone, derived from the run's.

        With one seed for all, every box would get the same noise, which an attacker can learn.
        """
        numbers = [*map(int, (self.run_seed, self.frame, self.track, *self.corners))]
        digest = blake2b(ascii((numbers, self.picture_name)).encode()).digest()
        return int.from_bytes(digest) % _SEEDS

    def state(self, name: str, strength: int) -> dict[Any, Any]:
        """What the filter of this name kept from earlier boxes, at this setting."""
        return self.states.setdefault((name, strength, *self.parameters.items()), {})
