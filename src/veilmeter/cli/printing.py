"""Prints a result."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from veilmeter.results.base import Result, Table


def print_result(result: Result, out: Path | None, as_json: bool) -> None:
    if as_json:
        sys.stdout.write(result.to_json())
    else:
        print_table(result.table())
    if out is not None:
        print(f"Report: {out / 'report.html'}", file=sys.stderr)


def print_table(table: Table) -> None:
    """Plain columns, never cut to the terminal's width, so that no figure is lost in a log."""
    lines = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(table.title)
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
