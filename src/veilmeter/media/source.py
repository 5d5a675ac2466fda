"""Footage of any kind, as numbered upright 8-bit frames."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from copy import copy
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from veilmeter.errors import InputError
from veilmeter.images import Image


class Source(ABC):
    """A video, a still, a folder of stills, or arrays.

    A source holds no open file, so it can be pickled for a cluster and read from many threads.
    """

    #: For tables: a file's stem or a folder's name.
    name: str
    #: None for arrays.
    path: Path | None
    #: Every file that holds its pixels.
    files: tuple[Path, ...]
    #: Upright width and height of each frame; a folder may mix sizes.
    sizes: NDArray[np.int64]
    #: Each frame's time in seconds from the first; None where the footage does not say.
    times: NDArray[np.float64] | None = None
    #: The mean frame rate; None where the footage does not say.
    fps: float | None = None
    #: Each frame's file name, for stills.
    image_names: tuple[str, ...] | None = None
    #: Frames at which decoding can start, ascending; None where any frame is as cheap as another.
    keyframes: NDArray[np.int64] | None = None
    #: For 16-bit grey footage, the values that become 0 and 255.
    window: tuple[int, int] | None = None
    #: The box file that belongs to the footage: a MOT sequence's `gt/gt.txt`.
    default_boxes: Path | None = None
    #: Oddities that do not stop a run, for the result's notes.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.sizes)

    @abstractmethod
    def read(self, frames: Iterable[int]) -> Iterator[Image]:
        """Yield these frames, given in ascending order, exactly as a full decode would give them.

        Raises:
            InputError: a frame is damaged or missing.
        """

    def with_window(self, window: tuple[int, int] | None) -> Self:
        """The same footage seen through another window, if it is 16-bit grey."""
        if window is None or self.window is None:
            return self
        other = copy(self)
        other.window = window
        return other

    def check_frame(self, frame: int) -> int:
        if not 0 <= frame < len(self):
            raise InputError(f"has frames 0 to {len(self) - 1}, and no frame {frame}.", self.path)
        return frame

    def note(self, text: str) -> None:
        """Warn now, and keep the warning for the result."""
        self.notes += (f"{self.name}: {text}",)
        logging.getLogger("veilmeter").warning(self.notes[-1])
