"""`bodies`: its recognisers, and Market-1501's layout on crops of ours."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from scipy.linalg import fractional_matrix_power
from sklearn.metrics.pairwise import cosine_similarity

import veilmeter
from tests.recognition.sets import rank1, save
from veilmeter import InputError, bodies
from veilmeter.media import open_source
from veilmeter.vision.recognize import Face
from veilmeter.vision.recognize.choice import choose_recognizers
from veilmeter.vision.recognize.clothes import RIDGE, Stripes


def crop(outfit, take=0):
    """A person in a shirt and trousers whose colours follow from `outfit`."""
    colours = np.random.default_rng(outfit).integers(30, 226, (2, 1, 3))
    noise = np.random.default_rng([outfit, take]).normal(0, 8, (64, 32, 3))
    return (np.repeat(colours, 32, axis=0) + noise).clip(0, 255).astype(np.uint8)


def market(folder, gallery, queries):
    """Each entry is a person's number, a camera and a picture."""
    for part, entries in (("bounding_box_test", gallery), ("query", queries)):
        for frame, (person, camera, pixels) in enumerate(entries):
            number = "-1" if person == -1 else f"{person:04d}"
            save(folder / part / f"{number}_c{camera}s1_{frame:06d}_00.png", pixels)
    return folder


def mean_colour(picture):
    assert picture.shape == (256, 128, 3)
    return np.r_[picture[:128].mean(axis=(0, 1)), picture[128:].mean(axis=(0, 1))] - 128


def test_the_same_camera_never_counts_and_junk_is_left_out(tmp_path):
    # Before the other camera, 1 and 2 have swapped clothes. 4 was seen by one camera only.
    gallery = [(1, 1, crop(1)), (1, 2, crop(2, 1)), (2, 1, crop(2)), (2, 2, crop(1, 1))]
    gallery += [(3, 1, crop(9)), (3, 2, crop(3)), (4, 1, crop(4)), (-1, 2, crop(3, 5))]
    folder = market(tmp_path, gallery, [(n, 1, crop(n, 5)) for n in (1, 2, 3, 4)])
    save(folder / "bounding_box_train/0009_c1s1_000001_00.png", crop(3, 5))
    result = bodies(folder, filters="blank")
    info = result.face_set
    assert (info.layout, info.people, info.gallery, info.probes) == ("market", 4, 7, 3)
    assert sorted(info.left_out.values()) == [1, 1] and "junk" in info.left_out
    assert result.clear.risk == pytest.approx(1 / 3)
    assert result.summary[1].risk == result.chance == 0.25


def test_the_command_prints_the_risk(cli, tmp_path):
    gallery, queries = ([(n, camera, crop(n, camera)) for n in (1, 2)] for camera in (1, 2))
    done = cli("bodies", market(tmp_path, gallery, queries), "--filters", "blank")
    assert done.returncode == 0 and "0.50 [0.50, 0.50]" in done.stdout


def test_distractors_are_wrong_answers(tmp_path):
    gallery = [(1, 2, crop(1) // 2), (2, 2, crop(2)), (0, 1, crop(1)), (0, 3, crop(7))]
    folder = market(tmp_path, gallery, [(1, 1, crop(1, 1)), (2, 1, crop(2, 1))])
    for given, probes in ((folder, None), (folder / "bounding_box_test", folder / "query")):
        result = bodies(given, probes=probes, filters="blank", recognizers="colour")
        assert (result.clear.risk, result.face_set.people_probed) == (0.5, 2)


def test_rank_1_is_that_of_the_protocol_written_out(tmp_path):
    random = np.random.default_rng(0)

    def entries(count, people):
        drawn = zip(random.choice(people, count), random.integers(1, 4, count), strict=True)
        return [(p, c, crop(p + 1 + random.integers(2), random.integers(999))) for p, c in drawn]

    gallery, queries = entries(60, range(-1, 7)), entries(30, range(1, 7))
    hits = []
    for person, camera, pixels in queries:
        valid = [each for each in gallery if each[0] != -1 and each[:2] != (person, camera)]
        if person in [each[0] for each in valid]:
            faces = [Face(pixels), *(Face(each[2]) for each in valid)]
            own, *known = choose_recognizers(["colour"]).at_size((8, 8))[0].describe(faces) / 1
            hits.append(valid[((known - own) ** 2).sum(axis=1).argmin()][0] == person)
    result = bodies(market(tmp_path, gallery, queries), filters="blank", recognizers="colour")
    assert 0 < result.clear.risk == pytest.approx(np.mean(hits))


def test_walkers_are_named_later_in_their_tracks(data, tmp_path):
    source = open_source(data / "PETS09-S2L1/video.avi")
    boxes = veilmeter.read_boxes(data / "PETS09-S2L1/boxes.xml")
    boxes = boxes[(boxes.frame < 300) & (boxes.frame % 6 == 0)]
    boxes = boxes[np.argsort(boxes.frame, kind="stable")]
    crops = list(source.regions(boxes.frame, boxes.corners(source.sizes[boxes.frame])))
    gallery, queries = [], []
    for person, track in enumerate(np.unique(boxes.track), 1):
        first, _, last = np.array_split(np.flatnonzero(boxes.track == track), 3)
        gallery += [(person, 1, crops[row]) for row in first]
        queries += [(person, 2, crops[row]) for row in last]
    result = bodies(market(tmp_path, gallery, queries), filters="blank", recognizers="stripes")
    assert result.clear.risk >= 0.6 and result.summary[1].risk == pytest.approx(result.chance)


def test_the_learnt_metric_is_whitening_by_the_spread_within_people():
    random, people = np.random.default_rng(0), np.repeat(np.arange(5), 4)
    gallery, probes = random.normal(size=(20, 30)), random.normal(size=(7, 30))
    within = gallery - gallery.reshape(5, 4, 30).mean(axis=1)[people]
    scatter = within.T @ within
    ridge = RIDGE * np.trace(scatter @ scatter) / np.trace(scatter)
    white = fractional_matrix_power(scatter + ridge * np.eye(30), -0.5).real
    expected = cosine_similarity(*((x - gallery.mean(axis=0)) @ white for x in (probes, gallery)))
    assert Stripes().train(gallery, people)(probes) == pytest.approx(expected)


def test_a_users_network_gets_the_whole_person_scaled_as_for_imagenet(tmp_path):
    given = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 3, "height", "width"])
    made = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "g", [given], [made])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, tmp_path / "mine.onnx")
    network = choose_recognizers([tmp_path / "mine.onnx"], bodies=True).chosen["mine"]
    red = np.full((50, 20, 3), (255, 0, 0), np.uint8)
    planes = network.describe([Face(red)]).reshape(3, 256 * 128)
    assert planes.mean(axis=1) == pytest.approx([2.249, -2.036, -1.804], abs=0.001)


def test_the_result_is_stored_drawn_and_advised_on(tmp_path):
    people = {str(n): [crop(n, take) for take in range(4)] for n in range(8)}
    options = {"filters": "pixelate=50%,pixelate=100%,blank", "out": tmp_path / "out"}
    result = bodies(people, recognizers=["stripes", mean_colour], **options)
    assert rank1(result.summary[1], "stripes", "parrot") == rank1(result.clear, "mean_colour") == 1
    assert "detected" not in result.table().header and result.clear.detection is None
    assert veilmeter.load_result(tmp_path / "out").to_json() == result.to_json()
    assert "--find people," in veilmeter.recommend(result).command
    assert "The bodies" in (tmp_path / "out/report.html").read_text()
    with pytest.raises(InputError, match="stripes"):
        bodies(people, recognizers="dlib")
