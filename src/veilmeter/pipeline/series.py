"""Tracks faces through folders of numbered frames, whose files are still written one by one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.execution import Runner
from veilmeter.jobs.apply.plan import Item
from veilmeter.media.stills import StillSource
from veilmeter.pipeline.plan import boxes_of_frames, page_sizes
from veilmeter.pipeline.search import TrackOptions, find_faces

_FEWEST_FRAMES = 3


def with_tracked_frames(items: list[Item], options: TrackOptions, runner: Runner) -> list[Item]:
    """Searched one at a time, the frames of a film would show a face wherever it is missed."""
    if options.link is False:
        return items
    paths = [item.source for item in items if item.needs_faces and isinstance(item.source, Path)]
    faces = {
        file: boxes
        for files in _series(paths, whole_folders=bool(options.link))
        for file, boxes in _tracked(files, options, runner)
    }
    return [
        replace(item, boxes=faces[item.source], found=True)
        if isinstance(item.source, Path) and item.source in faces
        else item
        for item in items
    ]


def _series(paths: list[Path], *, whole_folders: bool) -> list[list[Path]]:
    """A folder's stills of one size, whose names differ only in their numbers."""
    series: dict[object, list[Path]] = defaultdict(list)
    for path in paths:
        sizes = page_sizes(path)
        if len(sizes) == 1 and sizes[0]:
            kind = re.sub("[0-9]+", "0", path.name.casefold()), sizes[0]
            series[path.parent, whole_folders or kind].append(path)
    return [files for files in series.values() if whole_folders or len(files) >= _FEWEST_FRAMES]


def _tracked(
    files: list[Path], options: TrackOptions, runner: Runner
) -> Iterator[tuple[Path, Boxes]]:
    """Each file's faces. A damaged file is left to fail on its own, and the rest stay a film."""
    while files:
        try:
            faces = find_faces(StillSource(files[0].parent, files), runner, options)
        except InputError as error:
            sound = [file for file in files if file != error.path]
            if sound == files:
                raise
            files = sound
        else:
            yield from ((file, boxes_of_frames(faces, at, 1)) for at, file in enumerate(files))
            return
