"""Brings boxes from the pixels that they were drawn on to those of the upright frames."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.doubts import unsettled
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import FootageFacts
from veilmeter.annotations.rows import FRACTIONS
from veilmeter.core.notes import note
from veilmeter.core.options.shared import BoxOptions


def is_turned(footage: FootageFacts) -> bool:
    """Whether any frame is stored turned or mirrored."""
    return any(map(any, set(footage.orientations)))


def fitted(
    boxes: FileBoxes, footage: FootageFacts, options: BoxOptions, *, cover: bool
) -> list[FileBoxes]:
    """The boxes on the upright frames: twice, if they may have been drawn on the stored ones."""
    sizes = footage.sizes[boxes.frame]
    if not is_turned(footage):
        return [scaled(boxes, sizes)]
    turns = np.array(footage.orientations, bool)[boxes.frame]
    drawn_on = _drawn_on(boxes, sizes)
    # After a quarter turn, the stated size shows which of the two pictures was seen.
    stated = boxes.drawn_on is not None and np.isfinite(boxes.drawn_on).all(axis=1)
    shape = _likeness(drawn_on, sizes) * (turns[:, 0] & stated)
    drawn_on = np.where(shape[:, None] < 0, drawn_on[:, ::-1], drawn_on)
    upright, stored = boxes.xywh, _turned_upright(boxes.xywh, turns, drawn_on)

    def reading(as_stored: NDArray[np.bool_] | bool) -> FileBoxes:
        xywh = np.where(np.reshape(as_stored, (-1, 1)), stored, upright)
        return scaled(replace(boxes, xywh=xywh, drawn_on=drawn_on), sizes)

    if {"upright", "stored"}.intersection(options.boxes_reading):
        return [reading("stored" in options.boxes_reading)]
    is_stored, in_doubt = shape < 0, (shape == 0) & turns.any(axis=1) & (not boxes.upright)
    off_upright, off_stored = (_outside(xywh, drawn_on) for xywh in (upright, stored))
    if footage.image_names is None:
        # Players and labelling tools turn video, so only a box that misses it raises a doubt.
        in_doubt &= off_upright.any() and not off_stored.any()
    else:
        # A box that misses its photo one way shows that the photo was seen the other way.
        not_upright, not_stored = (
            np.isin(boxes.frame, boxes.frame[off]) for off in (off_upright, off_stored)
        )
        is_stored |= in_doubt & not_upright & ~not_stored
        in_doubt &= not_upright == not_stored
    if np.allclose(upright[in_doubt], stored[in_doubt]):
        return [reading(is_stored)]
    names = footage.image_names
    name = names[boxes.frame[in_doubt.argmax()]] if names else footage.name
    doubt = f"{name} is stored turned or mirrored, and the boxes could fit it either way"
    readings = {"upright": reading(is_stored), "stored": reading(is_stored | in_doubt)}
    return unsettled(readings, doubt, cover=cover)


def scaled(boxes: FileBoxes, sizes: NDArray[np.int64]) -> FileBoxes:
    """Boxes on frames of these sizes: one for all rows, or one for each."""
    if boxes.drawn_on is None:
        return boxes
    sizes = np.broadcast_to(sizes, boxes.drawn_on.shape)
    drawn_on = _drawn_on(boxes, sizes)
    resized = (drawn_on != sizes).any(axis=1) & (drawn_on != FRACTIONS).any(axis=1)
    if resized.any():
        sideways = _likeness(drawn_on, sizes) < 0
        row = (sideways if sideways.any() else resized).argmax()
        both = "boxes drawn on {:g}x{:g} meet frames of {}x{}".format(*drawn_on[row], *sizes[row])
        if sideways.any():
            cause = f"{both}, so one of them is turned. Label the footage as a player shows it."
            raise boxes.error(cause, sideways)
        note(f"{both}, and are scaled to fit.", boxes.path)
    xywh = boxes.xywh * np.tile(sizes / drawn_on, 2)
    return replace(boxes, xywh=xywh, drawn_on=sizes.astype(np.float64))


def _drawn_on(boxes: FileBoxes, sizes: NDArray[np.int64]) -> NDArray[np.float64]:
    """The size that the file states for each row, or else its frame's."""
    if boxes.drawn_on is None:
        return sizes.astype(np.float64)
    return np.where(np.isnan(boxes.drawn_on).any(axis=1, keepdims=True), sizes, boxes.drawn_on)


def _likeness(drawn_on: NDArray[np.float64], sizes: NDArray[np.int64]) -> NDArray[np.float64]:
    """1 where both are portrait or both landscape, -1 where they differ, 0 if one is square."""
    return np.asarray(np.sign(np.diff(drawn_on) * np.diff(sizes))[:, 0])


def _turned_upright(
    xywh: NDArray[np.float64], turns: NDArray[np.bool_], sizes: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Boxes of stored pictures, on upright ones of these sizes."""
    start, sides = np.hsplit(np.where(turns[:, :1], xywh[:, [1, 0, 3, 2]], xywh), 2)
    return np.hstack([np.where(turns[:, 1:], sizes - start - sides, start), sides])


def _outside(xywh: NDArray[np.float64], sizes: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(((xywh[:, :2] >= sizes) | (xywh[:, :2] + xywh[:, 2:] <= 0)).any(axis=1))
