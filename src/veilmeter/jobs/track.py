"""Searches footage, and writes what was found for people to check and commands to take."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from time import time_ns

from veilmeter.annotations import write_mot
from veilmeter.annotations.targets_file import dump_targets, parse_targets, write_targets
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.options.publishing import TrackOptions
from veilmeter.core.options.shared import BoxOptions
from veilmeter.core.output import Inputs, check_target, claimed, staged_file, staged_folder
from veilmeter.execution import Runner, fingerprint
from veilmeter.media import Source, SourceLike, is_sequence_folder, open_source
from veilmeter.media.folders import footage_files, is_image
from veilmeter.pipeline.batch import Failure, run_batch
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.plan import Item, folder_items
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.series import with_films_searched


def is_batch(source: Path, out: Path | None) -> bool:
    """Whether a folder is searched file by file. Else its own images are one sequence."""
    if not source.is_dir() or is_sequence_folder(source):
        return False
    if out is not None:
        return out.is_dir() or not out.suffix
    return not any(map(is_image, source.iterdir()))


def track_source(given: SourceLike, out: Path | None, options: TrackOptions) -> Boxes:
    """Search one piece of footage. `out` becomes a file of targets if it ends in `.json`."""
    began = time_ns()
    source = open_source(given)
    inputs = Inputs(source.files, began)
    with ExitStack() as stack:
        if out is not None:
            claim = stack.enter_context(claimed(out))
            check_target(out, overwrite=options.overwrite, inputs=inputs)
        runner = stack.enter_context(Runner.of(options, out))
        _note_unsearched(source)
        with inputs.unchanged():
            targets = Finder.of(options).find(source, runner)
        if out is not None:
            with staged_file(out, overwrite=options.overwrite, inputs=inputs, claim=claim) as stage:
                if out.suffix.lower() == ".json":
                    stage.write_text(dump_targets(targets, sha256(source.files)), encoding="utf-8")
                else:
                    write_mot(targets.boxes, stage, source)
    return targets.boxes


def _note_unsearched(source: Source) -> None:
    if source.path and source.path.is_dir():
        searched = set(source.files)
        if others := [file for file in footage_files(source.path) if file not in searched]:
            source.note(
                f"only its own images are searched, and not {others[0].relative_to(source.path)}. "
                "Give a folder as -o to search each file."
            )


def track_folder(folder: Path, out: Path | None, options: TrackOptions) -> dict[str, Boxes]:
    """Search each piece of footage in a nested folder, as `apply` would.

    Raises:
        InputError: a piece cannot be read. The others are written first.
    """
    began, files = time_ns(), footage_files(folder)
    # Every piece is searched, a MOT sequence that has boxes of its own too.
    finder = Finder.of(options).insisting()
    items = folder_items(folder, files, (), BoxOptions(), finder) or []
    names = [item.name for item in items]
    with _writing(out, names, Inputs(files, began), options) as (runner, stage):
        results = run_batch(
            partial(_search, finder),
            with_films_searched(items, finder, runner),
            runner,
            label="Searching files",
            recipe=fingerprint("track", finder.describe()) if finder.is_repeatable else None,
        )
        texts = {n: r for n, r in zip(names, results, strict=True) if not isinstance(r, Failure)}
        if stage:
            write_targets(texts, stage)
    for name, result in zip(names, results, strict=True):
        if isinstance(result, Failure):
            logging.getLogger("veilmeter").error("%s: %s", name, result.message)
    if failed := [name for name in names if name not in texts]:
        cause = f"{len(failed)} of {len(names)} files could not be searched, such as {failed[0]}."
        raise InputError(f"{cause} Mend or remove them.", folder)
    return {name: parse_targets(text, Path(name)).targets.boxes for name, text in texts.items()}


@contextmanager
def _writing(
    out: Path | None, names: list[str], inputs: Inputs, options: TrackOptions
) -> Iterator[tuple[Runner, Path | None]]:
    if out is None:
        with Runner.of(options) as runner, inputs.unchanged():
            yield runner, None
        return
    expected = [f"{name}.json" for name in names]
    staging = partial(staged_folder, overwrite=options.overwrite, inputs=inputs, kind="targets")
    with (
        claimed(out) as claim,
        Runner.of(options, out) as runner,
        staging(out, claim=claim, expected=expected) as stage,
    ):
        yield runner, stage


def _search(finder: Finder, item: Item, runner: Runner) -> str:
    source = open_source(item.source)
    return dump_targets(item.targets(source, BoxOptions(), finder, runner), sha256(source.files))
