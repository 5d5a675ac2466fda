"""Finds number plates of any country.

A plate is any short text on a vehicle, or text anywhere that reads like a registration. A vehicle
on which no registration is read gets a closer look, for text and for a plate's shape.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress, permutations, product

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from veilmeter.core.images import Image, to_grey
from veilmeter.vision.detect.base import Detections, Detector
from veilmeter.vision.detect.detr import Detr
from veilmeter.vision.detect.onnx_objects import lie_within, surest
from veilmeter.vision.detect.onnx_windows import scale_for, whole
from veilmeter.vision.detect.plates_shape import ROOF, plate_shapes
from veilmeter.vision.detect.text import Line, TextFinder, boxes_around, each_box
from veilmeter.vision.detect.text_reader import Reading, TextReader

#: The lowest score of a vehicle, and the IoU over which two are searched as one.
LIKELY_VEHICLE, SAME_VEHICLE = 0.3, 0.5
#: A vehicle is searched with this share of its size around it.
AROUND_VEHICLE = 0.05
#: A vehicle with a shorter long side, in pixels, has no plate that can be read.
SMALLEST_VEHICLE = 56
#: The pixels with which a vehicle is shown at first, and for a closer look.
VEHICLE_PIXELS, CLOSER_PIXELS = 120_000, 350_000
#: Unread marks that are higher than this share of their vehicle, and under `ROUND` times as long as
#: high, are a wheel or a grille.
WHEEL, ROUND = 0.2, 2
#: Unread marks that rise more steeply than this, in degrees, are a wheel seen from the front.
STEEPEST = 60
#: The score of a shape, and of marks that cannot be read. Most of those are no plate.
UNREAD = 0.6
#: A closer look sees text in any trim, so its unread marks count only below this share.
SMALL = 0.1
#: Text with this many small letters and no digit is a slogan or a name.
WORD = 5
#: Contrast is stretched about this many times at most.
MOST_CONTRAST = 4
#: A vehicle is enlarged at most this many times. More shows nothing new.
MOST_ZOOM = 3
#: Text lies in a box, such as a vehicle's, if it has this share of its area there.
INSIDE = 0.6
#: A line of a plate is at least this many pixels high, and at most this many times as long.
LOWEST_LINE, MOST_SLENDER = 6, 9
#: A registration has this many letters and digits; `FEWEST_DIGITS` at least, if it has no letter.
CHARACTERS, FEWEST_DIGITS = range(4, 11), 6
#: A row of a two-row plate is at most this many times as long as it is high.
ROW_SLENDER = 4.5
#: A plate reaches beyond each end of its characters by this share of their height.
RIM = 0.3
#: To tell whether a plate can be read, it is shown at each of these widths.
READING_WIDTHS = 96, 160, 256


@dataclass(frozen=True)
class _Effort:
    #: The lowest score of a line of text that does not read like a registration.
    threshold: float
    #: The whole picture is searched with at most this many pixels.
    most_pixels: float


#: Text that reads like a registration counts from this score: the reader is the better judge.
FAINTEST = 0.5
USUAL = _Effort(0.7, 2.1e6)
THOROUGH = _Effort(FAINTEST, 16e6)


@dataclass(frozen=True)
class PlateFinder(Detector):
    """Making one loads the models, and raises `VeilmeterError` if one cannot be had.

    Args:
        thorough: search harder, as an audit does.
    """

    thorough: bool = False

    def __post_init__(self) -> None:
        self.describe()

    @property
    def _effort(self) -> _Effort:
        return THOROUGH if self.thorough else USUAL

    @property
    def _text(self) -> TextFinder:
        return TextFinder(FAINTEST, self._effort.most_pixels)

    @property
    def vehicles(self) -> Detr:
        return Detr(threshold=LIKELY_VEHICLE, min_height=None)

    def describe(self) -> dict[str, str | float | None]:
        return {
            **self._text.describe(),
            **TextReader().describe(),
            "detector": "plates",
            "effort": "thorough" if self.thorough else "usual",
        }

    def helped(self, image: Image, known: Detections) -> Detections:
        return self(image, known[known.score >= LIKELY_VEHICLE].of_kind("vehicles"))

    def __call__(self, image: Image, vehicles: Detections | None = None) -> Detections:
        """Each plate in an RGB or grey picture, surest first.

        `vehicles` saves looking for them again, where the caller has them already.
        """
        if vehicles is None:
            vehicles = self.vehicles(image).of_kind("vehicles")
        vehicles = vehicles[vehicles.xywh[:, 2:].max(axis=1) >= SMALLEST_VEHICLE]
        read = _read(image, self._text.lines(image))
        plates: list[Line] = []
        for box in surest(vehicles, SAME_VEHICLE).xywh:
            part, corner = _around(image, box, AROUND_VEHICLE * box[2:])
            if not part.size:
                continue
            scale = min(MOST_ZOOM, scale_for(part, VEHICLE_PIXELS))
            read |= _read(part, self._text.lines_at(part, scale), corner)
            own = {line: read[line] for line in _lying_in(Detections.of(box), read)}
            plate_read = any(_registrations(own))
            if self.thorough or not plate_read:
                read |= self._closer_look(part, corner)
            if not plate_read:
                shapes = sorted(plate_shapes(whole(part, scale)), key=lambda shape: -shape.score)
                plates += [replace(shape.shifted(corner), score=UNREAD) for shape in shapes[:1]]
        registrations = set(_registrations(read))
        lines = set(registrations)
        plain = [line for line in read if line.score >= self._effort.threshold]
        for box in vehicles.xywh:
            on_it = _lying_in(Detections.of(box), plain)
            lines.update(line for line in on_it if _may_be_plate(line, read[line], box))
        for line in filter(lines.__contains__, read):
            legible = line in registrations or read[line].readable
            plates.append(replace(line.lengthened(RIM), score=line.score if legible else UNREAD))
        return boxes_around(plates)

    def _closer_look(self, vehicle: Image, corner: ArrayLike) -> dict[Line, Reading]:
        """Finds small text, and text in shadow."""
        if scale_for(vehicle, VEHICLE_PIXELS) >= MOST_ZOOM:
            return {}
        clear, side = _clearer(vehicle), max(vehicle.shape[:2])
        # The network overlooks text that the picture's edge touches, so the picture gets a frame.
        frame = round(AROUND_VEHICLE * side)
        framed = np.pad(clear, frame, constant_values=clear.mean())
        lines = self._text.lines_at(framed, min(MOST_ZOOM, scale_for(vehicle, CLOSER_PIXELS)))
        read = _read(framed, lines, np.subtract(corner, frame))
        return {line: r for line, r in read.items() if r.readable or line.height < SMALL * side}

    def readable(self, image: Image, xywh: NDArray[np.float64]) -> bool:
        """Whether the text reader can read what lies in this box, in one row or several."""
        if not _around(image, xywh, 0)[0].size:
            return False
        read = TextReader()
        if read(image, Line.level(xywh)).readable:
            return True
        # The network marks text poorly at the edge of what it is shown.
        part, corner = _around(image, xywh, xywh[2:].min() / 2)
        box = Detections.of(xywh).mapped(shift=-corner)
        for view, width in product((part, _clearer(part)), READING_WIDTHS):
            rows = _lying_in(box, self._text.lines_at(view, width / xywh[2:].max()))
            if sum((read.either_way_up(view, row) for row in rows), Reading()).readable:
                return True
        return False


def _clearer(image: Image) -> Image:
    """Grey, with each part's contrast stretched."""
    return np.asarray(cv2.createCLAHE(MOST_CONTRAST, (4, 4)).apply(to_grey(image)))


def _lying_in(boxes: Detections, lines: Iterable[Line]) -> list[Line]:
    lines = list(lines)
    return list(compress(lines, lie_within(each_box(lines), boxes, INSIDE)))


def _around(
    image: Image, xywh: NDArray[np.float64], reach: NDArray[np.float64] | float
) -> tuple[Image, NDArray[np.int64]]:
    """What the picture has of a box and its surroundings, and the top left corner of that."""
    start = np.maximum(np.floor(xywh[:2] - reach), 0).astype(np.int64)
    end = np.maximum(np.ceil(xywh[:2] + xywh[2:] + reach), 0).astype(np.int64)
    return image[start[1] : end[1], start[0] : end[0]], start


def _read(image: Image, lines: list[Line], shift: ArrayLike = 0) -> dict[Line, Reading]:
    """What is read in each line that could be a row of a plate. The lines come back shifted."""
    return {
        line.shifted(shift): TextReader().either_way_up(image, line)
        for line in lines
        if line.height >= LOWEST_LINE and line.length <= MOST_SLENDER * line.height
    }


def _may_be_plate(line: Line, reading: Reading, vehicle: NDArray[np.float64]) -> bool:
    """Whether text on a vehicle is neither plainly words, nor a wheel or the like."""
    if reading.readable:
        return reading.digits > 0 or reading.others < WORD
    across, down = np.abs(line.corners[1] - line.corners[0])
    on_roof = line.corners[:, 1].max() < vehicle[1] + ROOF * vehicle[3]
    if on_roof or np.degrees(np.arctan2(down, across)) > STEEPEST:
        return False
    return bool(line.height < WHEEL * vehicle[2:].max() or line.length > ROUND * line.height)


def _registrations(read: dict[Line, Reading]) -> Iterator[Line]:
    """The lines that read like a registration, alone or with the row below."""
    yield from (line for line, reading in read.items() if _is_registration(reading))
    rows = [line for line, reading in read.items() if reading.characters]
    for upper, lower in permutations(rows, 2):
        if _is_registration(read[upper] + read[lower]) and _stacked(upper, lower):
            yield from (upper, lower)


def _is_registration(reading: Reading) -> bool:
    """Capitals and digits, with at most one other sign, such as a Chinese province's."""
    mixed = reading.digits > 0 and reading.capitals > 0
    return (
        reading.characters in CHARACTERS
        and reading.others <= 1
        and (mixed or reading.digits >= FEWEST_DIGITS)
    )


def _stacked(upper: Line, lower: Line) -> bool:
    """Whether two short lines of like height lie one right under the other."""
    height = (upper.height + lower.height) / 2
    down = (upper.corners[3] - upper.corners[0]) / upper.height
    expected = upper.corners.mean(axis=0) + down * height
    return bool(
        max(upper.length, lower.length) <= ROW_SLENDER * height
        and abs(upper.height - lower.height) < height / 2
        and np.linalg.norm(lower.corners.mean(axis=0) - expected) < height * 2 / 3
    )
