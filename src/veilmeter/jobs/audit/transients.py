"""Judges a track over time: a codec's ripple passes, while a face under noise adds up."""

import numpy as np

from veilmeter.jobs.audit.judging import FINDINGS
from veilmeter.jobs.audit.rows import Rows
from veilmeter.metrics.exposure import Finding

#: Frames over which an echo dies away, and either side of a trace that show whether it lasts.
REACH = 12
#: A trace in a smaller share of those frames is ripple that fits the original by chance.
LASTING = 0.3
#: In a narrower box, such ripple can fit well enough to look like a face under a mask.
TINY = 12
#: Standard deviations by which a track's noise must lean towards the original to hold it.
LEANING = 6
_VISIBLE, _FEATURES, _FAINT, _TRACE, _ECHO, _FILLED = (
    FINDINGS.index(Finding[name])
    for name in ("VISIBLE", "FEATURES", "FAINT", "TRACE", "ECHO", "FILLED")
)


def without_transients(rows: Rows) -> Rows:
    """The rows, in frame order, with echoes named as such and chance traces dropped."""
    rows = rows.copy()
    doubtful = np.isin(rows["finding"], (_FAINT, _TRACE))
    for track in np.unique(rows["track"][doubtful]):
        own = rows["track"] == track
        rows["finding"][own] = _settled(rows[own])
    return rows


def with_noise_averaged(rows: Rows) -> Rows:
    """The rows, with noise that hides a target in each frame but not in their mean named so."""
    rows = rows.copy()
    noise = rows["finding"] == FINDINGS.index(Finding.NOISE)
    for track in np.unique(rows["track"][noise]):
        own = noise & (rows["track"] == track)
        leans = rows["lean"][own]
        # Noise that is the same in every frame is a single draw, however long it lasts.
        error = np.sqrt(leans.var() / len(leans) + max(1 - 2 * leans.var(), 0))
        if abs(leans.mean()) > LEANING * error:
            rows["finding"][own] = FINDINGS.index(Finding.UNDER_NOISE)
    return rows


def _settled(rows: Rows) -> np.ndarray:
    frames, findings = rows["frame"], rows["finding"].copy()
    # A fill is predicted from a clear frame beside it, and keeps a little of it for a moment.
    # That frame fails the audit in any case. A track with no fill at all is under a thin mask.
    clear = frames[np.isin(findings, (_VISIBLE, _FEATURES)) & (findings == _FILLED).any()]
    faint = np.unique(frames[findings == _FAINT])
    for run in np.split(faint, np.flatnonzero(np.diff(faint) > 1) + 1):
        if 0 < len(run) <= REACH and np.isin([run[0] - 1, run[-1] + 1], clear).any():
            findings[(findings == _FAINT) & np.isin(frames, run)] = _ECHO

    def near(among: np.ndarray) -> np.ndarray:
        marked = np.unique(frames[among])
        ends = np.searchsorted(marked, [frames - REACH, frames + REACH + 1])
        return np.asarray(ends[1] - ends[0])

    rare = near(rows["finding"] < _FILLED) < LASTING * near(np.ones(len(rows), bool))
    tiny = rows["xywh"][:, 2:].min(axis=1) < TINY
    findings[((findings == _TRACE) | ((findings == _FAINT) & tiny)) & rare] = _FILLED
    return np.array(findings)
