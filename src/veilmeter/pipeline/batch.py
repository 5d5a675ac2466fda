"""Does a folder's items, each on its own, and goes on where an interrupted run stopped."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.execution import Arrays, Runner, fingerprint
from veilmeter.media.folders import is_still, visible_files
from veilmeter.pipeline.plan import AnyItem, Item


@dataclass(frozen=True)
class Failure:
    """Why an item could not be done. It may be passed on, so it names files without folders."""

    message: str


def run_batch(
    work: Callable[[AnyItem, Runner], Any],
    items: Sequence[AnyItem],
    runner: Runner,
    *,
    label: str,
    recipe: str | None,
    still_valid: Callable[[AnyItem, Any], bool] = lambda item, result: True,
) -> list[Any]:
    """For each item, the JSON value that `work` returns, or a `Failure` that stops no other.

    Args:
        recipe: a fingerprint of all that results depend on besides the items. None reuses nothing.
        still_valid: a last check of an earlier run's result, such as that its output is there.
    """

    def key(item: AnyItem) -> str | None:
        files = [file for path in item.paths() for file in _files(path)]
        if recipe is None or item.problem or not all(file.exists() for file in files):
            return None
        in_code = [given for given in (*item.boxes, item.found) if not isinstance(given, Path)]
        return fingerprint(recipe, item.name, files, in_code)

    def reusable(item: AnyItem, stored: Arrays) -> bool:
        result = _unpacked(stored)
        return not isinstance(result, Failure) and still_valid(item, result)

    # On one machine a video has all the threads to itself, which bounds the memory.
    in_turn = [runner.scheduler is None and not _is_still(item) for item in items]
    results: dict[int, Any] = {}
    for alone, outer in ((False, runner), (True, runner.one_at_a_time())):
        rows = [row for row in range(len(items)) if in_turn[row] == alone]
        own = [items[row] for row in rows]
        task = partial(_attempt, work, runner if alone else None)
        shared = [path for item in own for path in item.paths() if path.is_file()]
        done = outer.resumable(task, own, key, label=label, files=shared, still_valid=reusable)
        results |= dict(zip(rows, map(_unpacked, done), strict=True))
    return [results[row] for row in range(len(items))]


def _attempt(
    work: Callable[[AnyItem, Runner], Any], runner: Runner | None, item: AnyItem
) -> Arrays:
    if runner and runner.progress:
        logging.getLogger("veilmeter").info("%s", item.name)
    try:
        if item.problem:
            raise InputError(item.problem)
        name, value = "result", work(item, runner or Runner(1))
    except InputError as error:
        name, value = "failure", str(error).removeprefix(f"{item.source}: ")
        for path in filter(None, [*item.paths(), error.path]):
            value = value.replace(str(path), path.name)
    except OSError as error:
        name, value = "failure", f"{error.strerror or error}. Check the file and its folder."
    return {name: np.frombuffer(json.dumps(value).encode(), np.uint8)}


def _unpacked(stored: Arrays) -> Any:
    ((name, text),) = stored.items()
    value = json.loads(text.tobytes())
    return Failure(value) if name == "failure" else value


def _is_still(item: Item) -> bool:
    return isinstance(item.source, Path) and is_still(item.source)


def _files(path: Path) -> list[Path]:
    return visible_files(path) if path.is_dir() else [path]
