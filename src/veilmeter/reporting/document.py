"""Joins the pages of one or more results into `report.html`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from importlib import import_module
from itertools import product
from pathlib import Path
from types import MappingProxyType

from veilmeter.core.images import Image
from veilmeter.filters import Filter
from veilmeter.reporting.figures import house_style
from veilmeter.reporting.page import TEMPLATES, Page
from veilmeter.reporting.pictures import save_pictures
from veilmeter.results.base import Result, legible
from veilmeter.results.faces import FacesResult
from veilmeter.version import __version__

REPORT = "report.html"


def write_report(
    results: Sequence[Result],
    folder: Path,
    *,
    patches: Sequence[Image] = (),
    pictured: int = 0,
    filters: Mapping[str, Filter] = MappingProxyType({}),
) -> None:
    """Write `report.html` and `figures/` into an existing folder.

    Args:
        patches: regions of the user's footage to preview the filters on. Without them the
            previews use the demo portrait, and the report holds no pixel of the footage.
        pictured: which of the results the patches belong to.
        filters: the run's filters by name. Other names are previewed only if they are built in.
    """
    results, pages = [legible(result) for result in results], []
    seen: Counter[str] = Counter()
    with house_style():
        for index, result in enumerate(results):
            seen[result.kind] += 1
            prefix = f"{result.kind}{seen[result.kind]}-" if len(results) > 1 else ""
            page = Page(
                folder, prefix, patches=patches if index == pictured else (), filters=filters
            )
            # `kind` is a literal of the result's model, so a stored file cannot choose the module.
            import_module(f"veilmeter.reporting.{result.kind}").draw(result, page)
            page.provenance(result)
            pages.append(page)
        scored = [each for each in results if each.kind == "evaluate"]
        # The rankings need detection, which is not measured on bodies.
        tested = [each for each in results if isinstance(each, FacesResult) and each.detectors]
        for number, pair in enumerate(product(scored, tested), 1):
            pages.append(Page(folder, f"rankings{number}-"))
            import_module("veilmeter.reporting.rankings").draw(*pair, pages[-1])
    save_pictures(patches, folder)
    html = TEMPLATES.get_template("report.html").render(pages=pages, version=__version__)
    (folder / REPORT).write_text(html, encoding="utf-8", errors="replace")
