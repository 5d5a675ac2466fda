"""Boxes for the frames that a box file passes over, although its targets are still there."""

from dataclasses import replace

import numpy as np

from veilmeter.annotations.covering import to_cover
from veilmeter.annotations.rows import check_count
from veilmeter.core.boxes import UNTRACKED, Boxes

#: A track that is missing for longer has probably left the picture.
MAX_LOST_FRAMES = 30


def without_gaps(boxes: Boxes, frame_count: int) -> Boxes:
    """Cover the frames of a sequence that lie between sparse rows, or where a track is lost."""
    annotated = np.unique(boxes.frame)
    if len(annotated) > 2:
        step = int(np.gcd.reduce(np.diff(annotated)))
        boxes = to_cover(replace(boxes, step=step), frame_count)
    return Boxes.joined([boxes, _bridges(boxes[boxes.track != UNTRACKED])])


def _bridges(boxes: Boxes) -> Boxes:
    if len(boxes) < 2:
        return boxes
    boxes = boxes[np.lexsort((boxes.frame, boxes.track))]
    _, track = np.unique(boxes.track, return_inverse=True)
    gap = np.where(np.diff(track) == 0, np.diff(boxes.frame), 0)
    # A track that skips more often than not holds only keyframes, however far apart they are.
    sparse = np.bincount(track[:-1], (gap > 1).astype(int) - (gap == 1)) > 0
    counts = np.where((gap > 1) & ((gap <= MAX_LOST_FRAMES + 1) | sparse[track[:-1]]), gap - 1, 0)
    check_count(int(counts.sum()), boxes.path)
    rows = np.repeat(np.arange(len(gap)), counts)
    offset = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows] + 1
    added = boxes[rows]
    change = (boxes.xywh[rows + 1] - added.xywh) * (offset / gap[rows])[:, None]
    return replace(added, frame=added.frame + offset, xywh=added.xywh + change)
