"""Renders the pictures of the recognition trials."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from veilmeter.core.boxes import UNTRACKED, Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, resized, to_rgb
from veilmeter.core.notes import note
from veilmeter.filters import Need, Setting, needs_of
from veilmeter.media import footage_files, open_source
from veilmeter.media.still_writer import save_picture
from veilmeter.pipeline.contexts import contexts
from veilmeter.pipeline.scored import ScoredBoxes
from veilmeter.results.study import CLEAR
from veilmeter.vision.detect import choose_detector
from veilmeter.vision.shots import CUT_LEVELS, changes_of, look_of
from veilmeter.web.study.clips import media_name
from veilmeter.web.study.design import SHORTEST_LINE_UP, Person

MOST_PEOPLE = 60
_HEIGHT = 200


class Sightings(NamedTuple):
    """Two boxes of one person: for the line-up, and to be filtered."""

    name: str
    targets: ScoredBoxes
    clear: int
    probe: int
    scene: str = ""


def tracked_people(name: str, targets: ScoredBoxes) -> list[Sightings]:
    """For each track, the largest box of its first third and of its last: two unlike views."""
    areas = targets.sides.prod(axis=1)
    order = np.argsort(targets.boxes.track, kind="stable")
    tracks, starts = np.unique(targets.boxes.track[order], return_index=True)
    people = []
    for track, rows in zip(tracks, np.split(order, starts[1:]), strict=True):
        if track != UNTRACKED and len(rows) > 1:
            third = max(1, len(rows) // 3)
            clear, probe = (int(p[areas[p].argmax()]) for p in (rows[:third], rows[-third:]))
            people.append(Sightings(f"{name}, track {track}", targets, clear, probe))
    return _with_scenes(name, targets, people)


def _with_scenes(name: str, targets: ScoredBoxes, people: list[Sightings]) -> list[Sightings]:
    """Name each person's scene, in order of appearance.

    People who are seen at the same time share a scene. After a stretch with none of them, a new
    one starts if the picture has changed as much as at a cut.
    """
    frames = targets.boxes.frame.tolist()
    placed: list[Sightings] = []
    scene, last_seen = name, 0
    for person in sorted(people, key=lambda person: person.clear):
        first = frames[person.clear]
        if placed and first > last_seen:
            looks = [look_of(image) for image in targets.source.read([last_seen, first])]
            if changes_of(looks)[1, 0] > CUT_LEVELS:
                scene = f"{name}, from frame {first}"
        last_seen = max(last_seen, frames[person.probe])
        placed.append(person._replace(scene=scene))
    return placed


def pictured_people(folder: Path, *, cropped: bool) -> list[Sightings]:
    """From a folder for each person: the faces in their first and last pictures.

    Raises:
        InputError: fewer than two people have two usable pictures.
    """
    detector = None if cropped else choose_detector()
    people: list[Sightings] = []
    skipped = 0
    for home in dict.fromkeys(file.parent for file in footage_files(folder)):
        if home == folder:
            continue
        if len(people) == MOST_PEOPLE:
            break
        source = open_source(home)
        ends = [0, len(source) - 1] if len(source) > 1 else []
        found = [
            detector(image).xywh[:1] if detector else [(0, 0, *image.shape[1::-1])]
            for image in source.read(ends)
        ]
        if ends and all(map(len, found)):
            targets = ScoredBoxes.of(source, Boxes.of(ends, np.vstack(found)), "faces")
            people.append(Sightings(home.relative_to(folder).as_posix(), targets, 0, 1))
        else:
            skipped += 1
    if len(people) < 2:
        raise InputError(
            "needs a folder for each of at least two people, with a face in its first and last "
            "pictures. If the pictures are just faces, add --cropped.",
            folder,
        )
    if skipped:
        note(f"people without two pictures of a face are left out ({skipped}).", folder)
    return people


def _in_company(people: Sequence[Sightings]) -> list[Sightings]:
    """Those whose scene has people enough for a line-up."""
    counts = Counter(person.scene for person in people)
    return [person for person in people if counts[person.scene] >= SHORTEST_LINE_UP]


def render_people(
    people: Sequence[Sightings], settings: Sequence[Setting], media: Path, seed: int
) -> list[Person]:
    """Uncompressed pictures of one size, so that neither a file's length nor its shape tells."""
    # The largest are the hardest to hide.
    largest = sorted(_in_company(people), key=lambda p: -p.targets.sides[p.probe].prod())
    people = _in_company(largest[:MOST_PEOPLE])
    if not people:
        return []
    aspect = np.median([np.divide(*p.targets.sides[p.probe]) for p in people])
    size = round(_HEIGHT * float(np.clip(aspect, 0.3, 2))), _HEIGHT

    def versions(targets: ScoredBoxes, row: int, shown: Sequence[Setting]) -> dict[str, Image]:
        needs = needs_of(shown)
        rows = range(0 if Need.ORDER in needs else row, row + 1)
        for box in contexts(targets, rows, needs, run_seed=seed, states={}):
            pictures = {CLEAR: box.region} | {str(each): each.render(box) for each in shown}
        return pictures

    def saved(picture: Image) -> str:
        name = media_name("bmp")
        save_picture(media / name, to_rgb(resized(picture, size)))
        return name

    rendered = []
    for person in people:
        pictures = versions(person.targets, person.probe, settings)
        rendered.append(
            Person(
                name=person.name,
                scene=person.scene,
                clear=saved(versions(person.targets, person.clear, [])[CLEAR]),
                probes={setting: saved(picture) for setting, picture in pictures.items()},
            )
        )
    return rendered
