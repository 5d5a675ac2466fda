import cv2
import numpy as np
import pytest

import veilmeter
from tests.execution.conftest import cluster  # noqa: F401
from tests.faces import needs_yunet, paste_face, plain
from tests.media.clips import encode, scene
from veilmeter.core.geometry import intersections, iou
from veilmeter.core.images import to_grey
from veilmeter.core.options.shared import FindOptions
from veilmeter.execution import Runner
from veilmeter.media import open_source
from veilmeter.pipeline.search import Finder
from veilmeter.vision.detect import ViolaJones

pytestmark = needs_yunet


def walk(count=40, hidden=(), seed=0):
    """A face that moves over a pan, and its boxes."""
    frames = scene(count, 320, 192, seed)
    boxes = [
        paste_face(frame.copy() if number in hidden else frame, 60 + 3 * number, 60, 36)
        for number, frame in enumerate(frames)
    ]
    return frames, np.array(boxes)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("walk") / "walk.mp4"
    encode(path, walk(hidden=[10, 20, 21])[0])
    return path


def same(a, b):
    for column in ("frame", "track", "xywh", "score"):
        np.testing.assert_allclose(getattr(a, column), getattr(b, column), rtol=0, atol=1e-9)


def test_a_face_lost_for_a_frame_or_two_stays_in_one_track(video):
    tracks, true = veilmeter.track(video, find="faces"), walk()[1]
    face = tracks[iou(tracks.xywh, true[tracks.frame]) > 0.5]
    assert (face.frame.tolist(), len(set(face.track))) == (list(range(40)), 1)
    assert np.flatnonzero(np.isnan(face.score)).tolist() == [10, 20, 21]


def test_a_face_in_a_single_frame_is_found_and_extended():
    frames = [plain(320, 192) for _ in range(30)]
    paste_face(frames[13], 200, 90, 20)
    assert veilmeter.track(frames, find="faces").frame.tolist() == list(range(8, 19))


def test_a_track_stops_at_a_cut(tmp_path):
    encode(tmp_path / "cut.mp4", [plain(320, 192, 20)] * 10 + walk(15)[0] + [plain(320, 192)] * 10)
    assert set(veilmeter.track(tmp_path / "cut.mp4", find="faces").frame) == set(range(10, 25))


def test_the_file_reads_back_as_the_same_boxes(video, tmp_path, cli):
    out = tmp_path / "tracks.txt"
    assert cli("track", video, "-o", out, "--find=faces").returncode == 0
    same(veilmeter.read_boxes(out), veilmeter.track(video, find="faces"))
    assert "--overwrite" in cli("track", video, "-o", out, "--find=faces").stderr
    assert (
        "would replace an input"
        in cli("track", video, "-o", video, "--overwrite", "--find=faces").stderr
    )


def test_no_face_exits_with_1(tmp_path, cli):
    cv2.imwrite(str(tmp_path / "wall.png"), plain(64, 64))
    assert (
        cli("track", tmp_path / "wall.png", "-o", tmp_path / "t.txt", "--find=faces").returncode
        == 1
    )
    assert (tmp_path / "t.txt").read_text() == ""


@pytest.mark.parametrize(
    "option", ["--threshold=0", "--threshold=nan", "--min-face=1", "--max-gap=-1", "--extend=inf"]
)
def test_bad_options_are_named(video, tmp_path, cli, option):
    done = cli("track", video, "-o", tmp_path / "t.txt", option, "--find=faces")
    assert (done.returncode, option.split("=")[0] in done.stderr) == (2, True)


def test_threads_and_a_cluster_change_nothing(video, cluster):  # noqa: F811
    alone = Finder.of(FindOptions()).find(open_source(video), Runner()).boxes
    for place in ({"jobs": 1}, {"jobs": 3}, {"scheduler": cluster.address}):
        same(veilmeter.track(video, **place, find="faces"), alone)


def test_chunks_change_nothing(video, monkeypatch):
    usual = veilmeter.track(video, find="faces")
    monkeypatch.setattr("veilmeter.pipeline.search.chunks.CHUNK_PIXELS", 1)
    same(veilmeter.track(video, find="faces"), usual)


def test_a_failed_run_resumes(video, tmp_path):
    calls = []

    class Flaky(ViolaJones):
        def __call__(self, image):
            calls.append(None)
            if len(calls) == 30:
                raise MemoryError
            return super().__call__(image)

    with pytest.raises(MemoryError):
        veilmeter.track(video, tmp_path / "t.txt", detector=Flaky(), jobs=1, find="faces")
    calls[:] = [None] * 30
    resumed = veilmeter.track(video, tmp_path / "t.txt", detector=Flaky(), jobs=1, find="faces")
    assert 0 < len(calls) - 30 < 20
    same(resumed, veilmeter.track(video, detector="viola-jones", find="faces"))
    assert [path.name for path in tmp_path.iterdir()] == ["t.txt"]


def test_unrelated_stills_are_not_linked_and_frames_are(tmp_path):
    photos = [walk(1, hidden=[0] * (seed == 2), seed=seed)[0][0] for seed in range(5)]
    for name, images in (("photos", photos), ("frames", walk(12, hidden=[2])[0])):
        (tmp_path / name).mkdir()
        for number, image in enumerate(images):
            cv2.imwrite(str(tmp_path / name / f"{number}.png"), image[..., ::-1])
    apart = veilmeter.track(tmp_path / "photos", find="faces")
    assert (set(apart.frame), len(set(apart.track))) == ({0, 1, 3, 4}, len(apart))
    assert 2 in veilmeter.track(tmp_path / "frames", find="faces").frame
    assert 2 not in veilmeter.track(tmp_path / "frames", link=False, find="faces").frame


def test_a_change_of_size_is_a_cut():
    first = plain(200, 150)
    paste_face(first, 60, 40, 50)
    assert set(veilmeter.track([first, plain(150, 200)], link=True, find="faces").frame) == {0}


def test_16_bit_footage_is_searched_through_its_window(caplog):
    frames, true = walk(3)
    tracks = veilmeter.track(
        [6743 + to_grey(frame).astype(np.uint16) for frame in frames], find="faces"
    )
    assert set(tracks.frame[iou(tracks.xywh, true[tracks.frame]) > 0.5]) == {0, 1, 2}
    assert "expect missed faces" in caplog.text


def test_evaluate_tracks_only_the_frames_asked_for_and_records_the_detector(video):
    seen = []

    def corner(image):
        seen.append(None)
        return [(5, 5, 30, 30)]

    result = veilmeter.evaluate(video, filters="blank", detector=corner, frames="10:14")
    assert (len(seen), result.sequences[0].boxes) == (5, 5)
    assert result.settings["faces"] == Finder.of(FindOptions(detector=corner)).describe()


def test_faceocc1_is_covered_in_every_frame_and_not_too_widely(data):
    from veilmeter.core.options.publishing import DEFAULT_MARGIN

    true = veilmeter.read_boxes(data / "FaceOcc1/groundtruth_rect.txt").xywh
    tracks = veilmeter.track(data / "FaceOcc1/video.mp4", find="faces")
    middles = true[:, [0, 1, 2, 3]] * [1, 1, 0, 0] + true[:, [2, 3, 2, 3]] * [0.45, 0.45, 0.1, 0.1]
    cover = tracks.xywh + np.outer(DEFAULT_MARGIN * tracks.xywh[:, 2:].min(axis=1), [-1, -1, 2, 2])
    share = intersections(cover, middles[tracks.frame]) / middles[tracks.frame, 2:].prod(axis=1)
    assert set(tracks.frame[share > 0.999]) == set(range(892))
    areas = np.bincount(tracks.frame, cover[:, 2:].prod(axis=1))
    assert np.mean(areas / true[:, 2:].prod(axis=1)) < 3


def test_real_portraits_are_not_linked_and_real_frames_are(data):
    people = [
        cv2.imread(str(f), cv2.IMREAD_COLOR_RGB) for f in sorted(data.glob("London/*/*"))[:16]
    ]
    portraits = veilmeter.track(people, find="faces")
    assert len(set(portraits.track)) == len(portraits) >= 16
    street = veilmeter.track(data / "TUD-Campus/img1", find="faces")
    assert len(street) > 10 * len(set(street.track))
