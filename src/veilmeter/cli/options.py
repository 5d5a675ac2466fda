"""Options that several commands share. Each has the name of the library's argument."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from veilmeter.core.errors import InputError

Sources = Annotated[
    list[Path],
    Argument(
        metavar="SOURCE...",
        help="Videos, images, image folders, MOT sequences, folders of those sequences, "
        "or TOML manifests.",
    ),
]
OutFolder = Annotated[
    Path | None,
    Option("-o", "--out", metavar="DIR", help="Write the result and the report into this folder."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier output.")]
Json = Annotated[bool, Option("--json", help="Print result.json in place of the table.")]
Pictures = Annotated[
    bool, Option("--pictures", help="Put pixels of your own footage into the report.")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Fixes every random choice.")]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", min=1, metavar="N", help="Threads. [default: all cores]")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]

Filters = Annotated[
    list[str] | None,
    Option(
        metavar="LIST",
        help="Such as blur,cartoon@50,pixelate=5%:50%:5%,mask=0.9,mymodule:myfilter. "
        "A bare name is swept over --intensity.",
    ),
]
Intensity = Annotated[
    str, Option(metavar="RANGE", help="Intensities from 1 to 100, as first:last[:step] or a list.")
]
Protected = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=PATH", help="Another tool's output, to rank beside the filters. Repeatable."
    ),
]

BoxFile = Annotated[
    Path | None, Option("--boxes", metavar="FILE", help="The boxes, in any supported format.")
]
BoxFiles = Annotated[
    list[Path] | None,
    Option(
        "--boxes", metavar="FILE", help="The boxes, once for each source. [default: find faces]"
    ),
]
WholeFrame = Annotated[bool, Option("--whole-frame", help="Take each frame as one region.")]
BoxesFormat = Annotated[
    str | None, Option(metavar="NAME", help="The format of the boxes, where it is ambiguous.")
]
Labels = Annotated[
    str | None,
    Option(metavar="LIST", help="Keep only boxes with these labels, such as person,car."),
]
MinScore = Annotated[
    float | None, Option(metavar="SCORE", help="Keep only boxes with at least this score.")
]
FrameOffset = Annotated[
    int, Option(metavar="N", help="Add this to the frame numbers in the box file.")
]
FrameStep = Annotated[
    int | None,
    Option(
        min=1, metavar="N", help="The box file counts only every Nth frame. 1 if it skips none."
    ),
]
BoxesReading = Annotated[
    str | None,
    Option(
        metavar="LIST",
        help="Settles a doubt. On turned pictures: upright or stored. On numbered images: "
        "in-order, names-from-0 or names-from-1.",
    ),
]
Frames = Annotated[
    str | None, Option(metavar="FIRST:LAST[:STEP]", help="Use only these frames, counted from 0.")
]


def named_paths(pairs: list[str] | None) -> dict[str, Path]:
    """`--protected NAME=PATH` options as the library takes them."""
    paths = {}
    for pair in pairs or []:
        name, _, path = pair.partition("=")
        if not name or not path or name in paths:
            raise InputError(f"--protected needs NAME=PATH with a name of its own, not {pair!r}.")
        paths[name] = Path(path).expanduser()
    return paths
