"""Audits one protected video, still or sequence."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from veilmeter.core.boxes import TRACKED_FACES, Boxes, Origin
from veilmeter.core.errors import InputError
from veilmeter.core.notes import keeping_notes
from veilmeter.core.options.publishing import AuditOptions
from veilmeter.core.targets import Targets
from veilmeter.execution import Runner
from veilmeter.jobs.audit import judgements
from veilmeter.jobs.audit.judgements import EXPOSED, Judgements, having
from veilmeter.jobs.audit.judging import SPECK
from veilmeter.jobs.audit.over_time import with_noise_averaged, without_transients
from veilmeter.jobs.audit.plan import AuditItem, stray_files
from veilmeter.jobs.audit.timeline import scored, sightings, time_of, tracks_of
from veilmeter.jobs.audit.verdict import decide, stray_leak
from veilmeter.media import Source, open_source
from veilmeter.media.leaks import find_leaks
from veilmeter.metrics.exposure import Finding
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.search import Finder
from veilmeter.results.audit import STATES, FileAudit, Leak, runs
from veilmeter.vision.align.alignment import line_up, open_protected
from veilmeter.vision.align.comparison import Match

if TYPE_CHECKING:
    from veilmeter.jobs.audit.search import Search

_ORIGINS = {TRACKED_FACES: "faces tracked in the original", "given": "the given boxes"}
#: The findings that stand in a frame that was not lined up, since chance does not give them.
_PROOF = Finding.VISIBLE, Finding.FEATURES, Finding.MOVED


@dataclass(frozen=True)
class Auditing:
    """The options of an audit, with the searches that they stand for."""

    options: AuditOptions
    #: Finds the original's targets, where they are not given.
    finder: Finder
    #: None leaves the protected file unsearched.
    search: "Search | None"

    @classmethod
    def of(cls, options: AuditOptions) -> "Auditing":
        if not options.search:
            return cls(options, Finder.of(options), None)
        from veilmeter.jobs.audit.search import Search  # Unsearched, no network need be loaded.

        return cls(options, Finder.of(options), Search.of(options.detector))

    @property
    def accept(self) -> frozenset[str]:
        return frozenset(self.options.accept)


def audit_item(item: AuditItem, auditing: Auditing, runner: Runner) -> FileAudit:
    """Judges every target, searches the output, looks for leaks, and decides.

    Raises:
        InputError: either side cannot be read, or the two cannot be lined up.
    """
    original = open_source(item.source)
    protected = open_protected(item.protected, original)
    notes = [*original.notes, *protected.notes]
    with keeping_notes(notes, item.name if item.in_batch else ""):
        targets = item.targets(original, auditing.options, auditing.finder, runner)
    boxes = _in_frame(targets, original, searched=item.needs_search(auditing.finder))
    alignment, parts = line_up(original, protected, boxes, runner, judgements.inspect_targets)
    alignment.check()
    matched = alignment.match != Match.NONE
    rows = judgements.joined(parts)
    rows = rows[matched[rows["frame"]] | having(rows, *_PROOF)]
    if protected.keyframes is not None:
        rows = without_transients(rows)
    rows = with_noise_averaged(rows)
    tracked = boxes[boxes.origin == Origin.FOUND]
    by_tracker = np.isin(rows["track"], tracked.track)
    rows["certainty"][by_tracker] = _best_scores(tracked, rows["track"][by_tracker])
    origins = [_ORIGINS.get(source, f"the boxes in {source}") for source in targets.sources]
    if auditing.search is not None:
        from veilmeter.jobs.audit.search import search_protected

        known = rows[rows["certainty"] >= judgements.SURE]
        rows = judgements.joined(
            [rows, search_protected(auditing.search, alignment, known, runner)]
        )
        origins.append(f"a search of the protected file with {auditing.search.name}")
    rows, doubtful, possible = _by_certainty(rows)
    states = judgements.states(rows)
    exposed = rows[states == EXPOSED]
    found = judgements.joined(
        [
            exposed[np.isin(exposed["track"], [*np.unique(tracked.track), judgements.SEARCHED])],
            doubtful,
        ]
    )
    counts = np.bincount(states, minlength=len(STATES)).tolist()
    audit = FileAudit(
        original=item.name,
        protected=item.protected_name,
        frames=len(protected),
        seconds=time_of(protected, len(protected)),
        targets_from=origins,
        frames_with_targets=len(np.unique(rows["frame"])),
        exposed_frames=np.unique(exposed["frame"]).tolist(),
        untouched=int(having(exposed, Finding.VISIBLE).sum()),
        left_to_cover=_left_to_cover(rows, doubtful, auditing.accept),
        unmatched=runs(np.flatnonzero(~matched).tolist()),
        alignment=alignment.describe(),
        window=original.window,
        tracks=tracks_of(rows, protected),
        found=sightings(found[matched[found["frame"]]], alignment.pairs),
        doubtful=sightings(doubtful, alignment.pairs),
        possible=sightings(possible, alignment.pairs),
        leaks=_leaks(item, original, protected, rows, auditing),
        notes=notes,
        **dict(zip(STATES, counts, strict=True)),
        **scored(rows).model_dump(),
    )
    audit.original_sha256, audit.protected_sha256 = runner.map(
        sha256, [_absolute(original), _absolute(protected)], label="Hashing"
    )
    blank = bool(having(rows, Finding.EMPTY).all())
    return decide(audit, auditing.accept, blank=blank)


def _in_frame(targets: Targets, original: Source, *, searched: bool) -> Boxes:
    """Every box and zone that has a pixel in its frame."""
    boxes = targets.with_zones(len(original)).sorted()
    corners = boxes.corners(original.sizes[boxes.frame])
    inside = np.asarray((corners[:, 2:] > corners[:, :2]).all(axis=1))
    if boxes and not searched and not inside.any():
        raise InputError(
            f"no box lies within a frame of {original.name}. Check them with `veilmeter preview`.",
            boxes.path,
        )
    return boxes[inside]


def _best_scores(boxes: Boxes, tracks: NDArray[np.int64]) -> NDArray[np.float64]:
    """A track is as surely a face as its best detection."""
    ids, track = np.unique(boxes.track, return_inverse=True)
    best = np.zeros(len(ids))
    np.fmax.at(best, track, boxes.score)
    return best[np.searchsorted(ids, tracks)]


def _by_certainty(rows: Judgements) -> tuple[Judgements, Judgements, Judgements]:
    """The targets; uncovered things that may well be faces; and those that probably are not.

    A tracker is tuned to miss nothing, so a hand that it took for a face must not fail another
    tool's output. Nor may it pass unseen. The search is tuned lower still, so its weakest finds,
    and those that are too small to show features, are only listed.
    """
    exposed, searched = judgements.states(rows) == EXPOSED, rows["track"] == judgements.SEARCHED
    unsure = rows["certainty"] < judgements.SURE
    weak = searched & ((rows["certainty"] < judgements.LIKELY) | (rows["xywh"][:, 2] < SPECK))
    targets = rows[~(unsure & (exposed | searched))]
    return targets, rows[unsure & exposed & ~weak], rows[unsure & exposed & weak]


def _left_to_cover(
    targets: Judgements, doubtful: Judgements, accept: frozenset[str]
) -> list[list[int]]:
    failing = [EXPOSED] if "obscured" in accept else [EXPOSED, judgements.OBSCURED]
    rows = targets[np.isin(judgements.states(targets), failing)]
    if "doubtful" not in accept:
        rows = judgements.joined([rows, doubtful])
    return list(np.unique(np.c_[rows["frame"], rows["corners"]], axis=0).tolist())


def _leaks(
    item: AuditItem, original: Source, protected: Source, rows: Judgements, auditing: Auditing
) -> list[Leak]:
    leak = partial(Leak, file=item.protected_name)
    leaks = []
    if hidden := int(having(rows, Finding.UNDER_ALPHA).sum()):
        leaks.append(leak(kind="hidden_pixels", detail=f"{hidden:,} targets under transparency"))
    folder = protected.path if protected.path and protected.path.is_dir() else None
    # A picture track that was neither searched nor given a target stays a leak.
    judged = [
        number
        for number, frames in zip(protected.stream_numbers(), protected.cameras, strict=False)
        if auditing.search is not None or np.isin(rows["frame"], frames).any()
    ]
    stems = {file.stem: file for file in original.files}
    for file in protected.files:
        name = item.protected_name
        if folder:
            name = f"{name}/{file.relative_to(folder).as_posix()}"
        earlier = stems.get(file.stem, original.files[0]) if original.files else None
        leaks += [
            leak(kind=kind, file=name, detail=detail, accepted=kind in auditing.accept)
            for kind, detail in find_leaks(file, earlier, judged)
        ]
    if folder:
        strays = stray_files(folder, protected.files)
        leaks += [stray_leak(f"{item.protected_name}/{name}") for name in strays]
    return leaks


def _absolute(source: Source) -> list[Path]:
    return [file.absolute() for file in source.files]
