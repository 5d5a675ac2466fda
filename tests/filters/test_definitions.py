from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from tests import naive
from tests.pictures import picture, regions
from veilmeter.filters import BUILT_IN, Context, parse_setting, parse_settings
from veilmeter.filters.mean_shift import MeanShift
from veilmeter.filters.median import median_blur

NAMES = ["blank", "blur", "gaussian", "pixelate", "mask", "cartoon"]


def at(name, intensity):
    return parse_settings(name, intensity)[0]


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=120)
@given(region=regions, intensity=st.integers(1, 100))
def test_filter_equals_its_definition(name, region, intensity):
    before = region.copy()
    output = at(name, intensity).apply(region)
    np.testing.assert_array_equal(output, naive.filtered(name, before, intensity), strict=True)
    np.testing.assert_array_equal(region, before)


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_sweep_shares_work_without_changing_a_byte(name):
    region = picture("photo", 61, 47, seed=3)
    strengths = [BUILT_IN[name].strength(intensity) for intensity in range(1, 101)]
    for intensity, output in enumerate(BUILT_IN[name].render_all(Context(region), strengths), 1):
        np.testing.assert_array_equal(output, naive.filtered(name, region, intensity))


@pytest.mark.parametrize("name", NAMES)
def test_full_hd(name):
    region = picture("photo", 1080, 1920)
    np.testing.assert_array_equal(at(name, 12).apply(region), naive.filtered(name, region, 12))


def test_cartoon_on_real_footage(data):
    frame = cv2.imread(str(data / "ETH-Sunnyday/img1/000100.jpg"))[..., ::-1]
    region = np.ascontiguousarray(frame[150:371, 200:333])
    for intensity in (3, 27, 58, 83, 100):
        output = at("cartoon", intensity).apply(region)
        np.testing.assert_array_equal(output, naive.cartoon(region, intensity))


@settings(max_examples=120)
@given(regions, st.integers(1, 40), st.integers(1, 80), st.sampled_from([0.002, 0.02, 0.5, 1]))
def test_mean_shift_equals_opencv_at_any_wanted_pixels(region, spatial, colour, share):
    region = region if region.ndim == 3 else np.dstack([region] * 3)
    wanted = np.random.default_rng(0).random(region.shape[:2]) < share
    output = np.empty_like(region)
    MeanShift(region, wanted.astype(np.uint8)).filter(spatial, colour, output)
    expected = np.where(
        wanted[..., None], cv2.pyrMeanShiftFiltering(region, spatial, colour), region
    )
    np.testing.assert_array_equal(output, expected)


@given(regions, st.sampled_from(range(1, 16, 2)))
def test_median_equals_opencv(region, size):
    np.testing.assert_array_equal(median_blur(region, size), cv2.medianBlur(region, size))


def test_pixelate_by_hand():
    region = np.array([[0, 1, 9], [0, 1, 2], [7, 8, 255]], np.uint8)
    expected = [[1, 1, 6], [1, 1, 6], [8, 8, 255]]
    assert parse_setting("pixelate=2").apply(region).tolist() == expected


@pytest.mark.parametrize("name", NAMES[:-1])
def test_sixteen_bit_planes(name, rng):
    plane = rng.integers(0, 65536, (37, 29), np.uint16)
    output = at(name, 30).apply(plane)
    np.testing.assert_array_equal(output, naive.filtered(name, plane, 30), strict=True)


def test_perturb_is_uniform_over_the_offsets_that_overlap_enough_and_stay_inside():
    positions = np.dstack(np.meshgrid(np.arange(20), np.arange(30)))
    left, top, right, bottom = corners = (1, 10, 10, 22)
    allowed = set()
    for x in range(20 - 9 + 1):
        for y in range(30 - 12 + 1):
            overlap = max(0, min(right, x + 9) - max(left, x)) * max(
                0, min(bottom, y + 12) - max(top, y)
            )
            if overlap / (2 * 9 * 12 - overlap) >= 0.5:
                allowed.add((x, y))
    perturb = parse_setting("perturb")
    seen = Counter(tuple(perturb.apply(positions, corners, frame=f)[0, 0]) for f in range(2000))
    assert set(seen) == allowed
    assert chisquare(list(seen.values())).pvalue > 0.01


def test_perturb_depends_only_on_seed_frame_and_box():
    image = picture("noise", 200, 200)
    perturb = parse_setting("perturb")
    first, again, other_seed, other_frame = (
        perturb.apply(image, (50, 50, 150, 150), frame=frame, seed=seed).tobytes()
        for frame, seed in [(4, 1), (4, 1), (4, 2), (5, 1)]
    )
    assert first == again
    assert len({first, other_seed, other_frame}) == 3
