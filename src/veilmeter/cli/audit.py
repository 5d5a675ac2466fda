"""`veilmeter audit`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from typer import Argument, Exit

import veilmeter
from veilmeter.cli.arguments import BoxFiles, Json, OutFolder
from veilmeter.cli.declare import flags_of
from veilmeter.cli.printing import print_table
from veilmeter.core.options.publishing import AuditOptions

if TYPE_CHECKING:
    from veilmeter.results.audit import AuditResult

#: The terminal shows this many files and reasons; the result holds them all.
MOST_LINES = 20


@flags_of(AuditOptions)
def audit(
    original: Annotated[Path, Argument(help="A video, a still, a sequence, or a folder of them.")],
    protected: Annotated[Path, Argument(help="What any tool has made of it.")],
    out: OutFolder = None,
    boxes: BoxFiles = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Check any tool's output against its original: exposed frames and hidden leaks.

    Only a pass exits with 0. A fail or an inconclusive audit exits with 1, and footage that cannot
    be read or lined up with 2.
    """
    result = veilmeter.audit(original, protected, boxes, out=out, progress=True, **options)
    if as_json:
        sys.stdout.write(result.to_json())
    else:
        _print(result)
    _print_steps(result, sys.stderr if as_json else sys.stdout)
    if out is not None:
        print(f"Report: {out / 'report.html'}", file=sys.stderr)
    raise Exit(result.exit_status)


def _print_steps(result: "AuditResult", stream: TextIO) -> None:
    if result.next_steps:
        print("\nWhat to do next:", file=stream)
    for number, step in enumerate(result.next_steps, 1):
        text = "\n     ".join([*step.diagnoses(), step.action])
        commands = (f"       {command}" for command in step.local_commands)
        print(f"  {number}. {text}", *commands, sep="\n", file=stream)


def _print(result: "AuditResult") -> None:
    table = result.table()
    print_table(replace(table, rows=table.rows[:MOST_LINES]))
    if table.rows[MOST_LINES:]:
        print(f"... and {len(table.rows) - MOST_LINES:,} more files")
    print(f"\n{result.statement}")
    origins = dict.fromkeys(origin for file in result.files for origin in file.targets_from)
    for title, lines in (
        ("Why", result.reasons),
        ("Targets came from", list(origins)),
        ("Not checked", result.not_checked),
    ):
        if lines:
            print(f"\n{title}:", *(f"  {line}" for line in lines[:MOST_LINES]), sep="\n")
        if lines[MOST_LINES:]:
            print(f"  ... and {len(lines) - MOST_LINES:,} more")
