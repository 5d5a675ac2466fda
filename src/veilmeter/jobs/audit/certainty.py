"""Sorts the table into targets, doubts and weak finds, by how sure each row's track is.

A tracker is tuned to miss nothing, so a hand that it took for a face must not fail another tool's
output. Nor may it pass unseen, so it is a doubt. The search of the output is tuned lower still,
and its weakest finds are only listed.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED, Boxes, Origin
from veilmeter.core.geometry import Floats
from veilmeter.jobs.audit.judgements import EXPOSED, KIND_NAMES, Judgements, states
from veilmeter.jobs.audit.judging import SPECK
from veilmeter.jobs.audit.rules import CERTAIN, rules_of

_SURE = np.array([rules_of(kind).sure for kind in KIND_NAMES])
_LIKELY = np.array([rules_of(kind).likely for kind in KIND_NAMES])


class Sorted(NamedTuple):
    targets: Judgements
    #: Uncovered, and may well be targets.
    doubtful: Judgements
    #: Uncovered, and probably not.
    possible: Judgements


def with_best_scores(boxes: Boxes) -> Boxes:
    """The boxes, each with the best score of its track. What no detector found is `CERTAIN`."""
    best = _best_of_track(boxes.track, np.where(boxes.origin == Origin.DRAWN, CERTAIN, boxes.score))
    return replace(boxes, score=np.where(np.isnan(best), CERTAIN, best))


def with_readings_shared(rows: Judgements) -> Judgements:
    """The rows, with text that was read in one frame made certain along its whole track."""
    rows = rows.copy()
    rows["score"] = _best_of_track(rows["track"], rows["score"])
    return rows


def is_sure(rows: Judgements) -> NDArray[np.bool_]:
    return np.asarray(rows["score"] >= _SURE[rows["kind"]])


def by_certainty(rows: Judgements) -> Sorted:
    """A find that is too small to show features is weak, unless it is sure."""
    exposed, searched, unsure = states(rows) == EXPOSED, rows["searched"], ~is_sure(rows)
    weak = searched & ((rows["score"] < _LIKELY[rows["kind"]]) | (rows["xywh"][:, 2] < SPECK))
    targets = rows[~(unsure & (exposed | searched))]
    return Sorted(targets, rows[unsure & exposed & ~weak], rows[unsure & exposed & weak])


def _best_of_track(tracks: NDArray[np.int64], scores: Floats) -> Floats:
    ids, track = np.unique(tracks, return_inverse=True)
    best = np.full(len(ids), np.nan)
    np.fmax.at(best, track, scores)
    return np.where(tracks == UNTRACKED, scores, best[track])
