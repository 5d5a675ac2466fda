import os
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from tests.faces import plain
from veilmeter.core.images import to_grey
from veilmeter.vision.detect import Detections
from veilmeter.vision.detect.onnx_windows import whole
from veilmeter.vision.detect.plates import PlateFinder
from veilmeter.vision.detect.plates_shape import plate_shapes
from veilmeter.vision.detect.text import TEXT_FINDER, Line, TextFinder, each_box
from veilmeter.vision.detect.text_reader import Reading, TextReader, _spelled, _strip

pytestmark = pytest.mark.skipif(
    not Path(os.environ.get("VEILMETER_MODELS", ""), Path(TEXT_FINDER.file).name).is_file(),
    reason="needs PP-OCRv4: set VEILMETER_MODELS",
)
NO_VEHICLE = Detections.of([])


def sign(text, height=28, *, size=(320, 240), at=(160, 120), turn=0):
    """Black text on a white board, and where its ink is."""
    picture = Image.fromarray(plain(*size))
    draw, font = ImageDraw.Draw(picture), ImageFont.truetype(findfont("DejaVu Sans"), height)
    style = {"font": font, "anchor": "mm", "align": "center"}
    board = np.add(draw.textbbox(at, text, **style), np.array([-1, -1, 1, 1]) * height / 4)
    draw.rectangle(board.tolist(), "white")
    draw.text(at, text, "black", **style)
    image = np.array(picture.rotate(turn, Image.BICUBIC, center=at, fillcolor=(110,) * 3))
    return image, image[..., 0] < 60


def covered(ink, boxes, margin=0.3):
    mask = np.zeros_like(ink)
    for x, y, w, h in boxes.xywh:
        reach = margin * min(w, h)
        x0, y0, x1, y1 = np.maximum([x - reach, y - reach, x + w + reach, y + h + reach], 0)
        mask[int(y0) : int(y1), int(x0) : int(x1)] = True
    return mask[ink].mean()


@pytest.mark.parametrize(
    ("text", "height"), [("Anna Smith, Leeds", 12), ("Привет", 30), ("No", 200)]
)
def test_text_of_any_size_and_script_is_found(text, height):
    image, ink = sign(text, height)
    assert covered(ink, TextFinder()(to_grey(image))) == 1


@pytest.mark.parametrize("size", [(1, 1), (900, 2), (200, 150)])
def test_a_plain_picture_has_no_text(size):
    assert len(TextFinder()(plain(*size))) == 0


@pytest.mark.parametrize("turn", [0, 25, -25])
def test_a_line_is_read_but_only_counted(turn):
    image, _ = sign("KA 1177 bx", turn=turn)
    line = TextFinder().lines_at(image, 1)[0]
    assert _spelled(_strip(image, line)).replace(" ", "") == "KA1177bx"
    assert TextReader()(image, line) == Reading(digits=4, capitals=2, others=2)


def test_noise_is_not_readable(rng):
    noise = rng.integers(0, 256, (40, 160), np.uint8)
    assert not TextReader()(noise, Line.level(np.array([0.0, 0, 160, 40]))).readable


@pytest.mark.parametrize(
    ("text", "height", "turn"),
    [
        ("KA 52 XRT", 28, 0),
        ("KA 52 XRT", 28, 35),
        ("KA 52 XRT", 28, 90),
        ("KA 52 XRT", 28, -90),
        ("KA 52 XRT", 28, 180),
        ("KAX\n527", 30, 0),
        ("KAX\n527", 30, -20),
        ("7ABC123", 64, 0),
    ],
)
def test_a_registration_is_found_and_read_with_no_vehicle_in_sight(text, height, turn):
    image, ink = sign(text, height, turn=turn)
    finder = pickle.loads(pickle.dumps(PlateFinder()))
    found = finder(image, NO_VEHICLE)
    assert covered(ink, found) == 1
    assert any(finder.readable(image, box) for box in found.xywh)


@pytest.mark.parametrize("text", ["WELCOME", "Class of 2019", "23"])
def test_other_text_counts_only_on_a_vehicle(text):
    image, ink = sign(text)
    assert len(PlateFinder()(image, NO_VEHICLE)) == 0
    assert covered(ink, PlateFinder()(image, Detections.of([20, -10, 320, 200]))) == 1


def test_a_vehicle_in_a_large_photo_is_looked_at_closely():
    image, ink = sign("KA 52 XRT", 10, size=(4000, 3000), at=(3000, 2000))
    assert covered(ink, PlateFinder()(image, Detections.of([2900, 1880, 200, 160]))) == 1


def test_a_covered_plate_is_not_readable():
    image, _ = sign("KA 52 XRT")
    finder, box = PlateFinder(thorough=True), np.array([80.0, 100, 160, 40])
    assert finder.readable(cv2.blur(image, (3, 3)), box)
    assert not finder.readable(cv2.blur(image, (31, 31)), box)
    assert not finder.readable(image, box - [400, 0, 0, 0])


def test_a_plate_too_blurred_for_its_text_to_be_seen_is_found_by_its_shape():
    image = plain(320, 240, 40)
    image[150:174, 130:190] = 220
    image[156:168, 136:184] = 150
    (shape, *_) = plate_shapes(whole(image, 1))
    assert each_box([shape]).xywh[0] == pytest.approx([130, 150, 60, 24], abs=1.5)
    assert covered(image[..., 0] > 100, PlateFinder()(image, Detections.of([0, 0, 320, 240]))) == 1
    image[150:174, 130:190] = 220  # a lamp
    assert not list(plate_shapes(whole(image, 1)))


def test_a_slogan_on_a_vehicle_is_left():
    assert len(PlateFinder()(sign("Fresh bread", 36)[0], Detections.of([0, 0, 320, 240]))) == 0
