"""Draws one report from stored results."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.core.options.declare import takes
from veilmeter.core.options.shared import WriteOptions
from veilmeter.core.output import staged_folder
from veilmeter.reporting import REPORT, write_report
from veilmeter.reporting.pictures import load_pictures
from veilmeter.results.audit import AuditResult
from veilmeter.results.base import Result
from veilmeter.results.load import load_result

ResultLike: TypeAlias = Result | str | PathLike[str]


@takes(WriteOptions)
def report(
    results: ResultLike | Iterable[ResultLike],
    out: str | PathLike[str] = "veilmeter-report",
    *,
    options: WriteOptions,
) -> Path:
    """Write `report.html` and `figures/` into the folder `out`, and return the page's path.

    Args:
        results: result objects, `result.json` files, or the folders that hold them. Given an
            `evaluate` and a `faces` result, the report also compares their rankings.
        out: results in it are kept, and so are the pictures of the footage that an earlier report
            showed for one. No other folder gets those.

    Raises:
        InputError: a result cannot be read, or `out` already holds a report.

    Examples:
        >>> veilmeter.report(veilmeter.evaluate(frames, boxes, filters="blur=5"), "page").name
        'report.html'
    """
    given = [results] if isinstance(results, Result | str | PathLike) else list(results)
    if not given:
        raise InputError("give at least one result to report on.")
    loaded = [item if isinstance(item, Result) else load_result(item) for item in given]
    if any(result.kind == "apply" for result in loaded):
        raise InputError("a manifest of apply has no report. Run `veilmeter audit` for one.")
    folder = Path(out)
    pictured, patches = _earlier_pictures(loaded, folder)
    own = REPORT, "figures/"
    with staged_folder(
        folder, overwrite=options.overwrite, expected=[REPORT], replaces=own
    ) as stage:
        write_report(loaded, stage, patches=patches, pictured=pictured)
    return folder / REPORT


def _earlier_pictures(results: list[Result], folder: Path) -> tuple[int, list[Image]]:
    """Which of the results is the folder's own, and the pictures that its report shows."""
    if not (folder / Result.FILE).is_file() or not (folder / REPORT).is_file():
        return 0, []
    own, pictures = load_result(folder), load_pictures(folder)
    for index, result in enumerate(results):
        if result.to_json() == own.to_json():
            if isinstance(own, AuditResult) and len(pictures) != len(own.pictures):
                raise InputError(
                    "shows pictures that cannot be drawn again. Choose another -o.", folder / REPORT
                )
            return index, pictures
    return 0, []
