"""Runs a detector on a frame and on each view that the frame calls for, and joins the finds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from veilmeter.core.geometry import intersections, iou
from veilmeter.core.images import Image
from veilmeter.vision.detect.base import PART_OF_FACE, SAME_FACE, Faces
from veilmeter.vision.views.base import Geometry, View
from veilmeter.vision.views.fields import fields
from veilmeter.vision.views.pixels import square_pixels
from veilmeter.vision.views.sphere import sphere
from veilmeter.vision.views.tones import restored_tones
from veilmeter.vision.views.turns import turned

Find: TypeAlias = Callable[[Image], Faces]
#: From a picture and what was found in it, the anticlockwise quarter turns that set it upright.
Turns: TypeAlias = Callable[[Image, Faces], Iterable[int]]
Kind: TypeAlias = Callable[[Image, Geometry], Iterable[View]]

#: Each kind is also made of the views of those before it: a face may be both dark and combed. The
#: sphere needs the whole frame, and fields need the lines as they were stored.
KINDS: tuple[Kind, ...] = (sphere, restored_tones, fields, square_pixels)
#: The score that a find needs in a view that is not trusted.
CLEAR_IN_VIEW = 0.75


def search_views(image: Image, find: Find, geometry: Geometry, turns: Turns | None = None) -> Faces:
    """What `find` finds in the frame or in a view of it, in the frame's pixels.

    The answer depends on this frame alone, and is that of `find` if it calls for no view.
    """

    def search(image: Image, kinds: Sequence[Kind], turns: Turns | None) -> Faces:
        if not kinds:
            return _in_any_turn(image, find, turns)
        found = search(image, kinds[1:], turns)
        for view in kinds[0](image, geometry):
            seen = search(view.image, kinds[1:], turns if view.trusted else None)
            found = _merged(found, view.back(seen[view.trusted | (seen.score >= CLEAR_IN_VIEW)]))
        return found

    return search(image, KINDS, turns)


def _in_any_turn(image: Image, find: Find, turns: Turns | None) -> Faces:
    found = find(image)
    for quarter_turns in turns(image, found) if turns else ():
        view = turned(image, quarter_turns)
        found = _merged(found, view.back(find(view.image)))
    return found


def _merged(known: Faces, new: Faces) -> Faces:
    """A face that both have gets one box around both: two fields show it in two places."""
    if not len(known) or not len(new):
        return new if len(new) else known
    boxes, scores, apart = known.xywh.copy(), known.score.copy(), np.ones(len(new), bool)
    for row, (box, score) in enumerate(zip(new.xywh, new.score, strict=True)):
        overlaps = iou(known.xywh, box)
        same = overlaps.argmax()
        if overlaps[same] > SAME_FACE:
            start = np.minimum(boxes[same, :2], box[:2])
            end = np.maximum(boxes[same, :2] + boxes[same, 2:], box[:2] + box[2:])
            boxes[same], scores[same] = np.r_[start, end - start], max(scores[same], score)
            apart[row] = False
        else:
            is_part = intersections(known.xywh, box) > PART_OF_FACE * box[2] * box[3]
            apart[row] = not (is_part & (known.score >= score)).any()
    return Faces.joined([replace(known, xywh=boxes, score=scores), new[apart]])
