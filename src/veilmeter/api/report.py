"""Draws one report from stored results."""

import json
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from veilmeter.errors import InputError
from veilmeter.output import LISTING, staged_folder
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
    folder = Path(out)
    # Drawing a run's report again must not sweep away the run's results as stale output.
    listing = folder / LISTING
    earlier = json.loads(listing.read_bytes()) if listing.is_file() else []
    kept = [folder / name for name in earlier if not name.startswith((REPORT, "figures/"))]
    with staged_folder(folder, overwrite=overwrite, inputs=kept, expected=[REPORT]) as stage:
        write_report(loaded, stage)
    return folder / REPORT
