"""Lets a chunk on a worker thread stop early, after Ctrl-C or another chunk's failure."""

import threading
from concurrent.futures import CancelledError

_current = threading.local()


def watch(cancelled: threading.Event) -> None:
    """Make `stop_if_cancelled` obey this event on the calling thread."""
    _current.cancelled = cancelled


def stop_if_cancelled() -> None:
    """Call this in any loop of a chunk that can run for more than a moment."""
    cancelled = getattr(_current, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError
