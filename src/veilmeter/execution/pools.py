"""Where chunks run on this machine: on the calling thread, or on a pool of threads."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from veilmeter.execution.cancel import watch

#: Starts one chunk, and returns the function that waits for its result.
Submit: TypeAlias = Callable[[Any], Callable[[], Any]]
#: How long stopped chunks get to clean up before the caller moves on.
GRACE_SECONDS = 0.7
KEPT_BYTES = 2**24


class Pool(Protocol):
    def slots(self) -> int:
        """How many chunks can run at once."""

    def prepare(self, work: Callable[[Any], Any], files: Sequence[Path]) -> Submit: ...

    def close(self) -> None: ...


def one_thread_per_library() -> Callable[[], None]:
    """Keep OpenCV and BLAS from competing with our threads. Returns the function that undoes it."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    limits = threadpool_limits(1)

    def restore() -> None:
        limits.restore_original_limits()
        cv2.setNumThreads(before)

    return restore


class InlinePool:
    """Runs each chunk on the thread that asks for its result."""

    def slots(self) -> int:
        return 1

    def prepare(self, work: Callable[[Any], Any], files: Sequence[Path]) -> Submit:
        return lambda chunk: partial(work, chunk)

    def close(self) -> None:
        pass


class ThreadPool:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._cancelled = threading.Event()
        self._executor = ThreadPoolExecutor(threads, "veilmeter", watch, (self._cancelled,))
        self._unfinished: set[Future[Any]] = set()
        self._restore = one_thread_per_library()
        # glibc hands freed memory back unless it has seen a block this large. Faulting it in
        # again for each picture took a third of an audit of small stills.
        np.empty(KEPT_BYTES, np.uint8)

    def slots(self) -> int:
        return self._threads

    def prepare(self, work: Callable[[Any], Any], files: Sequence[Path]) -> Submit:
        def submit(chunk: Any) -> Callable[[], Any]:
            future = self._executor.submit(work, chunk)
            self._unfinished.add(future)
            future.add_done_callback(self._unfinished.discard)
            return future.result

        return submit

    def close(self) -> None:
        self._cancelled.set()
        self._executor.shutdown(wait=False, cancel_futures=True)
        wait(list(self._unfinished), GRACE_SECONDS)
        self._restore()
