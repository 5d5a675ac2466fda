"""Shows how well two rankings agree."""

from collections.abc import Iterator, Sequence

from veilmeter.reporting.page import Page, rich
from veilmeter.reporting.tables import decimal, p_value
from veilmeter.results.base import Table
from veilmeter.results.study import Agreement

_RHO = "\N{GREEK SMALL LETTER RHO}"
_AGREEMENT = [
    (0.999, "fully agree"),
    (0.7, "mostly agree"),
    (0.3, "partly agree"),
    (-2, "do not agree"),
]


def agreement_words(test: Agreement, first: str, second: str) -> Iterator[str]:
    """A finding, if the rankings could be compared. It never calls chance agreement evidence."""
    if test.rho is None or test.p_value is None:
        return
    strength = test.rho * test.expected_sign
    how = next(words for least, words in _AGREEMENT if strength >= least)
    luck = ", but that may be chance" * (strength >= _AGREEMENT[2][0] and test.p_value > 0.05)
    yield rich(
        "<b>{} and {} {} on the order of the {} {}{}:</b> Spearman's {} = {}, p {}.",
        first,
        second,
        how,
        test.items,
        test.over,
        luck,
        _RHO,
        decimal(test.rho),
        p_value(test.p_value) if test.p_value < 0.001 else f"= {test.p_value:.2g}",
    )


def agreement_table(page: Page, tests: Sequence[Agreement], title: str) -> None:
    lines = [
        [
            f"{test.first} and {test.second}",
            f"{test.items} {test.over}",
            "rising" if test.expected_sign > 0 else "falling",
            decimal(test.rho),
            p_value(test.p_value),
        ]
        for test in tests
    ]
    page.table(
        Table(["Compared", "Over", "Expected", _RHO, "p"], lines, title),
        "agreement",
        note="p is the share of all orderings that agree at least as well in the expected "
        "direction: three filters agree perfectly by chance one time in six. Items that share a "
        "filter are not independent, so p is too small for them. A dash means fewer than three "
        "items, or all ties.",
    )
