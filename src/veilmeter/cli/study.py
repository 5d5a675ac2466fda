"""`veilmeter study create`, `serve` and `results`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from veilmeter.cli import options
from veilmeter.cli.printing import print_result
from veilmeter.core.shell import command_line

study = Typer(no_args_is_help=True, help="Let people rate the filters in a browser.")
Folder = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]


@study.command()
def create(
    sources: options.Sources,
    out: Annotated[Path, Option("-o", "--out", metavar="DIR", help="The study's folder.")],
    boxes: options.BoxFiles = None,
    whole_frame: options.WholeFrame = False,
    filters: options.Filters = None,
    intensity: options.Intensity = "50",
    seconds: Annotated[float, Option(metavar="N", help="The longest that a clip may be.")] = 10,
    recognition: Annotated[bool, Option(help="Add line-ups, to measure recognition.")] = True,
    faces: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="A folder for each person to line up. [default: the tracks]"),
    ] = None,
    cropped: Annotated[
        bool, Option("--cropped", help="Take each picture of --faces as one face.")
    ] = False,
    boxes_format: options.BoxesFormat = None,
    labels: options.Labels = None,
    min_score: options.MinScore = None,
    frame_offset: options.FrameOffset = 0,
    frame_step: options.FrameStep = None,
    boxes_reading: options.BoxesReading = None,
    frames: options.Frames = None,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Render a clip of each source for a study: by default with blur, pixelate and cartoon."""
    from veilmeter.api.study import create

    design = create(
        sources,
        out,
        boxes,
        filters=filters,
        intensity=intensity,
        seconds=seconds,
        recognition=recognition,
        faces=faces,
        cropped=cropped,
        whole_frame=whole_frame,
        boxes_format=boxes_format,
        labels=labels,
        min_score=min_score,
        frame_offset=frame_offset,
        frame_step=frame_step,
        boxes_reading=boxes_reading,
        frames=frames,
        overwrite=overwrite,
        seed=seed,
        jobs=jobs,
        progress=True,
    )
    for note in design.notes:
        logging.getLogger("veilmeter").warning("%s", note)
    print(
        f"Clips: {len(design.clips)}. Settings: {len(design.clips[0].stimuli)}. "
        f"People for line-ups: {len(design.people)}. {out} holds unprotected footage.\n"
        f"Put your consent text into {out / 'questions.toml'}, then run:\n"
        f"  {command_line('veilmeter', 'study', 'serve', out)}"
    )


@study.command()
def serve(
    folder: Folder,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Listen here; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
) -> None:
    """Serve a study until Ctrl-C, and print its secret link."""
    from veilmeter.api.study import serve

    def ready(link: str) -> None:
        logging.getLogger("veilmeter").info(
            "Give this link only to raters; add ?participant=ID to name one. Ctrl-C stops."
        )
        print(link, flush=True)

    serve(folder, host=host, port=port, ready=ready)


@study.command()
def results(
    folder: Folder,
    out: Annotated[
        Path | None,
        Option("-o", "--out", metavar="DIR", help="Write here. [default: results/ in the study]"),
    ] = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Analyse the votes so far: opinion scores, raters, and agreement with P, U and D."""
    from veilmeter.api.study import results

    out = out or folder / "results"
    print_result(results(folder, out, overwrite=overwrite), out, as_json)
