"""Footage of any kind, as numbered upright 8-bit frames."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.media.orientation import Orientation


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
    #: The upright width of a pixel over its height, as the footage is tagged.
    pixel_shape: float = 1.0
    #: Tagged as woven from two fields, which are alternate rows of the stored picture.
    interlaced: bool = False
    #: Tagged as an equirectangular view of a sphere; in a folder, any of its images.
    spherical: bool = False
    #: Oddities that do not stop a run, for the result's notes.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def cameras(self) -> tuple[range, ...]:
        """The frames of each picture track; only a video can have more than one."""
        return (range(len(self)),)

    @property
    def orientations(self) -> Sequence[Orientation]:
        """For each frame, what turned its stored pixels upright."""
        return [Orientation()] * len(self)

    @abstractmethod
    def read(self, frames: Iterable[int]) -> Iterator[Image]:
        """Yield these frames, given in ascending order, exactly as a full decode would give them.

        Raises:
            InputError: a frame is damaged or missing.
        """

    def read_stored(self, frames: Iterable[int]) -> Iterator[NDArray[Any]]:
        """As `read`, but copies, in which stills and arrays keep their depth and their alpha."""
        return (image.copy() for image in self.read(frames))

    def regions(self, frames: ArrayLike, corners: ArrayLike) -> Iterator[Image]:
        """Yield a copy of each box's pixels, equal to cutting them from what `read` gives.

        There is a frame, ascending, and a row of corners for each box, as `Boxes.corners` gives
        them; each box must hold a pixel. A video converts only these pixels, which is faster.
        """
        numbers, groups = boxes_by_frame(frames, corners)
        for image, boxes in zip(self.read(numbers), groups, strict=True):
            for left, top, right, bottom in boxes:
                yield image[top:bottom, left:right].copy()

    def with_window(self, window: tuple[int, int] | None) -> Self:
        """The same footage seen through another window, if it is 16-bit grey."""
        if window is None or self.window is None:
            return self
        other = copy(self)
        other.window = window
        return other

    def stream_numbers(self) -> tuple[int, ...]:
        """FFmpeg's number for each of a video's `cameras`."""
        return ()

    def in_full(self) -> Self:
        """The same footage, for a check that must see all of it: what would go unread is an error.

        Raises:
            InputError: it lost its tail; or, when read, a frame would have to be scaled down.
        """
        return self

    def check_frame(self, frame: int) -> int:
        if not 0 <= frame < len(self):
            raise InputError(f"has frames 0 to {len(self) - 1}, and no frame {frame}.", self.path)
        return frame

    def note(self, text: str) -> None:
        """Warn now, and keep the warning for the result."""
        self.notes += (f"{self.name}: {text}",)
        logging.getLogger("veilmeter").warning(self.notes[-1])


def boxes_by_frame(
    frames: ArrayLike, corners: ArrayLike
) -> tuple[list[int], Iterator[list[list[int]]]]:
    """The distinct frames, and the corners of each one's boxes."""
    rows = np.reshape(corners, (-1, 4))
    numbers, starts = np.unique(frames, return_index=True)
    return numbers.tolist(), (rows[a:b].tolist() for a, b in pairwise([*starts, len(rows)]))
