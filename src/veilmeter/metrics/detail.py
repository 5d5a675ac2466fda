"""Detail D: how much of the original's structure survives."""

import cv2
import numpy as np
from numpy.typing import NDArray

from veilmeter.images import Image

SIDE = 32


def _fine_structure(grey: Image) -> NDArray[np.float32]:
    small = cv2.resize(grey.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    fine = (small - cv2.GaussianBlur(small, (0, 0), 1.5)).ravel()
    fine -= fine.mean()
    norm = np.linalg.norm(fine)
    return np.asarray(fine / norm if norm > 1e-2 else fine * 0, np.float32)


class Detail:
    def __init__(self, grey: Image) -> None:
        self._structure = _fine_structure(grey)

    def surviving(self, outputs: Image, out: NDArray[np.float64]) -> None:
        """Write D for each of a stack of grey outputs."""
        out[:] = [min(1.0, (self._structure @ _fine_structure(o)) ** 2) for o in outputs]
