"""Do the scores of `evaluate` rank filters as the face tests do? After Nawaz, section 4.3."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from veilmeter.reporting.agreement import agreement_table, agreement_words
from veilmeter.reporting.figures import Panel, label, looks
from veilmeter.reporting.page import Page, counted
from veilmeter.reporting.sweep import LABELS, grouped, overall_rows
from veilmeter.reporting.tables import decimal
from veilmeter.results.base import Table
from veilmeter.results.evaluate import EvaluateResult, SummaryRow
from veilmeter.results.faces import CLASSICAL_ONLY, FacesResult, FacesRow
from veilmeter.results.opinions import agreement
from veilmeter.results.study import Agreement

Pair = tuple[SummaryRow, FacesRow]


class _Expectation(NamedTuple):
    score: str
    measure: str
    expected_sign: Literal[1, -1]


#: The paper's two, then the scores against attackers who know the filter.
_COMPARISONS = [
    _Expectation("protection", "naive recognition", -1),
    _Expectation("utility", "detection", 1),
    _Expectation("protection", "risk", -1),
    _Expectation("detail", "risk", 1),
]
_MEASURES: dict[str, Callable[[FacesRow], float]] = {
    "naive recognition": lambda row: fmean(
        [attack.rank1 for attack in row.recognition if attack.attacker == "naive"] or [row.risk]
    ),
    "detection": lambda row: row.detection,
    "risk": lambda row: row.risk,
}


def shared_settings(scored: EvaluateResult, faces: FacesResult) -> list[Pair]:
    """The settings that both measured. `pixelate@50` is `pixelate=20`."""
    rows = overall_rows(scored)
    by_size = {f"{row.filter}={row.size:g}": row for row in rows if row.size is not None}
    by_text = by_size | {row.setting: row for row in rows}
    return [
        (by_text[row.setting], row)
        for row in faces.summary
        if row.setting in by_text and by_text[row.setting].origin == row.origin
    ]


def compare(pairs: Sequence[Pair], mark: str = "") -> Iterator[Agreement]:
    levels = {"filters": list(grouped(pairs, lambda pair: pair[1].filter).values())}
    if len(pairs) > len(levels["filters"]):
        levels["settings"] = [[pair] for pair in pairs]
    for over, groups in levels.items():
        for score, measure, sign in _COMPARISONS:
            yield agreement(
                (LABELS[score][-1], [fmean(getattr(a, score) for a, _ in g) for g in groups]),
                (
                    _named(measure, mark),
                    [fmean(_MEASURES[measure](b) for _, b in g) for g in groups],
                ),
                over,
                sign,
            )


def _named(measure: str, mark: str) -> str:
    return measure + mark * (measure == "risk")


def draw(scored: EvaluateResult, faces: FacesResult, page: Page) -> None:
    pairs = shared_settings(scored, faces)
    by_filter = grouped(pairs, lambda pair: pair[1].filter)
    mark = f" ({CLASSICAL_ONLY})" * faces.clear.classical_only
    page.title = "Do the scores agree with the face tests?"
    page.subtitle = (
        f"{counted(len(pairs), 'setting')} of {counted(len(by_filter), 'filter')}, scored on "
        f"{scored.sequences[0].name}{' and others' * (len(scored.sequences) > 1)} and tested on "
        f"{faces.face_set.name}"
    )
    page.section("The rankings")
    tests = list(compare(pairs, mark))
    told = [
        test for test in tests if test.over == ("filters" if len(by_filter) > 2 else "settings")
    ]
    page.findings(line for test in told for line in agreement_words(test, test.first, test.second))
    if len(by_filter) < 3:
        page.text(
            "Ranking needs at least three filters, or settings, that both runs measured. "
            "Give evaluate and faces the same --filters."
        )
    if not pairs:
        return
    styles = looks(by_filter)
    panels = {}
    for score, measure, _ in _COMPARISONS:
        name = _named(measure, mark).capitalize()
        panel = Panel(f"{measure.capitalize()} against {score}", LABELS[score], name)
        for filter_name, group in by_filter.items():
            x = [getattr(row, score) for row, _ in group]
            y = [_MEASURES[measure](row) for _, row in group]
            panel.curve(label(filter_name), styles[filter_name], x, y, linestyle="", markevery=None)
        panel.unit_range()
        panel.axes.set_xlim(min(0, *(getattr(row, score) for row, _ in pairs)) - 0.04, 1.04)
        panels[f"{measure.replace(' ', '-')}-against-{score}"] = panel
    page.figure(
        panels,
        "A point for each shared setting. Naive recognition is the recognisers' mean rank-1 with a "
        "clear gallery, as in the paper; risk is the best attack's. A size in pixels is comparable "
        "only if the targets of both runs are about as large.",
    )
    lines = [
        [
            name,
            str(len(group)),
            *(decimal(fmean(getattr(row, score) for row, _ in group)) for score in LABELS),
            *(decimal(fmean(value(row) for _, row in group)) for value in _MEASURES.values()),
        ]
        for name, group in by_filter.items()
    ]
    header = [
        "Filter",
        "Settings",
        "P",
        "U",
        "D",
        *(_named(m, mark).capitalize() for m in _MEASURES),
    ]
    page.table(Table(header, lines, "Each filter's means over the shared settings."), "filters")
    agreement_table(page, tests, "Rank correlation of the scores with the face tests.")
