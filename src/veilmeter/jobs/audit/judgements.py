"""The audit's table, with a row for each target in each protected frame."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.geometry import Floats
from veilmeter.core.images import Image
from veilmeter.jobs.audit.judging import FINDINGS, judge_target
from veilmeter.jobs.audit.masks import with_tint
from veilmeter.jobs.audit.rules import CERTAIN
from veilmeter.metrics.exposure import Finding, lean
from veilmeter.metrics.original import Original
from veilmeter.metrics.registry import measured
from veilmeter.results.audit import STATES
from veilmeter.vision.align.alignment import FramePair
from veilmeter.vision.align.comparison import Comparison, Match, thumbnail
from veilmeter.vision.align.picture import Corners
from veilmeter.vision.kinds import KINDS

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
        ("kind", np.int8),  # its place in `KIND_NAMES`
        ("score", np.float64),  # the detector's best on its track, or `CERTAIN`
        ("searched", np.bool_),  # whether only the search of the protected file found it
    ]
)
#: The first is that of a given box whose label names no kind.
KIND_NAMES = ("", *KINDS)
_KIND_OF_LABEL = {word: kind.name for kind in KINDS.values() for word in (kind.name, kind.singular)}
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


def kinds_of(rows: Judgements) -> NDArray[np.str_]:
    """The name of each row's kind."""
    return np.asarray(np.array(KIND_NAMES)[rows["kind"]])


def kind_of_label(label: str) -> str:
    """The kind that a box's label names, such as `people` for `Person`; else nothing."""
    return _KIND_OF_LABEL.get(label.lower(), "")


def judged(pair: FramePair, box: Corners, target: Boxes) -> tuple[Finding, int, Judgements]:
    """Judges one `target`, which lies at `box` in the original.

    Returns the finding, the cover's brightest channel at the box's middle, and the table's row.
    """
    finding, level, scores, leaning, tint = Finding.CROPPED, 0, _UNSCORED, 0.0, 0.0
    if shown := pair.placement.within(box):
        finding, before, after = judge_target(pair.original, pair.placed, shown)
        finding, tint = with_tint(finding, pair.original, pair.placed, shown)
        scores = measured(Original(before), after[None])[0]
        level = int(after[len(after) // 2, after.shape[1] // 2].max())
        leaning = lean(before, after) if finding is Finding.NOISE else 0.0
    place = pair.placement.to_protected(box), (box[0], box[1], box[2] - box[0], box[3] - box[1])
    what = KIND_NAMES.index(kind_of_label(target.labels[0])), target.score[0], False
    row = pair.frame, target.track[0], code(finding), scores, *place, leaning, tint, *what
    return finding, level, np.array([row], JUDGEMENT)


def try_reading(row: Judgements, view: Callable[[], tuple[Image, Floats]]) -> None:
    """Marks one row as exposed for certain if it is of a kind with text, and that can be read.

    `view` gives the protected picture, and the target's box in it.
    """
    kind, state = KINDS.get(KIND_NAMES[row["kind"][0]]), states(row)[0]
    if kind and kind.readable and state != REMOVED and kind.readable(*view()):
        row["score"] = CERTAIN
        if state != EXPOSED:
            row["finding"] = code(Finding.READABLE)


def inspect_targets(pair: FramePair, boxes: Boxes, comparison: Comparison) -> Judgements | None:
    """Judges a frame's targets.

    If one may have vanished only because the frame shows another moment, the frame is marked as
    not lined up.
    """
    rows = []
    for index, box in enumerate(boxes.corners(pair.original.size).tolist()):
        target = boxes[index : index + 1]
        finding, level, row = judged(pair, box, target)
        # Of an exposed track, reading the frames in which it was found is enough to make it sure.
        in_doubt = target.origin[0] == Origin.FOUND and target.score[0] < CERTAIN
        if finding.state == "obscured" or (finding.state == "exposed" and in_doubt):
            try_reading(row, partial(_upright_view, pair, row["xywh"][0].astype(float)))
        rows.append(row)
        if _may_be_background(finding, level, pair, box, comparison):
            comparison.match = Match.NONE
    return np.concatenate(rows) if rows else None


def _upright_view(pair: FramePair, xywh: Floats) -> tuple[Image, Floats]:
    """The protected picture as the original lies, which undoes any mirroring, and a box in it."""
    left, top, _, _ = seen = pair.placement.seen
    return pair.placed.region(seen), xywh - (left, top, 0, 0)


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
