"""The `evaluate` call."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from time import time_ns

from veilmeter.api.publish import measuring
from veilmeter.api.sequences import plan_sequences
from veilmeter.core.boxes import TRACKED_FACES
from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.core.notes import keeping_notes
from veilmeter.datasets.sequences import Entry
from veilmeter.filters import FilterLike, Intensities, parse_settings
from veilmeter.jobs.evaluate import ScoredSequence, evaluate_sequences
from veilmeter.jobs.evaluate.thermal.calibration import NumbersLike
from veilmeter.media import SourceLike
from veilmeter.pipeline.inputs import describe_input
from veilmeter.pipeline.scored import BoxesLike
from veilmeter.pipeline.search import TrackOptions
from veilmeter.results.evaluate import EvaluateResult
from veilmeter.vision.detect import DEFAULT_DETECTOR, DetectorLike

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
    detector: DetectorLike = DEFAULT_DETECTOR,
    protected: Mapping[str, SourceLike] | None = None,
    thermal: SourceLike | Sequence[SourceLike] | None = None,
    thermal_boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    homography: NumbersLike | None = None,
    point_pairs: NumbersLike | None = None,
    thermal_offset: float = 0.0,
    fps: float | None = None,
    thermal_fps: float | None = None,
    refine: bool = False,
    boxes_format: str | None = None,
    labels: str | Iterable[str] | None = None,
    min_score: float | None = None,
    frame_offset: int = 0,
    frame_step: int | None = None,
    boxes_reading: str | None = None,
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
            grey uint8). A list of paths, a folder of MOT sequences or a TOML manifest is several
            sequences. For those, `boxes`, `thermal`, `thermal_boxes` and each of `protected` may
            be a folder whose entries are named like them.
        boxes: a box file or `Boxes`, or one for each sequence. By default a MOT sequence's own,
            else the faces that are found.
        filters: names, settings such as `"pixelate=5%:50%:5%"`, or functions
            `(region, intensity) -> region`. By default the paper's five.
        intensity: what a filter without a value of its own is swept over.
        whole_frame: take each frame as one region.
        detector: what finds the faces where there are no boxes; see `track`.
        protected: other tools' output by name, ranked beside the filters.
        thermal: a thermal camera's footage of the same scene, or one for each sequence.
        thermal_boxes, homography, point_pairs: where the targets are in it: its own boxes, a 3x3
            map from visible to thermal pixels, or rows of visible x, y and thermal x, y. Each is
            a file or the values. With none, footage of the same size is taken as registered.
        thermal_offset: the thermal camera's time at the first visible frame, in seconds.
        fps, thermal_fps: frame rates to pair by, for footage that has no times of its own.
        refine: also score `thermal-refined`, with each track shifted to fit the visible edges.
        boxes_format, labels, min_score, frame_offset, frame_step, boxes_reading, frames: how to
            read the boxes, and which to keep.
        out: a folder for `result.json`, `summary.csv`, `report.html`, `figures/` and `scores/`.
        pictures: show regions of the footage in the report.
        frames_csv: also write each frame's scores to `frames.csv` in `out`.
        per_box: keep each box's scores, and write them to `boxes.csv` in `out`.
        jobs, scheduler: threads, or a Dask scheduler's address. Neither changes a number.

    Raises:
        InputError: the footage, the boxes or an argument cannot be used.
    """
    settings = parse_settings(DEFAULT_FILTERS if filters is None else filters, intensity)
    if out is None and (frames_csv or pictures):
        raise InputError("--frames-csv and --pictures need an output folder. Add -o DIR.")
    asked = Entry(
        source,
        boxes=boxes,
        boxes_format=boxes_format,
        labels=labels,
        min_score=min_score,
        frame_offset=frame_offset,
        frame_step=frame_step,
        boxes_reading=boxes_reading,
        frames=frames,
        thermal=thermal,
        thermal_boxes=thermal_boxes,
        homography=homography,
        point_pairs=point_pairs,
        thermal_offset=thermal_offset,
        fps=fps,
        thermal_fps=thermal_fps,
        protected=protected or {},
    )
    began = time_ns()
    notes: list[str] = []
    with keeping_notes(notes):
        plans = plan_sequences(asked, whole_frame=whole_frame, refine=refine)
    inputs = [file for plan in plans for file in plan.files]
    faces = TrackOptions(detector)
    with measuring(
        out,
        overwrite=overwrite,
        inputs=inputs,
        began=began,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
    ) as run:
        sequences = []
        for plan in plans:
            with keeping_notes(notes, plan.name):
                sequences.append(plan.prepared(run.runner, faces, whole_frame=whole_frame))
        result = evaluate_sequences(
            sequences, settings, run.runner, run.folder, seed=seed, per_box=per_box
        )
        if any(each.targets.boxes_from == TRACKED_FACES for each in sequences):
            result.settings["faces"] = dict(faces.describe())
        if choices := {plan.name: plan.choices for plan in plans if plan.choices}:
            result.settings["sequences"] = dict(choices)
        registrations = dict.fromkeys(file for plan in plans for file in plan.registration_files)
        result.inputs += map(describe_input, registrations)
        result.notes += notes + [
            f"{plan.name} is 16-bit grey, as thermal footage is. A high P does not make thermal "
            "footage private: people can be recognised in it."
            for plan in plans
            if plan.source.window is not None
        ]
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


def _largest_region(sequence: ScoredSequence) -> Image:
    targets = sequence.targets
    row = int(targets.sides.prod(axis=1).argmax())
    left, top, right, bottom = targets.corners[row]
    ((_, image),) = targets.frames_of(range(row, row + 1))
    return image[top:bottom, left:right].copy()
