"""Other tools' output is lined up or refused, and misalignment never reads as protection."""

import cv2
import numpy as np
import pytest

import veilmeter
from tests.audit.footage import clip, scene, treated, write
from veilmeter.core.boxes import Boxes
from veilmeter.execution import Runner
from veilmeter.jobs.evaluate.protected import ProtectedFootage
from veilmeter.media import open_source
from veilmeter.pipeline.scored import ScoredBoxes


def border(frame, top, bottom, left, right):
    return cv2.copyMakeBorder(frame, top, bottom, left, right, cv2.BORDER_CONSTANT)


RESHAPED = {
    "halved": lambda f: cv2.resize(f, (160, 120), interpolation=cv2.INTER_AREA),
    "enlarged": lambda f: cv2.resize(f, (480, 360)),
    "stretched by 8 rows": lambda f: cv2.resize(f, (320, 248)),
    "padded by 8 rows": lambda f: border(f, 0, 8, 0, 0),
    "letterboxed": lambda f: border(cv2.resize(f, (240, 180)), 30, 30, 0, 0),
    "unevenly framed": lambda f: border(f, 10, 50, 40, 24),
    "cropped": lambda f: f[6:200, 20:300],
    "shifted": lambda f: border(f, 30, 0, 50, 0)[:240, :320],
    "turned": lambda f: np.rot90(f),
    "upside down": lambda f: f[::-1, ::-1],
    "mirrored": lambda f: f[:, ::-1],
    "grey": lambda f: np.dstack([cv2.cvtColor(f, cv2.COLOR_RGB2GRAY)] * 3),
    "washed out": lambda f: (f * 0.6 + 40).astype(np.uint8),
}
#: The original that each protected frame shows, and the rate.
RETIMED = {
    "half rate": (range(0, 40, 2), 12),
    "double rate": (np.arange(80) // 2, 50),
    "trimmed": (range(15, 40), 25),
    "dropped": ([*range(8), *range(9, 20), *range(23, 40)], 25),
    "late": ([0, 0, 0, *range(37)], 25),
    "early": ([*range(2, 40), 39, 39], 25),
    "reordered": ([*range(20, 40), *range(20)], 25),
}


def audit(original, protected, boxes, **options):
    return veilmeter.audit(original, protected, boxes, **{"search": False, "jobs": 1} | options)


@pytest.mark.parametrize("reshape", RESHAPED.values(), ids=RESHAPED)
def test_reshaped(reshape, tmp_path):
    frames, boxes = clip(6)
    protected = [reshape(frame) for frame in treated(frames, boxes, skip={4})]
    (file,) = audit(frames, write(tmp_path / "p.mp4", protected), boxes).files
    assert (file.exposed_frames, file.removed, file.unmatched) == ([4], 5, [])


@pytest.mark.parametrize("pan", [0, 3])
@pytest.mark.parametrize(("shown", "fps"), RETIMED.values(), ids=RETIMED)
def test_retimed(shown, fps, pan, tmp_path):
    frames, boxes = clip(40, pan=pan)
    protected = treated(frames, boxes, skip={30})
    path = write(tmp_path / "p.mp4", [protected[frame] for frame in shown], fps)
    (file,) = audit(write(tmp_path / "o.mp4", frames, crf=14), path, boxes).files
    clear = [frame for frame, original in enumerate(shown) if original == 30]
    assert (file.exposed_frames, file.removed) == (clear, len(shown) - len(clear))


def assert_refused(*arguments):
    with pytest.raises(veilmeter.InputError, match="cannot be lined up"):
        audit(*arguments, accept="obscured")


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("lag", [1, 5, 15])
def test_covers_in_step_with_the_boxes_but_not_with_the_picture(lag, plain, monkeypatch):
    if plain:
        flat = np.full((240, 320, 3), 180, np.uint8)
        monkeypatch.setattr("tests.audit.footage.scene", lambda *_: flat)
    frames, boxes = clip(20, width=20, step=12)
    late = frames[lag:] + frames[:lag]
    assert audit(frames, late, boxes, accept="obscured").verdict == "fail"
    assert audit(frames, treated(late, boxes), boxes, accept="obscured").verdict == "fail"


@pytest.mark.parametrize("plain", [False, True])
def test_another_take_of_the_same_scene(plain, monkeypatch):
    """Where the boxes are, it shows the background; the face is elsewhere and larger."""
    if plain:
        wall = scene()
        wall[:150] = 180
        monkeypatch.setattr("tests.audit.footage.scene", lambda *_: wall)
    frames, boxes = clip(8, width=20, step=0)
    other, _ = clip(38, width=36, step=5)
    assert_refused(frames, other[30:], boxes)


def test_other_footage_is_refused():
    frames, boxes = clip(6)
    others = [scene(seed=5)] * 6
    assert_refused(frames, treated(others, boxes), boxes)
    assert_refused(frames, [f[..., ::-1, :] // 2 for f in others], boxes)


def test_tilted_footage_does_not_pass():
    frames, boxes = clip(4)
    tilt = cv2.getRotationMatrix2D((160, 120), 15, 1)
    tilted = [cv2.warpAffine(frame, tilt, (320, 240)) for frame in frames]
    assert_refused(frames, treated(tilted, boxes), boxes)


def test_frames_without_an_original_keep_it_from_passing():
    frames, boxes = clip(12)
    result = audit(frames, [*treated(frames, boxes), scene(seed=5), scene(seed=6)], boxes)
    assert (result.verdict, result.files[0].unmatched) == ("inconclusive", [(12, 13)])


def test_a_clear_original_spliced_in_at_the_end():
    frames, boxes = clip(30)
    assert audit(frames, [*treated(frames, boxes), frames[3]], boxes).exposed_frames == [30]


def test_black_frames_and_a_caption_do_no_harm():
    frames, boxes = clip(12)
    protected = treated(frames, boxes)
    for frame in protected:
        cv2.putText(frame, "CAM 1", (10, 230), cv2.FONT_HERSHEY_PLAIN, 1.2, (255, 255, 255), 2)
    assert audit(frames, [frames[0] * 0, *protected], boxes).verdict == "pass"


def test_a_picture_in_the_border_does_not_pass():
    frames, boxes = clip(4)
    protected = [border(frame, 0, 0, 0, 160) for frame in treated(frames, boxes)]
    for frame, clear in zip(protected, frames, strict=True):
        frame[:120, 320:] = clear[::2, ::2]
    assert_refused(frames, protected, boxes)


def test_a_target_that_is_cropped_away_is_removed():
    frames, boxes = clip(3, width=24, step=0)
    result = audit(frames, [frame[:, 100:] for frame in frames], boxes)
    assert (result.verdict, result.files[0].tracks[0].spans[0].reason) == ("pass", "cropped away")


def test_threads_change_nothing(tmp_path):
    frames, boxes = clip(260, width=24, size=(160, 120), step=0)
    protected = treated(frames, boxes, skip={7, 201})
    one, two = (audit(frames, protected, boxes, jobs=jobs) for jobs in (1, 2))
    assert one == two
    assert one.exposed_frames == [7, 201]


def test_a_partner_gives_each_box_its_patch_and_none_where_the_frame_was_dropped():
    frames, boxes = clip(12)
    inverted = treated(frames, boxes, lambda region: 255 - region)
    kept = [np.rot90(frame) for number, frame in enumerate(inverted) if number != 5]
    targets = ScoredBoxes.of(open_source(frames), Boxes.sorted(boxes), "given")
    partner = ProtectedFootage("tool", kept, targets, Runner(1))
    for row, patch in enumerate(partner.patches(range(12))):
        left, top, right, bottom = targets.corners[row]
        if row == 5:
            assert patch is None
        else:
            assert np.array_equal(patch, inverted[row][top:bottom, left:right])
    assert "1 of 12 boxes" in partner.notes[0]


@pytest.mark.parametrize(
    ("reshape", "shift"),
    [(lambda f: f[10:260, 40:320], [-40, -10]), (lambda f: border(f, 50, 62, 30, 130), [30, 50])],
    ids=["cropped", "padded"],
)
def test_a_plain_wall_whose_grain_the_codec_took(reshape, shift, data, tmp_path):
    boxes = veilmeter.read_boxes(data / "FaceOcc1" / "groundtruth_rect.txt")[:12]
    frames = list(open_source(data / "FaceOcc1" / "video.mp4").read(range(12)))
    protected = [reshape(frame) for frame in treated(frames, boxes, skip={0, 7})]
    (file,) = audit(frames, write(tmp_path / "p.mp4", protected, crf=32), boxes).files
    assert (file.exposed_frames, file.removed) == ([0, 7], 10)
    assert file.alignment["shift"] == pytest.approx(shift, abs=1)
