"""Checks what lies where `apply` is about to write, so that only its earlier output is lost."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from veilmeter.core.errors import InputError
from veilmeter.core.output import Inputs, OwnFiles, check_target
from veilmeter.jobs.apply.plan import ApplyItem, Plan, default_manifest
from veilmeter.jobs.apply.render import image_names
from veilmeter.media import Source
from veilmeter.media.encoding import is_file_target
from veilmeter.media.folders import footage_files, visible_files
from veilmeter.results.apply import ApplyResult
from veilmeter.results.load import load_result


def own_files(plan: Plan) -> OwnFiles:
    """Those that the output's listing shows, or the hashes in its manifest."""
    if plan.out is None or not plan.out.is_dir():
        return OwnFiles()
    beside = default_manifest(plan.out)
    manifests = filter(None, [plan.out / beside.name, beside, plan.manifest])
    files = (
        file for path in manifests if (result := earlier_manifest(path)) for file in result.files
    )
    return OwnFiles({plan.out / f.output: f.output_sha256 or "" for f in files if f.output})


def check_outputs(
    plan: Plan,
    own: OwnFiles,
    *,
    overwrite: bool,
    resumed: Collection[Path] = (),
) -> None:
    """Stop before any work if an input, somebody's file, or another run's would be replaced.

    Args:
        resumed: what an interrupted run of the same command was about to write.
    """
    inputs = Inputs(plan.inputs)
    targets = {item.target: item for item in plan.items if item.target}
    for target, item in targets.items():
        named = item.folder is None and is_file_target(target)  # Then it may be anybody's.
        for file in item.outputs():
            check_target(file, overwrite=True, inputs=inputs)
        # A resumed item is checked in its turn, where it stops no other.
        for file in () if named or target in resumed else clashes(item):
            own.require(file)
        for file in item.outputs():
            check_target(file, overwrite=overwrite or target in resumed)
    _refuse_originals(plan, own)
    if manifest := plan.manifest:
        if manifest.resolve() in {target.resolve() for target in targets}:
            raise InputError("is an output too. Choose another --manifest.", manifest)
        foreign = not plan.manifest_named and earlier_manifest(manifest) is None
        may_replace = overwrite or manifest in resumed
        check_target(manifest, overwrite=may_replace, inputs=inputs, own=own if foreign else None)


def clashes(item: ApplyItem) -> list[Path]:
    """The files that the item's output would replace."""
    there = item.outputs()
    if not there or there == [item.target]:
        return there
    source = item.source
    files = image_names(source) if isinstance(source, Source) else visible_files(source)
    names = {file.name for file in files}
    return [file for file in there if file.name in names]


def _refuse_originals(plan: Plan, own: OwnFiles) -> None:
    """An output folder within the input is not read, so originals in it would stay uncovered."""
    source, out = plan.source, plan.out
    if not (isinstance(source, Path) and out and out.is_dir()):
        return
    if out.resolve().is_relative_to(source.resolve()):
        for file in footage_files(out):
            if file not in own:
                raise InputError(
                    f"lies within the input, and holds {os.path.relpath(file, out)}, which "
                    "Veilmeter did not write. Choose another -o.",
                    out,
                )


def earlier_manifest(path: Path) -> ApplyResult | None:
    with suppress(InputError):
        if path.is_file() and isinstance(result := load_result(path), ApplyResult):
            return result
    return None
