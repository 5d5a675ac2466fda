"""Cuts a sequence's work into chunks, and scores one chunk."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.images import Image, to_grey
from veilmeter.execution import Arrays
from veilmeter.filters import Context, Need, Setting, needs_of
from veilmeter.jobs.evaluate.sequence import ScoredSequence
from veilmeter.metrics.original import Original
from veilmeter.metrics.registry import SCORES, measured
from veilmeter.pipeline.contexts import contexts
from veilmeter.pipeline.scored import ScoredBoxes
from veilmeter.pipeline.sweep import BoxScorer

# Work is counted in pixels scored; a core does about 2e8 a second.
SMALLEST_CHUNK, USUAL_CHUNK = 5e6, 1e8
MOST_CHUNKS = 20_000
#: What a call costs however small its box, and what decoding a pixel costs.
CALL_WORK, DECODE_WORK = 1500, 0.5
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
    first = {(s.filter, s.parameters, s.share, s.strength(0)): s for s in reversed(settings)}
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
        #: What filters keep from box to box, for each sequence.
        self._states: dict[int, dict[object, Any]] = {}

    def __call__(self, chunk: Chunk) -> Arrays:
        """Score a chunk as `scores`, which is (box, column, score) and NaN where unscored."""
        sequence = self._sequences[chunk.sequence]
        settings = self._settings[chunk.columns.start : chunk.columns.stop]
        targets, needs = sequence.targets, needs_of(settings)
        self._states = {chunk.sequence: (states := self._states.get(chunk.sequence, {}))}
        boxes: Iterable[Context]
        boxes = contexts(targets, chunk.rows, needs, run_seed=self._seed, states=states)
        if not needs & (Need.WHOLE_FRAME | Need.PREVIOUS_FRAME):  # too large to hold many
            with _turn_to_decode(targets, chunk.rows):
                boxes = list(boxes)
        scores = np.full((len(chunk.rows), len(chunk.columns), len(SCORES)), np.nan, np.float32)
        scorer, regions = BoxScorer(settings), []
        for context, row_scores in zip(boxes, scores, strict=True):
            row_scores[: len(settings)] = scorer.score(context)
            regions.append(context.region)
        for place, setting in enumerate(settings):
            if Need.SURROUNDINGS in setting.filter.needs:
                scores[targets.fill_their_frames(chunk.rows), place] = np.nan
        for place in range(len(settings), len(chunk.columns)):
            partner = sequence.partners[chunk.columns[place] - len(self._settings)]
            for row, patch in enumerate(partner.patches(chunk.rows)):
                if patch is not None:
                    scores[row, place] = _score_patch(regions[row], patch)
        return {"scores": scores}


def _turn_to_decode(targets: ScoredBoxes, rows: range) -> AbstractContextManager[object]:
    """A lock for decoding these rows.

    Chunks that start after one keyframe take turns, so that each goes on where the last stopped.
    They cut out all their regions first, and score them while the next chunk decodes.
    """
    keyframes = targets.source.keyframes
    if keyframes is None:
        return nullcontext()
    group = np.searchsorted(keyframes, targets.boxes.frame[rows.start], "right")
    return _DECODING[hash((targets.source.path, int(group))) % len(_DECODING)]


def _score_patch(region: Image, patch: Image) -> NDArray[np.float64]:
    if region.ndim != patch.ndim:
        region, patch = to_grey(region), to_grey(patch)
    scores: NDArray[np.float64] = measured(Original(region), patch[None])[0]
    return scores
