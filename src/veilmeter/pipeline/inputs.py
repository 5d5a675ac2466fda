"""How jobs describe their inputs: to readers of a result, and to a run that resumes."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from veilmeter.execution import fingerprint, stop_if_cancelled
from veilmeter.filters import Setting
from veilmeter.media import Source
from veilmeter.results.base import InputFile


def describe_input(given: Source | Path) -> InputFile:
    if isinstance(given, Path):
        files = given.rglob("*") if given.is_dir() else [given]
        return InputFile(name=given.resolve().name, size=_total_size(files))
    if given.path is None:
        return InputFile(name=given.name, size=None)
    return InputFile(name=given.path.resolve().name, size=_total_size(given.files))


def _total_size(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files if file.is_file())


def sha256(files: Iterable[Path]) -> str | None:
    """A file's digest; for several, the digest of their digests in order."""
    digests = []
    for path in files:
        digest = hashlib.sha256()
        with path.open("rb") as file:
            while block := file.read(2**20):
                stop_if_cancelled()
                digest.update(block)
        digests.append(digest)
    if len(digests) > 1:
        return hashlib.sha256(b"".join(digest.digest() for digest in digests)).hexdigest()
    return digests[0].hexdigest() if digests else None


def source_identity(source: Source) -> object:
    """For `fingerprint`: changes whenever a frame may have."""
    if source.path is None:
        return [fingerprint(image) for image in source.read(range(len(source)))]
    return source.files, source.window


def settings_identity(settings: Iterable[Setting]) -> str | None:
    """For `fingerprint`. None if a user's filter has no version, since its weights may differ."""
    parts = [(str(setting), setting.filter.version) for setting in settings]
    return None if any(version is None for _, version in parts) else repr(parts)
