import cv2
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity

from tests.recognition.sets import made_up_people, measure, rank1
from veilmeter import InputError, VeilmeterError
from veilmeter.attacks.restorer import Restorer
from veilmeter.filters import parse_setting
from veilmeter.portrait import FACE, portrait
from veilmeter.vision.recognize import DlibNetwork, Face, SFace, lbp
from veilmeter.vision.recognize.choice import choose_recognizers
from veilmeter.vision.recognize.classical import Lbp, Lda, Pca, working_size
from veilmeter.vision.recognize.dlib_graph import weights_path

PEOPLE = np.repeat(np.arange(40), 5)


def halves(orl, setting=None):
    change = parse_setting(setting).apply if setting else np.copy
    return ([change(f) for f in part.reshape(-1, 112, 92)] for part in (orl[:, :5], orl[:, 5:]))


def similarities(kind, gallery, probes, people=PEOPLE):
    recognizer = kind(gallery[0].shape[::-1])
    known, given = (recognizer.describe([Face(f) for f in part]) for part in (gallery, probes))
    return recognizer.train(known, people)(given)


def flat(images):
    return np.reshape(images, (len(images), -1)).astype(float)


@pytest.mark.parametrize("setting", [None, "pixelate=8", "mask=0.9"])
def test_lbp_agrees_with_opencv(orl, setting):
    gallery, probes = halves(orl, setting)
    model = cv2.face.LBPHFaceRecognizer_create()
    model.train(gallery, PEOPLE.astype(np.int32))
    named, distance = np.array([model.predict(probe) for probe in probes]).T
    ours = similarities(Lbp, gallery, probes)
    assert (PEOPLE[ours.argmax(axis=1)] == named).mean() >= 0.99
    assert -ours.max(axis=1) == pytest.approx(distance, abs=2e-3)


def test_lbp_codes_equal_opencvs_on_flat_and_random_pictures(rng):
    pictures = [np.full((34, 35), level, np.uint8) for level in range(256)]
    pictures += [rng.integers(3, size=rng.integers(34, 128, 2), dtype=np.uint8) for _ in range(20)]
    model = cv2.face.LBPHFaceRecognizer_create()
    model.train(pictures, np.arange(len(pictures), dtype=np.int32))
    for picture, theirs in zip(pictures, model.getHistograms(), strict=True):
        counts = lbp.histograms(picture)
        assert np.allclose(counts / counts[:256].sum(), theirs.ravel(), atol=1e-6)


def test_chi_square_equals_its_formula_across_blocks(rng):
    counts = rng.multinomial(100, np.full(256, 1 / 256), (303, 64)).astype(np.uint8)
    probes, gallery = counts[:3].reshape(3, -1), counts[3:].reshape(300, -1)
    for a, ours in zip(probes / 100, lbp.matcher(gallery)(probes), strict=True):
        b = gallery / 100
        assert -ours == pytest.approx(2 * ((a - b) ** 2 / (a + b + 1e-30)).sum(axis=1), abs=2e-3)


@pytest.mark.parametrize("sides", [(92, 112), (4000, 3000), (5000, 10), (3, 3), (130, 130)])
def test_a_cells_counts_fit_in_a_byte(sides):
    width, height = working_size(np.array([sides]))
    assert 0 < ((width - 2) // 8) * ((height - 2) // 8) < 256


def test_pca_agrees_with_scikit_learn(orl):
    gallery, probes = halves(orl)
    model = PCA(199, svd_solver="full").fit(flat(gallery))
    theirs = cosine_similarity(model.transform(flat(probes)), model.transform(flat(gallery)))
    assert np.allclose(similarities(Pca, gallery, probes), theirs, atol=1e-5)


def test_lda_agrees_with_opencvs_fisherfaces(orl):
    gallery, probes = halves(orl)
    model = cv2.face.FisherFaceRecognizer_create()
    model.train(gallery, PEOPLE.astype(np.int32))
    directions = model.getEigenVectors() / np.linalg.norm(model.getEigenVectors(), axis=0)
    theirs = cosine_similarity(
        *((flat(x) - model.getMean()) @ directions for x in (probes, gallery))
    )
    assert np.allclose(similarities(Lda, gallery, probes), theirs, atol=1e-4)


@pytest.mark.parametrize("kind", [Pca, Lda])
@pytest.mark.parametrize("setting", ["pixelate=50%", "pixelate=100%", "blank"])
def test_a_singular_gallery_gives_finite_similarities(kind, setting):
    faces = [parse_setting(setting).apply(f) for own in made_up_people().values() for f in own]
    ours = similarities(kind, faces, faces, np.repeat(np.arange(8), 4))
    assert np.allclose(ours.diagonal(), setting != "blank", atol=1e-5)


@pytest.mark.parametrize("side", [60, 400])
def test_alignment_puts_the_eyes_where_they_are_wanted(side):
    eyes, wanted = np.array([[0.3, 0.45], [0.7, 0.35]]), [[30, 40], [70, 40]]
    y, x = np.mgrid[:side, :side] + 0.5
    dots = sum(np.exp(-(np.hypot(x / side - a, y / side - b) ** 2) / 0.001) for a, b in eyes)
    chip = Face((255 * dots).astype(np.uint8), eyes).aligned((100, 100), wanted).astype(float)
    y, x = np.mgrid[:100, :100]
    for half, eye in zip((x < 50, x >= 50), wanted, strict=True):
        centre = [np.average(axis[half], weights=chip[half]) for axis in (x, y)]
        assert centre == pytest.approx(eye, abs=0.1)


def test_the_onnx_graph_gives_dlibs_own_vectors(rng):
    dlib = pytest.importorskip("dlib")
    left, top, right, bottom = FACE
    face = cv2.resize(portrait()[top:bottom, left:right], (150, 150))
    chips = np.stack([face, face // 10, rng.integers(256, size=face.shape, dtype=np.uint8)])
    network = dlib.face_recognition_model_v1(str(weights_path()))
    theirs = [network.compute_face_descriptor(chip) for chip in chips]
    assert np.allclose(DlibNetwork().embed(chips), theirs, atol=1e-5)


def test_dlib_knows_a_face_at_half_its_size():
    pytest.importorskip("dlib")
    left, top, right, bottom = FACE
    face = portrait()[top:bottom, left:right]
    whole, small = DlibNetwork().describe(
        [Face(face), Face(cv2.resize(face, None, fx=0.5, fy=0.5))]
    )
    assert np.linalg.norm(whole - small) < 0.3  # half of dlib's threshold for one person


def stand_in(path, shape=(1, 3, 112, 112)):
    """A network that gives the mean of each block of 14 pixels."""
    first = [1, 2, 3] if shape[1] == 3 else [3, 1, 2]
    nodes = [
        helper.make_node("Transpose", ["data"], ["planes"], perm=[0, *first]),
        helper.make_node("AveragePool", ["planes"], ["m"], kernel_shape=[14, 14], strides=[14, 14]),
        helper.make_node("Reshape", ["m", "row"], ["fc1"]),
    ]
    given = helper.make_tensor_value_info("data", TensorProto.FLOAT, shape)
    output = helper.make_tensor_value_info("fc1", TensorProto.FLOAT, [1, 192])
    row = numpy_helper.from_array(np.array([1, 192]), "row")
    graph = helper.make_graph(nodes, "stand-in", [given], [output], [row])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    path.write_bytes(model.SerializeToString())
    return path


def block_means(chips):
    return (
        chips.reshape(-1, 8, 14, 8, 14, 3).mean(axis=(2, 4)).transpose(0, 3, 1, 2).reshape(-1, 192)
    )


def test_sface_gets_rgb_through_opencvs_wrapper(tmp_path, rng):
    chips = rng.integers(0, (60, 150, 255), (2, 112, 112, 3), dtype=np.uint8)
    sface = SFace(stand_in(tmp_path / "sface.onnx"))
    assert np.allclose(sface.embed(chips), block_means(chips), atol=1e-2)
    result = measure(made_up_people(), recognizers=[sface])
    assert rank1(result.clear, "sface") == 1
    assert not result.clear.classical_only


@pytest.mark.parametrize("shape", [(1, 3, 112, 112), (1, 112, 112, 3)])
def test_a_users_network_gets_rgb_from_minus_one_to_one(tmp_path, rng, shape):
    chips = rng.integers(0, (60, 150, 255), (2, 112, 112, 3), dtype=np.uint8)
    network = choose_recognizers([str(stand_in(tmp_path / "Mine.onnx", shape))]).chosen["Mine"]
    assert np.allclose(network.embed(chips), block_means(chips) / 127.5 - 1, atol=1e-4)


def test_bad_recognisers_are_refused(tmp_path):
    (tmp_path / "text.onnx").write_text("hello")
    for given, message in [
        ("lpb", "Did you mean 'lbp'"),
        ("sface", "not at hand"),
        (tmp_path / "text.onnx", "is not an ONNX network"),
        (tmp_path / "absent.onnx", "Check the path"),
        (stand_in(tmp_path / "pca.onnx"), "names two recognisers"),
    ]:
        with pytest.raises(VeilmeterError, match=message):
            choose_recognizers([given])
    with pytest.raises(InputError, match="finite numbers"):
        measure(made_up_people(), recognizers=lambda face: [np.nan, 1])


@pytest.mark.parametrize(
    "change",
    [
        parse_setting("mask=0.9").apply,
        parse_setting("gaussian=7").apply,
        lambda face: 255 - face,
        lambda face: face * np.uint8(37),
    ],
)
@pytest.mark.parametrize("colour", [False, True])
def test_restoring_brings_unseen_people_closer_to_their_clear_faces(change, colour):
    faces = [own[0] for own in made_up_people(40, 1, colour=colour).values()]
    restorer = Restorer([(face, change(face)) for face in faces[:30]], (40, 48))
    filtered = [change(face) for face in faces[30:]]
    restored = [face.pixels for face in restorer([Face(face) for face in filtered])]
    before, after = (abs(flat(x) - flat(faces[30:])).mean() for x in (filtered, restored))
    assert after < before / 2
