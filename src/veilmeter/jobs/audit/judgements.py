"""The audit's table, with a row for each target in each protected frame."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes
from veilmeter.jobs.audit.judging import FINDINGS, judge_target
from veilmeter.jobs.audit.masks import with_tint
from veilmeter.metrics.exposure import Finding, lean
from veilmeter.metrics.original import Original
from veilmeter.metrics.registry import measured
from veilmeter.results.audit import STATES
from veilmeter.vision.align.alignment import FramePair
from veilmeter.vision.align.comparison import Comparison, Match, thumbnail
from veilmeter.vision.align.picture import Corners

#: An array of `JUDGEMENT`.
Judgements: TypeAlias = NDArray[np.void]
JUDGEMENT = np.dtype(
    [
        ("frame", np.int64),
        ("track", np.int64),
        ("finding", np.int8),  # its `code`
        ("scores", np.float32, 3),  # P, U and D
        ("corners", np.int32, 4),  # in the protected frame
        ("xywh", np.float32, 4),  # in the original
        ("lean", np.float32),  # of noise, towards the original; 0 for other covers
        ("tint", np.float32),  # of a fill: see `masks.with_tint`
        ("certainty", np.float64),  # that it is a face; 1 for a given box
    ]
)
#: The track of what the search of the protected file found.
SEARCHED = -(2**62)
#: YuNet's scores. Hands reach `LIKELY`; a face that is not mostly hidden reaches `SURE`.
SURE, LIKELY, POSSIBLE = 0.8, 0.7, 0.45
EXPOSED, OBSCURED, REMOVED = range(3)
_STATE_OF = np.array([STATES.index(finding.state) for finding in FINDINGS])
#: A frame in which a target melts into the background must agree this well elsewhere.
_CLOSE = 0.9
#: A fill under this level is black.
_BLACK_FILL = 24
#: A fill may be a wall if this share of the original is within these levels of it.
_WALL_SHARE, _WALL_LEVELS = 0.1, 3
_UNSCORED = np.full(3, np.nan)


def code(finding: Finding) -> int:
    """A finding as the table stores it. A worse one has a lower code."""
    return FINDINGS.index(finding)


def having(rows: Judgements, *findings: Finding) -> NDArray[np.bool_]:
    """Whether each row has one of these findings."""
    return np.isin(rows["finding"], [code(finding) for finding in findings])


def states(rows: Judgements) -> NDArray[np.int64]:
    """`EXPOSED`, `OBSCURED` or `REMOVED` for each row."""
    return np.asarray(_STATE_OF[rows["finding"]])


def joined(parts: list[Judgements]) -> Judgements:
    """The rows of all the parts, in frame order."""
    rows = np.concatenate([np.empty(0, JUDGEMENT), *parts], dtype=JUDGEMENT)
    return rows[np.argsort(rows["frame"], kind="stable")]


class Judged(NamedTuple):
    """One box of the original in one protected frame."""

    finding: Finding
    #: The protected picture's brightest channel at the box's middle.
    level: int
    #: For an array of `JUDGEMENT`.
    row: tuple[object, ...]

    @classmethod
    def of(cls, pair: FramePair, box: Corners, track: int) -> "Judged":
        finding, level, scores, leaning, tint = Finding.CROPPED, 0, _UNSCORED, 0.0, 0.0
        if shown := pair.placement.within(box):
            finding, before, after = judge_target(pair.original, pair.placed, shown)
            finding, tint = with_tint(finding, pair.original, pair.placed, shown)
            scores = measured(Original(before), after[None])[0]
            level = int(after[len(after) // 2, after.shape[1] // 2].max())
            leaning = lean(before, after) if finding is Finding.NOISE else 0.0
        xywh = box[0], box[1], box[2] - box[0], box[3] - box[1]
        corners = pair.placement.to_protected(box)
        row = pair.frame, track, code(finding), scores, corners, xywh, leaning, tint, 1
        return cls(finding, level, row)


def inspect_targets(pair: FramePair, boxes: Boxes, comparison: Comparison) -> Judgements | None:
    """Judges a frame's targets.

    If one may have vanished only because the frame shows another moment, the frame is marked as
    not lined up.
    """
    rows = []
    corners = boxes.corners(pair.original.size).tolist()
    for box, track in zip(corners, boxes.track.tolist(), strict=True):
        finding, level, row = Judged.of(pair, box, track)
        rows.append(row)
        if _may_be_background(finding, level, pair, box, comparison):
            comparison.match = Match.NONE
    return np.array(rows, JUDGEMENT) if rows else None


def _may_be_background(
    finding: Finding, level: int, pair: FramePair, box: Corners, comparison: Comparison
) -> bool:
    """Whether the box may show what was behind the target, which at that moment was elsewhere."""
    if finding in (Finding.REPLACED, Finding.CROPPED) and comparison.match == Match.LOOSE:
        return True
    if finding in (Finding.REPLACED, Finding.NOISE):
        return comparison.strays_near(box, pair.placement)
    # A wall is as plain as a fill. Black is taken at its word, since most tools use it.
    if finding is not Finding.FILLED or level < _BLACK_FILL or comparison.match != Match.EXACT:
        return False
    if comparison.strays_near(box, pair.placement):
        return True
    if comparison.share >= _CLOSE:
        return False
    brightness = pair.placed.luma(pair.placement.within(box) or box, (3, 3))[1, 1]
    wall = np.abs(thumbnail(pair.original, pair.placement) - brightness) < _WALL_LEVELS
    return bool(wall.mean() > _WALL_SHARE)
