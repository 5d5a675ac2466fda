"""The boxes that an audit was given, and the same with the faces that it found."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from veilmeter.annotations import BoxOptions, boxes_for, write_mot
from veilmeter.core.boxes import Boxes
from veilmeter.core.notes import keeping_notes
from veilmeter.jobs.audit.plan import Item
from veilmeter.media import Source, open_source
from veilmeter.pipeline.plan import is_blank
from veilmeter.results.audit import FileAudit, Sighting, as_boxes, box_file


def given_boxes(item: Item, original: Source, options: BoxOptions) -> Boxes | None:
    """In the original's frames and pixels, flagged or not: those are still people."""
    given = original.default_boxes if item.boxes is None else item.boxes
    if isinstance(given, Boxes) and (item.in_batch or not (given or given.regions)):
        return given
    if isinstance(given, Path) and item.in_batch and is_blank(given):
        return Boxes.of(0, [])
    return None if given is None else boxes_for(given, original, options, cover=True)


def write_all_boxes(
    items: Sequence[Item], files: Sequence[FileAudit], options: BoxOptions, folder: Path
) -> None:
    """Write the given boxes and the found faces as one MOT file for each original.

    Found rows cannot be appended to a file of another format, width or frame offset.
    """
    found: dict[str, list[Sighting]] = defaultdict(list)
    for file in files:
        found[file.original] += file.found
    for item, file in zip(items, files, strict=False):
        if file.problem:
            continue
        original = open_source(item.original)
        with keeping_notes(list(file.notes), item.note_subject):
            given = given_boxes(item, original, options)
        if given is not None:
            extra = as_boxes(found[file.original], int(given.track.max(initial=0)) + 1)
            path = box_file(folder, "boxes", file.original if item.in_batch else None)
            write_mot(Boxes.joined([given, extra]).sorted(), path, original)
