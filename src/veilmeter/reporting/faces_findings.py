"""What a faces result shows, in plain words."""

from collections.abc import Iterator

from veilmeter.reporting.page import counted, listed, rich
from veilmeter.reporting.sweep_findings import HIGH
from veilmeter.reporting.tables import decimal
from veilmeter.results.faces import FacesResult, FacesRow


def findings(result: FacesResult) -> Iterator[str]:
    clear, *rows = result.summary
    if result.has_surroundings:
        yield rich(
            "<b>With every face blacked out, the published risk is {}.</b> That is what hair, "
            "clothes and setting give away, and no filter of the face can lower it.",
            decimal(result.risk_surroundings, result.risk_surroundings_interval),
        )
    if fooled := misleading(result):
        yield rich(
            "<b>P is high where identity survives.</b> <code>{}</code> scores P = {}, yet {} "
            "names {:.0%} of the {}{}.{}",
            fooled[0].setting,
            decimal(fooled[0].protection),
            _attack(fooled[0]),
            fooled[0].risk,
            result.subject,
            clear.mark,
            f" P is at least {HIGH} and the risk at least half the clear level for "
            f"{counted(len(fooled), 'setting')}."
            if fooled[1:]
            else "",
        )
    yield rich(
        "<b>Clear, {:.0%} of the {} are named{},</b> by {}. A blind guess names {:.1%}.",
        clear.risk,
        result.subject,
        clear.mark,
        clear.best_attack.recognizer,
        result.chance,
    )
    gap = max(rows, key=lambda row: row.risk - row.best_of("naive"), default=clear)
    if gap.risk_interval[0] > gap.best_of("naive"):
        yield rich(
            "<b>Knowing the filter helps.</b> Under <code>{}</code> a naive attacker names "
            "{:.0%}, and {} names {:.0%}{}.",
            gap.setting,
            gap.best_of("naive"),
            _attack(gap),
            gap.risk,
            clear.mark,
        )
    if tools := sorted((r for r in rows if r.origin == "protected"), key=lambda row: row.risk):
        ranked = (
            f"{r.setting} has "
            + f"published risk {r.published_text()} and " * result.has_surroundings
            + f"risk {r.risk_text()} at U = {decimal(r.utility)}"
            for r in tools
        )
        yield rich("<b>Other tools' output:</b> {}.", listed(ranked))


def misleading(result: FacesResult) -> list[FacesRow]:
    """The settings whose P is high though identity survives, the worst first."""
    fooled = [
        row
        for row in result.summary
        if row.protection >= HIGH
        and row.risk >= result.clear.risk / 2
        and row.risk_interval[0] > result.chance
    ]
    return sorted(fooled, key=lambda row: -min(row.protection, row.risk))


def _attack(row: FacesRow) -> str:
    return f"the {row.best_attack.attacker} attacker with {row.best_attack.recognizer}"
