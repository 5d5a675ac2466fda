"""Formats numbers for tables, and tables for LaTeX."""

import re

from veilmeter.results.base import Interval, Table

MISSING = "\N{EN DASH}"
_NUMBER = re.compile(r"[<>]? ?[-+\N{MINUS SIGN}]?\d[^a-zA-Z]*")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's \\, a bare bracket or star would be read as an argument.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\N{MINUS SIGN}": "$-$",
        "\N{EN DASH}": "--",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{PLUS-MINUS SIGN}": r"$\pm$",
        "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
        "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
        "\N{GREEK SMALL LETTER MU}": r"$_\mu$",
        "\N{GREEK SMALL LETTER RHO}": r"$\rho$",
    }
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)


def decimal(value: float | None, interval: Interval | None = None, digits: int = 2) -> str:
    """`0.36`, `0.36 [0.33, 0.39]`, or a dash where there is no value."""
    if value is None:
        return MISSING
    text = f"{value:z.{digits}f}".replace("-", "\N{MINUS SIGN}")
    if interval is None:
        return text
    return f"{text} [{', '.join(decimal(end, digits=digits) for end in interval)}]"


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else decimal(value, digits=3)


def numeric_columns(table: Table) -> list[bool]:
    return [
        all(row[column] in ("", MISSING) or _NUMBER.fullmatch(row[column]) for row in table.rows)
        for column in range(len(table.header))
    ]


def latex(table: Table, label: str) -> str:
    """A floating table in the style of the booktabs package."""

    def line(cells: list[str]) -> str:
        return "    " + " & ".join(cell.translate(_LATEX) for cell in cells) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table*}",
        r"  \centering\small",
        rf"  \caption{{{table.title.translate(_LATEX)}}}",
        rf"  \label{{tab:{label}}}",
        rf"  \begin{{tabular}}{{{alignment}}}",
        r"    \toprule",
        line(table.header),
        r"    \midrule",
        *map(line, table.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
