"""The two ways in: a box file on its own, or tied to footage."""

import math
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.detect import read_any
from veilmeter.annotations.doubts import COVERED_EVERY_WAY, FormatDoubt, united
from veilmeter.annotations.fitting import fitted, scaled
from veilmeter.annotations.matching import by_image_name, by_name_number, folded
from veilmeter.annotations.numbering import by_frame_number
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import FootageFacts, ReadRequest
from veilmeter.annotations.rows import FRACTIONS
from veilmeter.core.boxes import Boxes
from veilmeter.core.errors import InputError, unknown_name
from veilmeter.core.notes import note
from veilmeter.core.options.shared import BoxOptions, FrameOptions

AnyBoxes = TypeVar("AnyBoxes", bound=Boxes)


def read_boxes(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    labels: str | Iterable[str] | None = None,
    min_score: float | None = None,
    frame_size: tuple[int, int] | None = None,
) -> FileBoxes:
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

    Examples:
        >>> _ = Path("gt.txt").write_text("1,7,41,21,30,36,1,-1,-1,-1")
        >>> boxes = veilmeter.read_boxes("gt.txt")
        >>> boxes.frame.tolist(), boxes.track.tolist(), boxes.xywh.tolist()
        ([0], [7], [[40.0, 20.0, 30.0, 36.0]])
    """
    wanted = (labels,) if isinstance(labels, str) else tuple(labels or ())
    options = BoxOptions(boxes_format=format, labels=wanted, min_score=min_score)
    boxes = _selected(_read(Path(path), options, None, frame_size), options, cover=False)
    if (boxes.frame < 0).any():
        cause = "a box lies before the first frame, which this format calls 1. If the file "
        mend = "counts from 0, give its path to a command along with a frame offset of 1."
        raise boxes.error(cause + mend, boxes.frame < 0)
    if frame_size is not None:
        boxes = scaled(boxes, np.array([frame_size]))
    elif boxes.drawn_on is not None and (boxes.drawn_on == FRACTIONS).all(axis=1).any():
        cause = "its boxes are fractions of the frame. Give frame_size=(width, height)."
        raise InputError(cause, boxes.path)
    return _tidied(boxes).parted()


def boxes_for(
    given: str | PathLike[str] | Boxes,
    footage: FootageFacts,
    options: BoxOptions = BoxOptions(),  # noqa: B008 (it is frozen)
    *,
    cover: bool = False,
) -> Boxes:
    """The sorted boxes of this footage, in its frames and pixels, flagged rows included.

    With `cover`, whatever else may hold people joins them as flagged rows: the file's `regions`,
    and its other readings where nothing settles which is meant.

    Raises:
        InputError: as `read_boxes` does, or the boxes do not belong to this footage.
    """
    readings = [
        _tidied(boxes).parted().plain()
        for file in _in_each_format(given, footage, options, cover)
        for placed in _placed(_selected(file, options, cover=cover), footage, options, cover)
        for boxes in fitted(_within(placed, footage, options), footage, options, cover=cover)
    ]
    if not cover:
        return readings[0]
    return _tidied(united([_with_regions(boxes) for boxes in readings]))


def _with_regions(boxes: Boxes) -> Boxes:
    every = Boxes.joined([boxes, boxes.regions]) if boxes.regions else boxes
    return replace(every, path=boxes.path, step=boxes.step)


def _in_each_format(
    given: str | PathLike[str] | Boxes, footage: FootageFacts, options: BoxOptions, cover: bool
) -> list[FileBoxes]:
    """The file's rows; to `cover`, in every format that its content fits."""
    if isinstance(given, Boxes):
        return [FileBoxes.gathered(given)]
    path, (width, height) = Path(given), footage.sizes[0].tolist()
    try:
        return [_read(path, options, footage, (width, height))]
    except FormatDoubt as doubt:
        if not cover:
            raise
        try:
            choices = (replace(options, boxes_format=name) for name in doubt.formats)
            files = [_read(path, each, footage, (width, height)) for each in choices]
        except InputError:
            # The reading that fails may be the one that was meant, with a damaged row.
            raise doubt from None
        note(f"{doubt.cause} {COVERED_EVERY_WAY}", path)
        return files


def _read(
    path: Path,
    options: BoxOptions,
    footage: FootageFacts | None,
    frame_size: tuple[int, int] | None,
) -> FileBoxes:
    if (path / "gt" / "gt.txt").is_file():
        path = path / "gt" / "gt.txt"
    options = replace(options, boxes_format=options.boxes_format and options.boxes_format.lower())
    boxes = read_any(ReadRequest(path, options, footage, frame_size))
    if not boxes:
        raise InputError("holds no boxes. Check that this is the right file.", path)
    in_pixels = boxes.drawn_on is None or not (boxes.drawn_on == FRACTIONS).any()
    if in_pixels and (np.abs(boxes.xywh) <= 1).all() and (boxes.xywh[:, 2:] % 1).any():
        cause = "its boxes look like fractions of the frame, but this format is in pixels."
        raise InputError(f"{cause} Convert them.", path)
    return boxes


def _selected(boxes: FileBoxes, options: BoxOptions, *, cover: bool) -> FileBoxes:
    if options.labels:
        names = _chosen_labels(boxes, options.labels, cover)
        chosen = np.array([label in names for label in boxes.labels], bool)
        # A region without a class may hold any of them.
        boxes = boxes[chosen | (boxes.is_region & (boxes.labels == ""))]
    if options.min_score is not None:
        if not math.isfinite(options.min_score):
            raise InputError(f"--min-score must be a number, not {options.min_score}.")
        if np.isnan(boxes.score).all():
            note("the boxes have no scores, so none is dropped for a low one.", boxes.path)
        boxes = boxes[~(boxes.score < options.min_score)]
    return boxes


def _chosen_labels(boxes: FileBoxes, asked: tuple[str, ...], cover: bool) -> set[str]:
    known = set(boxes.labels) - {""}
    if not known:
        raise InputError(
            "the boxes have no classes to choose from. Leave out --labels.", boxes.path
        )
    wanted = {
        folded(name if name in known else boxes.class_names.get(name, name)) for name in asked
    }
    chosen = {label for label in known if folded(label) in wanted}
    left = sorted(known - chosen)
    for label in sorted(wanted - {folded(label) for label in chosen}):
        if not chosen or get_close_matches(label, map(folded, left), cutoff=0.75):
            raise InputError(str(unknown_name("label", label, sorted(known))), boxes.path)
        note(f"no box has the label {label!r}.", boxes.path)
    if cover and left:
        note(f"boxes with these labels are not covered: {', '.join(left)}.", boxes.path)
    return chosen


def _placed(
    boxes: FileBoxes, footage: FootageFacts, options: BoxOptions, cover: bool
) -> list[FileBoxes]:
    """Each way to put the rows on the footage's frames."""
    if (named := by_image_name(boxes, footage, options)) is not None:
        return [named]
    return [
        placed
        for numbered in by_name_number(boxes, footage, options, cover=cover)
        for placed in by_frame_number(numbered, footage, options, cover=cover)
    ]


def _within(boxes: FileBoxes, footage: FootageFacts, options: BoxOptions) -> FileBoxes:
    """The rows on the chosen frames. A target on a frame that the footage lacks is an error."""
    if options.frames is not None:
        boxes = boxes[in_range(boxes.frame, options.frames)]
    lacking = (boxes.frame < 0) | (boxes.frame >= len(footage.sizes))
    if (lacking & ~boxes.is_region).any():
        raise _lacking_error(boxes, lacking & ~boxes.is_region, footage, options)
    return boxes[~lacking] if lacking.any() else boxes


def in_range(frame: NDArray[np.int64], frames: range | None) -> NDArray[np.bool_]:
    if frames is None or not frames:
        return np.full(len(frame), frames is None)
    low, high = sorted((frames[0], frames[-1]))
    return np.asarray((frame >= low) & (frame <= high) & ((frame - low) % frames.step == 0))


def _lacking_error(
    boxes: FileBoxes, lacking: NDArray[np.bool_], footage: FootageFacts, options: BoxOptions
) -> InputError:
    first, last, length = int(boxes.frame.min()), int(boxes.frame.max()), len(footage.sizes)
    mend = f"remove the rows beyond frame {length - 1}"
    if isinstance(options, FrameOptions):
        mend = f"keep the footage's part with --frames 0:{length - 1}"
    if last - first < length:
        mend = f"line them up with --frame-offset (perhaps {options.frame_offset - first})"
    return boxes.error(
        f"a box is on frame {boxes.frame[lacking.argmax()]}, but {footage.name} has only frames "
        f"0 to {length - 1} (counted from 0). Check that the files belong together, or {mend}.",
        lacking,
    )


def _tidied(boxes: AnyBoxes) -> AnyBoxes:
    # Rounding keeps an edge at 10.5 from becoming 10.4999999 on its way through a format.
    return replace(boxes, xywh=boxes.xywh.round(6)).sorted()
