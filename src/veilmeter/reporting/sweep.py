"""Views of an evaluate result's rows that its findings, plots and tables share."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import TypeVar

from veilmeter.results.evaluate import CUMULATIVE, EvaluateResult, FilterMean, SummaryRow

Row = TypeVar("Row")
SCORES = {"protection": "Protection P", "utility": "Utility U", "detail": "Detail D"}
#: The field that holds each score's worst case.
WORST = {"protection": "protection_min", "utility": "utility_min", "detail": "detail_max"}


def grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def overall_rows(result: EvaluateResult) -> list[SummaryRow]:
    """A row for each setting that all sequences have, averaged. The worst D is that of any."""
    if len(result.sequences) == 1:
        return result.summary
    averaged = [*SCORES, "protection_min", "utility_min"]
    return [
        rows[0].model_copy(
            update={name: fmean(getattr(row, name) for row in rows) for name in averaged}
            | {f"{score}_interval": None for score in SCORES}
            | {"sequence": CUMULATIVE, "detail_max": max(row.detail_max for row in rows)}
        )
        for rows in grouped(result.summary, lambda row: row.setting).values()
        if len(rows) == len(result.sequences)
    ]


def overall_means(result: EvaluateResult) -> list[FilterMean]:
    """A row for each filter that all sequences have."""
    return [row for row in result.means if len(result.sequences) == 1 or row.sequence == CUMULATIVE]


def strength(row: SummaryRow) -> tuple[str, float] | None:
    """The axis that a setting lies on and its place there; None if it has no strength."""
    if row.intensity is not None:
        return "intensity", row.intensity
    if row.share is not None:
        return "share", row.share * 100
    if row.size is not None:
        return "opacity" if row.filter == "mask" else "size", row.size
    return None


def candidates(rows: Iterable[SummaryRow]) -> list[SummaryRow]:
    """Rows that can be a good trade-off: `perturb` and `thermal` still show the target whole."""
    return [row for row in rows if row.origin != "thermal" and row.filter != "perturb"]


def best_trade_offs(
    rows: Sequence[SummaryRow], hidden: Callable[[SummaryRow], float]
) -> list[SummaryRow]:
    """The settings that no other beats on both `hidden` and U, the least useful first."""
    front: list[SummaryRow] = []
    for row in sorted(candidates(rows), key=lambda row: (-hidden(row), -row.utility)):
        if not front or row.utility > front[-1].utility:
            front.append(row)
    return front
