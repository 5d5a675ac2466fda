"""Keeps finished chunks beside an output, so that a killed run can go on where it stopped."""

import hashlib
import shutil
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.output import Claim, private_folder, staged_file
from veilmeter.version import __version__

#: A chunk's result as it is stored. Text goes in as `np.array(text)`. Never put pixels here.
Arrays: TypeAlias = dict[str, NDArray[Any]]


def fingerprint(*parts: object) -> str:
    """A key that changes with Veilmeter's version and with any part.

    Parts are plain values, arrays, dataclasses and containers of these. A `Path` stands for its
    file's place, size and times of change.
    """
    digest = hashlib.sha256(__version__.encode())

    def add(part: object) -> None:
        if isinstance(part, Path):
            status = part.stat()
            # Unlike the modification time, the change time cannot be set back.
            add((str(part.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        elif isinstance(part, np.ndarray):
            add((part.shape, part.dtype.str))
            digest.update(repr(part.tolist()).encode() if part.dtype == object else part.tobytes())
        elif is_dataclass(part):
            add([type(part).__name__, *(getattr(part, field.name) for field in fields(part))])
        elif isinstance(part, list | tuple | dict):
            add(len(part))
            for item in part.items() if isinstance(part, dict) else part:
                add(item)
        elif part is None or isinstance(part, str | bytes | int | float | range | np.generic):
            digest.update(f"{part!r};".encode())
        else:
            raise TypeError(f"cannot fingerprint a {type(part).__name__}")

    add(parts)
    return digest.hexdigest()


class Checkpoints:
    """A hidden folder of chunk results, one file for each key."""

    def __init__(self, output: Path) -> None:
        self.folder = private_folder(output) / f".veilmeter-resume-{output.resolve().name}"

    def load(self, key: str) -> Arrays | None:
        try:
            with np.load(self.folder / f"{key}.npz") as stored:
                return dict(stored)
        except (OSError, EOFError, ValueError, BadZipFile):
            return None  # not there, or cut short by a power failure

    def save(self, key: str, result: Arrays) -> None:
        file = self.folder / f"{key}.npz"
        # The run's claim on its output covers this folder too.
        with staged_file(file, overwrite=True, claim=Claim(self.folder)) as stage:
            np.savez(stage, allow_pickle=False, **result)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
