import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from veilmeter.cli import options
from veilmeter.core.shell import command_line

Detector = Annotated[
    str, Option(metavar="NAME", help="Finds the faces: yunet, viola-jones or module:function.")
]
Threshold = Annotated[
    float, Option(metavar="SCORE", help="The score that starts a track. Lower finds more.")
]
MinFace = Annotated[
    float, Option(metavar="PIXELS", help="The narrowest face looked for. Higher is faster.")
]
Link = Annotated[
    bool | None,
    Option(
        "--link/--no-link",
        help="Whether the frames follow one another. [default: tell from the footage]",
    ),
]


def track(
    source: Annotated[Path, Argument(help="A video, an image, an image folder or a MOT sequence.")],
    out: Annotated[Path, Option("-o", "--out", metavar="FILE", help="The MOT file to write.")],
    detector: Detector = "yunet",
    threshold: Threshold = 0.5,
    min_face: MinFace = 12,
    max_gap: Annotated[
        float, Option(metavar="SECONDS", help="Keep covering a lost face for up to this long.")
    ] = 3.0,
    extend: Annotated[
        float, Option(metavar="SECONDS", help="Add this before and after each track.")
    ] = 0.2,
    link: Link = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find faces and link them into tracks, to check, edit and pass back as --boxes.

    Exits with 1, leaving an empty file, if there is no face.
    """
    from veilmeter.api.track import track

    tracks = track(
        source,
        out,
        detector=detector,
        threshold=threshold,
        min_face=min_face,
        max_gap=max_gap,
        extend=extend,
        link=link,
        overwrite=overwrite,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
    )
    if not len(tracks):
        print(f"No face was found in {source}. A lower --threshold finds more.", file=sys.stderr)
        raise Exit(1)
    ids, frames = set(tracks.track.tolist()), set(tracks.frame.tolist())
    print(f"Tracks: {len(ids)}. Boxes: {len(tracks)}. Frames with a face: {len(frames)}.")
    check = command_line("veilmeter", "preview", source, "--boxes", out)
    print(f"Check them with: {check}", file=sys.stderr)
