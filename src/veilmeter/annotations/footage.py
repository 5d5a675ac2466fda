"""What the readers need to know of footage."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Footage(Protocol):
    """The part of `media.Source` that boxes are tied to."""

    name: str
    sizes: NDArray[np.int64]
    times: NDArray[np.float64] | None
    fps: float | None
    image_names: tuple[str, ...] | None
