"""Tracks faces through folders of numbered frames, whose files are still written one by one."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from veilmeter.errors import InputError
from veilmeter.execution import Runner
from veilmeter.jobs.apply.matching import boxes_of_frames
from veilmeter.jobs.apply.plan import Item
from veilmeter.jobs.track import TrackOptions, find_faces
from veilmeter.media.folders import is_numbered_in_turn, is_still
from veilmeter.media.stills import StillSource

_FEWEST_FRAMES = 3


def with_tracked_frames(items: list[Item], options: TrackOptions, runner: Runner) -> list[Item]:
    """Searched one at a time, the frames of a film would show a face wherever it is missed."""
    folders: dict[Path, dict[Path, Item]] = defaultdict(dict)
    for item in items:
        if item.needs_faces and isinstance(item.source, Path) and is_still(item.source):
            folders[item.source.parent][item.source] = item
    tracked = {}
    for folder, stills in folders.items():
        if (source := _as_sequence(folder, list(stills), options.link)) is None:
            continue
        try:
            faces = find_faces(source, runner, options)
        except InputError:  # A damaged file is reported on its own, and the rest go on.
            continue
        for frame, item in enumerate(stills.values()):
            tracked[item.name] = replace(item, boxes=boxes_of_frames(faces, frame, 1), found=True)
    return [tracked.get(item.name, item) for item in items]


def _as_sequence(folder: Path, files: list[Path], link: bool | None) -> StillSource | None:
    in_turn = len(files) >= _FEWEST_FRAMES and is_numbered_in_turn(files)
    if not (in_turn if link is None else link):
        return None
    try:
        source = StillSource(folder, files)
    except InputError:
        return None
    alike = link or (source.sizes == source.sizes[0]).all()
    return source if alike and len(source) == len(files) else None
