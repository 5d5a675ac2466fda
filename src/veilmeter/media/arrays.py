"""Footage that is already in memory."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, image_problem, to_rgb
from veilmeter.media.limits import check_frames, check_pixels
from veilmeter.media.source import Source
from veilmeter.media.window import Window, find_window, windowed


class ArraySource(Source):
    """One image, a stack, or a list of images."""

    def __init__(
        self, given: NDArray[Any] | Sequence[NDArray[Any]], window: Window | None = None
    ) -> None:
        check_frames(len(given) if np.iterable(given) else 0, None)
        #: The caller's own arrays, at their own depth.
        self.arrays = [given] if _is_one_image(given) else list(given)
        if not self.arrays:
            raise InputError("the footage has no frames. Give at least one image.")
        for index, array in enumerate(self.arrays):
            if not _is_deep_grey(array) and (problem := image_problem(array)):
                raise InputError(
                    f"frame {index} {problem}. Give RGB or grey uint8 images, or grey uint16."
                )
            check_pixels(np.shape(array)[1], len(array), None)
        self.name, self.path, self.files = "array", None, ()
        self.sizes = np.array([np.shape(array)[1::-1] for array in self.arrays], np.int64)
        self._colour = any(np.ndim(array) == 3 for array in self.arrays)
        if deep := [np.asarray(array) for array in self.arrays if _is_deep_grey(array)]:
            self.window = window or find_window(deep)

    def read(self, frames: Iterable[int]) -> Iterator[Image]:
        for frame in frames:
            self.check_frame(frame)
            pixels = np.ascontiguousarray(self.arrays[frame])
            if self.window and _is_deep_grey(pixels):
                pixels = windowed(pixels, self.window)
            yield to_rgb(pixels) if self._colour else pixels

    def read_stored(self, frames: Iterable[int]) -> Iterator[NDArray[Any]]:
        return (np.array(self.arrays[frame], order="C") for frame in frames)


def _is_one_image(given: object) -> bool:
    # A last axis of 1 or 4 is a picture with the wrong channels, not a stack of slivers.
    return isinstance(given, np.ndarray) and (
        given.ndim < 3 or (given.ndim == 3 and given.shape[2] <= 4)
    )


def _is_deep_grey(array: object) -> bool:
    return (
        isinstance(array, np.ndarray)
        and (array.dtype, array.ndim) == (np.uint16, 2)
        and array.size > 0
    )
