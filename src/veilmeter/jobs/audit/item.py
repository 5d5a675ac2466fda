"""Audits one protected video, still or sequence."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from veilmeter.core.boxes import Boxes, Origin
from veilmeter.core.errors import InputError
from veilmeter.core.notes import keeping_notes
from veilmeter.core.options.publishing import AuditOptions
from veilmeter.core.targets import Targets
from veilmeter.execution import Runner
from veilmeter.jobs.audit import decisions, judgements
from veilmeter.jobs.audit.certainty import (
    by_certainty,
    with_best_scores,
    with_readings_shared,
)
from veilmeter.jobs.audit.judgements import EXPOSED, OBSCURED, Judgements, having, kinds_of, states
from veilmeter.jobs.audit.leaks import leaks_of
from veilmeter.jobs.audit.over_time import with_noise_averaged, without_transients
from veilmeter.jobs.audit.plan import AuditItem
from veilmeter.jobs.audit.rules import rules_of
from veilmeter.jobs.audit.search import OutputSearch
from veilmeter.jobs.audit.timeline import scored, sightings, time_of, tracks_of
from veilmeter.jobs.audit.verdict import decide
from veilmeter.media import Source, open_source
from veilmeter.metrics.exposure import Finding
from veilmeter.pipeline.consent import keeping_tracks
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.search import Finder
from veilmeter.results.audit import STATES, FileAudit, runs
from veilmeter.vision.align.alignment import Alignment, line_up, open_protected
from veilmeter.vision.align.comparison import Match
from veilmeter.vision.kinds import KINDS, in_words

#: The findings that stand in a frame that was not lined up, since chance does not give them.
_PROOF = Finding.VISIBLE, Finding.FEATURES, Finding.MOVED, Finding.READABLE


@dataclass(frozen=True)
class Auditing:
    """The options of an audit, with the searches that they stand for."""

    options: AuditOptions
    #: Finds the original's targets, where they are not given.
    finder: Finder
    _searches: dict[tuple[str, ...], OutputSearch] = field(default_factory=dict)

    @property
    def accept(self) -> frozenset[str]:
        return frozenset(self.options.accept)

    def scope(self, targets: Targets) -> tuple[str, ...]:
        """The kinds that a verdict speaks for.

        Those that were searched for in the original, now or for a file of targets. With other
        boxes alone, the output is searched for the usual kinds. A kind that cannot be searched for
        in an output counts only if this audit has searched the original for it.
        """
        if not (searched := [kind for kind in KINDS if kind in targets.searched]):
            return self.finder.kinds if self.options.search else ()
        return tuple(k for k in searched if rules_of(k).in_output or k in self.options.find)

    def search_for(self, kinds: tuple[str, ...]) -> OutputSearch:
        """The search of an output. Its models are loaded once, and only if they are needed."""
        if kinds not in self._searches:
            self._searches[kinds] = OutputSearch.of(replace(self.finder, kinds=kinds))
        return self._searches[kinds]


def audit_item(item: AuditItem, auditing: Auditing, runner: Runner) -> FileAudit:
    """Judges every target, searches the output, looks for leaks, and decides.

    Raises:
        InputError: either side cannot be read, or the two cannot be lined up.
    """
    original = open_source(item.source)
    protected = open_protected(item.protected, original)
    notes = [*original.notes, *protected.notes]
    with keeping_notes(notes, item.name if item.in_batch else ""):
        targets = _targets(item, original, auditing, runner)
    tracked, scope = item.needs_search(auditing.finder), auditing.scope(targets)
    search = auditing.search_for(scope) if auditing.options.search and scope else None
    alignment, rows = _judge_known(targets, original, protected, runner, given=not tracked)
    origins, people = [_origin(source) for source in targets.sources], None
    detectors = [*auditing.finder.describe()["detectors"].values()] if tracked else []
    if search:
        finds, people = search(alignment, rows, runner)
        finds = decisions.without_consenting(with_readings_shared(finds), targets, alignment.pairs)
        rows = judgements.joined([rows, finds])
        if sought := [kind for kind in scope if rules_of(kind).in_output]:
            origins.append(f"a search of the protected file for {in_words(sought)}")
        detectors += search.describe().values()
    consents = decisions.consents_of(targets)
    rows, findings = _findings(rows, targets, alignment, auditing.accept)
    seen = {*kinds_of(rows), *(each.kind for each in (*findings["doubtful"], *consents))}
    audit = FileAudit(
        original=item.name,
        protected=item.protected_name,
        frames=len(protected),
        seconds=time_of(protected, len(protected)),
        scope=list(scope),
        not_found=[kind for kind in scope if kind not in seen],
        people_seen=people,
        targets_from=origins,
        models=_models(detectors),
        unmatched=runs(np.flatnonzero(alignment.match == Match.NONE).tolist()),
        alignment=alignment.describe(),
        window=original.window,
        consents=consents,
        reviewer=targets.reviewer,
        review=decisions.review_of(targets),
        leaks=leaks_of(item, original, protected, rows, auditing.options),
        notes=notes,
        **findings,
    )
    box_files = [each for each in item.boxes if isinstance(each, Path) and each.is_file()]
    hashed = [_absolute(original), _absolute(protected), *([file] for file in box_files)]
    audit.original_sha256, audit.protected_sha256, *hashes = runner.map(
        sha256, hashed, label="Hashing"
    )
    audit.boxes_sha256 = {file.name: each for file, each in zip(box_files, hashes, strict=True)}
    return decide(audit, auditing.accept, blank=bool(having(rows, Finding.EMPTY).all()))


def _targets(item: AuditItem, original: Source, auditing: Auditing, runner: Runner) -> Targets:
    options = auditing.options
    targets = item.targets(
        original, options, auditing.finder, runner, may_be_empty="empty" in options.accept
    )
    if targets.made_for and not original.files:
        # Arrays have no hash, so nothing shows that the decisions were about them.
        targets = replace(targets, dismissed=Boxes.of(0, []), settled=(), reviewer="")
    return keeping_tracks(targets, options.keep_tracks, original.path)


def _judge_known(
    targets: Targets, original: Source, protected: Source, runner: Runner, *, given: bool
) -> tuple[Alignment, Judgements]:
    """Lines the footage up, and judges every box and zone that is not visible by consent."""
    boxes = targets.with_zones(len(original)).sorted()
    corners = boxes.corners(original.sizes[boxes.frame])
    inside = np.asarray((corners[:, 2:] > corners[:, :2]).all(axis=1))
    if boxes and given and not inside.any():
        raise InputError(
            f"no box lies within a frame of {original.name}. Check them with `veilmeter preview`.",
            boxes.path,
        )
    hidden = with_best_scores(boxes)[inside & ~np.isin(boxes.track, list(targets.visible))]
    alignment, parts = line_up(original, protected, hidden, runner, judgements.inspect_targets)
    alignment.check()
    rows = judgements.joined(parts)
    rows = rows[(alignment.match[rows["frame"]] != Match.NONE) | having(rows, *_PROOF)]
    if protected.keyframes is not None:
        rows = without_transients(rows)
    return alignment, with_readings_shared(with_noise_averaged(rows))


def _findings(
    rows: Judgements, targets: Targets, alignment: Alignment, accept: frozenset[str]
) -> tuple[Judgements, dict[str, Any]]:
    """The rows that count as targets, and the fields of a `FileAudit` that sum the table up."""
    pairs = alignment.pairs
    rows, doubtful, possible = by_certainty(rows)
    doubtful, dismissed = decisions.without_dismissed(doubtful, targets, pairs)
    possible, _ = decisions.without_dismissed(possible, targets, pairs)
    exposed = rows[states(rows) == EXPOSED]
    by_tracker = targets.boxes.track[targets.boxes.origin == Origin.FOUND]
    own_finds = exposed[exposed["searched"] | np.isin(exposed["track"], by_tracker)]
    found = judgements.joined([own_finds, doubtful])
    untouched = exposed[having(exposed, Finding.VISIBLE)]
    counts = np.bincount(states(rows), minlength=len(STATES)).tolist()
    return rows, {
        "frames_with_targets": len(np.unique(rows["frame"])),
        "exposed_frames": np.unique(exposed["frame"]).tolist(),
        "untouched": len(untouched),
        "untouched_kinds": np.unique(kinds_of(untouched)).tolist(),
        "left_to_cover": _left_to_cover(rows, doubtful, accept),
        "tracks": tracks_of(rows, alignment.protected),
        "exposures": sightings(exposed, pairs),
        "found": sightings(found[alignment.match[found["frame"]] != Match.NONE], pairs),
        "doubtful": sightings(doubtful, pairs),
        "dismissed": dismissed,
        "possible": sightings(possible, pairs),
        **dict(zip(STATES, counts, strict=True)),
        **scored(rows).model_dump(),
    }


def _left_to_cover(
    targets: Judgements, doubtful: Judgements, accept: frozenset[str]
) -> list[list[int]]:
    failing = [EXPOSED] if "obscured" in accept else [EXPOSED, OBSCURED]
    rows = targets[np.isin(states(targets), failing)]
    if "doubtful" not in accept:
        rows = judgements.joined([rows, doubtful])
    return list(np.unique(np.c_[rows["frame"], rows["corners"]], axis=0).tolist())


def _origin(source: str) -> str:
    """One of `Targets.sources`, in the report's words."""
    if source.startswith("tracked "):
        return f"{source.removeprefix('tracked ')} tracked in the original"
    return "the given boxes" if source == "given" else f"the boxes in {source}"


def _models(detectors: Iterable[Mapping[str, Any]]) -> dict[str, str | None]:
    """The name and hash of each model that these descriptions of detectors mention."""
    models = {}
    for each in detectors:
        models[each.get("model") or each["detector"]] = each.get("sha256")
        if "reader" in each:
            models[each["reader"]] = each["reader_sha256"]
    return models


def _absolute(source: Source) -> list[Path]:
    return [file.absolute() for file in source.files]
