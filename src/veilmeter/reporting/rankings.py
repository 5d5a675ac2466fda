"""Do the scores of `evaluate` rank filters as the face tests do? After Nawaz, section 4.3."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Literal

from veilmeter.core.grouping import grouped
from veilmeter.reporting.agreement import agreement_table, agreement_words
from veilmeter.reporting.figures import Panel, looks
from veilmeter.reporting.page import Page, counted
from veilmeter.reporting.sweep import LABELS, overall_rows
from veilmeter.reporting.tables import decimal
from veilmeter.results.base import Table
from veilmeter.results.evaluate import EvaluateResult, SummaryRow
from veilmeter.results.faces import FacesResult, FacesRow
from veilmeter.results.opinions import agreement
from veilmeter.results.study import Agreement

Pair = tuple[SummaryRow, FacesRow]


#: A score, a face test, and whether they should rise together. The first two are the paper's.
_COMPARISONS: list[tuple[str, str, Literal[1, -1]]] = [
    ("protection", "naive recognition", -1),
    ("utility", "detection", 1),
    ("protection", "risk", -1),
    ("detail", "risk", 1),
]
_MEASURES: dict[str, Callable[[FacesRow], float]] = {
    "naive recognition": lambda row: fmean(
        [attack.rank1 for attack in row.recognition if attack.attacker == "naive"] or [row.risk]
    ),
    "detection": lambda row: row.detection or 0,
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
    mark = faces.clear.mark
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
        points = {
            filter_name: [(getattr(a, score), _MEASURES[measure](b)) for a, b in group]
            for filter_name, group in by_filter.items()
        }
        panel.scatter(points, styles)
        panel.unit_range()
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
    measures = (_named(measure, mark).capitalize() for measure in _MEASURES)
    header = ["Filter", "Settings", "P", "U", "D", *measures]
    page.table(Table(header, lines, "Each filter's means over the shared settings."), "filters")
    agreement_table(page, tests, "Rank correlation of the scores with the face tests.")
