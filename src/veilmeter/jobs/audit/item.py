"""Audits one protected video, still or sequence."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations import BoxOptions
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.notes import keeping_notes
from veilmeter.execution import Runner
from veilmeter.jobs.audit import rows as table
from veilmeter.jobs.audit.given import given_boxes
from veilmeter.jobs.audit.judging import FINDINGS, SPECK
from veilmeter.jobs.audit.plan import Item, stray_files
from veilmeter.jobs.audit.rows import EXPOSED, Rows
from veilmeter.jobs.audit.timeline import scored, sightings, time_of, tracks_of
from veilmeter.jobs.audit.transients import with_noise_averaged, without_transients
from veilmeter.jobs.audit.verdict import decide, stray_leak
from veilmeter.media import Source, open_source
from veilmeter.media.leaks import find_leaks
from veilmeter.metrics.exposure import Finding
from veilmeter.pipeline.inputs import sha256
from veilmeter.results.audit import STATES, FileAudit, Leak, runs
from veilmeter.vision.align.alignment import line_up, open_protected
from veilmeter.vision.align.comparison import Match

if TYPE_CHECKING:
    from veilmeter.jobs.audit.search import Search
    from veilmeter.pipeline.search import TrackOptions

TRACKED = "faces tracked in the original"
#: The findings that stand in a frame that was not lined up, since chance does not give them.
_PROOF = [FINDINGS.index(each) for each in (Finding.VISIBLE, Finding.FEATURES, Finding.MOVED)]


@dataclass(frozen=True)
class AuditOptions:
    box_options: BoxOptions
    #: How the original's faces are found; None where every item has boxes.
    faces: "TrackOptions | None"
    #: None leaves the protected file unsearched.
    search: "Search | None"
    accept: frozenset[str]


def audit_item(item: Item, options: AuditOptions, runner: Runner) -> FileAudit:
    """Raises `InputError` if either side cannot be read, or the two cannot be lined up."""
    original = open_source(item.original)
    protected = open_protected(item.protected, original)
    notes = [*original.notes, *protected.notes]
    with keeping_notes(notes, item.note_subject):
        boxes, origin = _targets(item, original, options, runner)
    alignment, parts = line_up(original, protected, boxes, runner, table.inspect_targets)
    alignment.check()
    matched = alignment.match != Match.NONE
    rows = table.joined(parts)
    rows = rows[matched[rows["frame"]] | np.isin(rows["finding"], _PROOF)]
    if protected.keyframes is not None:
        rows = without_transients(rows)
    rows = with_noise_averaged(rows)
    tracked = origin == TRACKED
    if tracked:
        rows["certainty"] = _best_scores(boxes, rows["track"])
    origins = [origin]
    if options.search is not None:
        from veilmeter.jobs.audit.search import search_protected

        known = rows[rows["certainty"] >= table.SURE]
        rows = table.joined([rows, search_protected(options.search, alignment, known, runner)])
        origins.append(f"a search of the protected file with {options.search.name}")
    rows, doubtful, possible = _by_certainty(rows)
    states = table.states(rows)
    exposed = rows[states == EXPOSED]
    found = table.joined([exposed[tracked | (exposed["track"] == table.SEARCHED)], doubtful])
    counts = np.bincount(states, minlength=len(STATES)).tolist()
    audit = FileAudit(
        original=item.original_name,
        protected=item.protected_name,
        frames=len(protected),
        seconds=time_of(protected, len(protected)),
        targets_from=origins,
        frames_with_targets=len(np.unique(rows["frame"])),
        exposed_frames=np.unique(exposed["frame"]).tolist(),
        untouched=int((exposed["finding"] == FINDINGS.index(Finding.VISIBLE)).sum()),
        left_to_cover=_left_to_cover(rows, doubtful, options.accept),
        unmatched=runs(np.flatnonzero(~matched).tolist()),
        alignment=alignment.describe(),
        window=original.window,
        tracks=tracks_of(rows, protected),
        found=sightings(found[matched[found["frame"]]], alignment.pairs),
        doubtful=sightings(doubtful, alignment.pairs),
        possible=sightings(possible, alignment.pairs),
        leaks=_leaks(item, original, protected, rows, options),
        notes=notes,
        **dict(zip(STATES, counts, strict=True)),
        **scored(rows).model_dump(),
    )
    audit.original_sha256, audit.protected_sha256 = runner.map(
        sha256, [_absolute(original), _absolute(protected)], label="Hashing"
    )
    blank = bool((rows["finding"] == FINDINGS.index(Finding.EMPTY)).all())
    return decide(audit, options.accept, blank=blank)


def _targets(
    item: Item, original: Source, options: AuditOptions, runner: Runner
) -> tuple[Boxes, str]:
    """Every box that has a pixel in its frame, and where they came from."""
    boxes = given_boxes(item, original, options.box_options)
    if boxes is None:
        from veilmeter.pipeline.search import find_faces

        boxes, origin = find_faces(original, runner, options.faces), TRACKED
    else:
        path = item.boxes if isinstance(item.boxes, Path) else boxes.path
        origin = f"the boxes in {path.name}" if path else "the given boxes"
    boxes = boxes.sorted()
    corners = boxes.corners(original.sizes[boxes.frame])
    inside = np.asarray((corners[:, 2:] > corners[:, :2]).all(axis=1))
    if boxes and origin != TRACKED and not inside.any():
        raise InputError(
            f"no box lies within a frame of {original.name}. Check them with `veilmeter preview`.",
            boxes.path,
        )
    return boxes[inside], origin


def _best_scores(boxes: Boxes, tracks: NDArray[np.int64]) -> NDArray[np.float64]:
    """A track is as surely a face as its best detection."""
    best = np.zeros(boxes.track.max(initial=0) + 1)
    np.fmax.at(best, boxes.track, boxes.score)
    return best[tracks]


def _by_certainty(rows: Rows) -> tuple[Rows, Rows, Rows]:
    """The targets; uncovered things that may well be faces; and those that probably are not.

    A tracker is tuned to miss nothing, so a hand that it took for a face must not fail another
    tool's output. Nor may it pass unseen. The search is tuned lower still, so its weakest finds,
    and those that are too small to show features, are only listed.
    """
    exposed, searched = table.states(rows) == EXPOSED, rows["track"] == table.SEARCHED
    unsure = rows["certainty"] < table.SURE
    weak = searched & ((rows["certainty"] < table.LIKELY) | (rows["xywh"][:, 2] < SPECK))
    targets = rows[~(unsure & (exposed | searched))]
    return targets, rows[unsure & exposed & ~weak], rows[unsure & exposed & weak]


def _left_to_cover(targets: Rows, doubtful: Rows, accept: frozenset[str]) -> list[list[int]]:
    failing = [EXPOSED] if "obscured" in accept else [EXPOSED, table.OBSCURED]
    rows = targets[np.isin(table.states(targets), failing)]
    if "doubtful" not in accept:
        rows = table.joined([rows, doubtful])
    return list(np.unique(np.c_[rows["frame"], rows["corners"]], axis=0).tolist())


def _leaks(
    item: Item, original: Source, protected: Source, rows: Rows, options: AuditOptions
) -> list[Leak]:
    leak = partial(Leak, file=item.protected_name)
    leaks = []
    if hidden := int((rows["finding"] == FINDINGS.index(Finding.UNDER_ALPHA)).sum()):
        leaks.append(leak(kind="hidden_pixels", detail=f"{hidden:,} targets under transparency"))
    folder = protected.path if protected.path and protected.path.is_dir() else None
    # A picture track that was neither searched nor given a target stays a leak.
    judged = [
        number
        for number, frames in zip(protected.stream_numbers(), protected.cameras, strict=False)
        if options.search is not None or np.isin(rows["frame"], frames).any()
    ]
    stems = {file.stem: file for file in original.files}
    for file in protected.files:
        name = item.protected_name
        if folder:
            name = f"{name}/{file.relative_to(folder).as_posix()}"
        earlier = stems.get(file.stem, original.files[0]) if original.files else None
        leaks += [
            leak(kind=kind, file=name, detail=detail, accepted=kind in options.accept)
            for kind, detail in find_leaks(file, earlier, judged)
        ]
    if folder:
        strays = stray_files(folder, protected.files)
        leaks += [stray_leak(f"{item.protected_name}/{name}") for name in strays]
    return leaks


def _absolute(source: Source) -> list[Path]:
    return [file.absolute() for file in source.files]
