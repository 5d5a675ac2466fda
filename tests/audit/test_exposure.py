"""Each treatment's state, in lossless pictures and after H.264."""

import av
import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

import veilmeter
from tests.audit.footage import (
    clip,
    ellipse,
    leaving,
    mosaic,
    noise,
    only_colour,
    street,
    treated,
    write,
)
from tests.pictures import PORTRAIT
from veilmeter.core.boxes import Boxes
from veilmeter.metrics.exposure import judge
from veilmeter.portrait import FACE

EXPOSING = {
    "clear": lambda r: r,
    "mask 0.9": lambda r: np.rint(r * 0.1),
    "white veil": lambda r: np.rint(r * 0.07 + 237),
    "inverted": lambda r: 255 - r,
    "upper half": leaving(0, 0.5),
    "lower half": leaving(0.5, 1),
    "left half": leaving(0, 1, 0, 0.5),
    "eyes": leaving(0.25, 0.45),
    "shifted": lambda r: np.roll(r, 12, axis=1),
    "mirrored": lambda r: r[:, ::-1],
    "upside down": lambda r: r[::-1],
    "quarters swapped": lambda r: np.roll(r, (35, 30), axis=(0, 1)),
    "blue alone": lambda r: r * [0, 0, 1],
    "colour alone": only_colour,
    "light blur": lambda r: cv2.blur(r, (9, 9)),
    "small blocks": lambda r: mosaic(r, 7),
    "added noise": lambda r: np.clip(r + (noise(r) - 128.0) / 2, 0, 255),
}
OBSCURING = {
    "large blocks": lambda r: mosaic(r, 20),
    "heavy blur": lambda r: cv2.blur(r, (36, 36)),
    "forehead": leaving(0, 0.2),
    "mean colour": lambda r: r.mean(axis=(0, 1)).round(),
    "shuffled": lambda r: np.random.default_rng(0).permutation(r.reshape(-1, 3)).reshape(r.shape),
}
REMOVING = {
    "black": np.zeros_like,
    "white": lambda r: 255,
    "green": lambda r: (0, 255, 0),
    "ellipse": ellipse,
    "noise": noise,
}
CASES = [
    pytest.param(treat, verdict, id=name)
    for group, verdict in ((EXPOSING, "fail"), (OBSCURING, "inconclusive"), (REMOVING, "pass"))
    for name, treat in group.items()
]


def audit(original, protected, boxes, **options):
    return veilmeter.audit(original, protected, boxes, search=False, jobs=1, **options)


@pytest.mark.parametrize("encoded", [False, True])
@pytest.mark.parametrize(("treat", "verdict"), CASES)
def test_verdict(treat, verdict, encoded, tmp_path):
    frames, boxes = clip(4, width=60)
    protected = treated(frames, boxes, treat)
    result = audit(frames, write(tmp_path / "p.mp4", protected) if encoded else protected, boxes)
    assert result.verdict == verdict
    assert result.exposed_frames == ([0, 1, 2, 3] if verdict == "fail" else [])
    assert not result.files[0].unmatched


@pytest.mark.parametrize(
    "treat",
    [lambda r: np.rint(r * 0.01), lambda r: np.random.default_rng(0).permutation(256)[r]],
    ids=["mask 0.99", "look-up table"],
)
def test_lossless_output_keeps_what_a_codec_would_lose(treat):
    frames, boxes = clip(2, width=60)
    assert audit(frames, treated(frames, boxes, treat), boxes).exposed_frames == [0, 1]


@pytest.mark.parametrize(
    ("width", "crf"), [(14, 18), (14, 28), (24, 18), (24, 28), (24, 35), (60, 23), (60, 35)]
)
def test_single_clear_frames_and_no_others(width, crf, tmp_path):
    frames, boxes = clip(30, width=width, step=3)
    protected = write(tmp_path / "p.mp4", treated(frames, boxes, skip={0, 11, 13, 29}), crf=crf)
    result = audit(write(tmp_path / "o.mp4", frames, crf=16), protected, boxes)
    assert result.exposed_frames == [0, 11, 13, 29]


def test_blocks_of_20_pixels_fail_on_a_close_up(tmp_path):
    frames, boxes = clip(2, width=150, step=0)
    protected = write(tmp_path / "p.mp4", treated(frames, boxes, lambda r: mosaic(r, 20)))
    assert audit(frames, protected, boxes, accept="obscured").verdict == "fail"


def test_obscured_passes_only_when_accepted():
    frames, boxes = clip(2, width=60)
    protected = treated(frames, boxes, OBSCURING["large blocks"])
    assert "only obscured in 2 frames: 0-1." in audit(frames, protected, boxes).reasons[0]
    result = audit(frames, protected, boxes, accept="obscured")
    assert (result.verdict, result.files[0].obscured) == ("pass", 2)
    assert any("obscured" in line for line in result.not_checked)


def test_a_head_left_out_of_a_body_box():
    frames, faces = clip(2, width=40)
    bodies = Boxes.of([0, 1], faces.xywh * [1, 1, 1, 4])
    assert audit(frames, treated(frames, bodies, leaving(0, 0.22)), bodies).verdict == "fail"
    assert audit(frames, treated(frames, bodies), bodies).verdict == "pass"


def test_a_plate_that_is_covered_only_on_its_keyframes_fails():
    frames, boxes = street(25)
    keyframes = boxes[::4]
    result = audit(frames, treated(frames, keyframes), keyframes)
    assert result.verdict == "fail"
    assert result.exposed_frames == [frame for frame in range(25) if frame % 4]
    assert (
        audit(frames, veilmeter.apply(frames, boxes=keyframes).frames, keyframes).verdict == "pass"
    )


def test_flagged_boxes_are_still_people():
    frames, boxes = clip(3)
    flagged = Boxes.of(boxes.frame, boxes.xywh, 1, ignore=[False, True, False])
    assert audit(frames, treated(frames, boxes, skip={1}), flagged).exposed_frames == [1]


@pytest.mark.parametrize(
    ("treat", "verdict"),
    [
        (np.zeros_like, "fail"),
        (ellipse, "fail"),
        (noise, "inconclusive"),
        (OBSCURING["heavy blur"], "inconclusive"),
    ],
)
def test_the_two_given_in_the_wrong_order_do_not_pass(treat, verdict):
    frames, boxes = clip(2, width=60)
    assert audit(treated(frames, boxes, treat), frames, boxes).verdict == verdict


def test_boxes_on_nothing_do_not_pass():
    blank = np.full((60, 80, 3), 200, np.uint8)
    assert audit(blank, blank, Boxes.of(0, [10, 10, 30, 30])).verdict == "inconclusive"


def test_a_face_that_fills_the_frame():
    face = PORTRAIT[FACE[1] : FACE[3], FACE[0] : FACE[2]]
    box = Boxes.of(0, [0, 0, *face.shape[1::-1]])
    outputs = face * 0, ellipse(face), 255 - face, face // 10, mosaic(face.copy(), 20)
    verdicts = [audit(face, output, box).verdict for output in outputs]
    assert verdicts == ["pass", "pass", "fail", "fail", "fail"]


def test_a_face_below_video_black(tmp_path):
    """A player shows a pure black box, yet the file holds the face."""
    frames, boxes = clip(2, width=60, step=0)
    left, top, right, bottom = boxes.corners((320, 240))[0]
    with av.open(str(tmp_path / "p.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 320, 240, "yuv444p"
        for frame in frames:
            planes = av.VideoFrame.from_ndarray(frame, "rgb24").to_ndarray(format="yuv444p").copy()
            planes[0, top:bottom, left:right] //= 16
            planes[1:, top:bottom, left:right] = 128
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv444p")))
        container.mux(stream.encode())
    result = audit(frames, tmp_path / "p.mkv", boxes)
    assert (result.verdict, result.detail) == ("fail", 0)


@pytest.mark.parametrize("hide", ["under", "in"])
def test_a_face_kept_by_transparency(hide, tmp_path):
    (frame,), boxes = clip(1, width=60)
    left, top, right, bottom = boxes.corners((320, 240))[0]
    alpha = np.full(frame.shape[:2], 255, np.uint8)
    alpha[top:bottom, left:right] = 0 if hide == "under" else frame[top:bottom, left:right, 1]
    colours = frame if hide == "under" else treated([frame], boxes)[0]
    PIL.Image.fromarray(np.dstack([colours, alpha])).save(tmp_path / "p.png")
    result = audit(frame, tmp_path / "p.png", boxes)
    assert (result.exposed_frames, [leak.kind for leak in result.leaks]) == ([0], ["hidden_pixels"])


@pytest.mark.parametrize(
    ("treat", "verdict"),
    [
        (np.zeros_like, "pass"),
        (lambda r: 6743, "pass"),
        (lambda r: r, "fail"),
        (lambda r: r // 10, "fail"),
        (lambda r: r + 20000, "fail"),
    ],
)
def test_thermal_has_one_window_and_hides_nothing_outside_it(treat, verdict):
    frames, boxes = clip(2, width=60)
    frames = [6743 + frame[..., 1].astype(np.uint16) for frame in frames]
    result = audit(frames, treated(frames, boxes, treat), boxes)
    assert result.verdict == verdict
    assert result.files[0].window == (np.min(frames), np.max(frames))


def test_scores_are_those_of_the_library():
    frames, boxes = clip(1, width=60)
    protected = treated(frames, boxes, EXPOSING["light blur"])
    left, top, right, bottom = boxes.corners((320, 240))[0]
    pair = [each[0][top:bottom, left:right] for each in (frames, protected)]
    result = audit(frames, protected, boxes)
    for name in ("protection", "utility", "detail"):
        assert getattr(result, name) == pytest.approx(getattr(veilmeter, name)(*pair), abs=1e-6)


@given(
    st.sampled_from([16, 24, 32, 48]),
    st.floats(0.02, 3),
    st.sampled_from([-1, 1]),
    st.floats(-300, 300),
)
def test_no_change_of_tone_hides_a_face(side, gain, sign, offset):
    face = PORTRAIT[FACE[1] : FACE[3], FACE[0] : FACE[2]].astype(np.float32)
    face = cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA)
    assert judge(face, face * np.float32(gain * sign) + np.float32(offset)).state == "exposed"


@pytest.mark.parametrize("side", [24, 32, 48])
def test_no_opacity_falls_between_a_fill_and_a_filter(side, rng):
    """Near 0.9 a masked face is almost as even as a fill, apart from its eyes and mouth."""
    face = PORTRAIT[FACE[1] : FACE[3], FACE[0] : FACE[2]].astype(np.float32)
    face = cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA)
    for gain in np.linspace(0.03, 0.2, 100):
        masked = face * gain + rng.normal(0, 0.4, (side, side, 1))
        assert judge(face, masked.astype(np.float32)).state == "exposed"


@pytest.mark.parametrize(
    ("treat", "verdict"),
    [
        (leaving(0, 1, 0, 0.21), "inconclusive"),
        (leaving(0, 0.21), "inconclusive"),
        (leaving(0, 1, 0, 0.4), "fail"),
        (leaving(0.3, 0.45, 0.2, 0.5), "fail"),
    ],
    ids=["side", "top", "nearly half", "one eye"],
)
def test_a_cover_that_slips_in_one_frame_does_not_pass(treat, verdict, tmp_path):
    frames, boxes = clip(30, width=60, step=1)
    protected = treated(treated(frames, boxes[1:]), boxes[:1], treat)
    assert audit(frames, write(tmp_path / "p.mp4", protected), boxes).verdict == verdict


@pytest.mark.parametrize("fill", ["black", "its own mean"])
@pytest.mark.parametrize(
    "part", [np.s_[22:33, 12:48], np.s_[21:33, 12:30], np.s_[47:58, 18:42]], ids=str
)
def test_the_eyes_one_eye_or_the_mouth_are_exposed_in_any_fill(part, fill):
    def treat(region):
        covered = np.zeros_like(region)
        covered[:] = 0 if fill == "black" else region.mean(axis=(0, 1))
        covered[part] = region[part]
        return covered

    frames, boxes = clip(1, width=60)
    assert audit(frames, treated(frames, boxes, treat), boxes).exposed_frames == [0]


@pytest.mark.parametrize("end", [0, 255])
def test_a_thin_mask_whose_features_the_codec_took_does_not_pass(end, tmp_path):
    frames, boxes = clip(4, width=20)
    protected = treated(frames, boxes, lambda r: np.rint(r * 0.1 + end * 0.9))
    assert audit(frames, write(tmp_path / "p.mp4", protected, crf=33), boxes).verdict != "pass"


@pytest.mark.parametrize(
    ("width", "masked", "exposed"), [(10, [9], []), (10, range(20), range(20)), (20, [9], [9])]
)
def test_only_a_passing_likeness_in_a_tiny_fill_is_ripple(width, masked, exposed, tmp_path):
    frames, boxes = clip(20, width=width, step=0)
    faint = treated(frames, boxes, lambda r: np.rint((r - r.min()) * 0.04))
    protected = [faint[n] if n in masked else f for n, f in enumerate(treated(frames, boxes))]
    result = audit(frames, write(tmp_path / "p.mp4", protected, crf=0), boxes)
    assert result.exposed_frames == list(exposed)


def test_a_thin_mask_is_no_echo_of_a_clear_frame(tmp_path):
    frames, boxes = clip(8, width=60)
    protected = treated(frames, boxes, lambda r: np.rint(r * 0.05), skip={3})
    assert audit(frames, write(tmp_path / "p.mp4", protected), boxes).exposed_frames == [*range(8)]


@pytest.mark.parametrize(
    ("opacity", "fresh", "obscured"), [(0.98, True, 60), (1, True, 0), (1, False, 0)]
)
def test_noise_that_averages_out_to_the_face_does_not_pass(opacity, fresh, obscured, rng):
    def treat(region):
        random = rng if fresh else np.random.default_rng(1)
        return np.rint(region * (1 - opacity) + opacity * random.integers(0, 256, region.shape))

    frames, boxes = clip(60, width=60, step=0)
    (file,) = audit(frames, treated(frames, boxes, treat), boxes).files
    assert (file.obscured, file.removed) == (obscured, 60 - obscured)


@pytest.mark.parametrize("whole", [False, True])
def test_a_face_in_the_low_bits_of_a_deep_picture(whole, tmp_path):
    """A viewer shows black, since all of it lies below the first of 256 levels."""
    frames, boxes = clip(1, width=60)
    deep = frames[0].astype(np.uint16) * 257
    hidden = deep // 512 if whole else treated([deep], boxes, lambda r: r // 512)[0]
    for pixels, verdict in ((hidden, "fail"), (treated([deep], boxes)[0], "pass")):
        cv2.imwrite(str(tmp_path / "p.png"), pixels[..., ::-1])
        assert audit(frames, tmp_path / "p.png", boxes).verdict == verdict


def test_the_wrong_order_is_named():
    frames, boxes = clip(2, width=60)
    assert "original given first" in audit(treated(frames, boxes), frames, boxes).reasons[1]


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (500, 3), (9, 9)])
def test_tiny_pictures_never_pass_unchanged(shape):
    picture = PORTRAIT[: shape[0], : shape[1]]
    box = Boxes.of(0, [0, 0, *shape[::-1]])
    assert audit(picture, picture, box).verdict != "pass"
    assert not audit(picture, picture * 0, box).exposed_frames


def test_ripples_in_many_tiny_fills_are_no_faces(tmp_path, rng):
    frames = [PORTRAIT[shift : shift + 400, 50:450] for shift in range(0, 30, 3)]
    places = np.array(list(np.ndindex(10, 10, 10)))
    xywh = np.hstack([places[:, 1:] * 38 + rng.integers(8, 20, (1000, 2)), [[10, 12]] * 1000])
    boxes = Boxes.of(places[:, 0], xywh)
    covers = Boxes.of(boxes.frame, xywh + np.array([-2, -2, 4, 4]))
    protected = write(tmp_path / "p.mp4", treated(frames, covers), crf=20)
    assert audit(frames, protected, boxes).exposed_frames == []
