"""`veilmeter.preview`."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from time import time_ns

from veilmeter.annotations import boxes_for
from veilmeter.api.arguments import box_options
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError
from veilmeter.core.output import Inputs, staged_file
from veilmeter.jobs.preview import Preview, draw_preview
from veilmeter.media import SourceLike, open_source
from veilmeter.media.still_writer import save_picture
from veilmeter.pipeline.scored import chosen_frames


def preview(
    source: SourceLike,
    boxes: str | PathLike[str] | Boxes | None = None,
    *,
    boxes_format: str | None = None,
    labels: str | Iterable[str] | None = None,
    min_score: float | None = None,
    frame_offset: int = 0,
    frame_step: int | None = None,
    boxes_reading: str | None = None,
    frames: str | range | None = None,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
) -> Preview:
    """Draw boxes on a contact sheet of up to twelve frames. The sheet is not anonymised.

    Args:
        source: a video, an image, a folder of images, a MOT sequence folder, or arrays.
        boxes: a box file or `Boxes`. By default a MOT sequence's own.
        boxes_format, labels, min_score, frame_offset, frame_step, boxes_reading, frames: how to
            read the boxes, and which to keep.
        out: a PNG or JPEG file for the sheet.

    Raises:
        InputError: the footage, the boxes or an argument cannot be used.
    """
    options = box_options(
        boxes_format,
        labels,
        min_score,
        frame_offset,
        frames,
        step=frame_step,
        reading=boxes_reading,
    )
    if out is not None and Path(out).suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError("the sheet is a picture. End its name in .png or .jpg.", out)
    began = time_ns()
    opened = open_source(source)
    given = opened.default_boxes if boxes is None else boxes
    if given is None:
        raise InputError("there are no boxes to draw. Give --boxes, or make some with `track`.")
    wanted = chosen_frames(opened, options.frames)
    sheet = draw_preview(opened, boxes_for(given, opened, options, cover=True), wanted)
    box_file = given.path if isinstance(given, Boxes) else Path(given)
    inputs = Inputs([*opened.files, *filter(None, [box_file])], began)
    inputs.check()
    if out is not None:
        with staged_file(Path(out), overwrite=overwrite, inputs=inputs) as stage:
            save_picture(stage, sheet.image, compress_level=1, quality=90)
    return sheet
