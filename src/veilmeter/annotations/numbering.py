"""Finds the footage's frame for rows that go by a number."""

import math
import re
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from veilmeter.annotations.doubts import unsettled
from veilmeter.annotations.record import FileBoxes
from veilmeter.annotations.request import FootageFacts
from veilmeter.core.errors import InputError
from veilmeter.core.notes import note
from veilmeter.core.options.shared import BoxOptions

_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})([^0-9]*)\.\w+", re.DOTALL)
#: Boxes fit a frame step if they reach this share of the frames that it would leave.
_REACHED = 0.95
#: Fewer frames with boxes, or a longer step, fit some step by chance.
_FEWEST_FRAMES, _LONGEST_STEP = 3, 60


def by_frame_number(
    boxes: FileBoxes, footage: FootageFacts, options: BoxOptions, *, cover: bool
) -> list[FileBoxes]:
    """Each way to put the rows on the footage's frames. Rows may still lie past its ends."""
    boxes = _retimed(boxes, footage)
    if options.frame_step is None:
        # Other tools see only the first picture track.
        _check_no_step(boxes, len(footage.cameras[0]) - options.frame_offset)
    step = options.frame_step or 1
    first = options.frame_offset + (step - 1 if boxes.skips_first else 0)
    boxes = replace(boxes, frame=boxes.frame * step + first, step=boxes.step * step)
    return _on_numbered_images(boxes, footage, options, cover)


def _check_no_step(boxes: FileBoxes, length: int) -> None:
    """Stop where the boxes fill the first 1/n of the footage, as they do if frames were skipped."""
    if not boxes.may_skip:
        return
    reach = int(boxes.frame.max(initial=0)) + 1
    if 2 * reach > length + 1:
        return
    step = round(length / reach)
    filled = len(np.unique(boxes.frame)) >= max(_FEWEST_FRAMES, reach / 2)
    fits = _REACHED * (length // step) <= reach <= math.ceil(length / step)
    cause = (
        f"the boxes stop after {reach} of {length} frames, as they would if their tool skipped "
        "frames (CVAT's frame step, Ultralytics' vid_stride). If it did, add --frame-step"
    )
    mend = "If the numbers are right, add --frame-step 1."
    if filled and fits and 1 < step <= _LONGEST_STEP:
        raise InputError(f"{cause} {step}, or the step that it had. {mend}", boxes.path)
    note(f"{cause} with its step. {mend}", boxes.path)


def image_numbers(footage: FootageFacts) -> dict[int, int]:
    """The frame of each number in the images' names; empty unless that tells more than the order.

    Most names must differ in nothing but the number.
    """
    names = footage.image_names or ()
    found = {frame: m for frame, name in enumerate(names) if (m := _NUMBERED.fullmatch(name))}
    families = Counter((match[1], match[3]) for match in found.values())
    family, count = max(families.items(), key=lambda item: item[1], default=(None, 0))
    frames = {int(m[2]): frame for frame, m in found.items() if (m[1], m[3]) == family}
    shifts = {number - frame for number, frame in frames.items()}
    telling = 2 * count > len(names) and len(frames) == count and shifts not in ({0}, {1})
    return frames if telling else {}


def _on_numbered_images(
    boxes: FileBoxes, footage: FootageFacts, options: BoxOptions, cover: bool
) -> list[FileBoxes]:
    """The readings of rows on images whose numbers skip or start late: by number, or in order."""
    if boxes.first_frame is None or "in-order" in options.boxes_reading or not boxes:
        return [boxes]
    if not (frames := image_numbers(footage)):
        return [boxes]
    length, lowest = len(footage.sizes), min(frames)
    if options.frame_offset:  # It has lined the boxes up with the first image.
        starts = {f"names-from-{min(lowest, 1)}": lowest}
    elif options.names_from is not None:
        starts = {f"names-from-{options.names_from}": options.names_from}
    else:
        starts = {
            f"names-from-{n}": n for n in (0, 1) if min(boxes.first_frame, lowest) <= n <= lowest
        }
    found = {name: np.isin(boxes.frame + first, list(frames)) for name, first in starts.items()}
    fitting = [n for n in found if found[n].all()] or [n for n in found if found[n].any()]
    readings = {name: _by_image_number(boxes, frames, starts[name], length) for name in fitting}
    in_order_fits = 0 <= boxes.frame.min() <= boxes.frame.max() < length
    if options.names_from is not None and not readings:
        raise InputError(f"has no box on the number of an image of {footage.name}.", boxes.path)
    if options.names_from is None and (in_order_fits or not readings):
        readings = {
            name: reading
            for name, reading in readings.items()
            if reading.frame.max() < length and not np.array_equal(reading.frame, boxes.frame)
        } | {"in-order": boxes}
    doubt = f"the numbers of {footage.name}'s images skip or start late, so a frame is in doubt"
    kept = unsettled(readings, doubt, cover=cover)
    if len(kept) == 1 and (absent := len(boxes) - len(kept[0])):
        note(
            f"{absent} boxes are on images that {footage.name} lacks, and are left out.", boxes.path
        )
    return kept


def _by_image_number(
    boxes: FileBoxes, frames: dict[int, int], first: int, length: int
) -> FileBoxes:
    """Without the rows of absent images. Rows past the last number stay past the end."""
    numbers, places = np.array(sorted(frames.items())).T
    wanted = boxes.frame + first
    frame = places[np.minimum(np.searchsorted(numbers, wanted), len(numbers) - 1)]
    late = wanted > numbers[-1]
    frame = np.where(late, length - 1 + wanted - numbers[-1], frame)
    step = math.ceil(boxes.step / min(np.diff(numbers).tolist(), default=1))
    return replace(boxes, frame=frame, step=step)[late | np.isin(wanted, numbers)]


def _retimed(boxes: FileBoxes, footage: FootageFacts) -> FileBoxes:
    """Boxes counted at another tool's rate, on the frames that show the same moments."""
    count, rate = boxes.clock or (None, None)
    length = len(footage.sizes)
    if count == length or (count is None and rate is None) or not boxes:
        return boxes
    if rate is None or footage.times is None or footage.fps is None:
        if count is None:
            return boxes
        if abs(count - length) > 1:
            raise InputError(
                f"counts {count} frames where {footage.name} has {length}, and there are no "
                "times to match them by. Give the video that was labelled.",
                boxes.path,
            )
        position, pace = np.arange(float(length)), 1.0
    else:
        # The tool saves the time n / rate for its frame n, but shows the picture of (n - 1) / rate.
        position, pace = footage.times * rate, rate / footage.fps
    boxes = boxes[np.lexsort((boxes.frame, boxes.track))]
    nearest = np.clip(np.floor(position + 0.5), 0, count and count - 1)
    first, stop = (np.searchsorted(nearest, boxes.frame, side) for side in ("left", "right"))
    # A row between two frames goes to the next, so that no brief track is lost.
    repeats = np.maximum(stop - first, 1)
    rows = np.repeat(np.arange(len(boxes)), repeats)
    frame = first[rows] + np.arange(len(rows)) - (np.cumsum(repeats) - repeats)[rows]
    frame = np.minimum(frame, length - 1)
    late = boxes.frame[rows] - position[frame]
    xywh = _moved(boxes, rows, np.clip(-late, -1, 1))
    # Rows well past the end stay past it, to be refused; the rest are rounding.
    overrun = (frame == length - 1) & (late > 0.5 + 2 * pace)
    frame = np.where(overrun, frame + np.ceil(late / pace), frame).astype(np.int64)
    order = np.argsort((stop == first)[rows], kind="stable")
    _, kept = np.unique(np.c_[frame, boxes.track[rows]][order], axis=0, return_index=True)
    return replace(boxes[rows], frame=frame, xywh=xywh)[order[kept]]


def _moved(
    boxes: FileBoxes, rows: NDArray[np.int64], share: NDArray[np.float64]
) -> NDArray[np.float64]:
    """These rows, a share of the way to their track's next frame, or if negative its previous."""
    toward = np.sign(share).astype(np.int64)
    other = np.clip(rows + toward, 0, len(boxes) - 1)
    adjacent = boxes.frame[other] - boxes.frame[rows] == toward
    weight = np.abs(share) * (adjacent & (boxes.track[other] == boxes.track[rows]))
    return np.asarray(boxes.xywh[rows] + weight[:, None] * (boxes.xywh[other] - boxes.xywh[rows]))
