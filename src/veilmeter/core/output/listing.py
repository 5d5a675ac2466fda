"""The hidden listing by which Veilmeter knows the files that it wrote into a folder.

It may be published with them, so it names none: a line holds a file's kind, its size, and one
digest of its name and content together.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from veilmeter.core.errors import InputError

LISTING = ".veilmeter-files"
#: The kind of a file that is listed by its name alone, as the first release did.
_ANY_KIND = "any"


class _Line(NamedTuple):
    kind: str
    size: int
    seal: str


class OwnFiles:
    """Tells which files Veilmeter wrote, and nobody has changed since.

    Args:
        digests: the SHA-256 of files that some other record shows to be its own.
    """

    def __init__(self, digests: Mapping[Path, str] | None = None) -> None:
        self._digests = digests or {}
        self._seals: dict[Path, set[str]] = {}

    def __contains__(self, file: Path) -> bool:
        if not file.is_file():
            return False
        file, digest = file.absolute(), file_digest(file)
        # A run may have had any folder above the file as its output.
        return self._digests.get(file) == digest or any(
            _seal(file.relative_to(folder), digest) in self._listed(folder)
            for folder in file.parents
        )

    def require(self, file: Path) -> None:
        """Raises `InputError` unless `file` may be replaced."""
        if file not in self:
            raise InputError(
                "was not written by Veilmeter, or has been changed since, so not even --overwrite "
                "replaces it. Move it away, or choose another -o.",
                file,
            )

    def _listed(self, folder: Path) -> set[str]:
        if folder not in self._seals:
            self._seals[folder] = {line.seal for line in _read(folder)}
        return self._seals[folder]


def file_digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def record(folder: Path, kind: str, staged: Mapping[Path, Path]) -> None:
    """List staged files under the names that they are about to get within `folder`.

    It only appends, so runs can share a folder, and one that is killed loses no earlier line.
    """
    lines = _text(_line(kind, name, file) for name, file in staged.items())
    with (folder / LISTING).open("a+b") as listing:
        listing.seek(max(listing.tell() - 1, 0))
        ended = listing.read(1) in b"\n"
        listing.write((lines if ended else f"\n{lines}").encode())
        listing.flush()
        os.fsync(listing.fileno())


def listed_files(folder: Path, kind: str) -> list[Path]:
    """The names within `folder` of the unchanged files of one kind."""
    lines = [line for line in _read(folder) if line.kind in (kind, _ANY_KIND)]
    sizes, seals = {line.size for line in lines}, {line.seal for line in lines}
    names = (name for name, size in _sizes(folder) if size in sizes) if lines else ()
    found = []
    for name in names:
        with suppress(PermissionError):  # Somebody else's, of the same size.
            if _seal(name, file_digest(folder / name)) in seals:
                found.append(name)
    return found


def tidy_listing(folder: Path, stage: Path) -> None:
    """Sort the listing by way of `stage`, and drop the lines that no file's size fits."""
    sizes = {size for _, size in _sizes(folder)}
    with suppress(OSError):  # Untidy, it serves as well.
        # The last line about a file says what kind it is now.
        if lines := {line.seal: line for line in _read(folder)}.values():
            with stage.open("wb") as tidy:
                tidy.write(_text(line for line in lines if line.size in sizes).encode())
                tidy.flush()
                os.fsync(tidy.fileno())
            stage.replace(folder / LISTING)
    stage.unlink(missing_ok=True)


def _read(folder: Path) -> list[_Line]:
    rows, lines = [], []
    with suppress(OSError):
        rows = (folder / LISTING).read_text("ascii", "replace").splitlines()
    for row in rows:
        with suppress(ValueError):  # Cut short by a full disk.
            if row.startswith("["):
                names = [Path(name) for name in json.loads(row) if (folder / name).is_file()]
                lines += [_line(_ANY_KIND, name, folder / name) for name in names]
            else:
                kind, size, seal = row.split()
                lines.append(_Line(kind, int(size), seal))
    return lines


def _sizes(folder: Path) -> Iterator[tuple[Path, int]]:
    for file in folder.rglob("*"):
        if os.path.isfile(file):  # noqa: PTH113 (this one takes "forbidden" for "no")
            with suppress(FileNotFoundError):  # Another run's partial file.
                yield file.relative_to(folder), file.stat().st_size


def _line(kind: str, name: Path, file: Path) -> _Line:
    return _Line(kind, file.stat().st_size, _seal(name, file_digest(file)))


def _seal(name: Path, digest: str) -> str:
    return hashlib.sha256(os.fsencode(f"{digest} {name.as_posix()}")).hexdigest()


def _text(lines: Iterable[_Line]) -> str:
    return "".join(f"{kind} {size} {seal}\n" for kind, size, seal in sorted(set(lines)))
