from dataclasses import replace

import cv2
import numpy as np
import pytest

import veilmeter
from tests.media.clips import encode, scene
from tests.pictures import picture
from veilmeter import Boxes, InputError
from veilmeter.core.images import to_grey
from veilmeter.jobs.evaluate.thermal.calibration import fit_point_pairs, read_homography
from veilmeter.jobs.evaluate.thermal.timing import pair_frames
from veilmeter.media import open_source
from veilmeter.vision.registration import mapped_corners

VISIBLE = [picture("photo", 120, 160, seed=seed) for seed in range(6)]
GREY = [to_grey(frame) for frame in VISIBLE]
BOXES = Boxes.of(np.repeat(range(6), 2), [(20, 30, 40, 50), (100, 20, 40, 60)] * 6, [1, 2] * 6)
PERSPECTIVE = np.array([[0.5, 0.02, 7], [-0.01, 0.45, 3], [1e-4, -2e-4, 1]])
POINTS = np.array([[10, 12], [150, 8], [140, 110], [15, 100], [80, 50], [60, 90]], float)
PAIRS = np.hstack([POINTS, cv2.perspectiveTransform(POINTS[None], PERSPECTIVE)[0]])


def run(thermal, visible=VISIBLE, boxes=BOXES, **options):
    """The result, its last technique's row, and how that was lined up."""
    result = veilmeter.evaluate(visible, boxes, filters="blank", thermal=thermal, **options)
    row = result.summary[-1]
    return result, row, result.sequences[0].partners[row.filter]


def shifted(frames, x, y):
    return [np.roll(frame, (y, x), (0, 1)) for frame in frames]


def test_the_thermal_patch_is_resized_and_scored_against_the_grey_one():
    thermal = [255 - cv2.resize(frame, (80, 60)) for frame in GREY]
    _, row, _ = run(thermal, homography=np.diag([0.5, 0.5, 1]))
    pairs = [
        (GREY[f][y : y + h, x : x + w], thermal[f][y // 2 : (y + h) // 2, x // 2 : (x + w) // 2])
        for f, (x, y, w, h) in zip(BOXES.frame, BOXES.xywh.astype(int), strict=True)
    ]
    pairs = [(a, cv2.resize(b, a.shape[::-1])) for a, b in pairs]
    assert (row.filter, row.origin, row.intensity) == ("thermal", "thermal", None)
    for score in ("protection", "utility"):
        expected = np.mean([getattr(veilmeter, score)(*pair) for pair in pairs])
        assert getattr(row, score) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"homography": [[-2, 0, -14], [0, -2, 8], [0, 0, -2]]},
        {"point_pairs": np.hstack([POINTS, POINTS + np.array([7, -4])])},
        {"thermal_boxes": replace(BOXES, xywh=BOXES.xywh + np.array([7, -4, 0, 0]))},
    ],
)
def test_each_registration_undoes_a_shift(options):
    assert run(shifted(GREY, 7, -4))[1].utility < 0.6
    _, row, _ = run(shifted(GREY, 7, -4), **options)
    assert (row.protection, row.utility) == pytest.approx((0, 1))


def test_targets_outside_the_view_are_counted_and_not_scored():
    result, row, facts = run([frame[:, :120] for frame in GREY], homography=np.eye(3))
    assert (facts["boxes_scored"], facts["boxes_outside_view"]) == (6, 6)
    assert row.utility == pytest.approx(1)
    assert any("6 of 12 boxes fell outside" in note for note in result.notes)


def test_thermal_boxes_go_by_track():
    _, row, facts = run(GREY, thermal_boxes=BOXES[3:])
    assert (facts["boxes_without_thermal_box"], row.utility) == (3, pytest.approx(1))
    one = replace(BOXES[::2], track=np.full(6, 9))
    assert run(GREY, boxes=BOXES[::2], thermal_boxes=one)[2]["boxes_scored"] == 6


def test_a_mirrored_camera_is_noted():
    result, _, _ = run(GREY, homography=[[-1, 0, 160], [0, 1, 0], [0, 0, 1]])
    assert any("mirrored" in note for note in result.notes)


def test_a_box_across_the_horizon_maps_nowhere():
    matrix = np.array([[1, 0, 0], [0, 1, 0], [-0.1, 0, 1.0]])
    near, across = mapped_corners(matrix, np.array([[0, 0, 5, 2], [5, 0, 15, 2]]))
    assert near.tolist() == [0, 0, 10, 4]
    assert np.isnan(across).all()


@pytest.mark.parametrize(
    ("thermal", "options", "message"),
    [
        ([frame[:60] for frame in GREY], {}, "is 160x60 and array is 160x120"),
        (GREY[:4], {}, "Add --fps and --thermal-fps"),
        (GREY, {"thermal_offset": 1, "fps": 25}, "Add --thermal-fps"),
        (GREY, {"thermal_offset": 9, "fps": 25, "thermal_fps": 25}, "Check --thermal-offset"),
        (GREY, {"fps": 0}, "--fps must be above 0"),
        (GREY, {"homography": np.eye(3), "point_pairs": PAIRS}, "only one of"),
        (GREY, {"homography": np.ones((3, 3))}, "singular"),
        (GREY, {"homography": np.eye(2)}, "three rows of three"),
        (GREY, {"homography": np.full((3, 3), np.nan)}, "finite numbers"),
        (GREY, {"homography": np.diag([99, 99, 1])}, "shows no target"),
        (GREY, {"thermal_boxes": replace(BOXES, track=BOXES.track + 5)}, "shows no target"),
        (GREY, {"thermal_boxes": replace(BOXES, track=np.full(12, -1))}, "one track id"),
        (None, {"refine": True}, "need --thermal"),
    ],
)
def test_what_cannot_be_lined_up_is_refused(thermal, options, message):
    with pytest.raises(InputError, match=message):
        run(thermal, **options)


def test_point_pairs_give_the_homography_and_its_error(rng):
    matrix, misses = fit_point_pairs(PAIRS)
    assert matrix == pytest.approx(PERSPECTIVE, abs=1e-4)
    assert misses.max() < 1e-3
    noisy = PAIRS + rng.normal(0, 1, PAIRS.shape)
    _, _, facts = run(GREY, point_pairs=noisy)
    mapped = cv2.perspectiveTransform(noisy[None, :, :2], np.array(facts["homography"]))[0]
    error = np.sqrt(((mapped - noisy[:, 2:]) ** 2).sum(axis=1).mean())
    assert facts["fit_error_pixels"] == pytest.approx(error, abs=0.01)


@pytest.mark.parametrize(
    "points",
    [
        [(0, 0), (50, 50), (100, 100), (150, 150)],
        [(0, 0), (50, 50.3), (100, 100), (100, 0)],
        [(0, 0), (0, 0), (100, 100), (100, 0)],
        [(5, 5)] * 4,
        [(0, 0), (20, 0), (50, 0), (100, 0), (40, 80)],
    ],
)
def test_degenerate_points_are_refused_in_either_camera(points):
    good = POINTS[: len(points)]
    for pairs in (np.hstack([points, good]), np.hstack([good, points]), np.hstack([points] * 2)):
        with pytest.raises(InputError, match="degenerate"):
            fit_point_pairs(pairs)


def test_too_few_or_crossed_pairs_are_refused():
    with pytest.raises(InputError, match="four or more"):
        fit_point_pairs(PAIRS[:3])
    with pytest.raises(InputError, match="each row is one point"):
        fit_point_pairs(np.hstack([POINTS[:4], POINTS[[1, 0, 2, 3]]]))


@pytest.mark.parametrize(
    ("header", "order", "separator"),
    [
        ("", [0, 1, 2, 3], " "),
        ("Rig 2\nx1;y1;x2;y2", [0, 1, 2, 3], ";"),
        ("Thermal X,Thermal Y,Visible X,Visible Y", [2, 3, 0, 1], ","),
        ("y_rgb\tx_rgb\ty_ir\tx_ir", [1, 0, 3, 2], "\t"),
    ],
)
def test_point_files_as_people_save_them(tmp_path, header, order, separator):
    np.savetxt(tmp_path / "p.csv", PAIRS[:, order], "%.6f", separator, header=header, comments="")
    assert fit_point_pairs(tmp_path / "p.csv")[0] == pytest.approx(PERSPECTIVE, abs=1e-4)


def test_a_header_that_may_reverse_the_cameras_is_refused(tmp_path):
    np.savetxt(tmp_path / "p.csv", PAIRS, delimiter=",", header="ir_u,ir_v,u,v", comments="")
    with pytest.raises(InputError, match="header is unclear"):
        fit_point_pairs(tmp_path / "p.csv")


@pytest.mark.parametrize("shape", [(3, 3), (1, 9)])
def test_homography_files(tmp_path, shape):
    np.savetxt(tmp_path / "h.txt", PERSPECTIVE.reshape(shape))
    assert read_homography(tmp_path / "h.txt") == pytest.approx(PERSPECTIVE)


def blank(count):
    return open_source([np.zeros((2, 2), np.uint8)] * count)


@pytest.mark.parametrize("offset", [0, 0.51, -0.51])
def test_the_papers_420_frames_pair_with_its_341(offset):
    pairs, _ = pair_frames(blank(420), blank(341), 30, 30 * 341 / 420, offset)
    for frame, paired in enumerate(pairs):
        position = (frame / 30 + offset) * 30 * 341 / 420
        expected = min(round(position), 340) if -0.5 < position < 340.99 else -1
        assert paired == expected or abs(position % 1 - 0.5) < 1e-4


def test_a_pause_of_the_thermal_camera_pairs_with_nothing():
    thermal = blank(6)
    thermal.times = np.array([0, 1, 2, 6, 7, 8]) / 10
    assert pair_frames(blank(9), thermal, 10, None, 0)[0].tolist() == [0, 1, 2, -1, -1, -1, 3, 4, 5]


def test_videos_pair_by_their_own_times_and_the_report_warns(tmp_path, cli):
    frames = [to_grey(frame) for frame in scene(12)]
    for name, own, rate in (("v", np.repeat(frames[2:], 2, 0), 20), ("t", frames, 10)):
        encode(
            tmp_path / f"{name}.mkv", [np.dstack([f] * 3) for f in own], "ffv1", "bgr0", rate=rate
        )
    done = cli(
        *("evaluate", tmp_path / "v.mkv", "--whole-frame", "--filters=blank"),
        *("--thermal", tmp_path / "t.mkv", "--thermal-offset=0.2", "-o", tmp_path / "out"),
    )
    assert done.returncode == 0
    assert veilmeter.load_result(tmp_path / "out").summary[-1].utility_min == pytest.approx(1)
    assert "does not make thermal footage private" in (tmp_path / "out/report.html").read_text()


def test_16_bits_go_through_one_recorded_window(tmp_path):
    deep = [6743 + frame.astype(np.uint16) for frame in GREY]
    deep[0][:5, :5], deep[0][-5:, :5] = 6743, 6743 + 255
    _, row, facts = run(deep)
    assert (facts["window"], row.utility) == ([6743, 6998], pytest.approx(1))
    veilmeter.evaluate(deep, BOXES, filters="blank", out=tmp_path)
    assert "does not make thermal footage private" in (tmp_path / "report.html").read_text()


def test_each_track_gets_its_own_shift_across_a_change_of_contrast():
    thermal = [
        np.hstack([left[:, :80], right[:, 80:]])
        for left, right in zip(shifted(GREY, 4, -3), shifted(GREY, -5, 2), strict=True)
    ]
    enlarged = [cv2.resize(cv2.absdiff(frame, 128), None, fx=2, fy=2) for frame in thermal]
    doubling = [[2, 0, 0], [0, 2, 0], [0, 0, 1]]
    folded = [cv2.absdiff(frame, 128) for frame in thermal]
    assert run(folded, refine=True, jobs=3)[2]["shift_of_track"] == {"1": [4, -3], "2": [-5, 2]}
    shifts = run(enlarged, refine=True, homography=doubling)[2]["shift_of_track"]
    assert shifts["1"] == [8, -6]
    assert run(thermal, refine=True)[1].utility == pytest.approx(1)


@pytest.mark.parametrize("kind", ["flat", "noise"])
def test_without_common_edges_nothing_moves(kind):
    thermal = [picture(kind, 120, 160, False, seed) for seed in range(6)]
    result, row, facts = run(thermal, boxes=replace(BOXES, track=np.full(12, -1)), refine=True)
    assert facts["boxes_without_clear_fit"] == 12
    assert row.utility == result.summary[-2].utility


@pytest.mark.parametrize("shift", [(0, 0), (5, 0), (0, -5), (-5, 5), (3, 4), (-2, -1)])
def test_a_known_shift_is_recovered_on_gtot(data, shift):
    folder = data / "GTOT-Quarreling"
    thermal = shifted(open_source(folder / "i").read(range(40)), *shift)
    _, _, facts = run(thermal, folder / "v", folder / "groundTruth_v.txt", refine=True)
    assert np.hypot(*np.subtract(facts["shift_of_track"]["0"], shift)) <= 1
