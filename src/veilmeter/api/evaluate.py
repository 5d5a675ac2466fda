"""The `evaluate` call."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from veilmeter.api.arguments import box_options
from veilmeter.api.publish import measuring
from veilmeter.errors import InputError
from veilmeter.filters import FilterLike, Intensities, parse_settings
from veilmeter.images import Image
from veilmeter.jobs.evaluate import ScoredSequence, evaluate_sequences
from veilmeter.jobs.targets import BoxesLike, find_targets
from veilmeter.media import Source, SourceLike, open_source
from veilmeter.results.evaluate import CUMULATIVE, EvaluateResult

DEFAULT_FILTERS = "blank,blur,pixelate,cartoon,perturb"
#: How many of the user's regions a report with pictures shows.
PATCHES = 3


def evaluate(
    source: SourceLike | Sequence[SourceLike],
    boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    *,
    filters: FilterLike | Iterable[FilterLike] | None = None,
    intensity: Intensities = "1:100",
    whole_frame: bool = False,
    boxes_format: str | None = None,
    labels: str | Iterable[str] | None = None,
    min_score: float | None = None,
    frame_offset: int = 0,
    frames: str | range | None = None,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    pictures: bool = False,
    frames_csv: bool = False,
    per_box: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> EvaluateResult:
    """Score privacy filters on boxes in footage, as Nawaz et al. (2017) do.

    Args:
        source: a video, an image, a folder of images, a MOT sequence folder, or arrays (RGB or
            grey uint8). A list of paths is several sequences.
        boxes: a box file or `Boxes`, or one for each sequence. By default a MOT sequence's own,
            else the faces that are found.
        filters: names, settings such as `"pixelate=5%:50%:5%"`, or functions
            `(region, intensity) -> region`. By default the paper's five.
        intensity: what a filter without a value of its own is swept over.
        whole_frame: take each frame as one region.
        boxes_format, labels, min_score, frame_offset, frames: how to read the boxes, and which
            of them to keep.
        out: a folder for `result.json`, `summary.csv`, `report.html`, `figures/` and `scores/`.
        pictures: show regions of the footage in the report.
        frames_csv: also write each frame's scores to `frames.csv` in `out`.
        per_box: keep each box's scores, and write them to `boxes.csv` in `out`.
        jobs, scheduler: threads, or a Dask scheduler's address. Neither changes a number.

    Raises:
        InputError: the footage, the boxes or an argument cannot be used.
    """
    settings = parse_settings(DEFAULT_FILTERS if filters is None else filters, intensity)
    options = box_options(boxes_format, labels, min_score, frame_offset, frames)
    if out is None and (frames_csv or pictures):
        raise InputError("--frames-csv and --pictures need an output folder. Add -o DIR.")
    several = isinstance(source, list | tuple) and all(
        isinstance(each, str | PathLike | Source) for each in source
    )
    sources = [open_source(each) for each in (source if several and source else [source])]
    box_files = list(boxes) if isinstance(boxes, list | tuple) else [boxes]
    if boxes is None:
        box_files *= len(sources)
    if len(box_files) != len(sources):
        raise InputError(f"give --boxes once for each of the {len(sources)} sources, in order.")
    inputs = [file for each in sources for file in each.files]
    inputs += [Path(each) for each in box_files if isinstance(each, str | PathLike)]
    with measuring(
        out, overwrite=overwrite, inputs=inputs, jobs=jobs, scheduler=scheduler, progress=progress
    ) as run:
        sequences = [
            ScoredSequence(
                name, find_targets(each, given, options, run.runner, whole_frame=whole_frame)
            )
            for name, each, given in zip(_distinct_names(sources), sources, box_files, strict=True)
        ]
        result = evaluate_sequences(
            sequences, settings, run.runner, run.folder, seed=seed, per_box=per_box
        )
        if frames_csv:
            result.export_csv(run.folder / "frames.csv")
        if per_box and out is not None:
            result.export_csv(run.folder / "boxes.csv", "boxes")
        run.publish(
            result,
            patches=[_largest_region(each) for each in sequences[:PATCHES]] if pictures else (),
            filters={setting.filter.name: setting.filter for setting in settings},
        )
    return result


def _distinct_names(sources: list[Source]) -> list[str]:
    names = [CUMULATIVE]
    for source in sources:
        name, copies = source.name, 1
        while name in names:
            copies += 1
            name = f"{source.name} ({copies})"
        names.append(name)
    return names[1:]


def _largest_region(sequence: ScoredSequence) -> Image:
    targets = sequence.targets
    row = int(targets.sides.prod(axis=1).argmax())
    left, top, right, bottom = targets.corners[row]
    ((_, image),) = targets.frames_of(range(row, row + 1))
    return image[top:bottom, left:right].copy()
