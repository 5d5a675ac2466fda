"""Warnings about a user's files, which a result must keep as well as the log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from veilmeter.core.errors import InputError

_keeper: ContextVar[tuple[list[str], str] | None] = ContextVar("keeper", default=None)


def note(text: str, path: Path | None = None, line: int | None = None) -> None:
    """Warn now. Results get passed around, so the file is named without its folder."""
    notes, prefix = _keeper.get() or ([], "")
    message = prefix + str(InputError(text, path and path.absolute().name, line))
    if message not in notes:
        notes.append(message)
        logging.getLogger("veilmeter").warning("%s", message)


@contextmanager
def keeping_notes(notes: list[str], subject: str = "") -> Iterator[None]:
    """Add what this thread notes inside the block to `notes`, under the name of its `subject`."""
    token = _keeper.set((notes, f"{subject}: " if subject else ""))
    try:
        yield
    finally:
        _keeper.reset(token)
