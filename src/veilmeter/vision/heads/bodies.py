"""How faces lie on people's boxes.

A function of both gives a row for each face, and a column for each body.
"""

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import Floats, grown, intersections
from veilmeter.vision.detect import Detections
from veilmeter.vision.heads.poses import centres_of, sizes_of

#: A head's size, as a share of the size of its person's box, whether they stand or sit.
HEAD_SHARE = 0.25
#: A face's size is at least this share of the head's that its body suggests.
LEAST_FACE = 0.35
#: A doubtful face's is at most this many times that.
LARGEST_HINT = 1.4
#: The middle of a head lies within so many of its sizes of the top of the box.
TOP = 1.5
#: A face with this score is someone's, wherever in their box it lies; with the second, only if it
#: lies at the top.
CLEAR, CLEAR_AT_TOP = 0.75, 0.6


def head_sizes(bodies: Floats) -> Floats:
    return HEAD_SHARE * sizes_of(bodies)


def usual_heads(bodies: Floats) -> Floats:
    """Where each body's head is if it is upright."""
    sizes = head_sizes(bodies)
    return np.column_stack([centres_of(bodies)[:, 0] - sizes / 2, bodies[:, 1], sizes, sizes])


def with_leeway(bodies: Floats) -> Floats:
    """Grown by half a head, since a body may have moved since it was found."""
    return grown(bodies, head_sizes(bodies) / 2)


def within(faces: Floats, bodies: Floats) -> NDArray[np.bool_]:
    """Whether they mostly overlap, and the face is not too small for the body."""
    sizes = sizes_of(faces)[:, None]
    shared = intersections(faces[:, None], with_leeway(bodies))
    smaller = np.minimum(sizes, sizes_of(bodies)) ** 2
    return np.asarray((shared > smaller / 2) & (sizes >= LEAST_FACE * head_sizes(bodies)))


def depths(faces: Floats, bodies: Floats) -> Floats:
    """How many heads the face's middle lies below the body's top.

    0 in a box that is wider than high: someone who lies may have their head anywhere in it.
    """
    heads = np.maximum(sizes_of(faces)[:, None], head_sizes(bodies))
    below = (centres_of(faces)[:, 1:] - bodies[:, 1]) / heads
    return np.where(bodies[:, 2] > bodies[:, 3], 0, below)


def fitting(faces: Floats, bodies: Floats) -> NDArray[np.bool_]:
    """Whether a doubtful face lies within the body, and is not too large for it."""
    return within(faces, bodies) & (sizes_of(faces)[:, None] <= LARGEST_HINT * head_sizes(bodies))


def may_be_head(faces: Floats, bodies: Floats) -> NDArray[np.bool_]:
    return fitting(faces, bodies) & (depths(faces, bodies) <= TOP)


def pairs(faces: Detections, bodies: Floats) -> NDArray[np.bool_]:
    """Whether the face is the body's own. Each has one partner at most.

    The face nearest to a head's usual place is paired first: in a group, a box also holds the
    neighbours' faces.
    """
    needed = np.where(depths(faces.xywh, bodies) <= TOP, CLEAR_AT_TOP, CLEAR)
    rows, columns = np.nonzero(within(faces.xywh, bodies) & (faces.score[:, None] >= needed))
    offsets = centres_of(faces.xywh[rows]) - centres_of(usual_heads(bodies[columns]))
    order = np.argsort(np.hypot(*offsets.T), kind="stable")
    paired = np.zeros((len(faces), len(bodies)), bool)
    for row, column in zip(rows[order], columns[order], strict=True):
        paired[row, column] = not (paired[row].any() or paired[:, column].any())
    return paired
