"""Judges a track over time: a codec's ripple passes, while a face under noise adds up."""

import numpy as np

from veilmeter.jobs.audit.judging import FINDINGS
from veilmeter.jobs.audit.masks import ripple_of
from veilmeter.jobs.audit.rows import Rows
from veilmeter.metrics.exposure import Finding

#: Frames over which an echo dies away, and either side of a trace that show whether it lasts.
REACH = 12
#: A trace in a smaller share of those frames is ripple that fits the original by chance.
LASTING = 0.3
#: Ripple that lasts stays under this share of what it reaches in single frames.
LASTING_RIPPLE = 0.5
#: A fill that is tinted further in this share of those frames, and in this many, is a mask.
MOSTLY, SEVERAL = 0.75, 5
#: In a narrower box, such ripple can fit well enough to look like a face under a mask.
TINY = 12
#: Standard deviations by which a track's noise must lean towards the original to hold it.
LEANING = 6
#: Fresh noise gives leans with a variance of 1. With less than this, it repeats itself.
FRESH_VARIANCE = 0.5
_VISIBLE, _FEATURES, _FAINT, _TRACE, _ECHO, _FILLED = (
    FINDINGS.index(Finding[name])
    for name in ("VISIBLE", "FEATURES", "FAINT", "TRACE", "ECHO", "FILLED")
)


def without_transients(rows: Rows) -> Rows:
    """The rows, in frame order, with echoes and lasting tints named, and chance traces dropped."""
    rows = rows.copy()
    doubtful = np.isin(rows["finding"], (_FAINT, _TRACE)) | _is_tinted(rows)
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
        error = np.sqrt(leans.var() / len(leans) + max(1 - leans.var() / FRESH_VARIANCE, 0))
        if abs(leans.mean()) > LEANING * error:
            rows["finding"][own] = FINDINGS.index(Finding.UNDER_NOISE)
    return rows


def _settled(rows: Rows) -> np.ndarray:
    """The findings of one track."""
    frames, findings = rows["frame"], _with_echoes(rows)

    def near(among: np.ndarray) -> np.ndarray:
        marked = np.unique(frames[among])
        ends = np.searchsorted(marked, [frames - REACH, frames + REACH + 1])
        return np.asarray(ends[1] - ends[0])

    around, sides = near(np.ones(len(rows), bool)), _sides(rows)
    rare = near(rows["finding"] < _FILLED) < LASTING * around
    # However brief, a mask moves the fill's level. Ripple leaves it at black or white.
    pure = np.abs(rows["tint"]) < ripple_of(sides)
    by_chance = rare & ((findings == _TRACE) | ((findings == _FAINT) & (sides < TINY)))
    findings[by_chance] = np.where(pure[by_chance], _FILLED, _TRACE)
    tinted = _is_tinted(rows)
    lasting = near(tinted) >= np.maximum(MOSTLY * around, SEVERAL)
    findings[(rows["finding"] == _FILLED) & tinted & lasting] = _TRACE
    return findings


def _sides(rows: Rows) -> np.ndarray:
    return np.asarray(rows["xywh"][:, 2:].min(axis=1))


def _is_tinted(rows: Rows) -> np.ndarray:
    return np.asarray(rows["tint"] >= LASTING_RIPPLE * ripple_of(_sides(rows)))


def _with_echoes(rows: Rows) -> np.ndarray:
    """A fill is predicted from a clear frame beside it, and keeps a little of it for a moment.

    That frame fails the audit in any case. A track with no fill at all is under a thin mask.
    """
    frames, findings = rows["frame"], np.array(rows["finding"])
    clear = frames[np.isin(findings, (_VISIBLE, _FEATURES)) & (findings == _FILLED).any()]
    faint = np.unique(frames[findings == _FAINT])
    for run in np.split(faint, np.flatnonzero(np.diff(faint) > 1) + 1):
        if 0 < len(run) <= REACH and np.isin([run[0] - 1, run[-1] + 1], clear).any():
            findings[(findings == _FAINT) & np.isin(frames, run)] = _ECHO
    return findings
