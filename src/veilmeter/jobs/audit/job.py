"""Audits a plan's items, and goes on file by file where an interrupted run stopped."""

from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.execution import Arrays, Runner, fingerprint
from veilmeter.jobs.audit.item import AuditOptions, audit_item
from veilmeter.jobs.audit.plan import Item, Plan
from veilmeter.jobs.audit.verdict import decide, not_checked, overall, stray_leak
from veilmeter.media.folders import is_still
from veilmeter.metrics import DETAIL_VERSION
from veilmeter.results.audit import AuditResult, FileAudit
from veilmeter.results.base import InputFile


def audit_plan(
    plan: Plan,
    options: AuditOptions,
    runner: Runner,
    out: Path | None,
    settings: dict[str, JsonValue],
    inputs: list[InputFile],
) -> AuditResult:
    if plan.batch:
        files = _audit_batch(plan.items, options, runner, out)
        files += [
            decide(FileAudit(original=n, protected=None), options.accept) for n in plan.missing
        ]
    else:
        files = [audit_item(plan.items[0], options, runner)]
    strays = [stray_leak(name) for name in plan.extra]
    verdict, reasons = (
        overall(files, strays) if plan.batch else (files[0].verdict, files[0].reasons)
    )
    firsts = accumulate((file.frames for file in files), initial=0)
    scored = [file for file in files if file.protection is not None]
    weights = [file.frames_with_targets for file in scored]
    means = {
        name: float(np.average([getattr(file, name) for file in scored], weights=weights))
        for name in ("protection", "utility", "detail")
        if scored
    }
    return AuditResult(
        detail_version=DETAIL_VERSION,
        settings=settings,
        inputs=inputs,
        notes=[note for file in files for note in file.notes],
        verdict=verdict,
        reasons=reasons,
        exposed_frames=[
            a + f for a, file in zip(firsts, files, strict=False) for f in file.exposed_frames
        ],
        leaks=[*(leak for file in files for leak in file.leaks), *strays],
        not_checked=not_checked(files, searched=options.search is not None, accept=options.accept),
        files=files,
        batch=plan.batch,
        detail_max=max((file.detail_max or 0 for file in scored), default=None),
        **means,
    )


def _audit_batch(
    items: list[Item], options: AuditOptions, runner: Runner, out: Path | None
) -> list[FileAudit]:
    # On one machine a video has all the threads to itself, which bounds the memory.
    def takes_turns(item: Item) -> bool:
        still = isinstance(item.protected, Path) and is_still(item.protected)
        return runner.scheduler is None and not still

    recipe = _recipe(options)
    audits = {}
    for in_turn, outer in ((False, runner), (True, Runner(1, output=out))):
        own = [item for item in items if takes_turns(item) == in_turn]
        results = outer.resumable(
            _Auditor(options, runner if in_turn else None),
            own,
            lambda item: _key(item, recipe),
            label="Auditing files",
            files=[file for item in own for file in item.files() if file.exists()],
            still_valid=lambda _, stored: "left_to_cover" in stored and not stored["failed"],
        )
        for result in results:
            audit = FileAudit.from_json(result["audit"].tobytes())
            audit.left_to_cover = result["left_to_cover"].tolist()
            audits[audit.protected] = audit
    return [audits[item.protected_name] for item in items]


@dataclass(frozen=True)
class _Auditor:
    options: AuditOptions
    runner: Runner | None

    def __call__(self, item: Item) -> Arrays:
        try:
            if item.problem:
                raise InputError(item.problem)
            audit = audit_item(item, self.options, self.runner or Runner(1))
        except (InputError, OSError) as error:
            # The report may be passed on, so it names files without their folders.
            problem = str(error)
            for path in (item.original, item.protected, item.boxes):
                if isinstance(path, Path):
                    problem = problem.replace(str(path), path.name)
            audit = FileAudit(
                original=item.original_name, protected=item.protected_name, problem=problem
            )
            decide(audit, self.options.accept)
        text = np.frombuffer(audit.to_json().encode(), np.uint8)
        return {
            "audit": text,
            "left_to_cover": np.array(audit.left_to_cover, np.int64),
            "failed": np.array(audit.problem is not None),
        }


def _recipe(options: AuditOptions) -> str | None:
    """None with a user's detector, whose weights may have changed."""
    detectors = [options.faces.describe()] if options.faces else []
    detectors += [options.search.first.describe()] if options.search else []
    if any(each.get("sha256") is None for each in detectors):
        return None
    return fingerprint(
        "audit", DETAIL_VERSION, options.box_options, sorted(options.accept), detectors
    )


def _key(item: Item, recipe: str | None) -> str | None:
    """None for a sequence, since a hidden file that is added to its folder changes its verdict."""
    files, boxes = item.files(), item.boxes
    is_file = isinstance(item.protected, Path) and item.protected.is_file()
    if recipe is None or not is_file or not all(file.exists() for file in files):
        return None
    rows = (boxes.frame, boxes.track, boxes.xywh) if isinstance(boxes, Boxes) else None
    return fingerprint(recipe, item.original_name, item.protected_name, item.problem, files, rows)
