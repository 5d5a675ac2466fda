"""Writes outputs whole or not at all, and never over an input."""

import errno
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4
from zlib import crc32

from veilmeter.errors import InputError, VeilmeterError

#: Lists what Veilmeter wrote into a folder, so that `overwrite` removes nothing else.
LISTING = ".veilmeter-files"
PARTIAL_PREFIX = ".veilmeter-partial-"
_live_stages: set[Path] = set()


def check_target(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write `path` if it is an input, a folder, or exists without `overwrite`."""
    if not path.exists():
        return
    if any(given.exists() and path.samefile(given) for given in inputs):
        raise InputError("the output would replace an input. Choose another -o.", path)
    if path.is_dir():
        raise InputError("is a folder, but a file is to be written. Choose another -o.", path)
    if not overwrite:
        raise InputError("already exists. Add --overwrite, or choose another -o.", path)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a full disk into a message about `path`."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise VeilmeterError(
                f"{path}: the disk is full. Earlier output is untouched; "
                "free some space and run the same command again."
            ) from error
        raise


def discard_stages() -> None:
    """Remove all unfinished output, for a process that is about to exit without its threads."""
    for stage in list(_live_stages):
        _remove(stage)


def _remove(stage: Path) -> None:
    if stage.is_dir():
        shutil.rmtree(stage, ignore_errors=True)
    elif stage.exists():
        stage.unlink(missing_ok=True)
    _live_stages.discard(stage)


@contextmanager
def _staging(stage: Path, target: Path) -> Iterator[None]:
    _live_stages.add(stage)
    try:
        with writing(target):
            stage.parent.mkdir(parents=True, exist_ok=True)
            yield
    finally:
        _remove(stage)


@contextmanager
def staged_file(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, which becomes `path` if the block succeeds."""
    check_target(path, overwrite=overwrite, inputs=inputs)
    stage = path.with_name(f"{PARTIAL_PREFIX}{uuid4().hex}{path.suffix}")
    with _staging(stage, path):
        yield stage
        stage.replace(path)


@contextmanager
def staged_folder(
    folder: Path,
    *,
    overwrite: bool,
    inputs: Iterable[Path] = (),
    expected: Iterable[str] = (),
    replaces: tuple[str, ...] = ("",),
) -> Iterator[Path]:
    """Yield an empty hidden folder, whose files move into `folder` if the block succeeds.

    `expected` names files that will be written, so that a clash stops the run before its work.
    `overwrite` also removes the earlier output whose names start with one of `replaces`. Files
    that Veilmeter did not write are left alone.
    """
    inputs = list(inputs)
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file, but a folder is to be written. Choose another -o.", folder)
    for name in expected:
        check_target(folder / name, overwrite=overwrite, inputs=inputs)
    home = folder if folder.exists() else folder.parent
    prefix = f"{PARTIAL_PREFIX}{crc32(bytes(folder.resolve())):08x}-"
    stage = home / f"{prefix}{uuid4().hex}"
    with _staging(stage, folder):
        stage.mkdir()
        yield stage
        _move_in(stage, folder, overwrite, inputs, replaces)
    for left_by_a_killed_run in home.glob(f"{prefix}*"):
        _remove(left_by_a_killed_run)


def _move_in(
    stage: Path, folder: Path, overwrite: bool, inputs: list[Path], replaces: tuple[str, ...]
) -> None:
    names = sorted(p.relative_to(stage).as_posix() for p in stage.rglob("*") if p.is_file())
    earlier = _listed(folder) - set(names)
    stale = {name for name in earlier if overwrite and name.startswith(replaces)}
    listing = sorted({*names, *earlier} - stale)
    (stage / LISTING).write_text(json.dumps(listing), encoding="utf-8")
    if not folder.exists():
        stage.rename(folder)
        return
    for name in names:
        check_target(folder / name, overwrite=overwrite, inputs=inputs)
    for name in [*names, LISTING]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).replace(folder / name)
    kept = {given.resolve() for given in inputs}
    for path in (folder / name for name in stale):
        if path.resolve() not in kept:
            path.unlink(missing_ok=True)


def _listed(folder: Path) -> set[str]:
    try:
        names = json.loads((folder / LISTING).read_bytes())
    except (FileNotFoundError, ValueError):
        return set()
    return {name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())}
