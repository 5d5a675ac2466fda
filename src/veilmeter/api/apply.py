"""The `apply` call."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import Any

from numpy.typing import NDArray

from veilmeter.api.arguments import box_options
from veilmeter.core.boxes import TRACKED_FACES
from veilmeter.core.errors import InputError
from veilmeter.core.output import Claim, claimed, staged_file
from veilmeter.execution import Runner, fingerprint
from veilmeter.filters import FilterLike, parse_setting
from veilmeter.jobs.apply.batch import Batch
from veilmeter.jobs.apply.earlier import check_outputs, own_files
from veilmeter.jobs.apply.item import ApplyOptions, cover_item
from veilmeter.jobs.apply.plan import Plan, make_plan
from veilmeter.media import SourceLike
from veilmeter.metrics import DETAIL_VERSION
from veilmeter.pipeline.inputs import describe_input
from veilmeter.pipeline.painting import DEFAULT_MARGIN, Cover
from veilmeter.pipeline.scored import BoxesLike
from veilmeter.pipeline.search import TrackOptions
from veilmeter.results.apply import ApplyResult, FileOutcome
from veilmeter.vision.detect import DetectorLike

_log = logging.getLogger("veilmeter")


def apply(
    source: SourceLike,
    out: str | PathLike[str] | None = None,
    *,
    boxes: BoxesLike | None = None,
    filter: FilterLike = "blank",
    margin: float | str = DEFAULT_MARGIN,
    ellipse: bool = False,
    keep_tracks: str | Iterable[int] = (),
    zones: Iterable[str | Sequence[float]] = (),
    keep_audio: bool = False,
    crf: int | None = None,
    allow_empty: bool = False,
    manifest: str | PathLike[str] | None = None,
    detector: DetectorLike = TrackOptions.detector,
    threshold: float = TrackOptions.threshold,
    min_face: float = TrackOptions.min_face,
    link: bool | None = None,
    boxes_format: str | None = None,
    labels: str | Iterable[str] | None = None,
    min_score: float | None = None,
    frame_offset: int = 0,
    frame_step: int | None = None,
    boxes_reading: str | None = None,
    overwrite: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> ApplyResult:
    """Cover faces, or given boxes, and write footage that holds nothing else of the original.

    A file with nothing to cover is withheld, and a bad file in a folder does not stop the rest.
    Neither raises: see the result's `files` and `exit_status`.

    Args:
        source: a video, a still, a MOT sequence, a nested folder of those, or arrays.
        out: a file, whose suffix sets the format, or a folder. Without it, covered arrays are
            returned in the result's `frames`.
        boxes: a box file, `Boxes`, or a folder of box files named like the footage. By default
            a MOT sequence's own, else the faces that are found.
        filter: one setting, such as `"pixelate=25%"`. Only `"blank"` keeps nothing of the pixels.
        margin: added on each side of a box, as a share of its shorter side.
        ellipse: cover the ellipse within each box and its margin.
        keep_tracks: ids of tracks to leave visible.
        zones: (left, top, width, height) of rectangles to cover in every frame.
        keep_audio: copy the sound, which is otherwise dropped.
        crf: video quality from 0 (lossless) to 51. By default 18, or lossless like the input.
        allow_empty: write files in which there is nothing to cover.
        manifest: where to write the result as JSON. For a folder, `<out>.manifest.json`.
        detector, threshold, min_face, link: how to find faces, as in `track`.
        boxes_format, labels, min_score, frame_offset, frame_step, boxes_reading: how to
            read the boxes, and which to keep.
        jobs, scheduler: threads, or a Dask scheduler's address.

    Raises:
        InputError: an argument cannot be used, or the footage or boxes of a lone source.
    """
    cover = Cover(
        parse_setting(filter),
        _share(margin),
        ellipse,
        tuple(_numbers(zone, "a zone is LEFT,TOP,WIDTH,HEIGHT in pixels") for zone in zones),
        seed,
    )
    options = ApplyOptions(
        cover,
        box_options(
            boxes_format, labels, min_score, frame_offset, step=frame_step, reading=boxes_reading
        ),
        TrackOptions(detector, threshold, min_face, link=link),
        _track_ids(keep_tracks),
        keep_audio,
        crf,
        allow_empty,
    )
    plan = make_plan(source, out, boxes, manifest, options.box_options)
    # This loads the model, so that a missing one stops the run instead of failing every file.
    settings = _settings(options, finds_faces=any(item.needs_faces for item in plan.items))
    with ExitStack() as stack:
        output, record = plan.claimed_path, plan.manifest
        claim = stack.enter_context(claimed(output)) if output else None
        manifest_claim = (
            stack.enter_context(claimed(record)) if record and record != output else None
        )
        if not (plan.is_batch and claim):
            check_outputs(plan, own_files(plan), overwrite=overwrite)
            with Runner(jobs, scheduler, progress=progress, output=plan.resume_path) as runner:
                outcome, frames = cover_item(
                    plan.items[0], options, runner, claim=claim, overwrite=overwrite
                )
            return _publish(plan, [outcome], options, settings, frames, manifest_claim)
        recipe = fingerprint(settings, cover.setting.filter.version)
        batch = Batch.of(plan, options, recipe, claim, overwrite)
        searches = batch.receipts.folder / "faces"
        with Runner(jobs, scheduler, progress=progress, output=searches) as runner:
            result = _publish(plan, batch.run(plan, runner), options, settings, [], manifest_claim)
        # After a failure, the same command then does only the files that were mended.
        if all(file.outcome != "failed" for file in result.files):
            batch.receipts.discard()
        return result


def _publish(
    plan: Plan,
    files: list[FileOutcome],
    options: ApplyOptions,
    settings: dict[str, Any],
    frames: list[NDArray[Any]],
    claim: Claim | None,
) -> ApplyResult:
    result = ApplyResult(
        detail_version=DETAIL_VERSION,
        settings=settings,
        inputs=[describe_input(plan.source)],
        files=files + plan.skipped,
        notes=_notes(files, plan, options),
        frames=list(frames),
    )
    for file in files:
        if file.outcome == "failed":
            _log.error("%s: %s", file.input, file.reason)
        elif file.outcome == "withheld":
            _log.warning("%s was withheld: %s", file.input, file.reason)
    for note in result.notes:
        _log.warning("%s", note)
    if plan.manifest:
        with staged_file(plan.manifest, overwrite=True, claim=claim) as stage:
            stage.write_text(result.to_json(), encoding="utf-8")
        _log.info("Manifest: %s", plan.manifest)
    return result


def _settings(options: ApplyOptions, *, finds_faces: bool) -> dict[str, Any]:
    cover, reading = options.cover, options.box_options
    return {
        "filter": str(cover.setting),
        "margin": cover.margin,
        "ellipse": cover.ellipse,
        "zones": [list(zone) for zone in cover.zones],
        "seed": cover.seed,
        "keep_tracks": list(options.keep_tracks),
        "keep_audio": options.keep_audio,
        "crf": options.crf,
        "allow_empty": options.allow_empty,
        "detector": options.faces.describe() if finds_faces else None,
        "boxes_format": reading.format,
        "labels": list(reading.labels or ()),
        "min_score": reading.min_score,
        "frame_offset": reading.frame_offset,
        "frame_step": reading.frame_step,
        "boxes_reading": ",".join(reading.reading) or None,
    }


def _notes(files: list[FileOutcome], plan: Plan, options: ApplyOptions) -> list[str]:
    written = [file for file in files if file.output]
    notes = [note for file in written for note in file.notes]
    if plan.skipped:
        notes.append(
            f"Not copied: {len(plan.skipped)} other files, such as {plan.skipped[0].input}."
        )
    if stray := plan.stray_file():
        notes.append(
            f"The output folder also holds files that this run did not write, such as {stray}. "
            "Check them before you pass it on."
        )
    if not written:
        return notes
    if options.keep_tracks:
        notes.append(f"Left visible: track {', '.join(map(str, options.keep_tracks))}.")
    if measured := [file for file in written if file.detail_max is not None]:
        worst = max(measured, key=lambda file: file.detail_max or 0)
        notes.append(
            f"{options.cover.setting} keeps something of what it covers. The worst box has "
            f"D = {worst.detail_max:.3f} ({worst.input}, frame {worst.detail_max_frame}), and "
            "even a low D does not prove anonymity."
        )
    if any(file.boxes_from == TRACKED_FACES for file in written):
        scope = "Only the faces that were found are covered: not bodies, number plates or text."
    else:
        scope = "Only the given boxes are covered: no other faces, bodies, number plates or text."
    return [*dict.fromkeys(notes), f"{scope} Check the output with `veilmeter audit`."]


def _share(margin: float | str) -> float:
    text = str(margin).strip()
    (number,) = _numbers([text.removesuffix("%")], "the margin is a share, such as 0.25 or 25%")
    return number / 100 if text.endswith("%") else number


def _track_ids(given: str | Iterable[int]) -> tuple[int, ...]:
    rule = "tracks are whole numbers, such as 2,5"
    ids = _numbers(given, rule)
    if not all(number.is_integer() for number in ids):
        raise InputError(f"{rule}, not {given!r}.")
    return tuple(sorted({int(number) for number in ids}))


def _numbers(given: str | Iterable[float | str], rule: str) -> tuple[float, ...]:
    try:
        parts = given.replace(",", " ").split() if isinstance(given, str) else given
        return tuple(map(float, parts))
    except (TypeError, ValueError) as error:
        raise InputError(f"{rule}, not {given!r}.") from error
