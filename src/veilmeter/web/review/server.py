"""Opens a review, and gives it a server that only this machine can reach."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from veilmeter.core.options.review import ReviewOptions
from veilmeter.core.output import claimed
from veilmeter.pipeline.targets import Given
from veilmeter.web.guard import Guard, new_key
from veilmeter.web.review.app import MAX_BODY, Routes
from veilmeter.web.review.publishing import Calls
from veilmeter.web.review.session import Session
from veilmeter.web.server import Server, listen

#: Most bad input shows within this many seconds, and is then reported before any link is given.
PATIENCE = 0.5


@contextmanager
def review_server(
    source: Path, out: Path, given: Sequence[Given], options: ReviewOptions, calls: Calls
) -> Iterator[Server]:
    """Yield a server that is ready to run. It stops by itself if the targets cannot be had."""
    with (
        listen("127.0.0.1", options.port) as listener,
        claimed(out) as claim,
        closing(Session(source, given, options, claim, calls)) as session,
    ):
        guard = Guard(Routes(session).app(), new_key(), MAX_BODY, local_only=True)
        server = Server(guard, listener, session.cancel)
        session.open(server.stop, PATIENCE)
        if not session.failure:
            yield server
        if session.failure:
            raise session.failure
