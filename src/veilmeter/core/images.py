"""What a picture is, everywhere inside Veilmeter."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

#: Grey (height, width) or RGB (height, width, 3).
Image: TypeAlias = NDArray[np.uint8]
#: Pictures and features that are worked on in single precision.
Floats32: TypeAlias = NDArray[np.float32]
#: Width and height, in pixels.
Size: TypeAlias = tuple[int, int]


def image_problem(array: object) -> str | None:
    """Why `array` is not an `Image`, or None if it is one."""
    if not isinstance(array, np.ndarray):
        return f"is a {type(array).__name__}, not a NumPy array"
    if array.dtype != np.uint8:
        return f"has type {array.dtype}, not uint8"
    if array.ndim != 2 and array.shape[2:] != (3,):
        return f"has shape {array.shape}, not (height, width) or (height, width, 3)"
    return None if array.size else "has no pixels"


def to_grey(image: Image) -> Image:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def to_rgb(image: Image) -> Image:
    return image if image.ndim == 3 else np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2RGB))


def resized(image: Image, size: Size) -> Image:
    """Averaged when shrinking and interpolated when enlarging."""
    shrinking = size[0] * size[1] < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=method))
