"""A row for each target in each protected frame, and how the rows of given boxes are made."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.boxes import Boxes
from veilmeter.jobs.audit.alignment import FramePair
from veilmeter.jobs.audit.judging import FINDINGS, judge_target, regions
from veilmeter.jobs.audit.matching import Comparison, Match, thumbnail
from veilmeter.jobs.audit.picture import Corners
from veilmeter.metrics.exposure import Finding
from veilmeter.metrics.original import Original

Rows: TypeAlias = NDArray[np.void]
ROW = np.dtype(
    [
        ("frame", np.int64),
        ("track", np.int64),
        ("finding", np.int8),
        ("scores", np.float32, 3),
        ("corners", np.int32, 4),  # in the protected frame
        ("xywh", np.float32, 4),  # in the original
    ]
)
#: The track of what the search of the protected file found.
SEARCHED = -(2**62)
STATES = ("exposed", "obscured", "removed")
EXPOSED, OBSCURED, REMOVED = range(3)
_STATE_OF = np.array([STATES.index(finding.state) for finding in FINDINGS])
#: A frame in which a target melts into the background must agree this well elsewhere.
_CLOSE = 0.9


def states(rows: Rows) -> NDArray[np.int64]:
    return np.asarray(_STATE_OF[rows["finding"]])


def joined(parts: list[Rows]) -> Rows:
    """In frame order."""
    rows = np.concatenate([np.empty(0, ROW), *parts])
    return rows[np.argsort(rows["frame"], kind="stable")]


def row_of(pair: FramePair, box: Corners, track: int) -> tuple[Finding, Rows]:
    """Judge and score a box of the original."""
    finding, scores = Finding.CROPPED, np.full(3, np.nan)
    if shown := pair.placement.within(box):
        finding = judge_target(pair.original, pair.placed, shown)
        before, after = regions(pair.original, pair.placed, shown)
        scores = Original(before).scores(after[None])[0]
    xywh = box[0], box[1], box[2] - box[0], box[3] - box[1]
    values = FINDINGS.index(finding), scores, pair.placement.to_protected(box), xywh
    return finding, np.array([(pair.frame, track, *values)], ROW)


def inspect_targets(pair: FramePair, boxes: Boxes, comparison: Comparison) -> Rows | None:
    """The rows of a frame's targets. What might be mere misalignment unmatches the frame."""
    rows = []
    corners = boxes.corners(pair.original.size).tolist()
    for box, track in zip(corners, boxes.track.tolist(), strict=True):
        finding, row = row_of(pair, box, track)
        rows.append(row)
        if _may_be_background(finding, pair, box, comparison):
            comparison.match = Match.NONE
    return np.concatenate(rows) if rows else None


def _may_be_background(
    finding: Finding, pair: FramePair, box: Corners, comparison: Comparison
) -> bool:
    """Whether the box may show what was behind the target, which at that moment was elsewhere."""
    if finding is Finding.REPLACED and comparison.match == Match.LOOSE:
        return True
    if finding in (Finding.REPLACED, Finding.NOISE):
        return comparison.strays_near(box, pair.placement)
    shown = pair.placement.within(box)
    if finding is not Finding.FILLED or shown is None or comparison.match != Match.EXACT:
        return False
    # A wall is as plain as a fill. Black is taken at its word, since most tools use it.
    level = pair.placed.luma(shown, (3, 3))[1, 1]
    if level < 24:
        return False
    if comparison.strays_near(box, pair.placement):
        return True
    if comparison.share >= _CLOSE:
        return False
    wall = np.abs(thumbnail(pair.original, pair.placement) - level) < 3
    return bool(wall.mean() > 0.1)
