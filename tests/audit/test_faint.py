"""Dark targets and faint masks, which are as even as a fill."""

import numpy as np
import PIL.Image
import pytest

import veilmeter
from tests.audit.footage import clip, leaving, treated, write
from tests.audit.test_exposure import audit
from veilmeter.core.boxes import Boxes


def dimmed(gain, end=0, count=3):
    """The portrait's face has this share of its contrast, next to black or white."""
    frames, boxes = clip(count, width=60)
    around = Boxes.of(boxes.frame, boxes.xywh + np.array([-12, -12, 24, 24]))
    return treated(frames, around, lambda r: np.rint(r * gain + end * (1 - gain))), boxes


def stored(frames, how, folder):
    if how == "jpg":
        for number, frame in enumerate(frames):
            PIL.Image.fromarray(frame).save(folder / f"{number}.jpg", quality=90)
        return folder
    return write(folder / "p.mp4", frames, crf=18) if how == "mp4" else frames


@pytest.mark.parametrize("how", ["array", "jpg", "mp4"])
@pytest.mark.parametrize(("gain", "end"), [(0.03, 0), (0.015, 0), (0.03, 255)])
def test_a_faint_face_is_exposed_until_it_is_filled(gain, end, how, tmp_path):
    frames, boxes = dimmed(gain, end)
    assert audit(frames, stored(frames, how, tmp_path), boxes).exposed_frames == [0, 1, 2]
    assert audit(frames, stored(treated(frames, boxes), how, tmp_path), boxes).verdict == "pass"


@pytest.mark.parametrize("part", [(0, 0.5), (0.25, 0.45), (0, 1, 0, 0.4)])
def test_a_part_of_a_dark_face_is_exposed(part):
    frames, boxes = dimmed(0.03)
    assert audit(frames, treated(frames, boxes, leaving(*part)), boxes).verdict == "fail"


@pytest.mark.parametrize("side", [4, 6, 10, 20, 40])
def test_a_black_fill_over_dark_cloth_is_removed(side, tmp_path, rng):
    frames, _ = clip(10, step=0)
    cloth = rng.choice(np.array([0, 0, 1, 2, 4], np.uint8), (100, 100, 1))
    for frame in frames:
        frame[130:230, 200:300] = cloth
    boxes = Boxes.of(range(10), [[210 + 3 * n, 150 + n, side, side] for n in range(10)], 1)
    covered = write(tmp_path / "p.mp4", treated(frames, boxes), crf=18)
    assert audit(frames, covered, boxes).files[0].removed == 10
    assert audit(frames, frames, boxes).files[0].exposed == 10


@pytest.mark.parametrize(
    ("width", "opacity", "masked"),
    [
        *[(width, 0.9, [9]) for width in (6, 10, 16)],
        *[(width, 0.96, [9, 10]) for width in (10, 16, 24)],
        *[(width, 0.98, range(20)) for width in (10, 16, 24)],
        (6, 0.96, range(20)),
    ],
)
def test_a_faint_or_brief_mask_on_a_small_face_does_not_pass(width, opacity, masked, tmp_path):
    frames, boxes = clip(20, width=width, step=1)
    others = set(range(20)) - set(masked)
    protected = treated(frames, boxes, skip=masked)
    protected = treated(protected, boxes, lambda r: np.rint(r * (1 - opacity)), skip=others)
    assert audit(frames, write(tmp_path / "p.mp4", protected, crf=20), boxes).verdict != "pass"


@pytest.mark.parametrize("suffix", ["mp4", "webm"])
@pytest.mark.parametrize("width", [4, 6, 10, 16, 24])
def test_the_default_cover_of_a_small_face_passes(width, suffix, tmp_path):
    frames, boxes = clip(30, width=width, step=3)
    veilmeter.apply(frames, tmp_path / f"p.{suffix}", boxes=boxes, jobs=1)
    assert audit(frames, tmp_path / f"p.{suffix}", boxes).verdict == "pass"
