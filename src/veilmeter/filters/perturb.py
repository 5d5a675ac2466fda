"""Nawaz's motion perturbation: the box shows a nearby patch of its frame."""

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.filters.base import Corners, Filter, Pixels, Target


class Perturb(Filter):
    name = "perturb"
    has_intensity = False

    def render(self, target: Target, strength: int, out: Pixels) -> None:
        if target.displaced is None:
            raise InputError("perturb needs the frame around the box. Choose another filter.")
        out[...] = target.displaced


def displaced_patch(image: Pixels, corners: Corners, frame: int, seed: int) -> Pixels:
    """A copy of the same-sized patch at a random offset that keeps IoU >= 0.5 and is in the frame.

    Every such offset is equally likely, and the draw depends only on the seed, frame and box.
    """
    left, top, right, bottom = corners
    width, height = right - left, bottom - top
    random = np.random.default_rng([seed, frame, *corners])
    # IoU >= 1/2 means an overlap of two thirds, so no offset exceeds a third of its side.
    lowest = -min(width // 3, left), -min(height // 3, top)
    highest = min(width // 3, image.shape[1] - right), min(height // 3, image.shape[0] - bottom)
    while True:
        dx, dy = random.integers(lowest, highest, endpoint=True)
        if 3 * (width - abs(dx)) * (height - abs(dy)) >= 2 * width * height:
            return image[top + dy : bottom + dy, left + dx : right + dx].copy()
