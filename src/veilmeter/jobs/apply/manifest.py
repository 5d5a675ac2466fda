"""Says what became of each input, and keeps the targets that were covered beside that record."""

import logging
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from veilmeter.annotations.targets_file import write_targets
from veilmeter.core.output import Claim, Inputs, OwnFiles, file_digest, staged_file, staged_folder
from veilmeter.jobs.apply.earlier import earlier_manifest
from veilmeter.jobs.apply.item import Covered
from veilmeter.jobs.apply.plan import Plan, targets_stem
from veilmeter.media.folders import visible_files
from veilmeter.metrics import DETAIL_VERSION
from veilmeter.pipeline.inputs import describe_input
from veilmeter.results.apply import ApplyResult, FileOutcome
from veilmeter.vision.kinds import KINDS, in_words

_log = logging.getLogger("veilmeter")


def publish(
    plan: Plan, done: list[Covered], settings: dict[str, Any], claim: Claim | None
) -> ApplyResult:
    """The result, which is logged, and written if the plan has a manifest."""
    files = [each.outcome for each in done]
    result = ApplyResult(
        detail_version=DETAIL_VERSION,
        settings=settings,
        inputs=[describe_input(plan.source)],
        files=files + plan.skipped,
        notes=list(dict.fromkeys(_notes(files, plan, settings))),
        frames=[frame for each in done for frame in each.frames],
    )
    for file in files:
        if file.outcome == "failed":
            _log.error("%s: %s", file.input, file.reason)
        elif file.outcome == "withheld":
            _log.warning("%s was withheld: %s", file.input, file.reason)
    for note in result.notes:
        _log.warning("%s", note)
    if plan.manifest:
        kept = _keep_targets(plan, plan.manifest, done)
        result.targets = kept.name
        result.targets_sha256 = file_digest(kept) if kept.is_file() else None
        with staged_file(plan.manifest, overwrite=True, claim=claim) as stage:
            stage.write_text(result.to_json(), encoding="utf-8")
        _log.info("Manifest: %s\nTargets, to correct and give as --boxes: %s", plan.manifest, kept)
    return result


def _keep_targets(plan: Plan, manifest: Path, done: list[Covered]) -> Path:
    """Write a file of targets, or a folder of them. Corrected or given ones are never replaced."""
    earlier = earlier_manifest(manifest)
    known = {manifest.parent / (earlier.targets or ""): earlier.targets_sha256} if earlier else {}
    own = OwnFiles({path: digest for path, digest in known.items() if digest})
    given = Inputs(plan.inputs)

    def is_free(path: Path) -> bool:
        if path.exists() and path.is_dir() != plan.is_batch:
            return False
        there = visible_files(path) if path.is_dir() else [path] * path.exists()
        return all(file in own and file not in given for file in there)

    stem, suffix = targets_stem(manifest), "" if plan.is_batch else ".json"
    names = (f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    path = next(filter(is_free, map(manifest.with_name, names)))
    if plan.is_batch:
        with staged_folder(path, overwrite=True, kind="targets") as stage:
            write_targets(
                {each.outcome.input: each.targets for each in done if each.targets}, stage
            )
    else:
        with staged_file(path, overwrite=True) as stage:
            stage.write_text(done[0].targets or "", encoding="utf-8")
    return path


def _notes(files: list[FileOutcome], plan: Plan, settings: dict[str, Any]) -> Iterator[str]:
    written = [file for file in files if file.output]
    yield from (note for file in written for note in file.notes)
    if plan.skipped:
        yield f"Not copied: {len(plan.skipped)} other files, such as {plan.skipped[0].input}."
    if stray := plan.stray_file():
        yield (
            f"The output folder also holds files that this run did not write, such as {stray}. "
            "Check them before you pass it on."
        )
    if not written:
        return
    if measured := [file for file in written if file.detail_max is not None]:
        worst = max(measured, key=lambda file: file.detail_max or 0)
        yield (
            f"{settings['filter']} keeps something of what it covers. The worst box has "
            f"D = {worst.detail_max:.3f} ({worst.input}, frame {worst.detail_max_frame}), and "
            "even a low D does not prove anonymity."
        )
    if settings["detector"]:
        searched = settings["detector"]["find"]
        scope = f"The search was for {in_words(searched)}, and may have missed some."
        if others := [name for name in KINDS if name not in searched]:
            scope += f" It was not for {in_words(others, 'or')}, which --find also takes."
    else:
        scope = "Only the given boxes are covered: no other faces, bodies, number plates or text."
    shared = {"--find": settings["find"], "--keep-tracks": settings["keep_tracks"]}
    flags = "".join(
        f" {flag} {','.join(map(str, given))}" for flag, given in shared.items() if given
    )
    yield f"{scope} Check the output with `veilmeter audit{flags}`."
