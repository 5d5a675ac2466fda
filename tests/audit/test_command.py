"""The command, its folders, its search and its report."""

import hashlib
import json

import cv2
import numpy as np
import PIL.Image
import pytest

import veilmeter
from tests.audit.footage import clip, mosaic, scene, treated, write
from tests.browser import PHONE, chromium, open_page, overflows  # noqa: F401
from tests.faces import needs_yunet
from tests.pictures import PORTRAIT
from veilmeter.annotations import write_mot
from veilmeter.core.boxes import Boxes
from veilmeter.core.options.shared import PublishingFindOptions
from veilmeter.jobs.audit import job
from veilmeter.jobs.audit.face_search import FaceSearch
from veilmeter.media import open_source
from veilmeter.vision.detect import Detections

FRAMES, BOXES = clip(8)


@pytest.fixture(autouse=True)
def _faces_only(monkeypatch):
    """As `--find faces`, but that would also track the original, and hide what the search finds."""
    monkeypatch.setattr(PublishingFindOptions, "USUAL_KINDS", ("faces",))


@pytest.fixture
def pair(tmp_path):
    """An original, its boxes, and an output with frame 5 left clear."""
    write_mot(BOXES, tmp_path / "boxes.txt")
    original = write(tmp_path / "in.mp4", FRAMES, crf=16)
    protected = write(tmp_path / "out <b>.mp4", treated(FRAMES, BOXES, skip={5}))
    return original, protected, "--boxes", tmp_path / "boxes.txt", "--no-search"


@pytest.fixture
def folders(tmp_path):
    """A nested folder of a video and stills, its boxes, and its covered copy."""
    for folder in ("in/day", "out/day", "boxes/day"):
        (tmp_path / folder).mkdir(parents=True)
    write(tmp_path / "in/day/clip.mov", FRAMES, crf=16)
    write(tmp_path / "out/day/clip_anonymized.mp4", treated(FRAMES, BOXES))
    write_mot(BOXES, tmp_path / "boxes/day/clip.txt")
    for name in "ab":
        PIL.Image.fromarray(FRAMES[0]).save(tmp_path / f"in/{name}.jpg")
        PIL.Image.fromarray(treated(FRAMES, BOXES)[0]).save(tmp_path / f"out/{name}.png")
        write_mot(BOXES[:1], tmp_path / f"boxes/{name}.txt")
    return tmp_path / "in", tmp_path / "out", tmp_path / "boxes"


def test_exit_status_and_result(cli, pair, tmp_path):
    original, protected, *options = pair
    run = cli("audit", *pair, "--json", "-o", tmp_path / "result")
    result = json.loads(run.stdout)
    assert (run.returncode, result["verdict"], result["exposed_frames"]) == (1, "fail", [5])
    assert result["not_checked"]
    assert result["leaks"] == []
    assert veilmeter.load_result(tmp_path / "result").model_dump(mode="json") == result
    for name, path in (("original", original), ("protected", protected)):
        assert result["files"][0][f"{name}_sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert "5,5,0.2,0.24,exposed" in (tmp_path / "result/timeline.csv").read_text()

    for treat, status in ((np.zeros_like, 0), (lambda region: mosaic(region, 16), 1)):
        write(protected, treated(FRAMES, BOXES, treat))
        run = cli("audit", *pair)
        assert run.returncode == status
        assert "Not checked" in run.stdout
        assert "anonymous" not in run.stdout.lower()
    assert cli("audit", *pair, "--accept", "obscured").returncode == 0

    run = cli("audit", original, write(protected, [scene(seed=4)] * 8), *options)
    assert (run.returncode, run.stdout) == (2, "")
    assert "cannot be lined up" in run.stderr


@pytest.mark.parametrize("pictures", [False, True])
def test_report(cli, pair, tmp_path, open_page, pictures):  # noqa: F811
    cli("audit", *pair, "-o", tmp_path / "result", *["--pictures"] * pictures)
    page = open_page((tmp_path / "result/report.html").as_uri(), PHONE)
    text = page.inner_text("main")
    for expected in ("Audit of out <b>.mp4", "exposed in 1 frame", "00:00.200", "not checked"):
        assert expected in text
    for side, path in zip(("original", "protected"), pair, strict=False):
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        assert f"SHA-256, {side} {digest} ({path.name})" in " ".join(text.split())
    assert str(tmp_path) not in page.content()
    assert page.locator("img[src^='data:image/jpeg']").count() == (9 if pictures else 0)
    assert not overflows(page)
    assert veilmeter.report(tmp_path / "result", tmp_path / "again").is_file()


def test_folders_are_paired_by_name(folders):
    result = veilmeter.audit(*folders, search=False)
    assert result.verdict == "pass"
    assert [(row["original"], row["protected"]) for row in result.rows()] == [
        ("a.jpg", "a.png"),
        ("b.jpg", "b.png"),
        ("day/clip.mov", "day/clip_anonymized.mp4"),
    ]
    write(folders[1] / "day/clip_anonymized.mp4", treated(FRAMES, BOXES, skip={3}))
    result = veilmeter.audit(*folders, search=False)
    assert (result.exposed_frames, result.files[2].exposed_frames) == ([5], [3])


@pytest.mark.parametrize("name", ["c.jpg", "a.xmp", ".thumbnails/a.jpg", "day/Thumbs.db"])
def test_a_file_without_an_original_is_a_leak(folders, name):
    (folders[1] / name).parent.mkdir(exist_ok=True)
    (folders[1] / name).write_bytes((folders[0] / "a.jpg").read_bytes())
    result = veilmeter.audit(*folders, search=False)
    assert result.verdict == "fail"
    assert [(leak.kind, leak.file) for leak in result.leaks] == [("extra_file", name)]


def test_an_original_left_beside_its_output_is_audited_too(folders):
    (folders[1] / "a.jpg").write_bytes((folders[0] / "a.jpg").read_bytes())
    assert veilmeter.audit(*folders, search=False).exposed_frames == [0]


def test_missing_and_damaged_outputs(cli, folders, tmp_path):
    command = "audit", *folders[:2], "--boxes", folders[2], "--no-search"
    (folders[1] / "a.png").unlink()
    assert cli(*command).returncode == 1
    assert cli(*command, "--accept", "missing").returncode == 0
    (folders[1] / "a.png").write_bytes(b"not a picture")
    run = cli(*command, "--json", "-o", tmp_path / "result")
    verdicts = [file["verdict"] for file in json.loads(run.stdout)["files"]]
    assert (run.returncode, verdicts) == (2, ["inconclusive", "pass", "pass"])
    assert str(tmp_path) not in run.stdout


def test_a_stopped_run_goes_on_and_repeats_only_what_changed(folders, tmp_path, monkeypatch):
    real = job.audit_item

    def stopping_at(name):
        def audit_item(item, *rest):
            if item.protected_name == name:
                raise KeyboardInterrupt
            return real(item, *rest)

        monkeypatch.setattr(job, "audit_item", audit_item)

    options = {"search": False, "out": tmp_path / "result", "jobs": 1}
    stopping_at("day/clip_anonymized.mp4")
    with pytest.raises(KeyboardInterrupt):
        veilmeter.audit(*folders, **options)
    PIL.Image.fromarray(FRAMES[0]).save(folders[1] / "b.png")
    stopping_at("a.png")
    result = veilmeter.audit(*folders, **options)
    assert [file.verdict for file in result.files] == ["pass", "fail", "pass"]


def test_a_cluster_gives_the_same_result(folders, pair):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        for given in (folders, (*pair[:2], BOXES)):
            remote = veilmeter.audit(*given, search=False, scheduler=cluster.scheduler_address)
            assert remote == veilmeter.audit(*given, search=False)


def test_a_mot_sequence_uses_its_own_boxes(tmp_path):
    for name, frames in (("in", FRAMES), ("out", treated(FRAMES, BOXES, skip={2}))):
        (tmp_path / name / "img1").mkdir(parents=True)
        for number, frame in enumerate(frames, 1):
            PIL.Image.fromarray(frame).save(tmp_path / name / f"img1/{number:06}.jpg")
    (tmp_path / "in/gt").mkdir()
    write_mot(BOXES, tmp_path / "in/gt/gt.txt")
    result = veilmeter.audit(tmp_path / "in", tmp_path / "out", search=False)
    assert (result.exposed_frames, result.leaks) == ([2], [])


def with_small_face(frames, turns=0):
    small = np.rot90(
        cv2.resize(PORTRAIT, None, fx=0.1, fy=0.1, interpolation=cv2.INTER_AREA), turns
    )
    frames = [frame.copy() for frame in frames]
    for frame in frames:
        frame[160 : 160 + small.shape[0], 240 : 240 + small.shape[1]] = small
    return frames


@needs_yunet
def test_a_small_face_left_out_of_the_boxes_is_found_and_its_rows_mend_it(tmp_path):
    original, boxes = write(tmp_path / "in.mp4", with_small_face(FRAMES)), tmp_path / "boxes.txt"
    write_mot(BOXES, boxes)
    veilmeter.apply(original, tmp_path / "out.mp4", boxes=boxes)
    assert veilmeter.audit(original, tmp_path / "out.mp4", boxes, search=False).verdict == "pass"
    result = veilmeter.audit(original, tmp_path / "out.mp4", boxes, out=tmp_path / "result")
    assert result.exposed_frames == list(range(8))
    boxes.write_text(boxes.read_text() + (tmp_path / "result/found.txt").read_text())
    veilmeter.apply(original, tmp_path / "again.mp4", boxes=boxes)
    assert veilmeter.audit(original, tmp_path / "again.mp4", boxes).verdict == "pass"


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(("ending", "offset"), [("", 0), (",1,1,1.0", 0), (",1,-1,-1,-1", -3)])
@needs_yunet
def test_boxes_of_any_layout_come_back_with_the_found_rows(tmp_path, ending, offset, batch):
    for folder in ("in", "out", "given"):
        (tmp_path / folder).mkdir()
    frames, names = with_small_face(FRAMES[:3]), ["in/a.mp4", "out/a.mp4", "given/a.txt"]
    write(tmp_path / names[0], frames)
    write(tmp_path / names[1], treated(frames, BOXES[:3]))
    (tmp_path / names[2]).write_text(
        "".join(
            f"{frame + 1 - offset},1,{x + 1:g},{y + 1:g},{w:g},{h:g}{ending}\n"
            for frame, (x, y, w, h) in enumerate(BOXES.xywh[:3])
        )
    )
    paths = [(tmp_path / name).parent if batch else tmp_path / name for name in names]
    result = veilmeter.audit(*paths, frame_offset=offset, out=tmp_path / "result")
    assert result.exposed_frames == [0, 1, 2]
    whole, again = ("boxes", "again") if batch else ("boxes.txt", "again.mp4")
    veilmeter.apply(paths[0], tmp_path / again, boxes=tmp_path / "result" / whole)
    result = veilmeter.audit(paths[0], tmp_path / again, paths[2], frame_offset=offset)
    assert result.verdict == "pass"


@pytest.mark.parametrize("turns", [1, 2, 3])
@needs_yunet
def test_a_face_on_its_side_is_found(turns):
    (frame,) = with_small_face(FRAMES[:1], turns)
    (file,) = veilmeter.audit(frame, treated([frame], BOXES[:1]), BOXES[:1]).files
    (found,) = file.found
    assert 240 < found.xywh[0] + found.xywh[2] / 2 < 300
    assert 160 < found.xywh[1] + found.xywh[3] / 2 < 220


@pytest.mark.parametrize("angle", [50, 135, -50])
@needs_yunet
def test_a_tilted_face_is_found(angle):
    frame = scene()
    small = cv2.resize(PORTRAIT, (150, 150), interpolation=cv2.INTER_AREA)
    tilt = cv2.getRotationMatrix2D((75, 60), angle, 1)
    frame[80:230, 160:310] = cv2.warpAffine(small, tilt, (150, 150))
    box = Boxes.of(0, [10, 10, 40, 40])
    assert veilmeter.audit(frame, treated([frame], box), box).exposed_frames == [0]


@needs_yunet
def test_a_face_that_the_edge_cuts_in_half_does_not_pass():
    frames, boxes = clip(1, width=40)
    frame = frames[0][:, int(boxes.xywh[0, 0]) + 20 :]
    box = Boxes.of(0, [150, 150, 40, 40])
    assert veilmeter.audit(frame, treated([frame], box), box).verdict != "pass"


@pytest.mark.parametrize(("score", "verdict"), [(0.75, "inconclusive"), (0.6, "pass")])
def test_what_only_the_search_found_counts_without_given_boxes_too(score, verdict, monkeypatch):
    (frame,) = with_small_face(FRAMES[:1])
    monkeypatch.setattr(
        FaceSearch, "__call__", lambda *_: Detections.of([[257, 171, 19, 23]], [score])
    )
    tracked = [[*BOXES.xywh[0], 0.95]]
    result = veilmeter.audit(frame, treated([frame], BOXES[:1]), detector=lambda _: tracked)
    assert result.verdict == verdict


def test_a_box_readers_warning_is_kept_as_a_note(tmp_path):
    path = tmp_path / "b.txt"
    write_mot(BOXES, path)
    path.write_text(f"Faces in the hall\n{path.read_text()}")
    (note,) = veilmeter.audit(FRAMES, treated(FRAMES, BOXES), path, search=False).notes
    assert "skipped as a title" in note


@needs_yunet
def test_a_face_in_a_frame_that_has_no_original_fails():
    extra = with_small_face([scene(seed=7)])
    result = veilmeter.audit(FRAMES, [*treated(FRAMES, BOXES), *extra], BOXES)
    assert result.exposed_frames == [8]


@needs_yunet
def test_no_target_is_inconclusive():
    assert veilmeter.audit(scene(), scene()).verdict == "inconclusive"


@pytest.mark.parametrize("detector", ["viola-jones", pytest.param("yunet", marks=needs_yunet)])
def test_our_own_output_passes(detector, tmp_path):
    original, output = write(tmp_path / "in.mp4", clip(6, width=60)[0]), tmp_path / "out.mp4"
    options = {"find": "faces", "detector": detector}
    veilmeter.apply(original, output, **options)
    (file,) = veilmeter.audit(original, output, **options).files
    assert (file.verdict, file.frames_with_targets) == ("pass", 6)
    assert veilmeter.audit(original, original, **options).exposed_frames == [*range(6)]


@needs_yunet
def test_our_own_output_of_real_faces_passes(data, tmp_path):
    original = data / "clips" / "classroom.gif"
    veilmeter.apply(original, tmp_path / "out.mp4")
    (file,) = veilmeter.audit(original, tmp_path / "out.mp4").files
    assert file.verdict == "pass"
    assert file.removed >= 4 * file.frames


def test_clear_frames_of_a_real_face_in_h264(data, tmp_path):
    original = data / "FaceOcc1" / "video.mp4"
    boxes = veilmeter.read_boxes(data / "FaceOcc1" / "groundtruth_rect.txt")[:250]
    frames = list(open_source(original).read(range(250)))
    clear = [0, 37, 39, 120, 249]
    protected = write(tmp_path / "out.mp4", treated(frames, boxes, skip=clear))
    (file,) = veilmeter.audit(frames, protected, Boxes.sorted(boxes), search=False).files
    assert (file.exposed_frames, file.removed) == (clear, 245)


@pytest.mark.parametrize(
    ("score", "accept", "verdict"),
    [(0.9, "doubtful", "fail"), (0.6, "", "inconclusive"), (0.6, "doubtful", "pass")],
)
def test_an_uncovered_track_counts_as_surely_as_it_is_a_face(score, accept, verdict):
    (frame,) = with_small_face(FRAMES[:1])
    faces = [[*BOXES.xywh[0], 0.95], [257, 171, 19, 23, score]]
    protected = treated([frame], BOXES[:1])
    result = veilmeter.audit(
        frame, protected, detector=lambda _: faces, search=False, accept=accept
    )
    assert result.verdict == verdict
    assert [found.xywh for found in result.files[0].found] == [(257, 171, 19, 23)]
