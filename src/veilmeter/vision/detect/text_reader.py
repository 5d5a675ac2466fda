"""Tells whether a line of text can be read, with PP-OCRv4's reader. The text never leaves here.

The reader knows Latin letters, digits and Chinese characters. Other scripts may be legible to a
person and not to it.
"""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

import cv2
import numpy as np

from veilmeter.core.images import Image, resized, to_rgb
from veilmeter.vision.detect.onnx_session import shared
from veilmeter.vision.detect.text import WITHOUT_TEXT, Line, as_input, session_of
from veilmeter.vision.models import Model

TEXT_READER = Model(
    "PP-OCRv4 text recognition",
    "SWHL/RapidOCR",
    "PP-OCRv4/ch_PP-OCRv4_rec_infer.onnx",
    "48fc40f24f6d2a207a2b1091d3437eb3cc3eb6b676dc3ef9c37384005483683b",
    WITHOUT_TEXT,
)
#: The height of the strip that the network reads, and its greatest length.
HEIGHT, LONGEST = 48, 1600
#: A character counts as read if the network gives it this chance.
SURE = 0.6
#: Text is readable if this many letters or digits are read. The network makes up one or two
#: from a grille or a fence.
READABLE = 3


@dataclass(frozen=True)
class Reading:
    """How many characters of each sort were read. It does not say which."""

    digits: int = 0
    capitals: int = 0
    #: Small letters, and the characters of scripts that have no capitals.
    others: int = 0

    @property
    def characters(self) -> int:
        return self.digits + self.capitals + self.others

    @property
    def readable(self) -> bool:
        return self.characters >= READABLE

    def __add__(self, other: "Reading") -> "Reading":
        return Reading(
            self.digits + other.digits, self.capitals + other.capitals, self.others + other.others
        )


@dataclass(frozen=True)
class TextReader:
    """Making one loads the model, and raises `VeilmeterError` if that cannot be had.

    Picklable, and safe to call from several threads.
    """

    def __post_init__(self) -> None:
        _alphabet()

    def describe(self) -> dict[str, str | float | None]:
        return {"reader": TEXT_READER.file, "reader_sha256": TEXT_READER.sha256}

    def __call__(self, image: Image, line: Line) -> Reading:
        """Reads one line of an RGB or grey picture."""
        text = _spelled(_strip(image, line))
        digits, capitals = sum(map(str.isdigit, text)), sum(map(str.isupper, text))
        return Reading(digits, capitals, sum(map(str.isalnum, text)) - digits - capitals)

    def either_way_up(self, image: Image, line: Line) -> Reading:
        """The fuller of the two readings, since a line's outline does not show which way is up."""
        return max(self(image, line), self(image, line.upside_down()), key=lambda r: r.characters)


@shared
def _alphabet() -> Any:
    """What each of the network's outputs stands for. The first is no character."""
    listed = session_of(TEXT_READER).get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.split("\n"), " "]


def _strip(image: Image, line: Line) -> Image:
    """The line, made level and `HEIGHT` pixels high."""
    length, height = max(1, round(line.length)), max(1, round(line.height))
    level = np.array([[0, 0], [length, 0], [length, height]], np.float32)
    matrix = cv2.getAffineTransform(line.corners[:3].astype(np.float32) - 0.5, level - 0.5)
    cut = cv2.warpAffine(
        image, matrix, (length, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    width = int(np.clip(HEIGHT * length / height, HEIGHT, LONGEST))
    return to_rgb(resized(np.asarray(cut), (width, HEIGHT)))


def _spelled(strip: Image) -> str:
    """The sure characters. The network answers for each column, so a run of one answer is one."""
    chances = session_of(TEXT_READER).run(None, as_input(strip))[0][0]
    runs = groupby(zip(chances.argmax(axis=1), chances.max(axis=1), strict=True), lambda c: c[0])
    alphabet = _alphabet()
    return "".join(alphabet[best] for best, run in runs if max(c for _, c in run) >= SURE)
