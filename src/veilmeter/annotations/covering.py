"""Adds to a file's targets whatever else it says may hold people."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from veilmeter.annotations.rows import check_count
from veilmeter.core.boxes import UNTRACKED, Boxes


def to_cover(boxes: Boxes, frame_count: int) -> Boxes:
    """The boxes, their regions, and flagged rows on the frames that were not annotated."""
    every = Boxes.joined([boxes, boxes.regions]) if boxes.regions else boxes
    if boxes.step > 1 and every:
        every = Boxes.joined([every, _between(every, boxes.step, boxes.path)])
        every = every[(every.frame >= 0) & (every.frame < frame_count)]
    return replace(every, path=boxes.path, regions=None, step=1)


def _between(boxes: Boxes, step: int, path: Path | None) -> Boxes:
    """Tracks move evenly between their rows, and stay put for the skipped frames at their ends."""
    boxes = boxes[np.lexsort((boxes.frame, boxes.track))]
    gap = np.append(np.diff(boxes.frame), 0)
    same_track = np.append(np.diff(boxes.track) == 0, False) & (boxes.track != UNTRACKED)
    goes_on = same_track & (gap > 0) & (gap <= step)
    before = np.where(np.roll(goes_on, 1), 0, step - 1)
    counts = before + np.where(goes_on, gap, step)
    check_count(int(counts.sum()), path)
    rows = np.repeat(np.arange(len(boxes)), counts)
    offset = np.arange(len(rows)) - (np.cumsum(counts) - counts + before)[rows]
    rows, offset = rows[offset != 0], offset[offset != 0]
    share = np.maximum(offset, 0) * goes_on[rows] / np.maximum(gap[rows], 1)
    change = np.roll(boxes.xywh, -1, axis=0) - boxes.xywh
    added = boxes[rows]
    return replace(
        added,
        frame=added.frame + offset,
        xywh=added.xywh + share[:, None] * change[rows],
        ignore=np.ones(len(rows), bool),
    )
