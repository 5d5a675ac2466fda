"""Finds, for each track, the shift of its thermal boxes that best fits the visible edges."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED
from veilmeter.core.images import resized
from veilmeter.execution import Runner
from veilmeter.jobs.evaluate.thermal.view import ThermalView, cut_boxes
from veilmeter.pipeline.scored import ScoredBoxes
from veilmeter.vision.registration import edge_agreement

#: In thermal pixels: how far the search goes, and what is added around a box to show its outline.
REACH, CONTEXT = 10, 6
#: At most about this many boxes of a track are compared.
SAMPLES = 40
CHUNK_BOXES = 64
#: A fit must reach this agreement, and this many over the root of its pixels: small patches
#: agree by chance.
LEAST_AGREEMENT, CHANCE = 0.12, 7.0


def track_shifts(targets: ScoredBoxes, view: ThermalView, runner: Runner) -> NDArray[np.float64]:
    """Each target's shift in x and y, which its track shares. NaN where no clear fit was found."""
    track = targets.boxes.track
    own = np.where(track == UNTRACKED, np.arange(len(track)), -1)
    group = np.unique(np.column_stack([track, own]), axis=0, return_inverse=True)[1].ravel()
    rows = _samples(np.flatnonzero(view.seen), group)
    chunks = [rows[start : start + CHUNK_BOXES] for start in range(0, len(rows), CHUNK_BOXES)]
    results = runner.map(
        partial(_agreements, targets, view),
        chunks,
        label="Aligning",
        files=[*targets.source.files, *view.source.files],
    )
    sides = view.corners[rows, 2:] - view.corners[rows, :2] + 2 * CONTEXT
    counts, pixels = np.bincount(group[rows]), np.bincount(group[rows], sides.prod(axis=1))
    shifts, waiting = np.full((group.max() + 1, 2), np.nan), counts.copy()
    sums: dict[int, NDArray[np.float32]] = {}
    for chunk, surfaces in zip(chunks, results, strict=True):
        for each, surface in zip(group[chunk].tolist(), surfaces, strict=True):
            sums[each] = sums.get(each, 0) + surface
            waiting[each] -= 1
            if not waiting[each]:
                shifts[each] = _peak(sums.pop(each) / counts[each], pixels[each] / counts[each])
    return shifts[group]


def _samples(rows: NDArray[np.int64], group: NDArray[np.int64]) -> NDArray[np.int64]:
    """Rows spread evenly over each group."""
    rows = rows[np.argsort(group[rows], kind="stable")]
    runs = np.split(rows, np.flatnonzero(np.diff(group[rows])) + 1)
    return np.sort(np.concatenate([run[:: -(-len(run) // SAMPLES)] for run in runs]))


def _agreements(
    targets: ScoredBoxes, view: ThermalView, rows: NDArray[np.int64]
) -> list[NDArray[np.float32]]:
    sides = view.corners[rows, 2:] - view.corners[rows, :2]
    margins = np.round(CONTEXT * targets.sides[rows] / sides).astype(np.int64)
    visible = cut_boxes(targets.source, targets.boxes.frame[rows], targets.corners[rows], margins)
    return [
        edge_agreement(resized(patch, (width, height)), around)
        for patch, around, (width, height) in zip(
            visible, view.cuts(rows, CONTEXT + REACH), (sides + 2 * CONTEXT).tolist(), strict=True
        )
    ]


def _peak(surface: NDArray[np.floating], pixels: float) -> NDArray[np.float64]:
    shift = np.array(np.unravel_index(surface.argmax(), surface.shape)[::-1], np.float64) - REACH
    # At the edge of the search, the best fit probably lies beyond it.
    clear = surface.max() >= max(LEAST_AGREEMENT, CHANCE / pixels**0.5)
    return shift if clear and np.abs(shift).max() < REACH else np.full(2, np.nan)
