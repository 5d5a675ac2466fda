"""Audits a plan's items, and goes on file by file where an interrupted run stopped."""

from datetime import date
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import DEFAULT_DETECTOR
from veilmeter.execution import Runner, fingerprint
from veilmeter.jobs.audit.item import Auditing, audit_item
from veilmeter.jobs.audit.leaks import stray_leak
from veilmeter.jobs.audit.plan import AuditItem, AuditPlan
from veilmeter.jobs.audit.scope import not_checked, shared_scope, statement
from veilmeter.jobs.audit.verdict import decide, overall
from veilmeter.metrics import DETAIL_VERSION
from veilmeter.pipeline.batch import Failure, run_batch
from veilmeter.results.audit import AuditResult, FileAudit
from veilmeter.results.base import InputFile


def audit_plan(
    plan: AuditPlan, auditing: Auditing, runner: Runner, inputs: list[InputFile]
) -> AuditResult:
    """Audits every pair, and sums them up in one result."""
    finder, options = auditing.finder, auditing.options
    tracks = any(item.needs_search(finder) for item in plan.items)
    settings = options.record() | {"tracking": finder.describe() if tracks else None}
    if plan.batch:
        if options.keep_tracks:
            raise InputError("track ids belong to one video. Use --keep-tracks on it alone.")
        # A user's detector may have new weights.
        searches = tracks or options.search
        repeatable = not searches or options.detector == DEFAULT_DETECTOR or finder.is_repeatable
        recipe = fingerprint("audit", DETAIL_VERSION, settings) if repeatable else None
        files = _audit_batch(plan.items, auditing, runner, recipe)
        files += [
            decide(FileAudit(original=n, protected=None), auditing.accept) for n in plan.missing
        ]
    else:
        files = [audit_item(plan.items[0], auditing, runner)]
    scope = shared_scope(files)
    described = auditing.search_for(tuple(scope)).describe() if options.search and scope else None
    # As in a manifest, the detector of faces also stands at the top.
    settings["search"] = described and described.get("faces", {}) | {"detectors": described}
    del settings["detector"]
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
        date=date.today().isoformat(),
        verdict=verdict,
        scope=scope,
        statement=statement(verdict, files),
        reasons=reasons,
        exposed_frames=[
            a + f for a, file in zip(firsts, files, strict=False) for f in file.exposed_frames
        ],
        leaks=[*(leak for file in files for leak in file.leaks), *strays],
        not_checked=not_checked(files, searched=options.search, accept=auditing.accept),
        files=files,
        batch=plan.batch,
        detail_max=max((file.detail_max or 0 for file in scored), default=None),
        **means,
    )


def _audit_batch(
    items: list[AuditItem], auditing: Auditing, runner: Runner, recipe: str | None
) -> list[FileAudit]:
    results = run_batch(
        partial(_audit_one_of_many, auditing),
        items,
        runner,
        label="Auditing files",
        recipe=recipe,
        # A hidden file that is added to a sequence's folder changes its verdict.
        still_valid=lambda item, _: isinstance(item.protected, Path) and item.protected.is_file(),
    )
    audits = []
    for item, result in zip(items, results, strict=True):
        if isinstance(result, Failure):
            audit = FileAudit(original=item.name, protected=item.protected_name)
            audit.problem = result.message
            audits.append(decide(audit, auditing.accept))
        else:
            audits.append(FileAudit(**result))
    return audits


def _audit_one_of_many(auditing: Auditing, item: AuditItem, runner: Runner) -> dict[str, Any]:
    audit = audit_item(item, auditing, runner)
    return audit.model_dump() | {"left_to_cover": audit.left_to_cover}
