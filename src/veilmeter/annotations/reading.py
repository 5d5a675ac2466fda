"""The two ways in: a box file on its own, or tied to footage."""

import math
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.covering import to_cover
from veilmeter.annotations.detect import read_any
from veilmeter.annotations.limits import MAX_FRAME
from veilmeter.annotations.matching import folded, frames_of_images, retimed
from veilmeter.annotations.notes import note
from veilmeter.annotations.request import BoxOptions, Footage, Request
from veilmeter.annotations.rows import FRACTIONS
from veilmeter.boxes import Boxes
from veilmeter.errors import InputError, unknown_name


def read_boxes(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    labels: str | Iterable[str] | None = None,
    min_score: float | None = None,
    frame_size: tuple[int, int] | None = None,
) -> Boxes:
    """Read a box file of any known format, or a folder of YOLO or Pascal VOC files.

    Args:
        format: one of `FORMATS`, for a file whose content leaves a doubt.
        labels: keep only these classes.
        min_score: drop the rows that have a lower score.
        frame_size: the footage's width and height. Formats in fractions need it, and boxes
            drawn on another size are scaled to it.

    Returns:
        Sorted rows, flagged ones included. For stills, `frame` is a key of `images`.

    Raises:
        InputError: the file is missing, empty, damaged, ambiguous or past a limit.
    """
    wanted = (labels,) if isinstance(labels, str) else tuple(labels or ())
    options = BoxOptions(format, wanted, min_score)
    boxes = _selected(_read(Path(path), options, None, frame_size), options, cover=False)

    def finished(part: Boxes) -> Boxes:
        if (part.frame < 0).any():
            cause = "a box lies before the first frame, which this format calls 1. If the file "
            mend = "counts from 0, give its path to a command along with a frame offset of 1."
            raise _row_error(cause + mend, part, part.frame < 0)
        if frame_size is not None:
            part = _scaled(part, np.array([frame_size]))
        elif part.drawn_on is not None and (part.drawn_on == FRACTIONS).all(axis=1).any():
            cause = "its boxes are fractions of the frame. Give frame_size=(width, height)."
            raise InputError(cause, part.path)
        return _tidied(part)

    return replace(finished(boxes), regions=finished(boxes.regions) if boxes.regions else None)


def boxes_for(
    given: str | PathLike[str] | Boxes,
    footage: Footage,
    options: BoxOptions = BoxOptions(),  # noqa: B008 (it is frozen)
    *,
    cover: bool = False,
) -> Boxes:
    """The sorted boxes of this footage, in its frames and pixels, flagged rows included.

    With `cover`, whatever else may hold people joins them as flagged rows: the file's `regions`,
    and the frames that it skips when it annotates only every n-th.

    Raises:
        InputError: as `read_boxes` does, or the boxes do not belong to this footage.
    """
    if abs(options.frame_offset) > MAX_FRAME:
        raise InputError(f"the frame offset is past the limit of {MAX_FRAME:,}. Lower it.")
    if not isinstance(given, Boxes):
        width, height = footage.sizes[0].tolist()
        given = _read(Path(given), options, footage, (width, height))
    boxes = _selected(given, options, cover=cover)
    frames = frames_of_images(boxes, footage, options)
    regions = (
        _tied(boxes.regions, frames, footage, options, strict=False) if boxes.regions else None
    )
    tied = replace(_tied(boxes, frames, footage, options, strict=True), regions=regions)
    if frames is not None and tied.step > 1:
        # The footage may be just the images that were annotated.
        tied = replace(tied, step=min(np.diff(sorted(frames.values())).tolist(), default=1))
    if cover:
        tied = to_cover(tied, len(footage.sizes))
        tied = tied[_in_range(tied.frame, options.frames)]
    return _tidied(tied)


def _read(
    path: Path, options: BoxOptions, footage: Footage | None, frame_size: tuple[int, int] | None
) -> Boxes:
    if (path / "gt" / "gt.txt").is_file():
        path = path / "gt" / "gt.txt"
    options = replace(options, format=options.format and options.format.lower())
    boxes = read_any(Request(path, options, footage, frame_size))
    if not boxes and not boxes.regions:
        raise InputError("holds no boxes. Check that this is the right file.", path)
    in_pixels = boxes.drawn_on is None or not (boxes.drawn_on == FRACTIONS).any()
    if in_pixels and (np.abs(boxes.xywh) <= 1).all() and (boxes.xywh[:, 2:] % 1).any():
        cause = "its boxes look like fractions of the frame, but this format is in pixels."
        raise InputError(f"{cause} Convert them.", path)
    return boxes


def _selected(boxes: Boxes, options: BoxOptions, *, cover: bool) -> Boxes:
    regions = boxes.regions
    if options.labels:
        names = _chosen_labels(boxes, options.labels, cover)
        boxes = _labelled(boxes, names)
        # A region without a class may hold any of them.
        regions = _labelled(regions, names | {""}) if regions else None
    if options.min_score is not None:
        if not math.isfinite(options.min_score):
            raise InputError(f"--min-score must be a number, not {options.min_score}.")
        if np.isnan(boxes.score).all():
            note("the boxes have no scores, so none is dropped for a low one.", boxes.path)
        boxes = boxes[~(boxes.score < options.min_score)]
        regions = regions[~(regions.score < options.min_score)] if regions else None
    return replace(boxes, regions=regions)


def _labels_of(boxes: Boxes) -> list[str]:
    return [""] * len(boxes) if boxes.label is None else boxes.label.tolist()


def _labelled(boxes: Boxes, names: set[str]) -> Boxes:
    return boxes[np.array([label in names for label in _labels_of(boxes)], bool)]


def _chosen_labels(boxes: Boxes, asked: tuple[str, ...], cover: bool) -> set[str]:
    known = set(_labels_of(boxes)).union(_labels_of(boxes.regions) if boxes.regions else ()) - {""}
    if not known:
        raise InputError(
            "the boxes have no classes to choose from. Leave out --labels.", boxes.path
        )
    wanted = {folded(label) for label in asked}
    chosen = {label for label in known if folded(label) in wanted}
    left = sorted(known - chosen)
    for label in sorted(wanted - {folded(label) for label in chosen}):
        if not chosen or get_close_matches(label, map(folded, left), cutoff=0.75):
            raise InputError(str(unknown_name("label", label, sorted(known))), boxes.path)
        note(f"no box has the label {label!r}.", boxes.path)
    if cover and left:
        note(f"boxes with these labels are not covered: {', '.join(left)}.", boxes.path)
    return chosen


def _tied(
    boxes: Boxes,
    frames: dict[int, int] | None,
    footage: Footage,
    options: BoxOptions,
    *,
    strict: bool,
) -> Boxes:
    if frames is not None:
        boxes = boxes[np.isin(boxes.frame, list(frames))]
        boxes = replace(boxes, frame=np.array([frames[f] for f in boxes.frame.tolist()], np.int64))
    boxes = retimed(boxes, footage)
    boxes = replace(boxes, frame=boxes.frame + options.frame_offset)
    if options.frames is not None:
        boxes = boxes[_in_range(boxes.frame, options.frames)]
    lacking = (boxes.frame < 0) | (boxes.frame >= len(footage.sizes))
    if lacking.any():
        if strict:
            raise _lacking_error(boxes, lacking, footage, options)
        boxes = boxes[~lacking]
    boxes = _scaled(boxes, footage.sizes[boxes.frame])
    return replace(boxes, line=None, images=None, numbered=True, drawn_on=None, clock=None)


def _in_range(frame: NDArray[np.int64], frames: range | None) -> NDArray[np.bool_]:
    if frames is None or not frames:
        return np.full(len(frame), frames is None)
    low, high = sorted((frames[0], frames[-1]))
    return np.asarray((frame >= low) & (frame <= high) & ((frame - low) % frames.step == 0))


def _lacking_error(
    boxes: Boxes, lacking: NDArray[np.bool_], footage: Footage, options: BoxOptions
) -> InputError:
    first, last, length = int(boxes.frame.min()), int(boxes.frame.max()), len(footage.sizes)
    mend = f"keep the footage's part with --frames 0:{length - 1}"
    if last - first < length:
        mend = f"line them up with --frame-offset (perhaps {options.frame_offset - first})"
    return _row_error(
        f"a box is on frame {boxes.frame[lacking.argmax()]}, but {footage.name} has only frames "
        f"0 to {length - 1} (counted from 0). Check that the files belong together, or {mend}.",
        boxes,
        lacking,
    )


def _row_error(cause: str, boxes: Boxes, bad: NDArray[np.bool_]) -> InputError:
    if boxes.line is None or (boxes.path and boxes.path.is_dir()):
        return InputError(cause, boxes.path)
    return InputError(cause, boxes.path, int(boxes.line[bad.argmax()]))


def _scaled(boxes: Boxes, sizes: NDArray[np.int64]) -> Boxes:
    """Boxes on frames of these sizes: one for all rows, or one for each."""
    if boxes.drawn_on is None:
        return boxes
    sizes = np.broadcast_to(sizes, boxes.drawn_on.shape)
    drawn_on = np.where(
        np.isfinite(boxes.drawn_on).all(axis=1, keepdims=True), boxes.drawn_on, sizes
    )
    resized = (drawn_on != sizes).any(axis=1) & (drawn_on != FRACTIONS).any(axis=1)
    if resized.any():
        sideways = resized & (np.diff(drawn_on) * np.diff(sizes) < 0)[:, 0]
        row = (sideways if sideways.any() else resized).argmax()
        both = "boxes drawn on {:g}x{:g} meet frames of {}x{}".format(*drawn_on[row], *sizes[row])
        if sideways.any():
            cause = f"{both}, so one of them is turned. Label the footage as a player shows it."
            raise _row_error(cause, boxes, sideways)
        note(f"{both}, and are scaled to fit.", boxes.path)
    xywh = boxes.xywh * np.tile(sizes / drawn_on, 2)
    return replace(boxes, xywh=xywh, drawn_on=sizes.astype(np.float64))


def _tidied(boxes: Boxes) -> Boxes:
    # Rounding keeps an edge at 10.5 from becoming 10.4999999 on its way through a format.
    return replace(boxes, xywh=boxes.xywh.round(6)).sorted()
