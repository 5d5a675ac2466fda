"""Checks a picture's faces against its people: each person has a head, and only one."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.geometry import hull, iou
from veilmeter.core.images import Image
from veilmeter.vision.detect import Detections, YuNet
from veilmeter.vision.detect.base import SAME_FACE
from veilmeter.vision.heads.bodies import TOP, depths, head_sizes, may_be_head, pairs, within
from veilmeter.vision.heads.closer import head_of
from veilmeter.vision.heads.doubts import LOWERED, without_strays
from veilmeter.vision.heads.poses import sizes_of

#: A person who scores this much is owed a head. Below it, DETR also boxes arms and horses.
SURE_PERSON = 0.9
#: A head that is not this many times `--min-face` has no face that is looked for.
HEAD_TO_FACE = 1.5
#: A face that lies on someone, and is this many times the size of their own, is outsized.
OUTSIZED = 1.8


def checked_by_people(
    detector: YuNet, image: Image, faces: Detections, people: Detections, sure: float
) -> Detections:
    """The faces, with false alarms lowered, and a cover for the head of each person who had none.

    Args:
        people: may be those of a frame shortly before. Even a doubtful one vouches for a face.
        sure: the score that starts a track, which each added box gets at least.
    """
    bodies = people.xywh[people.score >= max(SURE_PERSON, sure)]
    sizes = sizes_of(faces.xywh)
    own_sizes = sizes @ pairs(faces, bodies)
    outsized = (
        within(faces.xywh, bodies) & (own_sizes > 0) & (sizes[:, None] > OUTSIZED * own_sizes)
    )
    at_head = within(faces.xywh, people.xywh) & (depths(faces.xywh, people.xywh) <= TOP)
    faces = without_strays(detector, image, faces, ~_in_rows(at_head), _in_rows(outsized))

    paired = pairs(faces, bodies)
    owned = _in_rows(paired)
    owed = ~_in_rows(paired.T) & (head_sizes(bodies) >= HEAD_TO_FACE * detector.min_face)
    # Even a face that failed its test counts where a head is missing.
    vouched = ~owned & (faces.score >= LOWERED) & _in_rows(may_be_head(faces.xywh, bodies[owed]))
    heads = Detections.joined(
        [head_of(detector, image, body, faces[~owned], faces.xywh[owned]) for body in bodies[owed]]
    )
    heads = Detections.joined([faces[vouched], heads])
    heads = replace(heads, score=np.maximum(heads.score, sure))
    return Detections.joined([faces[~vouched], _without_repeats(heads)])


def _without_repeats(heads: Detections) -> Detections:
    """One box for each head, around all that were proposed for it, so that it gets one track."""
    kept = heads.distinct()
    same = iou(kept.xywh[:, None], heads.xywh) > SAME_FACE
    return replace(kept, xywh=np.reshape([hull(*heads.xywh[rows]) for rows in same], (-1, 4)))


def _in_rows(table: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether each row has a true cell."""
    return np.asarray(table.any(axis=1))
