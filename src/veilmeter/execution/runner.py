"""Runs a job's chunks and hands back their results in order."""

from __future__ import annotations

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

from veilmeter.core.errors import InputError, require_extra
from veilmeter.core.options.shared import RunOptions, ThreadOptions
from veilmeter.execution.cancel import stop_if_cancelled
from veilmeter.execution.checkpoints import Arrays, Checkpoints
from veilmeter.execution.pools import InlinePool, Pool, ThreadPool
from veilmeter.execution.progress import progress_bar

Chunk = TypeVar("Chunk")
Outcome = TypeVar("Outcome")
#: Chunks started ahead for each slot, so that one slow chunk does not leave the others idle.
AHEAD = 4


class Runner:
    """Used in a `with` block, it runs chunks on `jobs` threads or on a Dask `scheduler`.

    Outside one, it runs them on the calling thread: that is how a chunk runs a job of its own.
    Chunks are fixed by the input and come back in order, so the place never changes a number.

    Args:
        jobs: by default, every core that the process may use.
        output: where the job's output goes. Finished chunks are kept beside it until the block
            ends without an error.
    """

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        *,
        progress: bool = False,
        output: Path | None = None,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"--jobs must be at least 1, not {jobs}.")
        self.jobs = jobs or _usable_cores()
        self.scheduler = scheduler
        self.progress = progress
        self._checkpoints = None if output is None else Checkpoints(output)
        self._pool: Pool = InlinePool()
        self._bars = ExitStack()

    @classmethod
    def of(cls, options: ThreadOptions, output: Path | None = None) -> Self:
        scheduler = options.scheduler if isinstance(options, RunOptions) else None
        return cls(options.jobs, scheduler, progress=options.progress, output=output)

    def one_at_a_time(self) -> Runner:
        """Runs chunks on the calling thread, so that each may use this runner. They resume too."""
        inline = Runner(1)
        inline._checkpoints = self._checkpoints
        return inline

    def remember(self, key: str, facts: Arrays) -> None:
        """Keep facts with the finished chunks, for a run that resumes this one to `recall`."""
        if self._checkpoints:
            self._checkpoints.save(key, facts)

    def recall(self, key: str) -> Arrays | None:
        return self._checkpoints.load(key) if self._checkpoints else None

    def keep_checkpoints(self) -> None:
        """Leave the finished chunks for the next run, although this one ends without an error."""
        self._checkpoints = None

    def __enter__(self) -> Self:
        if self.scheduler is None:
            self._pool = ThreadPool(self.jobs)
        else:
            require_extra("cluster", "distributed")
            from veilmeter.execution.cluster import ClusterPool

            self._pool = ClusterPool(self.scheduler)
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._bars.close()
        self._pool.close()
        self._pool = InlinePool()
        if failure is None and self._checkpoints:
            self._checkpoints.discard()

    def map(
        self,
        work: Callable[[Chunk], Outcome],
        chunks: Sequence[Chunk],
        *,
        label: str,
        weights: Sequence[float] | None = None,
        files: Sequence[Path] = (),
    ) -> Iterator[Outcome]:
        """Yield `work(chunk)` for each chunk, in order.

        `work` (an object with `__call__`, or a `partial`) holds what the chunks share and goes to
        each worker once. It must be picklable, safe to call from several threads, and harmless to
        run twice. A chunk says what to read, with absolute paths, and holds no pixels.

        Args:
            label: names the progress bar.
            weights: each chunk's share of the work, for the time left.
            files: what every worker must be able to see.
        """
        submit = self._pool.prepare(work, files)
        return self._in_order((submit(chunk) for chunk in chunks), label, weights, len(chunks))

    def resumable(
        self,
        work: Callable[[Chunk], Arrays],
        chunks: Sequence[Chunk],
        key: Callable[[Chunk], str | None],
        *,
        label: str,
        weights: Sequence[float] | None = None,
        files: Sequence[Path] = (),
        still_valid: Callable[[Chunk, Arrays], bool] = lambda chunk, result: True,
    ) -> Iterator[Arrays]:
        """As `map`, but a chunk that an interrupted run finished is read back instead of run.

        Args:
            key: a `fingerprint` of all that a chunk's result depends on; None to never reuse it.
            still_valid: a last check of a stored result, such as that its output file is there.
        """
        checkpoints = self._checkpoints
        if checkpoints is None:
            return self.map(work, chunks, label=label, weights=weights, files=files)
        submit = self._pool.prepare(work, files)
        announced = False

        def start(chunk: Chunk) -> Callable[[], Arrays]:
            nonlocal announced
            name = key(chunk)
            stored = None if name is None else checkpoints.load(name)
            if stored is not None and still_valid(chunk, stored):
                if not announced:
                    announced = True
                    logging.getLogger("veilmeter").info("%s: resuming an earlier run.", label)
                return lambda: stored
            finish = submit(chunk)

            def finish_and_save() -> Arrays:
                result: Arrays = finish()
                if name is not None:
                    checkpoints.save(name, result)
                return result

            return finish_and_save

        return self._in_order(map(start, chunks), label, weights, len(chunks))

    def _in_order(
        self,
        started: Iterable[Callable[[], Any]],
        label: str,
        weights: Sequence[float] | None,
        count: int,
    ) -> Iterator[Any]:
        amounts = [1.0] * count if weights is None else weights
        starts, waiting = iter(started), deque[Callable[[], Any]]()
        # Also closed by `__exit__`, since a caller that fails leaves this generator suspended.
        with self._bars.enter_context(ExitStack()) as bar:
            advance = bar.enter_context(progress_bar(label, sum(amounts), shown=self.progress))
            for amount in amounts:
                stop_if_cancelled()
                room = AHEAD * self._pool.slots() - len(waiting)
                waiting.extend(start for _, start in zip(range(room), starts, strict=False))
                result = waiting.popleft()()
                advance(amount)
                yield result


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
