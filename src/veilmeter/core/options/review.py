"""The options of `review`."""

from dataclasses import dataclass
from pathlib import Path

from veilmeter.core.options import values
from veilmeter.core.options.declare import option
from veilmeter.core.options.publishing import ApplyOptions


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(ApplyOptions):
    """Those of `apply` say how the page covers the footage, and how it publishes."""

    audit: Path | None = option(
        None, "Put this audit's doubts and exposures into the queue.", "DIR", read=values.path
    )
    publish: Path | None = option(
        None,
        "Where the page writes the covered footage. By default NAME-covered, beside the targets.",
        "OUT",
        read=values.path,
    )
    port: int = option(0, "The port on this machine. By default any free one.", "N")
    browser: bool = option(True, "Open the link in a browser.", flags=("--browser/--no-browser",))
    overwrite: bool = option(False, "Start again, and replace the targets of an earlier review.")

    # These are decided in the page, or make no sense here, so they are no options.
    keep_tracks: tuple[int, ...] = ()
    zones: tuple[tuple[float, ...], ...] = ()
    allow_empty: bool = False
    manifest: Path | None = None
    scheduler: str | None = None
