"""The `audit` call."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING

from pydantic import JsonValue

from veilmeter.annotations import BoxOptions
from veilmeter.api.arguments import box_options
from veilmeter.api.publish import measuring
from veilmeter.core.errors import InputError, unknown_name
from veilmeter.core.notes import keeping_notes
from veilmeter.jobs.audit.commands import Command, Request, as_options
from veilmeter.jobs.audit.given import write_all_boxes
from veilmeter.jobs.audit.item import AuditOptions
from veilmeter.jobs.audit.job import audit_plan
from veilmeter.jobs.audit.plan import make_plan
from veilmeter.jobs.audit.sample import sample_frames
from veilmeter.jobs.audit.steps import next_steps, write_covers
from veilmeter.jobs.audit.verdict import ACCEPTABLE
from veilmeter.media import Source, SourceLike
from veilmeter.pipeline.inputs import describe_input
from veilmeter.pipeline.scored import BoxesLike
from veilmeter.results.audit import AuditResult

if TYPE_CHECKING:
    from veilmeter.vision.detect import DetectorLike


def audit(
    original: SourceLike,
    protected: SourceLike,
    boxes: BoxesLike | None = None,
    *,
    search: bool = True,
    accept: str | Iterable[str] = (),
    detector: "DetectorLike" = "yunet",
    boxes_format: str | None = None,
    labels: str | Iterable[str] | None = None,
    min_score: float | None = None,
    frame_offset: int = 0,
    frame_step: int | None = None,
    boxes_reading: str | None = None,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    pictures: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> AuditResult:
    """Check what any tool has made of some footage. Only `result.verdict == "pass"` is a pass.

    Args:
        original, protected: videos, stills, MOT sequences or arrays; or two folders, whose files
            are paired by name.
        boxes: the targets in the original: a box file, a folder of them, or `Boxes`. By default
            a MOT sequence's own, else the faces that are tracked in it.
        search: also search the protected footage for faces. Without it, a face that is in no
            box passes unseen.
        accept: `obscured` targets, `doubtful` faces, an `audio` track, or `missing` outputs.
        detector: `yunet`, `viola-jones`, `module:function`, or a function of a picture.
        boxes_format, labels, min_score, frame_offset, frame_step, boxes_reading: how to
            read the boxes, and which to keep.
        out: a folder for `result.json`, `summary.csv`, `timeline.csv`, `report.html`, and the
            box files that the result's `next_steps` need.
        pictures: show protected frames in the report: exposed ones and a random sample.
        jobs, scheduler: threads, or a Dask scheduler's address. Neither changes a number.

    Raises:
        InputError: an input cannot be read, or the two cannot be lined up. In a folder, such a
            file is reported in the result, which then cannot pass.
    """
    accepted = _accepted(accept)
    if pictures and out is None:
        raise InputError("--pictures needs an output folder. Add -o DIR.")
    folder = None if out is None else Path(out)
    reading = box_options(
        boxes_format, labels, min_score, frame_offset, step=frame_step, reading=boxes_reading
    )
    began = time_ns()
    notes: list[str] = []
    with keeping_notes(notes):
        plan = make_plan(original, protected, boxes, reading, folder)
    first = plan.items[0]
    faces, searcher = None, None
    # Given boxes, unsearched, need no network loaded.
    if boxes is None and not (isinstance(first.original, Source) and first.original.default_boxes):
        from veilmeter.pipeline.search import TrackOptions

        faces = TrackOptions(detector)
    if search:
        from veilmeter.jobs.audit.search import Search

        searcher = Search.of(detector)
    settings: dict[str, JsonValue] = {
        "accept": [*sorted(accepted)],
        "tracking": dict(faces.describe()) if faces else None,
        "search": dict(searcher.first.describe()) if searcher else None,
        "seed": seed,
    }
    given = (original, protected) if plan.batch else (first.original, first.protected)
    inputs = [
        describe_input(each if isinstance(each, Source) else Path(each))
        for each in (*given, boxes)
        if isinstance(each, Source | str | PathLike)
    ]
    request = None
    if (
        isinstance(original, str | PathLike)
        and isinstance(protected, str | PathLike)
        and isinstance(boxes, str | PathLike | None)
        and isinstance(detector, str)
    ):
        request = Request(
            Path(original),
            Path(protected),
            folder,
            None if boxes is None else Path(boxes),
            accepted,
            reading=_reading_options(reading),
            finding=as_options({"detector": None if detector == "yunet" else detector}),
            auditing=as_options({"no_search": not search, "pictures": pictures}),
        )
    files = [file for item in plan.items for file in item.files()]
    with measuring(
        out,
        overwrite=overwrite,
        inputs=files,
        began=began,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
    ) as run:
        options = AuditOptions(reading, faces, searcher, accepted)
        result = audit_plan(plan, options, run.runner, folder, settings, inputs)
        result.notes += notes
        result.next_steps = next_steps(result, plan, request)
        if run.stage:
            write_covers(result, plan, run.stage)
        if run.stage and result.found_file:
            write_all_boxes(plan.items, result.files, reading, run.stage)
        shown = list(sample_frames(plan.items, result.files, seed)) if pictures else []
        result.pictures = [caption for caption, _ in shown]
        run.publish(result, patches=[image for _, image in shown])
    return result


def _reading_options(reading: BoxOptions) -> Command:
    return as_options(
        {
            "boxes_format": reading.format,
            "labels": ",".join(reading.labels or ()) or None,
            "min_score": reading.min_score,
            "frame_offset": reading.frame_offset or None,
            "frame_step": reading.frame_step,
            "boxes_reading": ",".join(reading.reading) or None,
        }
    )


def _accepted(accept: str | Iterable[str]) -> frozenset[str]:
    text = accept if isinstance(accept, str) else ",".join(accept)
    names = frozenset(name.strip().lower() for name in text.split(",") if name.strip())
    if unknown := sorted(names.difference(ACCEPTABLE)):
        raise unknown_name("thing to accept", unknown[0], ACCEPTABLE)
    return names
