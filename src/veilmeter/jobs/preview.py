"""A contact sheet that shows at a glance whether boxes fit their footage."""

import math
from dataclasses import dataclass, replace

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL import ImageDraw, ImageFont

from veilmeter.core.boxes import UNTRACKED, Boxes
from veilmeter.core.images import Image, Size, resized, to_rgb
from veilmeter.core.targets import Targets
from veilmeter.media import Source

TILES = 12
#: Frames without a box get a few tiles too, so that boxes which stop early are noticed.
EMPTY_TILES = 3
#: With more boxes than this in a frame, their classes would hide the people.
_CROWD = 8
_SHEET_WIDTH, _TALLEST_TILE, _MARGIN, _CAPTION = 1920, 900, 8, 26
_SCORED, _FLAGGED, _PAPER, _INK = "#00e5ff", "#ffb000", "#1b1b1f", "#f0f0f0"


@dataclass(frozen=True)
class Preview:
    #: The sheet, in RGB.
    image: Image
    #: The frames that it shows, counted from 0.
    frames: tuple[int, ...]
    #: All the boxes, not just those shown.
    boxes: Boxes
    #: The counts that head the sheet.
    summary: str


def draw_preview(source: Source, targets: Targets, frames: NDArray[np.int64]) -> Preview:
    """Draw what is covered on some of these `frames`, spread from the first to the last."""
    boxes = replace(targets, boxes=targets.hidden).with_zones(len(source))
    has_box = np.isin(frames, boxes.frame)
    scored = np.isin(frames, boxes.frame[~boxes.ignore])
    boxed, empty = frames[scored if scored.any() else has_box], frames[~has_box]
    empty = _spread(
        empty, max(min(EMPTY_TILES, math.ceil(TILES * (~has_box).mean())), TILES - len(boxed))
    )
    shown = sorted(_spread(boxed, TILES - len(empty)).tolist() + empty.tolist())
    columns = math.ceil(math.sqrt(len(shown)))
    cell_width = (_SHEET_WIDTH - _MARGIN) // columns - _MARGIN
    sizes = source.sizes[shown]
    scales = np.minimum(cell_width / sizes[:, 0], _TALLEST_TILE / sizes[:, 1])
    tile_sizes = np.maximum(np.rint(sizes * scales[:, None]), 1).astype(int)
    row_height = int(tile_sizes[:, 1].max()) + _CAPTION + _MARGIN
    top = 2 * _CAPTION + _MARGIN
    height = top + math.ceil(len(shown) / columns) * row_height
    sheet = PIL.Image.new("RGB", (_SHEET_WIDTH, height), _PAPER)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    summary = _summary(source, boxes, int(has_box.sum()), len(frames))
    pen.text((_MARGIN, _MARGIN), summary, _INK, font)
    pen.text((_MARGIN, _MARGIN + _CAPTION), "Thick: scored and covered", _SCORED, font)
    pen.text((240, _MARGIN + _CAPTION), "Thin: covered only", _FLAGGED, font)
    for place, (frame, image) in enumerate(zip(shown, source.read(shown), strict=True)):
        x, y = (
            _MARGIN + place % columns * (cell_width + _MARGIN),
            top + place // columns * row_height,
        )
        here = boxes[boxes.frame == frame]
        name = f" ({source.image_names[frame][-28:]})" if source.image_names else ""
        pen.text((x, y + 4), f"Frame {frame}{name}: {_boxes(len(here))}", _INK, font)
        sheet.paste(_tile(image, here, tuple(tile_sizes[place].tolist())), (x, y + _CAPTION))
    return Preview(np.array(sheet), tuple(shown), boxes, summary)


def _spread(frames: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    places = np.linspace(0, len(frames) - 1, min(count, len(frames)))
    return np.take(frames, places.round().astype(np.int64))


def _boxes(count: int) -> str:
    return "1 box" if count == 1 else f"{count:,} boxes"


def _summary(source: Source, boxes: Boxes, boxed_frames: int, frames: int) -> str:
    edges = boxes.corners(source.sizes[boxes.frame], outward=True)
    counts = {
        "tracks": len(np.unique(boxes.track[boxes.track != UNTRACKED])),
        "covered only": int(boxes.ignore.sum()),
        "with no pixel in the frame": int((edges[:, 2:] <= edges[:, :2]).any(axis=1).sum()),
    }
    details = "".join(f"; {what}: {count:,}" for what, count in counts.items() if count)
    return f"{source.name}: {_boxes(len(boxes))} on {boxed_frames:,} of {frames:,} frames{details}"


def _tile(image: Image, boxes: Boxes, size: Size) -> PIL.Image.Image:
    tile = PIL.Image.fromarray(resized(to_rgb(image), size))
    pen, font = ImageDraw.Draw(tile), ImageFont.load_default(12)
    own_size = image.shape[1::-1]
    edges = boxes.corners(own_size, outward=True) * np.tile(np.divide(size, own_size), 2)
    for row in np.argsort(~boxes.ignore, kind="stable"):
        left, top, right, bottom = edges[row].round().tolist()
        outline = (left, top, max(right - 1, left), max(bottom - 1, top))
        if boxes.ignore[row]:
            pen.rectangle(outline, outline=_FLAGGED)
            continue
        pen.rectangle(outline, outline=_SCORED, width=2)
        tag = "" if boxes.track[row] == UNTRACKED else str(boxes.track[row])
        if boxes.label is not None and len(boxes) <= _CROWD:
            tag = " ".join([tag, *boxes.label[row][:30].split()]).strip()
        pen.text((left, max(top - 15, 0)), tag, _SCORED, font, stroke_width=2, stroke_fill=_PAPER)
    return tile
