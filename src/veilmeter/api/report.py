"""Draws one report from stored results."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from veilmeter.errors import InputError
from veilmeter.output import staged_folder
from veilmeter.reporting import REPORT, write_report
from veilmeter.results.base import Result
from veilmeter.results.load import load_result

ResultLike: TypeAlias = Result | str | PathLike[str]


def report(
    results: ResultLike | Iterable[ResultLike],
    out: str | PathLike[str] = "veilmeter-report",
    *,
    overwrite: bool = False,
) -> Path:
    """Write `report.html` and `figures/` into the folder `out`, and return the page's path.

    Args:
        results: result objects, `result.json` files, or the folders that hold them. Given an
            `evaluate` and a `faces` result, the report also compares their rankings.
        overwrite: replace an earlier report. Results in the same folder are kept.

    Raises:
        InputError: a result cannot be read, or `out` already holds a report.
    """
    given = [results] if isinstance(results, Result | str | PathLike) else list(results)
    if not given:
        raise InputError("give at least one result to report on.")
    loaded = [item if isinstance(item, Result) else load_result(item) for item in given]
    if any(result.kind == "apply" for result in loaded):
        raise InputError("a manifest of apply has no report. Run `veilmeter audit` for one.")
    folder = Path(out)
    own = REPORT, "figures/"
    with staged_folder(folder, overwrite=overwrite, expected=[REPORT], replaces=own) as stage:
        write_report(loaded, stage)
    return folder / REPORT
