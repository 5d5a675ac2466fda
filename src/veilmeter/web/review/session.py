"""A running review: its documents, and the work that goes on behind the page."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event, Lock, Thread, get_ident

from veilmeter.core.errors import InputError, VeilmeterError
from veilmeter.core.options.review import ReviewOptions
from veilmeter.core.output import Claim
from veilmeter.execution.cancel import watch
from veilmeter.execution.progress import Progress, watching_progress
from veilmeter.jobs.apply.item import Covering
from veilmeter.pipeline.targets import Given
from veilmeter.web.review.document import Conflict, Document, Receipt
from veilmeter.web.review.edits import Edit, Travel
from veilmeter.web.review.frames import Frames
from veilmeter.web.review.loading import Loader
from veilmeter.web.review.publishing import Calls, Publisher

#: How long work that was told to stop gets to clean up.
STOP_SECONDS = 5


class Session:
    def __init__(
        self,
        source: Path,
        given: Sequence[Given],
        options: ReviewOptions,
        claim: Claim,
        calls: Calls,
    ) -> None:
        self.name, self.cover = source.name, Covering.of(options).cover
        self.loader = Loader(source, given, options, claim)
        self.documents, self.frames = self.loader.documents, Frames()
        self.publisher = Publisher(source, claim.output, self.documents, options, calls)
        #: Grows with every change that the page must fetch.
        self.changes = 0
        #: What ended the opening, which ends the review too.
        self.failure: Exception | None = None
        self.is_publishing, self.publishing_error = False, ""
        self._progress: dict[int, Progress] = {}
        self._threads: list[Thread] = []
        self._closed, self._opened, self._changing = Event(), Event(), Lock()

    @property
    def progress(self) -> Progress | None:
        """That of the work which began last."""
        return next(reversed(self._progress.copy().values()), None)

    @property
    def reviewer(self) -> str:
        versions = filter(None, (each.version for each in self.documents))
        return next(filter(None, (each.draft.rest.reviewer for each in versions)), "")

    def open(self, on_failure: Callable[[], object], patience: float) -> None:
        """Begin to get the targets, and wait up to `patience` seconds for that."""

        def load() -> None:
            try:
                self.loader.load()
                self.publisher.resume()
            except CancelledError:
                raise
            except Exception as error:
                self.failure = error
                on_failure()
            finally:
                self._opened.set()

        self._start(load)
        self._opened.wait(patience)

    def cancel(self) -> None:
        """Tell all work to stop."""
        self._closed.set()

    def close(self) -> None:
        self.cancel()
        self.frames.close()
        for thread in self._threads:
            thread.join(STOP_SECONDS)
        with self._changing:  # An edit that is being saved must end before the claim does.
            pass

    @contextmanager
    def working(self) -> Iterator[None]:
        """Show this thread's progress in the page, and stop its work when the review ends."""
        watch(self._closed)
        try:
            with watching_progress(partial(self._progress.__setitem__, get_ident())):
                yield
        finally:
            self._progress.pop(get_ident(), None)

    def edit(self, document: Document, request: Edit | Travel) -> Receipt:
        with self._change(), self.working():
            return document.edit(request)

    def sign(self, reviewer: str) -> None:
        with self._change():
            for document in self._ready():
                document.sign(reviewer)

    def publish(self, *, overwrite: bool, allow_empty: bool, accept: Sequence[str]) -> None:
        """Begin to apply and audit. No edit is taken until that ends."""

        def run() -> None:
            try:
                self.publisher.publish(overwrite=overwrite, allow_empty=allow_empty, accept=accept)
            except (VeilmeterError, OSError) as error:
                self.publishing_error = str(error)
            except CancelledError:
                raise
            except Exception as error:
                logging.getLogger("veilmeter").exception("publishing failed.")
                self.publishing_error = f"Publishing failed: {error!r}"
            finally:
                self.changes += 1
                self.is_publishing = False

        with self._change():
            reviewer = self.reviewer
            for document in self._ready():
                document.check(document.ready.draft)
                document.sign(reviewer)
            if self.publisher.output.exists() and not overwrite:
                raise Conflict(f"{self.publisher.output} already exists.")
            self.is_publishing, self.publishing_error = True, ""
            self._start(run)

    def _ready(self) -> list[Document]:
        if any(each.phase == "waiting" for each in self.documents):
            raise Conflict("Wait until the search has ended.")
        # Once all are shown, the opening has only their hashes and an audit left to compare.
        self._opened.wait()
        if ready := [each for each in self.documents if each.phase == "ready"]:
            return ready
        raise InputError("No file could be opened.")

    @contextmanager
    def _change(self) -> Iterator[None]:
        with self._changing:
            if self._closed.is_set() or self.failure:
                raise Conflict("The review has ended.")
            if self.is_publishing:
                raise Conflict("Wait until publishing has ended.")
            yield
            self.changes += 1

    def _start(self, work: Callable[[], None]) -> None:
        def run() -> None:
            with suppress(CancelledError), self.working():
                work()
            self.changes += 1

        self._threads.append(Thread(target=run, name="veilmeter-review", daemon=True))
        self._threads[-1].start()
