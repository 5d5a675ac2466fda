"""Boxes for the frames that a box file passes over, although its targets are still there."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.rows import check_count
from veilmeter.core.boxes import UNTRACKED, Boxes, Origin
from veilmeter.execution import Runner
from veilmeter.media import Source
from veilmeter.pipeline.following import Gap, paths

#: A track that is missing for longer has probably left the picture.
MAX_LOST_FRAMES = 30


def without_gaps(boxes: Boxes, source: Source, runner: Runner, *, keyframes: bool = False) -> Boxes:
    """The boxes, and flagged rows for the frames between sparse rows or where a track is lost.

    With `keyframes`, every gap in a track is filled, however long it is.
    """
    if not boxes:
        return boxes
    given, boxes = boxes, boxes[np.lexsort((boxes.frame, boxes.track))]
    step = 1 if keyframes else _step(boxes)
    # Nothing carries on from one picture track of a video into the next.
    cuts = np.array([*(camera.start for camera in source.cameras), len(source)])
    camera = np.searchsorted(cuts, boxes.frame, "right")
    bridged = _bridged(boxes, step, keyframes) & (np.diff(camera, append=0) == 0)
    # Where only every n-th frame is annotated, a target is also there before and after its rows.
    back, ahead = _reach(boxes, step, is_timed=source.fps is not None)
    after = np.where(bridged, np.diff(boxes.frame, append=0) - 1, ahead)
    after = np.clip(after, 0, cuts[camera] - 1 - boxes.frame)
    before = np.where(np.roll(bridged, 1), 0, np.minimum(back, boxes.frame - cuts[camera - 1]))
    if not (after.any() or before.any()):
        return given
    check_count(int(after.sum() + before.sum()), boxes.path)
    rows = sorted(np.flatnonzero(after).tolist(), key=boxes.frame.__getitem__)
    gaps = [
        Gap(int(boxes.frame[row]), int(after[row]), boxes.xywh[row : row + 1 + bridged[row]])
        for row in rows
    ]
    leading = boxes[np.repeat(np.arange(len(boxes)), before)]
    leads = np.arange(len(leading)) - np.repeat(np.cumsum(before), before)
    added = [replace(leading, frame=leading.frame + leads)]
    for row, gap, xywh in zip(rows, gaps, paths(gaps, source, runner), strict=True):
        frames = np.array(gap.missing)
        added.append(replace(boxes[np.full(gap.length, row)], frame=frames, xywh=xywh.round(2)))
    filled = Boxes.joined(added).with_all(ignore=True, score=np.nan, origin=Origin.FILLED)
    return replace(Boxes.joined([boxes, filled]), path=boxes.path).sorted()


def _step(boxes: Boxes) -> int:
    """Only every n-th frame is annotated: as the file says, or as three or more frames show."""
    annotated = np.unique(boxes.frame)
    return max(boxes.step, int(np.gcd.reduce(np.diff(annotated))) if len(annotated) > 2 else 1)


def _reach(boxes: Boxes, step: int, *, is_timed: bool) -> NDArray[np.int64]:
    """For each row, the frames before it and the frames after it that nobody has annotated."""
    reach = np.full((2, len(boxes)), step - 1)
    loose = boxes.track == UNTRACKED
    annotated, place = np.unique(boxes.frame[loose], return_inverse=True)
    skipped = np.diff(annotated) - 1
    # Rows without ids that skip more often than not are keyframes too, however unevenly spaced.
    if is_timed and (skipped > 0).sum() > (skipped == 0).sum():
        near = np.pad(skipped * (skipped <= MAX_LOST_FRAMES), 1)
        reach[:, loose] = np.maximum([near[place], near[place + 1]], step - 1)
    return reach


def _bridged(boxes: Boxes, step: int, keyframes: bool) -> NDArray[np.bool_]:
    """Whether each row's target stays in the picture until the next row, in order of tracks."""
    goes_on = (np.diff(boxes.track, append=UNTRACKED) == 0) & (boxes.track != UNTRACKED)
    apart = np.diff(boxes.frame, append=0) * goes_on
    _, track = np.unique(boxes.track, return_inverse=True)
    # A track that skips more often than not holds only keyframes, however far apart they are.
    sparse = np.bincount(track, (apart > step).astype(int) - ((apart > 0) & (apart <= step))) > 0
    near = apart <= MAX_LOST_FRAMES + 2 * step - 1
    return np.asarray((apart > 0) & (near | sparse[track] | keyframes))
