"""Runs the sweep's chunks and gathers their scores into a result."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.execution import Runner, fingerprint
from veilmeter.filters import Setting, needs_of
from veilmeter.filters.settings import check_names
from veilmeter.jobs.evaluate import summary
from veilmeter.jobs.evaluate.chunks import Chunk, ChunkScorer, plan_chunks
from veilmeter.jobs.evaluate.sequence import ScoredSequence
from veilmeter.jobs.evaluate.totals import Totals
from veilmeter.metrics import DETAIL_VERSION
from veilmeter.metrics.registry import SCORES
from veilmeter.pipeline.contexts import runner_for
from veilmeter.pipeline.inputs import describe_input, settings_identity, source_identity
from veilmeter.results.evaluate import EvaluateResult, SettingName


def evaluate_sequences(
    sequences: Sequence[ScoredSequence],
    settings: Sequence[Setting],
    runner: Runner,
    folder: Path,
    *,
    seed: int = 0,
    per_box: bool = False,
) -> EvaluateResult:
    """Score every setting and partner. Frame, track and box scores go to files in `folder`."""
    for sequence in sequences:
        check_names(settings, (partner.name for partner in sequence.partners))
    chunks = [c for i, s in enumerate(sequences) for c in plan_chunks(i, s, settings)]
    keys = [_sequence_key(sequence, settings, seed) for sequence in sequences]

    def key(chunk: Chunk) -> str | None:
        identity = settings_identity(settings[chunk.columns.start : chunk.columns.stop])
        if identity is None:
            return None
        return fingerprint(keys[chunk.sequence], chunk.rows, chunk.columns, identity)

    sources = [s.targets.source for s in sequences]
    sources += [partner.source for s in sequences for partner in s.partners]
    scored = runner_for(needs_of(settings), runner).resumable(
        ChunkScorer(sequences, settings, seed),
        chunks,
        key,
        label="Scoring",
        weights=[chunk.work for chunk in chunks],
        files=[file for source in sources for file in source.files],
    )
    sources = list(dict.fromkeys(sources))
    box_files = [s.targets.boxes.path for s in sequences if s.targets.boxes.path]
    result = EvaluateResult(
        detail_version=DETAIL_VERSION,
        settings={"filters": [str(setting) for setting in settings], "seed": seed},
        inputs=[*map(describe_input, sources), *map(describe_input, box_files)],
        measured=list(SCORES),
        sequences=[],
        summary=[],
        means=[],
    )
    finished = zip(chunks, scored, strict=True)
    for index, own in groupby(finished, lambda pair: pair[0].sequence):
        sequence = sequences[index]
        names = summary.column_names(sequence, settings)
        filters = list(summary.columns_by_filter(names).values())
        totals = Totals(sequence.targets, filters, folder, index, per_box)
        for _, parts in groupby(own, lambda pair: pair[0].rows):
            totals.add(np.hstack([part["scores"] for _, part in parts]))
        rows, means = summary.score_rows(totals, names, settings, seed)
        if not rows:
            raise InputError(
                f"nothing could be scored. {' '.join(_notes(sequence, totals, names))}"
            )
        result.summary += rows
        result.means += means
        result.sequences.append(summary.sequence_info(sequence, totals, names))
        result.notes += _notes(sequence, totals, names)
    if len(sequences) > 1:
        result.means += summary.cumulative_rows(result.means, len(sequences))
    result.attach(folder)
    return result


def _sequence_key(sequence: ScoredSequence, settings: Sequence[Setting], seed: int) -> str:
    targets = sequence.targets
    return fingerprint(
        "evaluate",
        DETAIL_VERSION,
        [score.name for score in SCORES],
        source_identity(targets.source),
        (targets.boxes.frame, targets.boxes.track, targets.corners),
        [(source_identity(partner.source), partner.identity()) for partner in sequence.partners],
        len(settings),
        seed,
    )


def _notes(sequence: ScoredSequence, totals: Totals, names: list[SettingName]) -> Iterator[str]:
    targets = sequence.targets
    yield from targets.source.notes
    if targets.outside:
        yield f"{sequence.name}: {targets.outside} of the boxes had no pixel in the frame."
    for name, unscored in zip(names, totals.unscored_boxes, strict=False):
        if unscored and name.origin == "filter":
            yield (
                f"{sequence.name}: {name.filter} was skipped on {unscored} of {len(targets)} "
                "boxes, which fill their frame and so have no surroundings."
            )
    for partner in sequence.partners:
        yield from partner.notes
