"""The two ways in: a file on its own, or tied to footage."""

import logging
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from veilmeter.annotations.footage import Footage
from veilmeter.annotations.mot import read_mot
from veilmeter.annotations.table import read_table
from veilmeter.boxes import Boxes
from veilmeter.errors import InputError, unknown_name


@dataclass(frozen=True)
class BoxOptions:
    """How to read a box file, and which of its rows to keep."""

    format: str | None = None
    labels: tuple[str, ...] | None = None
    min_score: float | None = None
    #: Added to the file's frame numbers.
    frame_offset: int = 0
    #: Keep only these frames of the footage, counted from 0.
    frames: range | None = None


def read_boxes(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    labels: tuple[str, ...] | None = None,
    min_score: float | None = None,
    frame_size: tuple[int, int] | None = None,
) -> Boxes:
    """Read a box file."""
    boxes = read_mot(read_table(Path(path)))
    boxes = _select(boxes, BoxOptions(format, labels, min_score))
    return replace(boxes, xywh=boxes.xywh.round(6)).sorted()


def boxes_for(
    given: str | PathLike[str] | Boxes,
    footage: Footage,
    options: BoxOptions = BoxOptions(),  # noqa: B008 (frozen)
    *,
    cover: bool = False,
) -> Boxes:
    """The sorted boxes of this footage, flagged rows included."""
    boxes = given if isinstance(given, Boxes) else read_mot(read_table(Path(given)))
    boxes = _select(boxes, options)
    boxes = replace(boxes, frame=boxes.frame + options.frame_offset, xywh=boxes.xywh.round(6))
    if options.frames is not None:
        boxes = boxes[np.isin(boxes.frame, options.frames)]
    lacking = (boxes.frame < 0) | (boxes.frame >= len(footage.sizes))
    if lacking.any():
        row = lacking.argmax()
        raise InputError(
            f"a box is on frame {boxes.frame[row]} (counting from 0), but {footage.name} has "
            f"{len(footage.sizes)} frames. Check that the files belong together.",
            boxes.path,
            None if boxes.line is None else int(boxes.line[row]),
        )
    return replace(boxes, line=None).sorted()


def _select(boxes: Boxes, options: BoxOptions) -> Boxes:
    if options.labels:
        known = set() if boxes.label is None else set(boxes.label)
        for label in set(options.labels) - known:
            raise unknown_name("label", label, sorted(known))
        boxes = boxes[np.isin(np.asarray(boxes.label), options.labels)]
    if options.min_score is not None:
        if np.isnan(boxes.score).all():
            logging.getLogger("veilmeter").warning("the boxes have no scores, so all are kept")
        boxes = boxes[~(boxes.score < options.min_score)]
    return boxes
