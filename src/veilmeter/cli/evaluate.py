from pathlib import Path
from typing import Annotated

from typer import Option

from veilmeter.cli import options
from veilmeter.cli.printing import print_result
from veilmeter.cli.track import Detector


def evaluate(
    sources: options.Sources,
    out: options.OutFolder = None,
    boxes: options.BoxFiles = None,
    whole_frame: options.WholeFrame = False,
    filters: options.Filters = None,
    intensity: options.Intensity = "1:100",
    detector: Detector = "yunet",
    protected: options.Protected = None,
    thermal: Annotated[
        list[Path] | None,
        Option(metavar="SOURCE", help="A thermal camera's footage, once for each source."),
    ] = None,
    thermal_boxes: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The same tracks in the thermal footage."),
    ] = None,
    homography: Annotated[
        Path | None, Option(metavar="FILE", help="A 3x3 map from visible to thermal pixels.")
    ] = None,
    point_pairs: Annotated[
        Path | None,
        Option(metavar="FILE", help="Four or more rows of visible x, y and thermal x, y."),
    ] = None,
    thermal_offset: Annotated[
        float, Option(metavar="SECONDS", help="The thermal time at the first visible frame.")
    ] = 0.0,
    fps: Annotated[
        float | None, Option(metavar="RATE", help="The visible frame rate, to pair images by time.")
    ] = None,
    thermal_fps: Annotated[
        float | None, Option(metavar="RATE", help="The thermal frame rate, likewise.")
    ] = None,
    refine: Annotated[
        bool, Option("--refine", help="Also score thermal with each track's alignment refined.")
    ] = False,
    boxes_format: options.BoxesFormat = None,
    labels: options.Labels = None,
    min_score: options.MinScore = None,
    frame_offset: options.FrameOffset = 0,
    frame_step: options.FrameStep = None,
    boxes_reading: options.BoxesReading = None,
    frames: options.Frames = None,
    frames_csv: Annotated[
        bool, Option("--frames-csv", help="Also write each frame's scores as CSV.")
    ] = False,
    per_box: Annotated[bool, Option("--per-box", help="Also keep each box's scores.")] = False,
    pictures: options.Pictures = False,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Score privacy filters on footage: protection, utility and detail.

    By default this sweeps blank, blur, pixelate, cartoon and perturb, as Nawaz et al. (2017) do.
    The other built-in filters are gaussian and mask.
    """
    from veilmeter.api.evaluate import evaluate

    result = evaluate(
        sources,
        boxes,
        filters=filters,
        intensity=intensity,
        whole_frame=whole_frame,
        detector=detector,
        protected=options.named_paths(protected),
        thermal=thermal,
        thermal_boxes=thermal_boxes,
        homography=homography,
        point_pairs=point_pairs,
        thermal_offset=thermal_offset,
        fps=fps,
        thermal_fps=thermal_fps,
        refine=refine,
        boxes_format=boxes_format,
        labels=labels,
        min_score=min_score,
        frame_offset=frame_offset,
        frame_step=frame_step,
        boxes_reading=boxes_reading,
        frames=frames,
        out=out,
        overwrite=overwrite,
        pictures=pictures,
        frames_csv=frames_csv,
        per_box=per_box,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
    )
    print_result(result, out, as_json)
