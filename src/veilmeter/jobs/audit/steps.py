"""Says why an audit did not pass, and which steps lead to a pass."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from veilmeter.annotations import write_mot
from veilmeter.core.boxes import Boxes
from veilmeter.core.notes import keeping_notes
from veilmeter.core.options.shared import BoxOptions
from veilmeter.core.shell import command_line
from veilmeter.execution import Runner
from veilmeter.jobs.audit.commands import Invocation, Words, relative_line, shared_folder
from veilmeter.jobs.audit.plan import AuditPlan
from veilmeter.media import open_source
from veilmeter.pipeline.targets import resolve_targets
from veilmeter.results.audit import (
    AuditResult,
    FileAudit,
    Sighting,
    as_boxes,
    box_file,
)
from veilmeter.results.audit_steps import Cause, Step
from veilmeter.vision.align.alignment import open_protected

#: What a second cover over the output mends.
_COVERABLE: tuple[Cause, ...] = (
    "missed face",
    "missed target",
    "weak filter",
    "doubtful face",
    "doubtful target",
    "leak",
)
#: What no command mends.
_BY_HAND: dict[Cause, str] = {
    "unreadable": "Mend or remove the files that could not be audited.",
    "no target": "Look at the footage that has no target. If it shows anyone, give their boxes "
    "to apply and audit as --boxes. If it shows no one, add --accept empty.",
}


@dataclass
class _Draft:
    causes: list[Cause]
    action: str
    commands: list[Words] = field(default_factory=list)


def next_steps(result: AuditResult, plan: AuditPlan, invocation: Invocation | None) -> list[Step]:
    """`invocation` is None where no command can repeat the audit, as with arrays."""
    drafts = list(_drafts(result, plan, invocation))
    folder = shared_folder(command for draft in drafts for command in draft.commands)
    return [
        Step(
            causes=draft.causes,
            action=draft.action,
            commands=[relative_line(each, folder) for each in draft.commands] if folder else [],
            local_commands=[command_line(*each) for each in draft.commands],
        )
        for draft in drafts
    ]


def write_covers(result: AuditResult, plan: AuditPlan, folder: Path) -> None:
    """Write what is left to cover, in each protected file's own frames and pixels."""
    if not _to_cover(result):
        return
    for item, file in zip(plan.items, result.files, strict=False):
        path = box_file(folder, "cover", item.protected_name if plan.batch else None)
        path.touch()
        if file.left_to_cover:
            frames = [row[0] for row in file.left_to_cover]
            xywh = [(x, y, right - x, bottom - y) for _, x, y, right, bottom in file.left_to_cover]
            # An id for each row, so that `apply` draws no line between strangers.
            boxes = Boxes.of(frames, xywh, range(1, len(frames) + 1))
            write_mot(boxes, path, open_protected(item.protected, open_source(item.source)))


def write_all_boxes(
    result: AuditResult, plan: AuditPlan, options: BoxOptions, runner: Runner, folder: Path
) -> None:
    """Write the given boxes and the finds as one MOT file for each original."""
    found: dict[str, list[Sighting]] = defaultdict(list)
    for file in result.files:
        found[file.original] += file.found
    for item, file in zip(plan.items, result.files, strict=False):
        if item.boxes and not file.problem:
            original = open_source(item.source)
            with keeping_notes(list(file.notes), item.name if item.in_batch else ""):
                given = resolve_targets(
                    original, item.boxes, options, None, runner, may_be_empty=True
                )
            # MOT rows cannot say who is visible by consent, so those tracks are left out.
            extra = as_boxes(found[file.original], int(given.boxes.track.max(initial=0)) + 1)
            path = box_file(folder, "boxes", file.original if item.in_batch else None)
            write_mot(Boxes.joined([given.hidden, extra]).sorted(), path, original)


def _to_cover(result: AuditResult) -> list[Cause]:
    found = {cause for file in result.files if not _needs_remake(file) for cause in file.causes}
    return [cause for cause in _COVERABLE if cause in found]


def _needs_remake(file: FileAudit) -> bool:
    return "not lined up" in file.causes


def _drafts(
    result: AuditResult, plan: AuditPlan, invocation: Invocation | None
) -> Iterator[_Draft]:
    found = {cause for file in result.files for cause in file.causes}
    yield from (_Draft([cause], action) for cause, action in _BY_HAND.items() if cause in found)
    coverable = _to_cover(result)
    remade = [
        item for item, file in zip(plan.items, result.files, strict=False) if _needs_remake(file)
    ]
    strays = [leak.file for leak in result.leaks if leak.kind == "extra_file"]
    if invocation is None:
        if mendable := sorted(found.difference(_BY_HAND)):
            action = "Cover again, with a solid fill and every target's box, and audit again."
            yield _Draft(mendable, action)
        return
    if not plan.batch:
        strays = [name.partition("/")[2] for name in strays]
    unwanted = strays + [item.protected_name for item in remade if plan.batch]
    output = invocation.mended if coverable or (remade and not plan.batch) else invocation.protected
    if unwanted:
        yield _Draft(
            ["extra file"] if strays else [],
            "Move what must not be published out of the folder.",
            list(invocation.set_aside(unwanted)),
        )
    if coverable:
        if invocation.out is None:
            yield _Draft(
                [],
                "Repeat the audit with an output folder, which gets the boxes left to cover.",
                [invocation.audit(invocation.protected, invocation.folder)],
            )
        yield _Draft(
            coverable,
            "Cover the output itself, so that its earlier covers stay. The copy has a solid fill "
            "on what was left, and none of the hidden data.",
            [invocation.cover_output("cover" if plan.batch else "cover.txt")],
        )
    if remade:
        yield _Draft(
            ["not lined up"],
            "Cover the original anew, so that every frame can be checked. This cannot keep the "
            "earlier covers: add any zones or boxes that the audit was not given.",
            [invocation.remake(item, output) for item in remade],
        )
    if "missing output" in found:
        yield _Draft(
            ["missing output"],
            "Audit again, accepting that some originals have no output. To publish those too, "
            "first cover them with apply.",
            [invocation.audit_again(output, ["missing"])],
        )
    elif unwanted or coverable or remade:
        action = "Audit again, and publish only the output that passes."
        yield _Draft([], action, [invocation.audit_again(output)])
