"""The page of an evaluate result: Nawaz's figures and tables, with D beside P and U."""

import json
from collections.abc import Sequence

from veilmeter.core.errors import InputError
from veilmeter.core.grouping import grouped
from veilmeter.core.options.measuring import RecommendOptions
from veilmeter.jobs.recommend import recommend
from veilmeter.metrics.registry import HIGH_DETAIL, Score
from veilmeter.reporting import sweep_plots as plots
from veilmeter.reporting.figures import Panel
from veilmeter.reporting.figures import looks as looks_for
from veilmeter.reporting.page import Page, counted, listed, rich
from veilmeter.reporting.previews import draw_previews
from veilmeter.reporting.recommendation import draw_recommendation
from veilmeter.reporting.sweep import (
    PARAMETER,
    candidates,
    curve_name,
    overall_means,
    overall_rows,
    strength,
)
from veilmeter.reporting.sweep_findings import findings
from veilmeter.reporting.tables import MISSING, decimal, p_value
from veilmeter.results.base import Table
from veilmeter.results.evaluate import EvaluateResult, Scores, SequenceInfo, SummaryRow

#: Sequences past this many are in the tables and averages, but get no plots of their own.
PLOTTED_SEQUENCES = 12


def draw(result: EvaluateResult, page: Page) -> None:
    if not (result.sequences and result.summary and result.means):
        raise InputError("an evaluate result has no scores, so it is damaged. Run it again.")
    rows, sequences = overall_rows(result), result.sequences
    filters = grouped(result.summary, lambda row: row.filter)
    looks = looks_for([*filters, *map(curve_name, result.summary)])
    subject = sequences[0].name if len(sequences) == 1 else f"{len(sequences):,} sequences"
    page.title = f"Privacy filters on {subject}"
    page.subtitle = (
        f"{counted(len({row.setting for row in result.summary}), 'setting')} of "
        f"{counted(len(filters), 'filter')}, scored on "
        f"{counted(sum(sequence.boxes for sequence in sequences), 'box', 'boxes')} in "
        f"{counted(sum(sequence.frames_scored for sequence in sequences), 'frame')}"
    )
    advice = recommend(result, RecommendOptions())
    if len(sequences) > 1 and advice.trade_off:
        advice.reasons.append("These are the worst sequence's scores; those below are averages.")
    draw_recommendation(page, advice)
    page.section("What was found")
    page.findings(findings(result))
    page.facts((score.label, score.meaning) for score in result.measured)
    if rows:
        _strengths(page, result, rows, looks)
    _trade_offs(page, rows, looks)
    sides = sorted(sequence.box_sizes.shorter_side[1] for sequence in sequences)
    draw_previews(page, rows, round(sides[len(sides) // 2]))
    _each_sequence(page, result, looks)
    _tables(page, result, rows)
    _footage(page, sequences)


def _strengths(
    page: Page, result: EvaluateResult, rows: Sequence[SummaryRow], looks: plots.Looks
) -> None:
    sequences = len(result.sequences)
    page.section("Scores by setting")
    averaged = (
        f" Averaged over {sequences} sequences; the worst D is the worst in any of them."
        if sequences > 1
        else ""
    )
    has_intervals = any(row.protection_interval for row in rows)
    axes = plots.swept_axes(rows)
    for axis in axes:
        panels = {
            f"{score.name}-by-{axis}{'-worst' * worst}": plots.against_strength(
                rows, axis, score, looks, worst=worst
            )
            for score in result.measured
            for worst in (False, True)
        }
        page.figure(
            panels,
            f"Each score against {axis.removeprefix(PARAMETER)}: the mean over frames, and the "
            f"worst case.{averaged}"
            + " Bands are 95% intervals." * has_intervals
            + " Dashed lines have no strength to vary." * any(not strength(row) for row in rows),
        )
    loose = [row for row in rows if not axes or ((at := strength(row)) and at[0] not in axes)]
    if loose:
        page.figure(
            {
                f"{score.name}-by-setting": plots.by_setting(loose, score, looks)
                for score in result.measured
            },
            f"Each setting's mean and worst case.{averaged}"
            + " Bars are 95% intervals." * has_intervals,
        )


def _trade_offs(page: Page, rows: Sequence[SummaryRow], looks: plots.Looks) -> None:
    if len(rows) < 2:
        return
    page.section("Trade-offs")
    page.figure(
        {
            "utility-against-protection": plots.trade_off(rows, "protection", looks),
            "utility-against-detail": plots.trade_off(rows, "detail_max", looks),
        },
        "A point for each setting; up and to the right is better. The line joins the best "
        "trade-offs, which no other setting beats on both scores, and a few of them are named.",
    )
    usable = candidates(rows)
    limits = {
        f"P \N{GREATER-THAN OR EQUAL TO} {least}": [r for r in usable if r.protection >= least]
        for least in (0.25, 0.5, 0.75)
    } | {
        f"Worst D \N{LESS-THAN OR EQUAL TO} {most}": [r for r in usable if r.detail_max <= most]
        for most in (0.8, HIGH_DETAIL, 0.1)
    }
    lines = []
    for limit, within in limits.items():
        if best := max(within, key=lambda row: row.utility, default=None):
            scores = best.protection, best.utility, best.detail_max
            lines.append([limit, best.setting, *map(decimal, scores)])
    if lines:
        header = ["Limit", "Setting", "P", "U", "Worst D"]
        title = "The most useful setting within each limit. None is tested against recognition."
        page.table(Table(header, lines, title), "trade-offs")


def _each_sequence(page: Page, result: EvaluateResult, looks: plots.Looks) -> None:
    over_time = "Scores over time, averaged over each filter's settings. Gaps have no box."

    def timelines(sequence: SequenceInfo, prefix: str) -> dict[str, Panel]:
        return {
            f"{prefix}{score.name}-over-time": plots.over_time(sequence.timeline, score, looks)
            for score in result.measured
            if len(sequence.timeline.frames) > 1
        }

    if len(result.sequences) == 1:
        if panels := timelines(result.sequences[0], ""):
            page.section("Over time")
            page.figure(panels, over_time)
        return
    page.section("Each sequence", "Open a sequence to see its plots, or to have them printed.")
    by_sequence = grouped(result.summary, lambda row: row.sequence)
    for number, sequence in enumerate(result.sequences[:PLOTTED_SEQUENCES], 1):
        rows, prefix = by_sequence.get(sequence.name, []), f"sequence{number}-"
        curves = {
            f"{prefix}{score.name}-by-{axis}": plots.against_strength(rows, axis, score, looks)
            for axis in plots.swept_axes(rows)
            for score in result.measured
        }
        with page.folded(sequence.name):
            if curves:
                page.figure(curves, f"Mean scores on {sequence.name}, with 95% intervals if any.")
            if panels := timelines(sequence, prefix):
                page.figure(panels, over_time)
            page.table(_settings_table(rows, result.measured, f"Every setting on {sequence.name}."))
    if more := result.sequences[PLOTTED_SEQUENCES:]:
        page.text(f"The tables and summary.csv hold the other {counted(len(more), 'sequence')}.")


def _score_header(measured: Sequence[Score]) -> list[str]:
    return [f"{worst}{score.symbol}" for worst in ("", "Worst ") for score in measured]


def _score_cells(row: Scores, measured: Sequence[Score], *, intervals: bool = True) -> list[str]:
    return [
        decimal(getattr(row, s.name), getattr(row, f"{s.name}_interval") if intervals else None)
        for s in measured
    ] + [decimal(getattr(row, score.worst_name)) for score in measured]


def _settings_table(rows: Sequence[SummaryRow], measured: Sequence[Score], title: str) -> Table:
    lines = [[row.setting, *_score_cells(row, measured, intervals=False)] for row in rows]
    return Table(["Setting", *_score_header(measured)], lines, title)


def _tables(page: Page, result: EvaluateResult, rows: Sequence[SummaryRow]) -> None:
    page.section("Tables")
    several = len(result.sequences) > 1
    means = overall_means(result)
    methods = sorted({sequence.resampled for sequence in result.sequences if sequence.resampled})
    page.table(
        Table(
            ["Filter", "Settings", *_score_header(result.measured)],
            [
                [mean.filter, str(mean.settings), *_score_cells(mean, result.measured)]
                for mean in means
            ],
            f"Scores averaged over each filter's settings{' and the sequences' * several}.",
        ),
        "scores",
        note="Worst P and U average each setting's worst frame; worst D is the highest of any box. "
        + (
            f"Brackets hold 95% intervals, from a bootstrap over {' or '.join(methods)}."
            if methods
            else "There are no intervals: the footage is too short to resample."
        ),
    )
    if several:
        names = list(grouped(result.means, lambda mean: mean.filter))
        lines = []
        for sequence, group in grouped(result.means, lambda mean: mean.sequence).items():
            cells = {m.filter: f"{decimal(m.protection)} / {decimal(m.utility)}" for m in group}
            lines.append([sequence, *(cells.get(name, MISSING) for name in names)])
        title = "Mean protection / mean utility of each filter on each sequence."
        page.table(Table(["Sequence", *names], lines, title), "sequences")
    _anova(page, result)
    if len(rows) > len(means):
        with page.folded(f"All {len(rows):,} settings"):
            page.table(
                _settings_table(
                    rows, result.measured, "Every setting. summary.csv adds the intervals."
                )
            )


def _anova(page: Page, result: EvaluateResult) -> None:
    labels = {score.name: score.label for score in result.measured}
    tests = [(s.name, test) for s in result.sequences for test in s.anova if test.f is not None]
    if not tests:
        return
    lines = [
        [
            name,
            labels.get(test.score, test.score),
            str(len(test.filters)),
            decimal(test.f, digits=1),
            f"{decimal(test.df_between, digits=0)}, {decimal(test.df_within, digits=1)}",
            p_value(test.p_value),
        ]
        for name, test in tests
    ]
    left_out = sorted({name for _, test in tests for name in test.left_out})
    page.table(
        Table(
            ["Sequence", "Score", "Filters", "F", "df", "p"],
            lines,
            "Welch's ANOVA: do the filters' mean scores differ?",
        ),
        "anova",
        note=rich(
            "The samples are frames, as in the paper. Neighbouring frames are not independent, so "
            "p is too small: trust the intervals.{}",
            rich(" Left out for never varying: {}.", listed(left_out)) if left_out else "",
        ),
    )


def _footage(page: Page, sequences: Sequence[SequenceInfo]) -> None:
    page.section("The footage")
    times = "\N{MULTIPLICATION SIGN}"
    lines = [
        [
            s.name,
            f"{s.width}{times}{s.height}",
            f"{s.frames_scored:,} / {s.frames:,}",
            f"{s.boxes:,}",
            f"{s.boxes_ignored + s.boxes_outside:,}",
            f"{s.tracks:,}",
            f"{s.box_sizes.width[1]:.0f}{times}{s.box_sizes.height[1]:.0f}",
            s.boxes_from,
        ]
        for s in sequences
    ]
    header = ["Sequence", "Size", "Frames scored", "Boxes", "Skipped", "Tracks", "Median box"]
    page.table(
        Table([*header, "Boxes from"], lines, "What was scored."),
        "footage",
        note="Skipped boxes are flagged as ignored, or have no pixel in the frame.",
    )
    remarks = [
        (f"{s.name} with {name}", "; ".join(_remark(*item) for item in lining_up.items()))
        for s in sequences
        for name, lining_up in s.partners.items()
        if lining_up
    ] + [
        (s.name, f"16-bit values from {s.window[0]} to {s.window[1]} became 0 to 255")
        for s in sequences
        if s.window
    ]
    if remarks:
        page.facts(remarks)


def _remark(name: str, value: object) -> str:
    return f"{name.replace('_', ' ')}: {value if isinstance(value, str) else json.dumps(value)}"
