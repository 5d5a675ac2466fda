"""Made-up pictures for property tests."""

import cv2
import numpy as np
from hypothesis import strategies as st

from veilmeter.portrait import portrait

PORTRAIT = portrait()
KINDS = ("photo", "noise", "smooth", "flat", "saturated", "halves")


def picture(kind, height, width, colour=True, seed=0):
    random = np.random.default_rng(seed)
    shape = (height, width, 3)
    if kind == "photo" and height <= 300 and width <= 300:
        top, left = random.integers(0, 200, 2)
        image = PORTRAIT[top : top + height, left : left + width]
    elif kind == "photo":
        image = cv2.resize(PORTRAIT, (width, height))
    elif kind == "smooth":
        image = cv2.resize(random.integers(60, 160, (4, 4, 3), np.uint8), (width, height))
    elif kind == "flat":
        image = np.full(shape, random.choice([0, 1, 128, 254, 255]))
    elif kind == "saturated":
        image = random.integers(0, 2, shape) * 255
    elif kind == "halves":
        image = np.zeros(shape)
        image[:, : random.integers(width + 1)] = 255
    else:
        image = random.integers(0, 256, shape)
    return np.array(image if colour else image[..., 1], np.uint8, order="C")


sides = st.one_of(st.integers(1, 13), st.integers(14, 110))
seeds = st.integers(0, 1000)
kinds = st.sampled_from(KINDS)
regions = st.builds(picture, kinds, sides, sides, st.booleans(), seeds)


@st.composite
def pairs(draw):
    shape = draw(sides), draw(sides), draw(st.booleans())
    return [picture(draw(kinds), *shape, draw(seeds)) for _ in range(2)]
