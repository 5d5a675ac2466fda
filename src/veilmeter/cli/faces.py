from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from veilmeter.cli import options
from veilmeter.cli.printing import print_result


def faces(
    folder: Annotated[
        Path,
        Argument(
            metavar="FOLDER",
            help="A folder for each person, gallery/ and probes/, FERET, SCface, ChokePoint, "
            "or a CSV manifest.",
        ),
    ],
    out: options.OutFolder = None,
    filters: options.Filters = None,
    intensity: options.Intensity = "10:100:10",
    protected: options.Protected = None,
    recognizers: Annotated[
        list[str] | None,
        Option(
            metavar="LIST",
            help="Of pca, lda, lbp, colour, histogram, dlib, sface, FILE.onnx and module:function. "
            "[default: all at hand]",
        ),
    ] = None,
    detectors: Annotated[
        list[str] | None,
        Option(
            "--detectors",
            "--detector",
            metavar="LIST",
            help="The first finds the faces to filter. [default: viola-jones,yunet]",
        ),
    ] = None,
    cropped: Annotated[bool, Option("--cropped", help="Take each picture as one face.")] = False,
    gallery: Annotated[
        int | None,
        Option(metavar="N", help="Each person's first N pictures are the gallery. [default: half]"),
    ] = None,
    probes: Annotated[
        Path | None, Option(metavar="DIR", help="The probes; FOLDER is then the gallery.")
    ] = None,
    people: Annotated[int | None, Option(metavar="N", help="Draw N people at random.")] = None,
    layout: Annotated[
        str | None,
        Option(metavar="NAME", help="folders, feret, scface or chokepoint. [default: by names]"),
    ] = None,
    eyes: Annotated[
        Path | None, Option(metavar="PATH", help="The set's eye coordinates: a file or a folder.")
    ] = None,
    distance: Annotated[
        str | None, Option(metavar="NAME", help="SCface's far, mid or close. [default: all]")
    ] = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure who can still be detected and recognised behind each filter.

    By default this runs the sweeps of Korshunov et al. (2013), a few shares of the box, and blank,
    against attackers who know nothing and attackers who know the filter.
    """
    from veilmeter.api.faces import faces

    result = faces(
        folder,
        filters=filters,
        intensity=intensity,
        protected=options.named_paths(protected),
        recognizers=recognizers,
        detectors=detectors,
        cropped=cropped,
        gallery=gallery,
        probes=probes,
        people=people,
        layout=layout,
        eyes=eyes,
        distance=distance,
        out=out,
        overwrite=overwrite,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
    )
    print_result(result, out, as_json)
