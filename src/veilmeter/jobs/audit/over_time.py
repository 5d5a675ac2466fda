"""Corrects the findings of single frames by looking along each track.

A codec's ripple can resemble a face for a frame or two, while a thin mask lasts. And noise that
hides a face in each frame may average out over many.
"""

import numpy as np

from veilmeter.jobs.audit.judgements import Judgements, code, having
from veilmeter.jobs.audit.masks import PATTERNS, ripple_of
from veilmeter.metrics.exposure import Finding

#: How many frames either side of a finding are consulted. An echo dies away within as many.
REACH = 12
#: A trace in a smaller share of those frames is ripple that fits the original by chance.
LASTING = 0.3
#: A fill counts as tinted from this share of the ripple that single frames may have.
LASTING_RIPPLE = 0.5
#: A fill that is tinted in this share of those frames, and in at least this many, is a mask.
MOSTLY, SEVERAL = 0.75, 5
#: In a box under this many pixels, ripple can fit well enough to look like a mask or a mosaic.
TINY = 12
#: Standard deviations by which a track's noise must lean towards the original to hold it.
LEANING = 6
#: Fresh noise gives leans with a variance of 1. With less than this, it repeats itself.
FRESH_VARIANCE = 0.5
_FAINT, _TRACE, _FILLED = code(Finding.FAINT), code(Finding.TRACE), code(Finding.FILLED)


def without_transients(rows: Judgements) -> Judgements:
    """Tells what a video codec did from what a filter left, in rows that are in frame order."""
    rows = rows.copy()
    doubtful = having(rows, Finding.FAINT, Finding.TRACE, *PATTERNS) | _is_tinted(rows)
    for track in np.unique(rows["track"][doubtful]):
        own = rows["track"] == track
        rows["finding"][own] = _settled(rows[own])
    return rows


def with_noise_averaged(rows: Judgements) -> Judgements:
    """Marks the noise that hides a target in each frame, but not in the mean of its frames."""
    rows = rows.copy()
    noise = having(rows, Finding.NOISE)
    for track in np.unique(rows["track"][noise]):
        own = noise & (rows["track"] == track)
        leans = rows["lean"][own]
        # Noise that is the same in every frame is a single draw, however long it lasts.
        error = np.sqrt(leans.var() / len(leans) + max(1 - leans.var() / FRESH_VARIANCE, 0))
        if abs(leans.mean()) > LEANING * error:
            rows["finding"][own] = code(Finding.UNDER_NOISE)
    return rows


def _settled(rows: Judgements) -> np.ndarray:
    """One track's findings, with brief traces taken for ripple and lasting tints for masks."""
    frames, findings = rows["frame"], _with_echoes(rows)

    def near(among: np.ndarray) -> np.ndarray:
        """For each row, how many frames within `REACH` have a row `among` these."""
        marked = np.unique(frames[among])
        ends = np.searchsorted(marked, [frames - REACH, frames + REACH + 1])
        return np.asarray(ends[1] - ends[0])

    around, sides = near(np.ones(len(rows), bool)), _sides(rows)
    rare = near(rows["finding"] < _FILLED) < LASTING * around
    # However brief, a mask moves the fill's level. Ripple leaves it at black or white.
    pure = np.abs(rows["tint"]) < ripple_of(sides)
    by_chance = rare & ((findings == _TRACE) | ((findings == _FAINT) & (sides < TINY)))
    findings[by_chance] = np.where(pure[by_chance], _FILLED, _TRACE)
    findings[rare & pure & (sides < TINY) & having(rows, *PATTERNS)] = _FILLED
    tinted = _is_tinted(rows)
    lasting = near(tinted) >= np.maximum(MOSTLY * around, SEVERAL)
    findings[(rows["finding"] == _FILLED) & tinted & lasting] = _TRACE
    return findings


def _sides(rows: Judgements) -> np.ndarray:
    return np.asarray(rows["xywh"][:, 2:].min(axis=1))


def _is_tinted(rows: Judgements) -> np.ndarray:
    is_off_pure = rows["tint"] >= LASTING_RIPPLE * ripple_of(_sides(rows))
    return np.asarray(is_off_pure & ~having(rows, *PATTERNS))


def _with_echoes(rows: Judgements) -> np.ndarray:
    """One track's findings, with short faint runs beside a clear frame taken for its echo.

    A codec predicts a fill from the clear frame, and keeps a little of it for a moment. That frame
    fails the audit in any case. A track with no fill at all has no echoes: it is under a mask.
    """
    frames, findings = rows["frame"], np.array(rows["finding"])
    clear = frames[having(rows, Finding.VISIBLE, Finding.FEATURES) & (findings == _FILLED).any()]
    faint = np.unique(frames[findings == _FAINT])
    for run in np.split(faint, np.flatnonzero(np.diff(faint) > 1) + 1):
        if 0 < len(run) <= REACH and np.isin([run[0] - 1, run[-1] + 1], clear).any():
            findings[(findings == _FAINT) & np.isin(frames, run)] = code(Finding.ECHO)
    return findings
