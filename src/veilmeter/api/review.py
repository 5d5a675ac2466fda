"""The `review` call."""

import webbrowser
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from os.path import abspath
from pathlib import Path
from threading import Thread
from typing import Any

from veilmeter.api.apply import apply
from veilmeter.core.options.declare import takes
from veilmeter.core.options.review import ReviewOptions
from veilmeter.pipeline.targets import BoxesLike, as_given
from veilmeter.results.audit import AuditResult
from veilmeter.web.review.publishing import Calls
from veilmeter.web.review.server import review_server
from veilmeter.web.server import Server, announce


@takes(ReviewOptions)
def review(
    source: str | PathLike[str],
    out: str | PathLike[str],
    *,
    boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    ready: Callable[[str], object] = announce,
    options: ReviewOptions,
) -> None:
    """Check and correct the targets in a browser, until Ctrl-C. Every change is saved at once.

    Args:
        source: a video, a still, a MOT sequence, or a nested folder of those.
        out: the file of targets (`.json`), or for a folder of footage a folder of them. One that
            exists is reopened, and gains only those of `boxes` and `find` that it lacks.
        boxes: box files, `Boxes`, or folders of box files to start from. By default a MOT
            sequence's own, else what is found.
        ready: is called with the private link. By default it is printed.

    Raises:
        VeilmeterError: an input cannot be used, or another run is writing `out`.
    """

    def show(link: str) -> None:
        ready(link)
        if options.browser:  # Starting one may block until it has loaded the page.
            Thread(target=webbrowser.open, args=[link], daemon=True).start()

    with _server(source, out, boxes, options) as server:
        server.run_until_stopped(show)


@takes(ReviewOptions)
@contextmanager
def reviewing(
    source: str | PathLike[str],
    out: str | PathLike[str],
    *,
    boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    options: ReviewOptions,
) -> Iterator[str]:
    """As `review`, but for a `with` block, which gets the link. No browser is opened."""
    with _server(source, out, boxes, options) as server:
        thread = Thread(target=server.run_until_stopped, args=[lambda link: None], daemon=True)
        thread.start()
        try:
            yield server.link
        finally:
            server.stop()
            thread.join()


def _server(
    source: str | PathLike[str],
    out: str | PathLike[str],
    boxes: BoxesLike | Sequence[BoxesLike] | None,
    options: ReviewOptions,
) -> AbstractContextManager[Server]:
    footage = Path(abspath(source))  # noqa: PTH100 (`..` needs a name, and a link keeps its own)
    return review_server(footage, Path(out), as_given(boxes), options, Calls(apply, _audit))


def _audit(*arguments: Any, **keywords: Any) -> AuditResult:
    from veilmeter.api.audit import audit  # The page need not wait for it to load.

    return audit(*arguments, **keywords)
