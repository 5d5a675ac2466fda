"""What an evaluate result shows, in plain words."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from veilmeter.core.grouping import grouped
from veilmeter.filters.registry import why_no_cover
from veilmeter.metrics.registry import HIGH_DETAIL
from veilmeter.reporting.page import listed, rich
from veilmeter.reporting.sweep import candidates, overall_means, overall_rows
from veilmeter.reporting.tables import decimal
from veilmeter.results.evaluate import EvaluateResult, FilterMean, SummaryRow

#: From here on P is called high: halfway along its range.
HIGH = 0.5


def findings(result: EvaluateResult) -> Iterator[str]:
    rows, means = overall_rows(result), overall_means(result)
    usable = candidates(rows)
    # Blanking wins on P and loses on U by construction, so naming it would say nothing.
    compared = {row.filter for row in usable} - {"blank"}
    ranked = [mean for mean in means if mean.filter in compared] or means
    if ranked:
        yield from _ranking(ranked, [mean.filter for mean in means if mean not in ranked])
    yield from _surviving_detail([row for row in usable if row.filter in compared])
    yield from _misleading_protection(usable)
    for name in dict.fromkeys(row.filter for row in rows):
        if why := why_no_cover(name):
            yield rich("<b>{} {},</b> so it is never counted among the best trade-offs.", name, why)
    if thermal := [row for row in result.summary if row.origin == "thermal"]:
        yield _thermal(thermal)
    everywhere = {row.filter for row in rows}
    if partial := dict.fromkeys(r.filter for r in result.summary if r.filter not in everywhere):
        yield rich(
            "<b>The averages leave out {},</b> which only some sequences have. See the table of "
            "sequences, and each one's own plots.",
            listed(partial),
        )


def _thermal(rows: Sequence[SummaryRow]) -> str:
    plain, *refined = grouped(rows, lambda row: row.filter).values()

    def mean(chosen: Sequence[SummaryRow], score: str) -> str:
        return decimal(fmean(getattr(row, score) for row in chosen))

    return rich(
        "<b>A high P does not make thermal footage private.</b> It scores P = {} because heat and "
        "light have different histograms. Nawaz and colleagues saw recognisable features in "
        "thermal patches that scored high. Its U is {}{}. U depends on how well the cameras line "
        "up and on polarity: where a target is dark in one and bright in the other, a better fit "
        "lowers it.",
        mean(plain, "protection"),
        mean(plain, "utility"),
        f", and {mean(refined[0], 'utility')} with the alignment refined" if refined else "",
    )


def _ranking(means: Sequence[FilterMean], aside: Sequence[str]) -> Iterator[str]:
    if len(means) == 1:
        (only,) = means
        yield rich(
            "<b>{} scores P = {} for protection and U = {} for utility{}.</b> Both run up to 1: "
            "P rises as the target's colours change, and U falls as its structure is lost.",
            only.filter,
            decimal(only.protection),
            decimal(only.utility),
            f", averaged over {only.settings} settings" if only.settings > 1 else "",
        )
        return
    for score, symbol, claim in (
        ("protection", "P", "changes the targets' colours most"),
        ("utility", "U", "keeps the most structure"),
    ):
        first, *rest = sorted(means, key=lambda mean: -getattr(mean, score))
        best, second = (getattr(mean, f"{score}_interval") for mean in (first, rest[0]))
        tied = decimal(getattr(first, score)) == decimal(getattr(rest[0], score))
        close = tied or bool(best and second and best[0] <= second[1])
        yield rich(
            "<b>{} {}{}:</b> {} {} = {}{}, against {}{}.",
            first.filter,
            claim,
            f", but {rest[0].filter} is too close to call" if close else "",
            score,
            symbol,
            decimal(getattr(first, score)),
            " on average" if first.settings > 1 else "",
            listed(f"{decimal(getattr(mean, score))} for {mean.filter}" for mean in rest[:4]),
            rich(" (leaving aside {})", listed(aside)) if aside and score == "protection" else "",
        )


def _surviving_detail(rows: Sequence[SummaryRow]) -> Iterator[str]:
    strongest = [
        min(settings, key=lambda row: row.detail_max)
        for settings in grouped(rows, lambda row: row.filter).values()
    ]
    if exposed := [row for row in strongest if row.detail_max >= HIGH_DETAIL]:
        under = "{} under <code>{}</code>"
        yield rich(
            "<b>At every setting tried, {} {} some target with much of its detail.</b> "
            "Even at best, the worst box has D = {}, where 1 is untouched.",
            listed(row.filter for row in exposed),
            "leaves" if len(exposed) == 1 else "leave",
            listed(rich(under, decimal(row.detail_max), row.setting) for row in exposed),
        )
    elif strongest:
        least = min(strongest, key=lambda row: row.detail_max)
        yield rich(
            "<b>The least detail survives under <code>{}</code>,</b> short of blanking: the worst "
            "box has D = {}, where 1 is untouched. A low D does not prove anonymity.",
            least.setting,
            decimal(least.detail_max),
        )


def _misleading_protection(rows: Sequence[SummaryRow]) -> Iterator[str]:
    if fooled := [row for row in rows if row.protection >= HIGH and row.detail >= HIGH_DETAIL]:
        clearest = max(fooled, key=lambda row: min(row.protection, row.detail))
        yield rich(
            "<b>P is high where detail survives.</b> <code>{}</code> scores P = {}, yet D = {} on "
            "average: the colours changed, and much of what identifies a target did not.{}",
            clearest.setting,
            decimal(clearest.protection),
            decimal(clearest.detail),
            f" P is at least {HIGH} and D at least {HIGH_DETAIL} for {len(fooled)} settings."
            if fooled[1:]
            else "",
        )
