"""Notices an input that changes during a run: boxes found in one file do not fit another."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from time import time_ns
from typing import NamedTuple

from veilmeter.core.errors import InputError


class FileState(NamedTuple):
    """Changes when a file is written or replaced, and is the same on every machine that sees it."""

    size: int
    modified: int
    #: Unlike the modification time, this one cannot be set back.
    changed: int


def state_of(path: Path) -> FileState | None:
    """None if there is no such file. A link that is pointed elsewhere has changed too."""
    try:
        status, link = path.stat(), path.lstat()
    except OSError:
        return None
    return FileState(status.st_size, status.st_mtime_ns, max(status.st_ctime_ns, link.st_ctime_ns))


class Inputs:
    """The files and folders that a run reads, as they were when it began.

    Args:
        began: `time.time_ns()` from before any was opened, since which files a run reads is
            known only after it has read some.
    """

    def __init__(self, paths: Iterable[Path] = (), began: int | None = None) -> None:
        self._paths = [path.absolute() for path in paths]
        self._states = {file: state_of(file) for path in self._paths for file in _files(path)}
        planning = range(began or time_ns(), time_ns())
        self._early = [f for f, now in self._states.items() if now and now.changed in planning]

    def __contains__(self, path: Path) -> bool:
        """Whether an existing file is one of those that were named, under any name."""
        return _inode(path) in self._inodes

    @cached_property
    def _inodes(self) -> set[tuple[int, int]]:
        return {_inode(path) for path in self._paths if path.exists()}

    def check(self) -> None:
        """Raises `InputError` if any has changed. Call it after the last read."""
        changed = (file for file, state in self._states.items() if state_of(file) != state)
        for file in self._early or changed:
            raise InputError("changed during the run. Run the same command again.", file)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Check after the block, even if it fails: a changed file is then the likely cause."""
        try:
            yield
        except Exception:
            self.check()
            raise
        self.check()


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    names = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    return [path / name for name in names if not any(p.startswith(".") for p in name.parts)]


def _inode(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
