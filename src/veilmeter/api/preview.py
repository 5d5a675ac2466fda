"""The `preview` call."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from time import time_ns

from veilmeter.core.errors import InputError
from veilmeter.core.options.declare import takes
from veilmeter.core.options.publishing import PreviewOptions
from veilmeter.core.output import Inputs, staged_file
from veilmeter.execution import Runner
from veilmeter.jobs.preview import Preview, draw_preview
from veilmeter.media import SourceLike, open_source
from veilmeter.media.still_writer import save_picture
from veilmeter.pipeline.plan import lone_item
from veilmeter.pipeline.scored import chosen_frames
from veilmeter.pipeline.search import Finder
from veilmeter.pipeline.targets import BoxesLike, as_given


@takes(PreviewOptions)
def preview(
    source: SourceLike,
    boxes: BoxesLike | Sequence[BoxesLike] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    options: PreviewOptions,
) -> Preview:
    """Draw what `apply` would cover on a sheet of up to twelve frames. It is not anonymised.

    Args:
        source: a video, an image, a folder of images, a MOT sequence folder, or arrays.
        boxes: box files or `Boxes`. By default a MOT sequence's own, else what is found.
        out: a PNG or JPEG file for the sheet.

    Raises:
        InputError: the footage, the boxes or an argument cannot be used.

    Examples:
        >>> veilmeter.preview(frames, veilmeter.Boxes.of([0, 1], [(40, 20, 30, 36)] * 2)).summary
        'array: 2 boxes on 2 of 3 frames'
    """
    if out is not None and Path(out).suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError("the sheet is a picture. End its name in .png or .jpg.", out)
    began, finder = time_ns(), Finder.of(options)
    opened = open_source(source)
    item = lone_item(opened, as_given(boxes), finder)
    inputs, frames = Inputs(item.paths(), began), chosen_frames(opened, options.frames)
    with Runner.of(options) as runner, inputs.unchanged():
        sheet = draw_preview(opened, item.targets(opened, options, finder, runner), frames)
    if out is not None:
        with staged_file(Path(out), overwrite=options.overwrite, inputs=inputs) as stage:
            save_picture(stage, sheet.image, compress_level=1, quality=90)
    return sheet
