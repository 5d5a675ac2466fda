from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from veilmeter.cli import options, track
from veilmeter.cli.printing import print_result


def apply(
    source: Annotated[
        Path, Argument(help="A video, a still, a MOT sequence, or a nested folder of those.")
    ],
    out: Annotated[
        Path,
        Option(
            "-o", "--out", metavar="OUT", help="A file, whose suffix sets its format, or a folder."
        ),
    ],
    boxes: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A box file, or a folder of them named like the footage. [default: find faces]",
        ),
    ] = None,
    filter: Annotated[
        str,
        Option(
            metavar="SETTING",
            help="Such as pixelate=25%. Only the default keeps nothing of what it covers.",
        ),
    ] = "blank",
    margin: Annotated[
        str, Option(metavar="SHARE", help="Added on each side, as a share of a box's shorter side.")
    ] = "30%",
    ellipse: Annotated[
        bool, Option("--ellipse", help="Cover the ellipse within each box and its margin.")
    ] = False,
    keep_tracks: Annotated[
        list[str] | None, Option(metavar="IDS", help="Leave these tracks visible, such as 2,5.")
    ] = None,
    zone: Annotated[
        list[str] | None,
        Option(metavar="LEFT,TOP,WIDTH,HEIGHT", help="Cover this in every frame too. Repeatable."),
    ] = None,
    keep_audio: Annotated[
        bool, Option("--keep-audio", help="Copy the sound, although voices identify people.")
    ] = False,
    crf: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Video quality from 0 (lossless) to 51. [default: 18, or lossless like the input]",
        ),
    ] = None,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Write files in which there is nothing to cover.")
    ] = False,
    manifest: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="List what became of each input here. [default for folders: OUT.manifest.json]",
        ),
    ] = None,
    detector: track.Detector = "yunet",
    threshold: track.Threshold = 0.5,
    min_face: track.MinFace = 12,
    link: track.Link = None,
    boxes_format: options.BoxesFormat = None,
    labels: options.Labels = None,
    min_score: options.MinScore = None,
    frame_offset: options.FrameOffset = 0,
    frame_step: options.FrameStep = None,
    boxes_reading: options.BoxesReading = None,
    as_json: Annotated[bool, Option("--json", help="Print the manifest, not the table.")] = False,
    overwrite: options.Overwrite = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Cover faces, or given boxes, and write footage that can be passed on.

    Sound and all metadata are dropped. Bodies, number plates and text are not covered unless boxes
    or zones name them. Exits with 1 if a file had nothing to cover and was withheld, and with 2 if
    one failed.
    """
    from veilmeter.api.apply import apply

    result = apply(
        source,
        out,
        boxes=boxes,
        filter=filter,
        margin=margin,
        ellipse=ellipse,
        keep_tracks=",".join(keep_tracks or ()),
        zones=zone or (),
        keep_audio=keep_audio,
        crf=crf,
        allow_empty=allow_empty,
        manifest=manifest,
        detector=detector,
        threshold=threshold,
        min_face=min_face,
        link=link,
        boxes_format=boxes_format,
        labels=labels,
        min_score=min_score,
        frame_offset=frame_offset,
        frame_step=frame_step,
        boxes_reading=boxes_reading,
        overwrite=overwrite,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
    )
    print_result(result, None, as_json)
    raise Exit(result.exit_status)
