import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from skimage.metrics import structural_similarity

from tests import naive
from tests.pictures import KINDS, pairs, picture, regions
from veilmeter import InputError, detail, protection, utility
from veilmeter.metrics.grey import grey_stack
from veilmeter.metrics.original import Original
from veilmeter.metrics.registry import measured


def skimage_ssim(a, b):
    return structural_similarity(
        naive.grey(a),
        naive.grey(b),
        gaussian_weights=True,
        use_sample_covariance=False,
        data_range=255,
    )


def opencv_protection(a, b):
    def histogram(image, channel):
        return cv2.calcHist([image], [channel], None, [256], [0, 256])

    distances = [
        cv2.compareHist(histogram(a, c), histogram(b, c), cv2.HISTCMP_HELLINGER) for c in range(3)
    ]
    return np.sqrt(np.mean(np.square(distances)))


@settings(max_examples=300)
@given(pairs())
def test_scores_equal_their_twins_and_are_symmetric(pair):
    for a, b in (pair, pair[::-1]):
        assert protection(a, b) == pytest.approx(naive.protection(*pair), abs=1e-6)
        assert utility(a, b) == pytest.approx(naive.utility(*pair), abs=1e-4)


@given(regions)
def test_identical_regions(region):
    assert protection(region, region) == 0
    assert utility(region, region) == pytest.approx(1, abs=1e-7)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [(11, 11), (80, 32), (1080, 1920)])
def test_against_scikit_image_and_opencv(kind, size):
    a = picture(kind, *size)
    for b in (cv2.blur(a, (9, 9)), 255 - a)[: 1 if size[0] > 100 else 2]:
        assert utility(a, b) == pytest.approx(skimage_ssim(a, b), abs=1e-4)
        assert protection(a, b) == pytest.approx(opencv_protection(a, b), abs=1e-6)


def test_utility_of_flat_halves_at_every_level():
    # Large flat areas far from the mean are where float32 variances are at their worst.
    for level in range(256):
        a = np.zeros((12, 400), np.uint8)
        a[:, 200:] = level
        for b in (255 - a, np.maximum(a, 1) - 1, np.full_like(a, level)):
            assert utility(a, b) == pytest.approx(naive.utility(a, b), abs=1e-4)


def test_grey_equals_opencv_on_every_colour():
    colours = np.arange(2**24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    assert np.array_equal(grey_stack(colours[None])[0], naive.grey(colours))


def test_by_hand():
    half = np.array([[0, 0, 9, 9]], np.uint8)
    assert protection(half, np.zeros_like(half)) == pytest.approx((1 - 0.5**0.5) ** 0.5)
    assert protection(half, half + 1) == 1
    one, other = np.uint8([[100]]), np.uint8([[50]])
    assert utility(one, other) == pytest.approx((10_000 + 6.5025) / (12_500 + 6.5025))


def test_utility_can_be_negative():
    a = picture("noise", 40, 40)
    assert utility(a, 255 - a) < -0.9


def test_a_stack_scores_as_its_pictures_do():
    a = picture("photo", 50, 37)
    stack = np.stack([picture(kind, 50, 37, seed=1) for kind in KINDS])
    expected = [[score(a, b) for score in (protection, utility, detail)] for b in stack]
    assert measured(Original(a), stack).tolist() == expected


def test_views_and_read_only_arrays():
    a, b = picture("photo", 60, 60), picture("smooth", 60, 60)
    b.flags.writeable = False
    for view in (np.s_[::2, ::-1], np.s_[:, :, 0], np.s_[:]):
        for score in (protection, utility, detail):
            assert score(a[view], b[view]) == score(a[view].copy(), b[view].copy())


@pytest.mark.parametrize("score", [protection, utility, detail])
@pytest.mark.parametrize(
    ("other", "message"),
    [
        (np.zeros((4, 5), np.uint8), "differ in shape"),
        (np.zeros((4, 4)), "float64, not uint8"),
        (np.zeros((4, 4, 4), np.uint8), "has shape"),
        (np.zeros((0, 4), np.uint8), "no pixels"),
        ([[1]], "not a NumPy array"),
    ],
)
def test_bad_pictures(score, other, message):
    with pytest.raises(InputError, match=message):
        score(np.zeros((4, 4), np.uint8), other)
