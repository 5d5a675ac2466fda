"""Runs a detector on a frame and on each view that the frame calls for, and joins the finds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from veilmeter.core.geometry import intersections, iou
from veilmeter.core.images import Image
from veilmeter.vision.detect.base import PART_OF_FACE, SAME_FACE, Detections
from veilmeter.vision.views.base import Geometry, View
from veilmeter.vision.views.fields import fields
from veilmeter.vision.views.pixels import square_pixels
from veilmeter.vision.views.sphere import sphere
from veilmeter.vision.views.tones import restored_tones
from veilmeter.vision.views.turns import turned

Find: TypeAlias = Callable[[Image], Detections]
#: From a picture and what was found in it, the anticlockwise quarter turns that set it upright.
Turns: TypeAlias = Callable[[Image, Detections], Iterable[int]]
Maker: TypeAlias = Callable[[Image, Geometry], Iterable[View]]

#: Each is also given the views of those before it: a face may be both dark and combed. The
#: sphere needs the whole frame, and fields need the lines as they were stored.
ALL_VIEWS: tuple[Maker, ...] = (sphere, restored_tones, fields, square_pixels)
#: The score that a find needs in a view that is not trusted.
CLEAR_IN_VIEW = 0.75


def search_views(
    image: Image,
    find: Find,
    geometry: Geometry,
    turns: Turns | None = None,
    views: Sequence[Maker] = ALL_VIEWS,
) -> Detections:
    """What `find` finds in the frame or in a view of it, in the frame's pixels.

    The answer depends on this frame alone, and is that of `find` if it calls for no view.
    """

    def search(image: Image, makers: Sequence[Maker], turns: Turns | None) -> Detections:
        if not makers:
            return _in_any_turn(image, find, turns)
        found = search(image, makers[1:], turns)
        for view in makers[0](image, geometry):
            seen = search(view.image, makers[1:], turns if view.trusted else None)
            found = _merged(found, view.back(seen[view.trusted | (seen.score >= CLEAR_IN_VIEW)]))
        return found

    return search(image, views, turns)


def _in_any_turn(image: Image, find: Find, turns: Turns | None) -> Detections:
    found = find(image)
    for quarter_turns in turns(image, found) if turns else ():
        view = turned(image, quarter_turns)
        found = _merged(found, view.back(find(view.image)))
    return found


def _merged(known: Detections, new: Detections) -> Detections:
    """A target that both have gets one box around both: two fields show it in two places."""
    if not len(known) or not len(new):
        return new if len(new) else known
    boxes, scores, apart = known.xywh.copy(), known.score.copy(), np.ones(len(new), bool)
    for row, (box, score) in enumerate(zip(new.xywh, new.score, strict=True)):
        alike = known.kind == new.kind[row]
        overlaps = iou(known.xywh, box) * alike
        same = overlaps.argmax()
        if overlaps[same] > SAME_FACE:
            start = np.minimum(boxes[same, :2], box[:2])
            end = np.maximum(boxes[same, :2] + boxes[same, 2:], box[:2] + box[2:])
            boxes[same], scores[same] = np.r_[start, end - start], max(scores[same], score)
            apart[row] = False
        else:
            is_part = intersections(known.xywh, box) > PART_OF_FACE * box[2] * box[3]
            apart[row] = not (is_part & alike & (known.score >= score)).any()
    return Detections.joined([replace(known, xywh=boxes, score=scores), new[apart]])
