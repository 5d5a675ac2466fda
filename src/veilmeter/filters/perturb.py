"""Nawaz's motion perturbation: the box shows a nearby patch of its frame."""

import numpy as np

from veilmeter.filters.base import Filter
from veilmeter.filters.context import Context, Need, Raster


class Perturb(Filter):
    """Shows the same-sized patch at a random offset that keeps IoU >= 0.5 and is in the frame.

    Every such offset is equally likely, and the draw depends only on the seed, frame and box.
    """

    name = "perturb"
    has_intensity = False
    # IoU >= 1/2 means an overlap of two thirds, so no offset exceeds a third of its side.
    needs = Need.SURROUNDINGS
    why_no_cover = "moves the box and hides nothing in it"

    def render(self, context: Context, strength: int, out: Raster) -> None:
        assert context.surroundings
        (around, left, top), (height, width) = context.surroundings, out.shape[:2]
        random = np.random.default_rng([context.run_seed, context.frame, *context.corners])
        highest = around.shape[1] - left - width, around.shape[0] - top - height
        while True:
            dx, dy = random.integers((-left, -top), highest, endpoint=True)
            if 3 * (width - abs(dx)) * (height - abs(dy)) >= 2 * width * height:
                out[...] = around[top + dy :, left + dx :][:height, :width]
                return
