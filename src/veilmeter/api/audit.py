"""The `audit` call."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from time import time_ns

from veilmeter.api.publish import measuring
from veilmeter.core.errors import InputError
from veilmeter.core.notes import keeping_notes
from veilmeter.core.options.declare import takes
from veilmeter.core.options.publishing import AuditOptions
from veilmeter.jobs.audit.commands import Invocation
from veilmeter.jobs.audit.item import Auditing
from veilmeter.jobs.audit.job import audit_plan
from veilmeter.jobs.audit.plan import make_plan
from veilmeter.jobs.audit.sample import sample_frames
from veilmeter.jobs.audit.steps import next_steps, write_all_boxes, write_covers
from veilmeter.media import Source, SourceLike
from veilmeter.pipeline.inputs import describe_input
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.targets import BoxesLike, as_given
from veilmeter.results.audit import AuditResult


@takes(AuditOptions)
def audit(
    original: SourceLike,
    protected: SourceLike,
    boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    options: AuditOptions,
) -> AuditResult:
    """Check what any tool has made of some footage. Only `result.verdict == "pass"` is a pass.

    Args:
        original, protected: videos, stills, MOT sequences or arrays; or two folders, whose files
            are paired by name.
        boxes: the targets in the original: box files, folders of them, or `Boxes`. By default a
            MOT sequence's own, else what is found in it. The output is searched in any case: for
            the kinds in `find`, else for those of a file of targets, else for faces and plates.
        out: a folder for `result.json`, `summary.csv`, `timeline.csv`, `report.html`, and the
            box files that the result's `next_steps` need.

    Raises:
        InputError: an input cannot be read, or the two cannot be lined up. In a folder, such a
            file is reported in the result, which then cannot pass.

    Examples:
        >>> covered = veilmeter.apply(frames, boxes=boxes).frames
        >>> veilmeter.audit(frames, covered, boxes, search=False).verdict
        'pass'
        >>> veilmeter.audit(frames, frames, boxes, search=False).exposed_frames
        [0, 1, 2]
    """
    if options.pictures and out is None:
        raise InputError("--pictures needs an output folder. Add -o DIR.")
    began, folder = time_ns(), None if out is None else Path(out)
    auditing, given = Auditing(options, Finder.of(options)), as_given(boxes)
    notes: list[str] = []
    with keeping_notes(notes):
        plan = make_plan(original, protected, given, options, auditing.finder, folder)
    first, box_paths = plan.items[0], [each for each in given if isinstance(each, Path)]
    footage = (original, protected) if plan.batch else (first.source, first.protected)
    inputs = [
        describe_input(each if isinstance(each, Source) else Path(each))
        for each in (*footage, *box_paths)
        if isinstance(each, Source | str | PathLike)
    ]
    invocation = None
    if (
        isinstance(original, str | PathLike)
        and isinstance(protected, str | PathLike)
        and len(box_paths) == len(given)
        and isinstance(options.detector, str)
    ):
        typed = [
            path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            for path in box_paths
        ]
        invocation = Invocation(Path(original), Path(protected), folder, typed, options)
    files = [*box_paths, *(path for item in plan.items for path in item.paths())]
    with measuring(out, options, files, began) as run:
        result = audit_plan(plan, auditing, run.runner, inputs)
        result.notes += notes
        result.next_steps = next_steps(result, plan, invocation)
        if run.stage:
            write_covers(result, plan, run.stage)
        if run.stage and result.found_file:
            write_all_boxes(result, plan, options, run.runner, run.stage)
        shown = [*sample_frames(plan.items, result.files, options.seed)] if options.pictures else []
        result.pictures = [caption for caption, _ in shown]
        run.publish(result, patches=[image for _, image in shown])
    return result
