"""Sums the rows of one protected file into tracks, spans and scores."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED
from veilmeter.jobs.audit.judgements import KIND_NAMES, Judgements, states
from veilmeter.jobs.audit.judging import FINDINGS
from veilmeter.media import Source
from veilmeter.results.audit import Scored, Sighting, Span, Track


def scored(rows: Judgements) -> Scored:
    """P, U and D, averaged over each frame's boxes and then over the frames."""
    rows = rows[~np.isnan(rows["scores"][:, 0])]
    if not len(rows):
        return Scored()
    _, frame, boxes = np.unique(rows["frame"], return_inverse=True, return_counts=True)
    p, u, d = np.average(rows["scores"], axis=0, weights=1 / boxes[frame]).tolist()
    return Scored(protection=p, utility=u, detail=d, detail_max=float(rows["scores"][:, 2].max()))


def tracks_of(rows: Judgements, protected: Source) -> list[Track]:
    """Each track with its scores, and its runs of frames in one state."""
    # What the search found is one track for each kind.
    keys = np.c_[
        rows["searched"], np.where(rows["searched"], UNTRACKED, rows["track"]), rows["kind"]
    ]
    order = np.lexsort((rows["finding"], rows["frame"], *keys.T[::-1]))
    starts = np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1
    return [
        Track(
            track=_id_of(own[0]),
            kind=KIND_NAMES[own["kind"][0]],
            from_search=bool(own["searched"][0]),
            spans=list(_spans(own, protected)),
            **scored(own).model_dump(),
        )
        for own in np.split(rows[order], starts)
        if len(own)
    ]


def _id_of(row: np.void) -> int | None:
    return None if row["searched"] or row["track"] == UNTRACKED else int(row["track"])


def sightings(rows: Judgements, pairs: NDArray[np.int64]) -> list[Sighting]:
    return [
        Sighting(
            frame=row["frame"],
            corners=row["corners"].tolist(),
            original_frame=pairs[row["frame"]],
            xywh=row["xywh"].tolist(),
            kind=KIND_NAMES[row["kind"]],
            track=_id_of(row),
        )
        for row in rows
    ]


def _spans(rows: Judgements, protected: Source) -> Iterator[Span]:
    """One track's runs of frames in one state. Of several boxes in a frame, the worst counts."""
    rows = rows[np.unique(rows["frame"], return_index=True)[1]]
    breaks = np.flatnonzero((np.diff(rows["frame"]) > 1) | (np.diff(states(rows)) != 0)) + 1
    for a, b in pairwise([0, *breaks.tolist(), len(rows)]):
        first, last = int(rows["frame"][a]), int(rows["frame"][b - 1])
        finding = FINDINGS[np.bincount(rows["finding"][a:b]).argmax()]
        yield Span(
            first=first,
            last=last,
            start=time_of(protected, first),
            end=time_of(protected, last + 1),
            state=finding.state,
            reason=finding.reason,
            corners=rows["corners"][a].tolist(),
        )


def time_of(source: Source, frame: int) -> float | None:
    """When a frame begins; for the frame after the last, when the footage ends."""
    if source.times is None or source.fps is None:
        return None
    last = len(source) - 1
    return round(float(source.times[min(frame, last)]) + max(frame - last, 0) / source.fps, 3)
