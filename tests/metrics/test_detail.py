from math import comb

import cv2
import numpy as np
import pytest
from hypothesis import given, settings

from tests import naive
from tests.pictures import PORTRAIT, pairs, picture
from veilmeter import detail
from veilmeter.metrics.thumbnails import thumbnails
from veilmeter.portrait import FACE

LEFT, TOP, RIGHT, BOTTOM = FACE
CLEAR = PORTRAIT[TOP:BOTTOM, LEFT:RIGHT].copy()


def pooled(picture, side):
    return picture.reshape(side, 32 // side, side, 32 // side).mean(axis=(1, 3))


def gradients(picture):
    return picture[1:, 1:] - picture[:-1, :-1] + 1j * (picture[1:, :-1] - picture[:-1, 1:])


def directions(picture, side):
    gradient = gradients(pooled(picture, side))
    return np.where(abs(gradient) ** 2 > 1e-4, np.exp(2j * np.angle(gradient)), 0)


def agreement(a, b):
    squared_cosine = (1 + (a * b.conj()).real) / 2
    return np.where(squared_cosine > 0.55, squared_cosine**16, 0)


def evidence(a, b):
    """The definition in docs/detail.md, for two thumbnails as they lie."""
    total, chance = 0, comb(32, 16) / 4**16
    for side, weight in ((16, 2.25), (4, 1)):
        own, other = directions(a, side), directions(b, side)
        excess = (agreement(own, other) - chance * abs(own * other)).sum()
        total += weight * max(0, excess) / (1 - chance) / max(1, abs(own).sum())
    fine = agreement(directions(a, 32), directions(b, 32))
    part = max(
        fine[y : y + height, x : x + width].mean()
        for height, width in ((4, 32), (32, 4), (8, 16), (16, 8), (12, 12))
        for y in range(0, 33 - height, 4)
        for x in range(0, 33 - width, 4)
    )
    x, y = (pooled(each, 2).ravel() - each.mean() for each in (a, b))
    noise = np.mean(abs(gradients(b)) ** 2) / 50
    layout = (x @ y) ** 2 / (x @ x + 1e-4) / (y @ y + 1e-4 + noise)
    return total + 1.5 * part**2 + 0.6 * layout**4


def twin(a, b, down=0, across=0):
    a, b = thumbnails(np.stack([naive.grey(a), naive.grey(b)])).astype(float)
    moved = b[np.clip(np.arange(32) - down, 0, 31)][:, np.clip(np.arange(32) - across, 0, 31)]
    whole = 1 - np.exp(-evidence(a, a))
    return min(1, (1 - np.exp(-evidence(a, moved))) / whole) if whole > 0.01 else 0


@pytest.mark.parametrize("name", ["blur", "pixelate", "cartoon", "mask", "blank"])
def test_equals_its_twin(name):
    for intensity in (5, 20, 45):
        output = naive.filtered(name, CLEAR, intensity)
        assert detail(CLEAR, output) == pytest.approx(twin(CLEAR, output), abs=2e-3)


def test_a_shifted_copy_equals_its_twin_moved_back():
    shifted = np.roll(picture("photo", 128, 128, seed=2), (-12, 20), axis=(0, 1))
    original = picture("photo", 128, 128, seed=2)
    assert detail(original, shifted) == pytest.approx(twin(original, shifted, 3, -5), abs=2e-3)


@settings(max_examples=100)
@given(pairs())
def test_lies_between_its_unshifted_twin_and_one(pair):
    assert twin(*pair) - 0.01 <= detail(*pair) <= 1


@pytest.mark.parametrize("size", [(32, 32), (45, 200), (700, 333), (5, 31), (1, 1)])
def test_thumbnails_equal_opencv(size):
    grey = picture("noise", *size, colour=False)
    method = cv2.INTER_AREA if min(size) >= 32 else cv2.INTER_LINEAR
    expected = cv2.resize(np.float32(grey), (32, 32), interpolation=method)
    np.testing.assert_allclose(thumbnails(grey[None])[0], expected, atol=0.01)


def only(rows, columns=slice(None)):
    out = np.zeros_like(CLEAR)
    out[rows, columns] = CLEAR[rows, columns]
    return out


@pytest.mark.parametrize(
    "output",
    [
        255 - CLEAR,
        naive.filtered("mask", CLEAR, 90),
        CLEAR // 64 * 64,
        CLEAR[:, ::-1],
        PORTRAIT[TOP + 31 : BOTTOM + 31, LEFT - 17 : RIGHT - 17],
        PORTRAIT[TOP:BOTTOM, LEFT + 60 : RIGHT + 60],
        only(np.s_[:114]),
        only(np.s_[60:120]),
        only(np.s_[:], np.s_[96:]),
    ],
    ids=["inverted", "dark", "posterised", "mirrored", "moved", "far", "top", "eyes", "side"],
)
def test_a_recoverable_face_is_high(output):
    assert detail(CLEAR, output) > 0.8


def test_removal_is_low(rng):
    assert detail(CLEAR, np.zeros_like(CLEAR)) == detail(CLEAR, np.full_like(CLEAR, 255)) == 0
    noise = [detail(CLEAR, rng.integers(0, 256, CLEAR.shape, np.uint8)) for _ in range(20)]
    assert np.mean(noise) < 0.15


@pytest.mark.parametrize("side", [24, 96, 960])
def test_falls_with_block_size_at_any_target_size(side):
    face = cv2.resize(CLEAR, (side, side), interpolation=cv2.INTER_AREA)
    scores = [detail(face, naive.pixelate(face, side // blocks)) for blocks in (side, 12, 6, 2, 1)]
    assert scores == sorted(scores, reverse=True)
    assert (scores[0], scores[-1]) == (1, 0)
    assert scores[1] > 0.8
