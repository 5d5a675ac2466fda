"""`veilmeter track`, `preview` and `apply`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import veilmeter
from veilmeter.cli.arguments import BoxFiles, Footage, Json
from veilmeter.cli.declare import flags_of
from veilmeter.cli.printing import print_result
from veilmeter.core.options.publishing import ApplyOptions, PreviewOptions, TrackOptions
from veilmeter.core.shell import command_line


@flags_of(TrackOptions)
def track(
    source: Footage,
    out: Annotated[
        Path,
        Option("-o", "--out", metavar="OUT", help="targets.json, a MOT file, or a folder."),
    ],
    **options: Any,
) -> None:
    """Find faces, plates or other targets and link them into tracks, to pass back as --boxes.

    Exits with 1 if nothing was found; the file is written all the same.
    """
    from veilmeter.vision.kinds import in_words, kinds_named  # It slows the start.

    found = veilmeter.track(source, out, progress=True, **options)
    kinds = kinds_named(TrackOptions(**options).kinds)
    parts = list(found.values()) if isinstance(found, dict) else [found]
    boxes = sum(map(len, parts))
    if not boxes:
        sought = in_words((kind.singular for kind in kinds), "or")
        print(
            f"No {sought} was found in {source}. A lower --threshold finds more.", file=sys.stderr
        )
        raise Exit(1)
    tracks = sum(len(set(part.track.tolist())) for part in parts)
    frames = sum(len(set(part.frame.tolist())) for part in parts)
    print(f"Tracks: {tracks}. Boxes: {boxes}. Frames with a target: {frames}.")
    for kind in kinds:
        count = sum(len(set(part.track[part.labels == kind.name].tolist())) for part in parts)
        print(f"  {kind.name}: {count}")
    first = next(name for name in found if found[name]) if isinstance(found, dict) else ""
    check = command_line("veilmeter", "preview", source / first, "--boxes", out)
    print(f"Check them with: {check}", file=sys.stderr)


@flags_of(PreviewOptions)
def preview(
    source: Annotated[Path, Argument(help="A video, image, image folder or MOT sequence.")],
    out: Annotated[
        Path, Option("-o", "--out", metavar="FILE", help="The sheet, as PNG or JPEG.")
    ] = Path("preview.png"),
    boxes: BoxFiles = None,
    **options: Any,
) -> None:
    """Draw what apply would cover on a contact sheet, to see whether boxes fit the footage.

    The sheet shows the footage as it is, so keep it as private as the footage.
    """
    sheet = veilmeter.preview(source, boxes, out=out, progress=True, **options)
    print(f"{sheet.summary}\nSheet: {out}")


@flags_of(ApplyOptions)
def apply(
    source: Footage,
    out: Annotated[
        Path,
        Option(
            "-o", "--out", metavar="OUT", help="A file, whose suffix sets its format, or a folder."
        ),
    ],
    boxes: BoxFiles = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Cover faces and plates, or other targets, and write footage that can be passed on.

    Sound and all metadata are dropped. Bodies and text are not covered unless --find, boxes or
    zones name them. Exits with 1 if a file had nothing to cover and was withheld, and with 2 if
    one failed.
    """
    result = veilmeter.apply(source, out, boxes=boxes, progress=True, **options)
    print_result(result, None, as_json)
    raise Exit(result.exit_status)
