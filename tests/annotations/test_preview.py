import numpy as np
import PIL.Image
import pytest

import veilmeter
from veilmeter.core.boxes import Boxes


def extent(mask):
    down, across = np.nonzero(mask)
    return across.min(), down.min(), across.max(), down.max()


def test_the_outline_lies_on_the_box():
    frame = np.zeros((100, 200, 3), np.uint8)
    frame[20:60, 50:90] = (255, 0, 0)
    sheet = veilmeter.preview(frame, Boxes.of(0, [50, 20, 40, 40])).image[90:]
    outline, target = (sheet == (0, 229, 255)).all(axis=2), (sheet == (255, 0, 0)).all(axis=2)
    # One pixel of the frame is nine of the sheet.
    assert extent(outline) == pytest.approx(extent(target), abs=6)


def test_the_sheet_spans_the_boxes_and_shows_frames_without_any():
    footage, boxes = np.zeros((100, 20, 30, 3), np.uint8), Boxes.of(range(41), [[1, 2, 3, 4]] * 41)
    sheet = veilmeter.preview(footage, boxes)
    assert sheet.frames == (0, 5, 10, 15, 20, 25, 30, 35, 40, 41, 70, 99)
    assert "41 boxes on 41 of 100 frames" in sheet.summary
    assert veilmeter.preview(footage, boxes, frames="39:42").frames == (39, 40, 41, 42)


def test_only_a_command_that_has_frames_is_told_to_use_it():
    frames = np.zeros((3, 30, 40), np.uint8)
    boxes = veilmeter.Boxes.of(range(9), [(5, 5, 9, 9)] * 9)
    with pytest.raises(veilmeter.InputError, match="--frames 0:2"):
        veilmeter.preview(frames, boxes)
    with pytest.raises(veilmeter.InputError, match="remove the rows"):
        veilmeter.apply(frames, boxes=boxes)


def test_the_command_writes_a_sheet_and_keeps_its_inputs(cli, save, tmp_path):
    picture, sheet = tmp_path / "a.png", tmp_path / "sheet.png"
    PIL.Image.new("L", (40, 30)).save(picture)
    boxes = ("--boxes", save("1,1,5,5,9,9,1\n1,2,500,5,9,9,0\n"))
    done = cli("preview", picture, *boxes, "-o", sheet)
    assert "covered only: 1; with no pixel in the frame: 1" in done.stdout
    with PIL.Image.open(sheet) as written:
        assert written.width == 1920
    for arguments, cause in [
        ((*boxes, "-o", sheet), "--overwrite"),
        ((*boxes, "-o", picture, "--overwrite"), "replace an input"),
        ((*boxes, "-o", tmp_path / "sheet.doc"), ".png or .jpg"),
        ((*boxes, "--frames", "5:9"), "only frames"),
        (("--find", "hats", "-o", tmp_path / "hats.png"), "unknown kind"),
    ]:
        failed = cli("preview", picture, *arguments)
        assert (failed.returncode, cause in failed.stderr) == (2, True)
