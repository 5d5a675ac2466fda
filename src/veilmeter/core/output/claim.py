"""Gives an output to one run at a time, and clears away what a killed run left of it."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4
from zlib import crc32

from veilmeter.core.errors import InputError

_PARTIAL = ".veilmeter-partial-"


@dataclass(frozen=True)
class Claim:
    """A run's right to write `output`. Its partial files are marked as that output's."""

    output: Path

    def partial(self, folder: Path, suffix: str = "") -> Path:
        """A new hidden name in `folder`."""
        return folder / f"{_PARTIAL}{_tag(self.output)}-{uuid4().hex}{suffix}"

    def remove_partials(self, folders: Iterable[Path]) -> None:
        """Those marked as another output's stay, since their run may be alive."""
        unclaimed = re.compile(rf"{re.escape(_PARTIAL)}({_tag(self.output)}-)?[^-]*")
        for folder in folders:
            for path in folder.glob(f"{_PARTIAL}*"):
                if unclaimed.fullmatch(path.stem):
                    remove(path)


@contextmanager
def claimed(output: Path) -> Iterator[Claim]:
    """Hold `output` for the block. The system releases the lock of a run that is killed.

    Raises:
        InputError: another run holds it.
    """
    from filelock import FileLock, Timeout

    claim = Claim(output.resolve())
    file = private_folder(output) / f".veilmeter-lock-{_tag(Path(claim.output.name))}"
    try:
        lock = FileLock(file).acquire(blocking=False)
    except Timeout:
        raise InputError(
            "is being written by another run. Wait for it, or choose another -o.", output
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot be written: {error.strerror}. Check its folder.", output
        ) from error
    with lock:
        try:
            claim.remove_partials([output.parent, output])
            yield claim
        finally:
            with suppress(OSError):  # Windows removes it only on release.
                file.unlink()


def private_folder(output: Path) -> Path:
    """Where a run's own records go. Never into the output, which is what gets published.

    That is beside it; if nothing can be written there, in the user's state folder; and for a
    user without a home, as in a container, among the temporary files.
    """
    output = output.resolve()
    if not output.is_dir() or os.access(output.parent, os.W_OK):
        return output.parent
    state = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"))  # noqa: PTH111
    for home in (state, Path(gettempdir())):
        folder = home / f"veilmeter-{_tag(output)}"
        if folder.is_absolute() and not folder.resolve().is_relative_to(output):
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                folder.chmod(0o700)  # Fails if it is another user's.
                return folder
    raise InputError(
        "has no place outside it for the run's records, which must not be published. "
        "Give a folder within it as -o.",
        output,
    )


def remove(path: Path) -> None:
    """Delete a file or a folder, as far as that is possible."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()


def _tag(path: Path) -> str:
    return f"{crc32(bytes(path)):08x}"
