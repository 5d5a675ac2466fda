"""Turns a sequence's totals into the rows of the result."""

from collections.abc import Sequence
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import UNTRACKED
from veilmeter.core.grouping import grouped
from veilmeter.filters import Setting
from veilmeter.jobs.evaluate.sequence import ScoredSequence
from veilmeter.jobs.evaluate.totals import Totals
from veilmeter.metrics.registry import SCORES
from veilmeter.results.evaluate import (
    Anova,
    BoxSizes,
    FilterMean,
    SequenceInfo,
    SettingName,
    SummaryRow,
    Timeline,
    pooled,
)
from veilmeter.results.statistics import bootstrap_ratio, interval_of_mean, welch_anova


def column_names(sequence: ScoredSequence, settings: Sequence[Setting]) -> list[SettingName]:
    names = [
        SettingName(
            sequence=sequence.name,
            filter=setting.filter.name,
            setting=str(setting),
            intensity=setting.intensity,
            size=setting.native_size,
            share=setting.share,
            origin="filter",
        )
        for setting in settings
    ]
    return names + [
        SettingName(sequence=sequence.name, filter=each.name, setting=each.name, origin=each.origin)
        for each in sequence.partners
    ]


def columns_by_filter(names: list[SettingName]) -> dict[str, list[int]]:
    return grouped(range(len(names)), lambda column: names[column].filter)


def score_rows(
    totals: Totals, names: list[SettingName], settings: Sequence[Setting], seed: int
) -> tuple[list[SummaryRow], list[FilterMean]]:
    """A row for each setting and for each filter, leaving out those that scored no box."""
    intervals = None
    if totals.resampled:
        intervals = bootstrap_ratio(totals.units[..., :-1], totals.units[..., -1:], seed)

    def scores(column: int, own: list[int]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for place, score in enumerate(totals.scores):
            worst_cases = totals.worst[own, place] * totals.signs[place]
            fields[score.name] = float(totals.sum[column, place] / totals.count[column])
            fields[score.worst_name] = score.pooled(worst_cases.tolist())
            ends = None if intervals is None else intervals[:, column, place].tolist()
            fields[f"{score.name}_interval"] = ends
        return fields

    axes: dict[str, dict[str, Any]] = {
        str(each): {"parameter": each.axis, "value": each.axis_value} for each in settings
    }
    rows = [
        SummaryRow(**dict(name), **scores(column, [column]), **axes.get(name.setting, {}))
        for column, name in enumerate(names)
        if totals.count[column]
    ]
    means = [
        FilterMean(
            sequence=names[0].sequence, filter=name, settings=len(own), **scores(column, own)
        )
        for column, (name, own) in enumerate(columns_by_filter(names).items(), len(names))
        if totals.count[column]
    ]
    return rows, means


def cumulative_rows(means: list[FilterMean], sequences: int) -> list[FilterMean]:
    """The mean over sequences of each filter that was scored on all of them."""
    rows = []
    for name, own in grouped(means, lambda row: row.filter).items():
        if len(own) < sequences:
            continue
        fields = pooled(own, list(SCORES))
        for score in SCORES:
            ends = [getattr(row, f"{score.name}_interval") for row in own]
            if None not in ends:
                values = np.array([getattr(row, score.name) for row in own])
                fields[f"{score.name}_interval"] = interval_of_mean(values, np.array(ends))
        rows.append(FilterMean(filter=name, settings=own[0].settings, **fields))
    return rows


def sequence_info(
    sequence: ScoredSequence, totals: Totals, names: list[SettingName]
) -> SequenceInfo:
    targets, source = sequence.targets, sequence.targets.source
    filters = {
        name: column
        for column, name in enumerate(columns_by_filter(names), len(names))
        if totals.count[column]
    }
    return SequenceInfo(
        name=sequence.name,
        frames=len(source),
        frames_scored=len(totals.frames),
        width=source.sizes[0, 0],
        height=source.sizes[0, 1],
        fps=source.fps,
        boxes_from=targets.boxes_from,
        boxes=len(targets),
        boxes_ignored=targets.ignored,
        boxes_outside=targets.outside,
        tracks=(totals.tracks != UNTRACKED).sum(),
        box_sizes=BoxSizes(
            width=_spread(targets.sides[:, 0]),
            height=_spread(targets.sides[:, 1]),
            shorter_side=_spread(targets.sides.min(axis=1)),
        ),
        resampled=totals.resampled,
        anova=[_anova(totals, filters, at) for at, s in enumerate(SCORES) if s.worst_of == "frame"],
        timeline=_timeline(totals, filters),
        window=source.window,
        score_columns=[name.setting for name in names],
        partners={partner.name: partner.alignment for partner in sequence.partners},
    )


def _spread(values: NDArray[np.int64]) -> tuple[int, float, int]:
    return int(values.min()), float(np.median(values)), int(values.max())


def _anova(totals: Totals, filters: dict[str, int], place: int) -> Anova:
    varies = totals.highest[:, place] - totals.lowest[:, place] > 1e-5
    # Blank's scores differ between frames only by stray black pixels; they would swamp the test.
    tested = {
        name: column for name, column in filters.items() if varies[column] and name != "blank"
    }
    test: dict[str, Any] = {}
    if len(tested) >= 2:
        columns = list(tested.values())
        counts = totals.count[columns]
        means = totals.sum[columns, place] / counts
        variances = (totals.squares[columns, place] - counts * means**2) / (counts - 1)
        test = welch_anova(counts, means, np.maximum(variances, 1e-16))._asdict()
    left_out = [name for name in filters if name not in tested]
    return Anova(score=totals.scores[place].name, filters=list(tested), left_out=left_out, **test)


def _timeline(totals: Totals, filters: dict[str, int]) -> Timeline:
    frames = totals.timeline[..., -1:]
    means = totals.timeline[..., :-1] / np.where(frames > 0, frames, np.nan)
    steps = {"frame": means, "box": totals.worst_by_step * totals.signs}
    curves = {
        score.timeline_name: {
            name: [
                None if isnan(value) else round(value, 4)
                for value in steps[score.worst_of][:, column - totals.settings, place].tolist()
            ]
            for name, column in filters.items()
        }
        for place, score in enumerate(totals.scores)
    }
    return Timeline(frames=totals.frames[:: totals.frames_per_step].tolist(), **curves)
