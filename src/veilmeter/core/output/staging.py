"""Writes under a hidden name, and gives the result its real one only when it is whole."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from veilmeter.core.errors import InputError, VeilmeterError
from veilmeter.core.output.claim import Claim, claimed, remove
from veilmeter.core.output.inputs import Inputs, state_of
from veilmeter.core.output.listing import OwnFiles, file_digest, listed_files, record, tidy_listing

_NO_INPUTS = Inputs()
_live_stages: set[Path] = set()


def check_target(
    path: Path, *, overwrite: bool, inputs: Inputs = _NO_INPUTS, own: OwnFiles | None = None
) -> None:
    """Refuse to write `path` if it is an input, no plain file, or exists without `overwrite`.

    Args:
        own: give it unless the user named this very file. Only those may then be replaced.
    """
    if not path.exists():
        return
    if path in inputs:
        raise InputError("the output would replace an input. Choose another -o.", path)
    if not path.is_file():
        what = "a folder" if path.is_dir() else "a device or a pipe"
        raise InputError(f"is {what}, but a file is to be written. Choose another -o.", path)
    if own is not None:
        own.require(path)
    if not overwrite:
        raise InputError("already exists. Add --overwrite, or choose another -o.", path)


def discard_stages() -> None:
    """Remove all unfinished output, for a process that is about to exit without its threads."""
    for stage in list(_live_stages):
        remove(stage)


@contextmanager
def staged_file(
    path: Path, *, overwrite: bool, inputs: Inputs = _NO_INPUTS, claim: Claim | None = None
) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, which becomes `path` if the block succeeds.

    Args:
        inputs: are never replaced, and must be unchanged at the end.
        claim: that of the run, if it holds one. Otherwise `path` is claimed for the block.
    """
    with _staging(path, path.parent, claim, path.suffix) as stage:
        before = state_of(path)
        check_target(path, overwrite=overwrite, inputs=inputs)
        with inputs.unchanged():
            yield stage
            _flush(stage)
        if state_of(path) not in (before, None):
            raise InputError("was written by something else meanwhile. Choose another -o.", path)
        stage.replace(path)


@contextmanager
def staged_folder(
    folder: Path,
    *,
    overwrite: bool,
    inputs: Inputs = _NO_INPUTS,
    claim: Claim | None = None,
    kind: str = "result",
    expected: Iterable[str] = (),
    replaces: tuple[str, ...] = ("",),
    earlier: Collection[Path] = (),
) -> Iterator[Path]:
    """Yield an empty hidden folder, whose files move into `folder` if the block succeeds.

    Files that Veilmeter did not write, or that were changed since, are never replaced or removed.

    Args:
        inputs, claim: as for `staged_file`.
        kind, replaces: `overwrite` also removes the earlier output of this kind whose names start
            with one of `replaces`.
        expected: names files that will be written, so that a clash stops the run before its work.
        earlier: names earlier output that the caller knows from a record of its own.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError("is a file, but a folder is to be written. Choose another -o.", folder)
    known = {(folder / name).absolute(): file_digest(folder / name) for name in earlier}

    def check(names: Iterable[str | Path]) -> None:
        own = OwnFiles(known)
        for name in names:
            check_target(folder / name, overwrite=overwrite, inputs=inputs, own=own)

    with _staging(folder, folder if folder.exists() else folder.parent, claim) as stage:
        check(expected)
        stage.mkdir()
        with inputs.unchanged():
            yield stage
            files = {file.relative_to(stage): file for file in stage.rglob("*") if file.is_file()}
            for file in files.values():
                _flush(file)
        if not folder.exists():
            record(stage, kind, files)
            stage.rename(folder)
            return
        check(sorted(files))
        old = {*listed_files(folder, kind), *earlier} - set(files) if overwrite else set()
        stale = [folder / name for name in old if name.as_posix().startswith(replaces)]
        _move_in(files, folder, kind)
        for file in stale:
            if file not in inputs:
                file.unlink()
        tidy_listing(folder, stage / "listing")


def _move_in(files: dict[Path, Path], folder: Path, kind: str) -> None:
    """All that needs room on the disk comes first, so that earlier output stays whole."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    record(folder, kind, files)
    for name, file in files.items():
        file.replace(folder / name)


@contextmanager
def _staging(target: Path, home: Path, claim: Claim | None, suffix: str = "") -> Iterator[Path]:
    """A hidden path in `home` that is gone after the block. A full disk becomes a message."""
    try:
        with ExitStack() as stack:
            stage = (claim or stack.enter_context(claimed(target))).partial(home, suffix)
            _live_stages.add(stage)
            stack.callback(_live_stages.discard, stage)
            stack.callback(remove, stage)
            home.mkdir(parents=True, exist_ok=True)
            yield stage
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise VeilmeterError(
                f"{target}: the disk is full. What was there is untouched; "
                "free some space and run the same command again."
            ) from error
        raise


def _flush(file: Path) -> None:
    """Some disks say only now that they are full, and a power cut could leave an empty file."""
    with file.open("r+b") as written:
        os.fsync(written.fileno())
