"""`veilmeter review`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import veilmeter
from veilmeter.cli.arguments import BoxFiles, Footage
from veilmeter.cli.declare import flags_of
from veilmeter.core.options.review import ReviewOptions


@flags_of(ReviewOptions)
def review(
    source: Footage,
    out: Annotated[
        Path,
        Option("-o", "--out", metavar="OUT", help="targets.json, or a folder. It is reopened."),
    ],
    boxes: BoxFiles = None,
    **options: Any,
) -> None:
    """Check and correct the targets in your browser, then apply and audit them there.

    Prints a private link, which works only on this machine and until Ctrl-C.
    """

    def ready(link: str) -> None:
        print(link, flush=True)
        print(f"Every change is saved to {out} at once. Ctrl-C ends the review.", file=sys.stderr)

    veilmeter.review(source, out, boxes=boxes, ready=ready, **options)
