"""`veilmeter study create`, `serve` and `results`."""

import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import veilmeter
from veilmeter.cli.arguments import BoxFiles, Json, Sources
from veilmeter.cli.declare import RefusesRepeats, flags_of
from veilmeter.cli.printing import print_result
from veilmeter.core.options.measuring import StudyOptions
from veilmeter.core.options.shared import WriteOptions
from veilmeter.core.shell import command_line

study = Typer(no_args_is_help=True, help="Let people rate the filters in a browser.")
Folder = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]


@study.command(cls=RefusesRepeats)
@flags_of(StudyOptions)
def create(
    sources: Sources,
    out: Annotated[Path, Option("-o", "--out", metavar="DIR", help="The study's folder.")],
    boxes: BoxFiles = None,
    **options: Any,
) -> None:
    """Render a clip of each source for a study: by default with blur, pixelate and cartoon."""
    design = veilmeter.study.create(sources, out, boxes, progress=True, **options)
    for note in design.notes:
        logging.getLogger("veilmeter").warning("%s", note)
    print(
        f"Clips: {len(design.clips)}. Settings: {len(design.clips[0].stimuli)}. "
        f"People for line-ups: {len(design.people)}. {out} holds unprotected footage.\n"
        f"Put your consent text into {out / 'questions.toml'}, then run:\n"
        f"  {command_line('veilmeter', 'study', 'serve', out)}"
    )


@study.command(cls=RefusesRepeats)
def serve(
    folder: Folder,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Listen here; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
) -> None:
    """Serve a study until Ctrl-C, and print its secret link."""

    def ready(link: str) -> None:
        logging.getLogger("veilmeter").info(
            "Give this link only to raters; add ?participant=ID to name one. Ctrl-C stops."
        )
        print(link, flush=True)

    veilmeter.study.serve(folder, host=host, port=port, ready=ready)


@study.command(cls=RefusesRepeats)
@flags_of(WriteOptions)
def results(
    folder: Folder,
    out: Annotated[
        Path | None,
        Option("-o", "--out", metavar="DIR", help="Write here. [default: results/ in the study]"),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Analyse the votes so far: opinion scores, raters, and agreement with P, U and D."""
    out = out or folder / "results"
    print_result(veilmeter.study.results(folder, out, **options), out, as_json)
