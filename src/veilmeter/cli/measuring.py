"""`veilmeter demo`, `evaluate`, `faces`, `bodies`, `recommend` and `report`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import veilmeter
from veilmeter.cli.arguments import BoxFiles, Json, OutFolder, Sources
from veilmeter.cli.declare import flags_of
from veilmeter.cli.printing import print_result
from veilmeter.core.options.measuring import (
    BodiesOptions,
    EvaluateOptions,
    FacesOptions,
    RecommendOptions,
)
from veilmeter.core.options.shared import ThreadOptions, WriteOptions


@flags_of(ThreadOptions)
def demo(out: OutFolder = Path("veilmeter-demo"), as_json: Json = False, **options: Any) -> None:
    """Evaluate a short built-in clip and write its report.

    The first run also compiles the kernels, which are then kept.
    """
    print_result(veilmeter.demo(out, progress=True, **options), out, as_json)


@flags_of(EvaluateOptions)
def evaluate(
    sources: Sources,
    out: OutFolder = None,
    boxes: BoxFiles = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score privacy filters on footage: protection, utility and detail.

    By default this sweeps blank, blur, pixelate, cartoon and perturb, as Nawaz et al. (2017) do.
    The other built-in filters are gaussian and mask.
    """
    print_result(
        veilmeter.evaluate(sources, boxes, out=out, progress=True, **options), out, as_json
    )


@flags_of(FacesOptions)
def faces(
    folder: Annotated[
        Path,
        Argument(
            help="A folder for each person, gallery/ and probes/, FERET, SCface, ChokePoint, "
            "or a CSV manifest."
        ),
    ],
    out: OutFolder = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure who can still be detected and recognised behind each filter.

    By default this runs the sweeps of Korshunov et al. (2013), a few shares of the box, and blank,
    against attackers who know nothing and attackers who know the filter.
    """
    print_result(veilmeter.faces(folder, out=out, progress=True, **options), out, as_json)


@flags_of(BodiesOptions)
def bodies(
    folder: Annotated[
        Path,
        Argument(
            help="A folder for each person, gallery/ and probes/, Market-1501, or a CSV manifest."
        ),
    ],
    out: OutFolder = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure who can still be recognised in cropped pictures of whole people.

    By default this runs pixelate and blur at a few shares of the box, and blank.
    """
    print_result(veilmeter.bodies(folder, out=out, progress=True, **options), out, as_json)


@flags_of(RecommendOptions)
def recommend(
    result: Annotated[Path, Argument(help="The output folder of evaluate, faces or bodies.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Give the most useful measured setting within the limits.

    Exits with 1 if no setting meets them.
    """
    answer = veilmeter.recommend(result, **options)
    print(answer.to_json().rstrip() if as_json else answer)
    raise Exit(answer.setting is None)


@flags_of(WriteOptions)
def report(
    results: Annotated[
        list[Path], Argument(metavar="RESULT...", help="result.json files, or their folders.")
    ],
    out: Annotated[
        Path, Option("-o", "--out", metavar="DIR", help="Write the report into this folder.")
    ] = Path("veilmeter-report"),
    **options: Any,
) -> None:
    """Draw one report from stored results."""
    print(f"Report: {veilmeter.report(results, out, **options)}")
