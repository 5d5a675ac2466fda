"""Builds a study's folder from footage."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.execution import Runner
from veilmeter.filters import Setting
from veilmeter.jobs.evaluate import ScoredSequence, evaluate_sequences
from veilmeter.media.timing import DEFAULT_FPS
from veilmeter.pipeline.scored import ScoredBoxes
from veilmeter.web.study.clips import render_check, render_clip, render_practice, trial_groups
from veilmeter.web.study.design import MEDIA, Clip, Design, Stimulus
from veilmeter.web.study.line_ups import Sightings, render_people, tracked_people

#: Prolific lets a submission be rejected only on two failed checks.
ATTENTION_CHECKS = 2


class Footage(NamedTuple):
    name: str
    scored: ScoredBoxes
    #: With the rows that are not scored, since they are people too.
    covered: Boxes


def create_study(
    footage: Sequence[Footage],
    settings: Sequence[Setting],
    folder: Path,
    runner: Runner,
    *,
    seconds: float,
    people: Sequence[Sightings] | None,
    notes: Sequence[str],
    seed: int,
) -> Design:
    """Write `study.json` and the media. With `people` None, line-ups come from the tracks."""
    windows = [_busiest(each.scored, seconds) for each in footage]
    sequences = [
        ScoredSequence(each.name, _within(each.scored, frames))
        for each, frames in zip(footage, windows, strict=True)
    ]
    with TemporaryDirectory(dir=folder) as scratch:
        scores = evaluate_sequences(sequences, settings, runner, Path(scratch), seed=seed)
    media = folder / MEDIA
    media.mkdir()
    clips = []
    for each, frames in zip(footage, windows, strict=True):
        rows = [row for row in scores.summary if row.sequence == each.name]
        if len(rows) < len(settings):
            unscored = {*map(str, settings)} - {row.setting for row in rows}
            raise InputError(
                f"{min(unscored)} has no room around the boxes of {each.name}. Leave it out."
            )
        clips.append(
            Clip(
                name=each.name,
                first_frame=frames.start,
                frames=len(frames),
                stimuli=[Stimulus.model_validate(row, from_attributes=True) for row in rows],
                trials=render_clip(
                    each.scored.source, each.covered, frames, settings, media, runner, seed
                ),
            )
        )
    notes = [*notes, *scores.notes]
    from_tracks = people is None
    if people is None:
        people = [p for each in footage for p in tracked_people(each.name, each.scored)]
    pictured = render_people(people, settings, media, seed)
    if from_tracks:
        notes.append(
            "Line-ups take each track for a different person. If one person has two tracks, "
            "recognition is understated; --faces gives known identities."
            if pictured
            else "There are no recognition trials: they need two tracks in one scene, or --faces."
        )
    versions = len(trial_groups(len(settings))[0])
    design = Design(
        id=secrets.token_hex(16),
        detail_version=scores.detail_version,
        settings=scores.settings | {"seconds": seconds},
        inputs=scores.inputs,
        notes=notes,
        clips=clips,
        practice=render_practice(media),
        checks=[render_check(media, versions) for _ in range(ATTENTION_CHECKS)],
        people=pictured,
    )
    (folder / Design.FILE).write_text(design.to_json(), encoding="utf-8")
    return design


def _busiest(targets: ScoredBoxes, seconds: float) -> range:
    """The stretch of this length with the most boxes, between the first box and the last."""
    frames = targets.boxes.frame
    length = max(1, round(seconds * (targets.source.fps or DEFAULT_FPS)))
    start = int(
        frames[(np.searchsorted(frames, frames + length) - np.arange(len(frames))).argmax()]
    )
    return range(start, min(start + length, int(frames[-1]) + 1))


def _within(targets: ScoredBoxes, frames: range) -> ScoredBoxes:
    kept = np.isin(targets.boxes.frame, frames)
    return replace(targets, boxes=targets.boxes[kept], corners=targets.corners[kept])
