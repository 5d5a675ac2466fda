"""Cuts a sequence's work into chunks, and scores one chunk."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import pairwise
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, to_grey
from veilmeter.execution import Arrays, stop_if_cancelled
from veilmeter.filters import Setting, Target, cut_target
from veilmeter.filters.perturb import Perturb
from veilmeter.jobs.evaluate.sequence import ScoredSequence
from veilmeter.metrics.original import Original
from veilmeter.pipeline.scored import ScoredBoxes
from veilmeter.pipeline.sweep import Sweep

# Work is counted in pixels scored; a core does about 2e8 a second.
SMALLEST_CHUNK, USUAL_CHUNK = 5e6, 1e8
MOST_CHUNKS = 20_000
#: What a call costs however small its box, and what decoding a pixel costs.
CALL_WORK, DECODE_WORK = 1500, 0.5
#: Converting one box on its own costs as much as this many more pixels.
BOX_CONVERSION = 30_000
#: A chunk holds its regions, and their scores, in memory.
CHUNK_PIXELS, CHUNK_SCORES = 2**22, 2**20
_DECODING = [Lock() for _ in range(256)]


@dataclass(frozen=True)
class Chunk:
    """Some boxes of a sequence, and some of its columns: the settings, then the partners."""

    sequence: int
    rows: range
    columns: range
    work: float


def plan_chunks(index: int, sequence: ScoredSequence, settings: Sequence[Setting]) -> list[Chunk]:
    """Chunks of about equal work, in row order. They depend on the input alone."""
    targets, source = sequence.targets, sequence.targets.source
    costs = np.append(_costs(settings), np.ones(len(sequence.partners)))
    pixels = targets.sides.prod(axis=1) + CALL_WORK
    frame_work = DECODE_WORK * source.sizes.prod(axis=1).mean() * (1 + len(sequence.partners))
    work = pixels * costs.sum() + frame_work * (np.diff(targets.boxes.frame, prepend=-1) > 0)
    # A chunk may have to decode from the last keyframe, so it should outweigh that.
    seek = frame_work * (1 if source.keyframes is None else len(source) / len(source.keyframes))
    total = work.sum()
    budget = max(min(max(USUAL_CHUNK, 3 * seek), total / 16), SMALLEST_CHUNK, total / MOST_CHUNKS)
    load = np.maximum(work / budget, np.maximum(pixels / CHUNK_PIXELS, len(costs) / CHUNK_SCORES))
    chunks = []
    for rows in _runs(load):
        weight = work[rows.start : rows.stop].sum()
        # One large box is shared out by its settings.
        shared = weight > 2 * budget
        parts = _runs(costs / costs.sum() * weight / budget) if shared else [range(len(costs))]
        chunks += [Chunk(index, rows, columns, weight / len(parts)) for columns in parts]
    return chunks


def _costs(settings: Sequence[Setting]) -> NDArray[np.float64]:
    """Each setting's work per pixel. Repeating a picture costs nothing."""
    first = {(s.filter, s.share, s.strength(0)): s for s in reversed(settings)}
    distinct = set(first.values())
    return np.array([s.filter.cost * (s in distinct) for s in settings])


def _runs(loads: NDArray[np.float64]) -> list[range]:
    """Consecutive runs that each carry about 1. An item of 1 or more stands alone."""
    start = np.floor(np.cumsum(loads) - loads)
    cuts = (np.diff(start) > 0) & (loads[1:] > 0) | (loads[1:] >= 1)
    return [
        range(*ends) for ends in pairwise([0, *(np.flatnonzero(cuts) + 1).tolist(), len(loads)])
    ]


class ChunkScorer:
    """The chunk function of `evaluate`, on threads and on a cluster alike."""

    def __init__(
        self, sequences: Sequence[ScoredSequence], settings: Sequence[Setting], seed: int
    ) -> None:
        self._sequences, self._settings, self._seed = sequences, settings, seed

    def __call__(self, chunk: Chunk) -> Arrays:
        """`scores` is (box, column, score). NaN marks what could not be scored."""
        sequence = self._sequences[chunk.sequence]
        settings = self._settings[chunk.columns.start : chunk.columns.stop]
        with _turn_to_decode(sequence.targets, chunk.rows):
            targets = _cut(sequence.targets, chunk.rows, settings, self._seed)
        scores = np.full((len(targets), len(chunk.columns), 3), np.nan, np.float32)
        if settings:
            sweep = Sweep(settings)
            for target, row_scores in zip(targets, scores, strict=True):
                row_scores[: len(settings)] = sweep.score(target)
        for place, setting in enumerate(settings):
            if isinstance(setting.filter, Perturb):
                scores[sequence.targets.fill_their_frames(chunk.rows), place] = np.nan
        for place in range(len(settings), len(chunk.columns)):
            partner = sequence.partners[chunk.columns[place] - len(self._settings)]
            for row, patch in enumerate(partner.patches(chunk.rows)):
                if patch is not None:
                    scores[row, place] = _score_patch(targets[row].region, patch)
        return {"scores": scores}


def _turn_to_decode(targets: ScoredBoxes, rows: range) -> AbstractContextManager[object]:
    """Chunks that start after one keyframe take turns, so that each goes on where the last stopped.

    They cut out all their regions first, and score them while the next chunk decodes.
    """
    keyframes = targets.source.keyframes
    if keyframes is None:
        return nullcontext()
    group = np.searchsorted(keyframes, targets.boxes.frame[rows.start], "right")
    return _DECODING[hash((targets.source.path, int(group))) % len(_DECODING)]


def _cut(targets: ScoredBoxes, rows: range, settings: Sequence[Setting], seed: int) -> list[Target]:
    frames, tracks = targets.boxes.frame[rows].tolist(), targets.boxes.track[rows].tolist()
    corners, whole = targets.corners[rows], targets.source.sizes[np.unique(frames)].prod(1).sum()
    # Converting only the boxes to RGB pays where they are few, and perturb looks beyond them.
    few = ((corners[:, 2:] - corners[:, :2]).prod(axis=1) + BOX_CONVERSION).sum() < whole
    if not few or any(isinstance(setting.filter, Perturb) for setting in settings):
        images = (image for _, image in targets.frames_of(rows))
        places = zip(images, corners.tolist(), frames, tracks, strict=True)
        return [cut_target(image, box, settings, f, t, seed) for image, box, f, t in places]
    cut, regions = [], targets.source.regions(frames, corners)
    for region, frame, track in zip(regions, frames, tracks, strict=True):
        stop_if_cancelled()
        cut.append(Target(np.ascontiguousarray(region), frame, track, seed))
    return cut


def _score_patch(region: Image, patch: Image) -> NDArray[np.float64]:
    if region.ndim != patch.ndim:
        region, patch = to_grey(region), to_grey(patch)
    scores: NDArray[np.float64] = Original(region).scores(patch[None])[0]
    return scores
