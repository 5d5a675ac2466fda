"""The `evaluate` call."""

from collections.abc import Sequence
from os import PathLike
from time import time_ns

from veilmeter.api.publish import measuring
from veilmeter.api.sequences import plan_sequences
from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.core.notes import keeping_notes
from veilmeter.core.options.declare import takes
from veilmeter.core.options.measuring import EvaluateOptions
from veilmeter.datasets.sequences import Entry
from veilmeter.filters import parse_settings
from veilmeter.jobs.evaluate import ScoredSequence, evaluate_sequences
from veilmeter.media import SourceLike
from veilmeter.pipeline.inputs import describe_input
from veilmeter.pipeline.targets import BoxesLike
from veilmeter.results.evaluate import EvaluateResult

DEFAULT_FILTERS = "blank,blur,pixelate,cartoon,perturb"
#: How many of the user's regions a report with pictures shows.
PATCHES = 3


@takes(EvaluateOptions)
def evaluate(
    source: SourceLike | Sequence[SourceLike],
    boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    options: EvaluateOptions,
) -> EvaluateResult:
    """Score privacy filters on boxes in footage, as Nawaz et al. (2017) do.

    Args:
        source: a video, an image, a folder of images, a MOT sequence folder, or arrays (RGB or
            grey uint8). A list of paths, a folder of MOT sequences or a TOML manifest is several
            sequences. For those, `boxes`, `thermal`, `thermal_boxes` and each of `protected` may
            be a folder whose entries are named like them.
        boxes: box files or `Boxes`: any number for one sequence, else one for each. By default a
            MOT sequence's own, else the faces that are found.
        out: a folder for `result.json`, `summary.csv`, `report.html`, `figures/` and `scores/`.

    Raises:
        InputError: the footage, the boxes or an argument cannot be used.

    Examples:
        >>> result = veilmeter.evaluate(frames, boxes, filters="blank,blur=5")
        >>> [(row["filter"], round(row["protection"])) for row in result.rows()][0]
        ('blank', 1)
    """
    filters = DEFAULT_FILTERS if options.filters is None else options.filters
    settings = parse_settings(filters, options.intensity)
    if out is None and (options.frames_csv or options.pictures):
        raise InputError("--frames-csv and --pictures need an output folder. Add -o DIR.")
    began = time_ns()
    notes: list[str] = []
    with keeping_notes(notes):
        plans = plan_sequences(Entry.of(source, boxes, options))
    with measuring(out, options, (file for plan in plans for file in plan.files), began) as run:
        sequences = []
        for plan in plans:
            with keeping_notes(notes, plan.name):
                sequences.append(plan.prepared(run.runner))
        result = evaluate_sequences(
            sequences, settings, run.runner, run.folder, seed=options.seed, per_box=options.per_box
        )
        finder = plans[0].finder
        if not options.whole_frame and any(plan.item.needs_search(finder) for plan in plans):
            result.settings["faces"] = finder.describe()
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
        if options.frames_csv:
            result.export_csv(run.folder / "frames.csv")
        if options.per_box and out is not None:
            result.export_csv(run.folder / "boxes.csv", "boxes")
        run.publish(
            result,
            patches=[_largest_region(each) for each in sequences[:PATCHES] if options.pictures],
            filters={setting.filter.name: setting.filter for setting in settings},
        )
    return result


def _largest_region(sequence: ScoredSequence) -> Image:
    targets = sequence.targets
    row = int(targets.sides.prod(axis=1).argmax())
    left, top, right, bottom = targets.corners[row]
    ((_, image),) = targets.frames_of(range(row, row + 1))
    return image[top:bottom, left:right].copy()
