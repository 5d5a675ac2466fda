"""A plate on a street, filmed by a camera that shakes."""

import cv2
import numpy as np

from veilmeter import Boxes


def shaking(count=21, seed=0, reach=14):
    """The frames, and the plate's true box in each."""
    rng = np.random.default_rng(seed)
    coarse = rng.integers(40, 220, (24, 32, 3), np.uint8)
    street = cv2.resize(coarse, (320, 240), interpolation=cv2.INTER_CUBIC)
    street[110:134, 120:200] = 235
    cv2.putText(street, "KX 4821", (123, 128), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (10, 10, 10), 2)
    corners = 30 + rng.integers(-reach, reach + 1, (count, 2))
    frames = [street[y : y + 180, x : x + 260].copy() for x, y in corners]
    return frames, Boxes.of(range(count), [(120 - x, 110 - y, 80, 24) for x, y in corners], 1)


def hidden(frames, boxes):
    """For each box, the share of it that is black."""
    corners = boxes.corners(frames[0].shape[1::-1])
    return np.array(
        [
            (frames[f][t:b, x:r] == 0).mean()
            for f, (x, t, r, b) in zip(boxes.frame, corners, strict=True)
        ]
    )
