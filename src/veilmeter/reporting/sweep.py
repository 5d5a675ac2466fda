"""Views of an evaluate result's rows that its findings, plots and tables share."""

import re
from collections.abc import Callable, Iterable, Sequence

from veilmeter.core.grouping import grouped
from veilmeter.filters.registry import BUILT_IN, why_no_cover
from veilmeter.metrics.registry import CORE_SCORES
from veilmeter.results.evaluate import CUMULATIVE, EvaluateResult, FilterMean, SummaryRow, pooled
from veilmeter.results.faces import FacesRow

#: Begins the name of an axis that is a filter's own parameter.
PARAMETER = "parameter-"
LABELS = {score.name: score.label for score in CORE_SCORES}


def overall_rows(result: EvaluateResult) -> list[SummaryRow]:
    """A row for each setting that all sequences have, averaged. The worst D is that of any."""
    if len(result.sequences) == 1:
        return result.summary
    return [
        rows[0].model_copy(update=pooled(rows, result.measured))
        for rows in grouped(result.summary, lambda row: row.setting).values()
        if len(rows) == len(result.sequences)
    ]


def overall_means(result: EvaluateResult) -> list[FilterMean]:
    """A row for each filter that all sequences have."""
    return [row for row in result.means if len(result.sequences) == 1 or row.sequence == CUMULATIVE]


def strength(row: SummaryRow) -> tuple[str, float] | None:
    """The axis that a setting lies on and its place there; None if it has no strength."""
    if row.parameter and row.value is not None:
        return f"{PARAMETER}{row.parameter}", row.value
    if row.intensity is not None:
        return "intensity", row.intensity
    if row.share is not None:
        return "share", row.share * 100
    if row.size is not None:
        is_opacity = row.filter in BUILT_IN and BUILT_IN[row.filter].unit == "opacity"
        return "opacity" if is_opacity else "size", row.size
    return None


def curve_name(row: SummaryRow | FacesRow) -> str:
    """The filter, with all that stays fixed along the setting's axis."""
    rest = row.setting.removeprefix(row.filter)
    varied = rf":{re.escape(row.parameter)}=[^:]*" if row.parameter else "^[@=][^:]*"
    return row.filter + re.sub(varied, "", rest, count=1)


def candidates(rows: Iterable[SummaryRow]) -> list[SummaryRow]:
    """The rows that can be a good trade-off, without those that show the target whole."""
    return [row for row in rows if row.origin != "thermal" and not why_no_cover(row.filter)]


def best_trade_offs(
    rows: Sequence[SummaryRow], hidden: Callable[[SummaryRow], float]
) -> list[SummaryRow]:
    """The settings that no other beats on both `hidden` and U, the least useful first."""
    front: list[SummaryRow] = []
    for row in sorted(candidates(rows), key=lambda row: (-hidden(row), -row.utility)):
        if not front or row.utility > front[-1].utility:
            front.append(row)
    return front
