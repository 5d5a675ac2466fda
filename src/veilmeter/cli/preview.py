from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from veilmeter.cli import options


def preview(
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="A video, image, image folder or MOT sequence.")
    ],
    out: Annotated[
        Path, Option("-o", "--out", metavar="FILE", help="The sheet, as PNG or JPEG.")
    ] = Path("preview.png"),
    boxes: options.BoxFile = None,
    boxes_format: options.BoxesFormat = None,
    labels: options.Labels = None,
    min_score: options.MinScore = None,
    frame_offset: options.FrameOffset = 0,
    frame_step: options.FrameStep = None,
    boxes_reading: options.BoxesReading = None,
    frames: options.Frames = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw boxes on a contact sheet, to see whether they fit the footage.

    The sheet shows the footage as it is, so keep it as private as the footage.
    """
    from veilmeter.api.preview import preview

    sheet = preview(
        source,
        boxes,
        boxes_format=boxes_format,
        labels=labels,
        min_score=min_score,
        frame_offset=frame_offset,
        frame_step=frame_step,
        boxes_reading=boxes_reading,
        frames=frames,
        out=out,
        overwrite=overwrite,
    )
    print(f"{sheet.summary}\nSheet: {out}")
