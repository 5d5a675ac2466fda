"""A progress bar with the time left, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

#: How often a log file, which cannot show a bar, gets a line.
LOG_SECONDS = 30


class Progress(NamedTuple):
    label: str
    done: float
    total: float


_watcher: ContextVar[Callable[[Progress], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watching_progress(watcher: Callable[[Progress], None]) -> Iterator[None]:
    """Tell `watcher` of the work that this thread does inside the block, in place of any bar."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def progress_bar(label: str, total: float, *, shown: bool) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each amount of work done."""
    if watcher := _watcher.get():
        yield _reports(watcher, label, total)
    elif not shown:
        yield lambda amount: None
    elif not sys.stderr.isatty():
        yield _log_lines(label, total)
    else:
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            "left",
            console=Console(stderr=True),
            redirect_stdout=False,
            transient=True,
        ) as bar:
            task = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(task, amount)


def _reports(
    watcher: Callable[[Progress], None], label: str, total: float
) -> Callable[[float], None]:
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        watcher(Progress(label, done, total))

    advance(0)
    return advance


def _log_lines(label: str, total: float) -> Callable[[float], None]:
    start = last = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, last
        done += amount
        now = time.monotonic()
        if done and now - last >= LOG_SECONDS:
            last = now
            left = (now - start) * (total - done) / done
            print(f"{label}: {done / total:.0%}, about {left:.0f} s left", file=sys.stderr)

    return advance
