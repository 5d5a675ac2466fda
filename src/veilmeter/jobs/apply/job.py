"""Runs `apply`: plans it, covers each item, and writes the manifest."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.core.options.publishing import ApplyOptions
from veilmeter.core.output import Claim, OwnFiles, claimed, tidy_listing
from veilmeter.execution import Runner, fingerprint
from veilmeter.jobs.apply.earlier import check_outputs, clashes, own_files
from veilmeter.jobs.apply.item import Covered, Covering
from veilmeter.jobs.apply.manifest import publish
from veilmeter.jobs.apply.plan import ApplyItem, Plan, make_plan
from veilmeter.media import SourceLike
from veilmeter.pipeline.batch import Failure, run_batch
from veilmeter.pipeline.inputs import sha256
from veilmeter.pipeline.series import with_films_searched
from veilmeter.pipeline.targets import Given
from veilmeter.results.apply import ApplyResult, FileOutcome


def apply_to(
    source: SourceLike,
    out: str | PathLike[str] | None,
    given: Sequence[Given],
    options: ApplyOptions,
) -> ApplyResult:
    """See `veilmeter.apply`."""
    covering = Covering.of(options)
    plan = make_plan(source, out, given, options, covering.finder)
    # This loads the models, so that a missing one stops the run instead of failing every file.
    searches = any(item.needs_search(covering.finder) for item in plan.items)
    settings = options.record() | {
        "filter": str(covering.cover.setting),
        "detector": covering.finder.describe() if searches else None,
    }
    with ExitStack() as stack:
        held = dict.fromkeys(filter(None, [plan.claimed_path, plan.manifest]))
        claims = {path: stack.enter_context(claimed(path)) for path in held}
        claim = claims[plan.claimed_path] if plan.claimed_path else None
        runner = stack.enter_context(Runner.of(options, plan.resume_path))
        if plan.is_batch and claim:
            done = _cover_batch(plan, covering, settings, claim, runner)
        else:
            check_outputs(plan, own_files(plan), overwrite=options.overwrite)
            keep = partial(covering.cover_item, keep_targets=plan.manifest is not None)
            done = [keep(plan.items[0], runner, claim, overwrite=options.overwrite)]
        return publish(plan, done, settings, claims[plan.manifest] if plan.manifest else None)


def _cover_batch(
    plan: Plan, covering: Covering, settings: dict[str, Any], claim: Claim, runner: Runner
) -> list[Covered]:
    if covering.options.keep_tracks:
        raise InputError("track ids belong to one video. Use --keep-tracks on it alone.")
    version, own = covering.cover.setting.filter.version, own_files(plan)
    recipe = fingerprint("apply", settings, version)
    # What an interrupted run of this command was about to write may be replaced, if it is ours.
    begun = (runner.recall(recipe) or {}).get("targets", np.array([])).tolist()
    resumed = {*map(Path, begun)}
    check_outputs(plan, own, overwrite=covering.options.overwrite, resumed=resumed)
    targets = [plan.manifest, *(item.target for item in plan.items)]
    runner.remember(recipe, {"targets": np.array([str(target) for target in targets])})
    # Without a version, a user's filter or detector may have new weights.
    repeatable = version is not None and (not settings["detector"] or covering.finder.is_repeatable)
    results = run_batch(
        partial(_cover_one_of_many, covering, claim, own),
        with_films_searched(plan.items, covering.finder, runner),
        runner,
        label="Covering files",
        recipe=recipe if repeatable else None,
        still_valid=lambda item, result: result[0]["output_sha256"] == sha256(item.outputs()),
    )
    # Only now, since a worker of this very run may have been killed.
    out = claim.output
    claim.remove_partials([out, *filter(Path.is_dir, out.rglob("*"))])
    tidy_listing(out, claim.partial(out))
    if any(isinstance(result, Failure) for result in results):
        runner.keep_checkpoints()  # The same command then does only the files that were mended.
    return [_covered(item, result) for item, result in zip(plan.items, results, strict=True)]


def _cover_one_of_many(
    covering: Covering, claim: Claim, own: OwnFiles, item: ApplyItem, runner: Runner
) -> tuple[dict[str, Any], str | None]:
    # Checked again, since the run may have begun hours ago, or a worker may do this item twice.
    for path in clashes(item):
        if path not in own:
            OwnFiles().require(path)  # With the listing as it is now.
    done = covering.cover_item(item, runner, claim, overwrite=True, keep_targets=True)
    return done.outcome.model_dump(), done.targets


def _covered(item: ApplyItem, result: Any) -> Covered:
    if not isinstance(result, Failure):
        return Covered(FileOutcome(**result[0]), result[1], [])
    reason = result.message
    if item.target and reason.startswith(f"{item.target.name}: cannot "):
        cause = reason.removeprefix(f"{item.target.name}: ")
        reason = f"its output {cause} To choose that, give it on its own."
    if item.outputs():
        reason += " Its output from an earlier run is still there."
    return Covered(FileOutcome(input=item.name, outcome="failed", reason=reason), None, [])
