"""The eight ways in which a picture can be stored turned or mirrored."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Size


class Orientation(NamedTuple):
    """What makes stored pixels upright: first swap rows with columns, then mirror."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def from_exif(cls, tag: object) -> Self:
        if tag not in range(1, 9):
            return cls()
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    @classmethod
    def from_display_matrix(cls, matrix: bytes) -> Self:
        """Read FFmpeg's matrix by its signs, since an angle cannot tell a mirror from a turn."""
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
        return cls(False, a < 0, d < 0) if abs(a) >= abs(b) else cls(True, c < 0, b < 0)

    def size(self, width: int, height: int) -> Size:
        return (height, width) if self.transpose else (width, height)

    def stored_corners(self, corners: Sequence[int], upright_size: Size) -> tuple[int, ...]:
        """Where a box of the upright picture lies in the stored one."""
        left, top, right, bottom = corners
        if self.flip_x:
            left, right = upright_size[0] - right, upright_size[0] - left
        if self.flip_y:
            top, bottom = upright_size[1] - bottom, upright_size[1] - top
        return (top, left, bottom, right) if self.transpose else (left, top, right, bottom)

    def upright(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """Contiguous upright pixels; the same array if they are that already."""
        if self.transpose:
            pixels = cv2.transpose(pixels)
        if self.flip_x or self.flip_y:
            pixels = cv2.flip(pixels, -1 if self.flip_x and self.flip_y else int(self.flip_x))
        return np.ascontiguousarray(pixels)
