"""Tells what passes in a moment of video, such as a codec's ripple, from what lasts."""

import numpy as np

from veilmeter.jobs.audit.judging import FINDINGS
from veilmeter.jobs.audit.rows import Rows
from veilmeter.metrics.exposure import Finding

#: Frames over which an echo dies away, and either side of a trace that show whether it lasts.
REACH = 12
#: A trace in a smaller share of those frames is ripple that fits the original by chance.
LASTING = 0.3
#: A box and a cover that follow one target part ways now and then, mostly where it is occluded.
#: A side or the foot of the box that shows in a smaller share of a track's frames is let pass.
SLIPS = 0.05
_VISIBLE, _FEATURES, _FAINT, _TRACE, _ECHO, _FILLED, _EDGE, _SLIPPED = (
    FINDINGS.index(Finding[name])
    for name in ("VISIBLE", "FEATURES", "FAINT", "TRACE", "ECHO", "FILLED", "EDGE", "SLIPPED")
)


def without_transients(rows: Rows) -> Rows:
    """The rows, in frame order, with echoes and slips named as such and chance traces dropped."""
    rows = rows.copy()
    doubtful = np.isin(rows["finding"], (_FAINT, _TRACE, _EDGE))
    for track in np.unique(rows["track"][doubtful]):
        own = rows["track"] == track
        rows["finding"][own] = _settled(rows[own])
    return rows


def _settled(rows: Rows) -> np.ndarray:
    frames, findings = rows["frame"], rows["finding"].copy()
    # A fill is predicted from a clear frame beside it, and keeps a little of it for a moment.
    # That frame fails the audit in any case.
    clear = frames[np.isin(findings, (_VISIBLE, _FEATURES))]
    faint = np.unique(frames[findings == _FAINT])
    for run in np.split(faint, np.flatnonzero(np.diff(faint) > 1) + 1):
        if 0 < len(run) <= REACH and np.isin([run[0] - 1, run[-1] + 1], clear).any():
            findings[(findings == _FAINT) & np.isin(frames, run)] = _ECHO

    def near(among: np.ndarray) -> np.ndarray:
        marked = np.unique(frames[among])
        ends = np.searchsorted(marked, [frames - REACH, frames + REACH + 1])
        return np.asarray(ends[1] - ends[0])

    rare = near(rows["finding"] < _FILLED) < LASTING * near(np.ones(len(rows), bool))
    findings[(findings == _TRACE) & rare] = _FILLED
    if len(np.unique(frames[findings == _EDGE])) < SLIPS * len(np.unique(frames)):
        findings[findings == _EDGE] = _SLIPPED
    return np.array(findings)
