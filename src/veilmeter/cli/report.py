"""`veilmeter report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from veilmeter.cli.options import Overwrite


def report(
    results: Annotated[
        list[Path], Argument(metavar="RESULT...", help="result.json files, or their folders.")
    ],
    out: Annotated[
        Path, Option("-o", "--out", metavar="DIR", help="Write the report into this folder.")
    ] = Path("veilmeter-report"),
    overwrite: Overwrite = False,
) -> None:
    """Draw one report from stored results."""
    from veilmeter.api.report import report

    print(f"Report: {report(results, out, overwrite=overwrite)}")
