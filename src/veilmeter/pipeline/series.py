"""Searches a folder's numbered frames as one film, although each is an item of its own."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from veilmeter.core.errors import InputError
from veilmeter.core.targets import Targets
from veilmeter.execution import Runner
from veilmeter.media.stills import StillSource
from veilmeter.pipeline.plan import AnyItem, pages_of
from veilmeter.pipeline.search import Finder

_FEWEST_FRAMES = 3


def with_films_searched(items: list[AnyItem], finder: Finder, runner: Runner) -> list[AnyItem]:
    """The items, with `found` set for the frames of a film.

    Searched one at a time, they would show a target wherever the detector misses it.
    """
    link = finder.options.link
    if link is False:
        return items
    paths = [i.source for i in items if i.needs_search(finder) and isinstance(i.source, Path)]
    found: dict[object, Targets] = {
        file: targets
        for files in _series(paths, whole_folders=bool(link))
        for file, targets in _searched(files, finder, runner)
    }
    return [replace(item, found=found.get(item.source)) for item in items]


def _series(paths: list[Path], *, whole_folders: bool) -> list[list[Path]]:
    """A folder's stills of one size, whose names differ only in their numbers."""
    series: dict[object, list[Path]] = defaultdict(list)
    for path in paths:
        pages = pages_of(path)
        if len(pages) == 1 and pages[0]:
            kind = re.sub("[0-9]+", "0", path.name.casefold()), pages[0].size
            series[path.parent, whole_folders or kind].append(path)
    return [files for files in series.values() if whole_folders or len(files) >= _FEWEST_FRAMES]


def _searched(files: list[Path], finder: Finder, runner: Runner) -> Iterator[tuple[Path, Targets]]:
    """Each file's targets. A damaged file is left to fail on its own, and the rest stay a film."""
    while files:
        try:
            found = finder.find(StillSource(files[0].parent, files), runner)
        except InputError as error:
            sound = [file for file in files if file != error.path]
            if sound == files:
                raise
            files = sound
        else:
            yield from ((file, found.of_frames(range(n, n + 1))) for n, file in enumerate(files))
            return
