import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.pictures import picture
from veilmeter import CustomFilter, InputError
from veilmeter.filters import parse_setting, parse_settings

REGION = picture("photo", 40, 30)


def texts(*arguments):
    return " ".join(map(str, parse_settings(*arguments)))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("blank,blur", "blank blur@5 blur@50 blur@95"),
        ("Blur = 7; MASK=.9 ,", "blur=7 mask=0.9"),
        ("pixelate=5%:15%:5%", "pixelate=5% pixelate=10% pixelate=15%"),
        ("pixelate=12.5%", "pixelate=12.5%"),
        ("mask=0.1:0.3", "mask=0.1 mask=0.2 mask=0.3"),
        ("mask=90%", "mask=0.9"),
        ("gaussian=3:7", "gaussian=3 gaussian=5 gaussian=7"),
        ("cartoon@98:100,cartoon@99", "cartoon@98 cartoon@99 cartoon@100"),
    ],
)
def test_text_parses_and_parses_back(given, expected):
    assert texts(given, "5:95:45") == expected
    assert texts(expected) == expected


@pytest.mark.parametrize("intensity", ["10,20", [10, 20], range(10, 21, 10), np.array([10, 20])])
def test_intensity_forms(intensity):
    assert texts("blur", intensity) == "blur@10 blur@20"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("blurr", "Did you mean 'blur'"),
        ("blur=0", "from 1 to 4096"),
        ("blur=2.5", "in steps of 1"),
        ("blur=nan", "must be a number"),
        ("blur=", "must be a number"),
        ("blur=9:3", "backwards"),
        ("blur@101", "from 1 to 100"),
        ("pixelate=150%", "to 100"),
        ("mask=90", "opacity"),
        ("gaussian=4", "odd size"),
        ("cartoon=5", "cartoon@50"),
        ("blank@5", "no intensity"),
        ("", "from 1 to"),
        ("blur=0.01%:100%:0.01%", "from 1 to 5000"),
        ("no_such_module:f", "cannot load"),
    ],
)
def test_bad_text(given, message):
    with pytest.raises(InputError, match=message):
        parse_settings(given)


def test_one_setting_needs_a_strength():
    with pytest.raises(InputError, match="pixelate=25%"):
        parse_setting("pixelate")
    with pytest.raises(InputError, match="names 2 settings"):
        parse_setting("blank,blur=3")


def test_sizes_from_intensities_and_shares():
    assert [s.native_size for s in parse_settings("blur", [1, 3, 4, 100])] == [1, 1, 2, 40]
    assert [s.native_size for s in parse_settings("gaussian,mask", 50)] == [21, 0.5]
    assert [parse_setting("pixelate=25%").strength(side) for side in (1, 10, 400)] == [1, 3, 100]
    assert parse_setting("gaussian=10%").strength(100) == 11


def test_own_filter_gets_a_copy_and_what_it_asks_for():
    seen = []

    def vandal(region, level, *, frame, run_seed):
        seen.append((level, frame, run_seed))
        region[:] = level
        return region

    region = REGION.copy()
    assert (parse_settings(vandal, 7)[0].apply(region, frame=3, seed=9) == 7).all()
    assert seen == [(7, 3, 9)]
    np.testing.assert_array_equal(region, REGION)


def test_own_filter_without_intensity():
    assert texts(CustomFilter(lambda region, track: region, name="model")) == "model"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda r, i: r[1:], r"returned a uint8 array of shape \(39, 30, 3\)"),
        (lambda r, i: r / 2, "returned a float64"),
        (lambda r, i: None, "returned a NoneType"),
        (lambda r, i: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_own_filter_is_checked(function, message):
    with pytest.raises(InputError, match=message):
        parse_settings(function, 1)[0].apply(REGION)


def test_two_own_filters_need_two_names():
    with pytest.raises(InputError, match="two filters are named"):
        parse_settings([lambda r, i: r, lambda r, i: 255 - r])


def test_own_filter_never_passes_for_a_built_in():
    def blur(region, intensity):
        return region

    assert texts(["blur", blur], 5) == "blur@5 own-blur@5"


def test_single_thread():
    threads = set()
    own = CustomFilter(lambda r: threads.add(threading.get_ident()) or r, single_thread=True)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(parse_setting(own).apply, [REGION] * 50))
    assert len(threads) == 1


def test_own_filter_by_module_and_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "my_filters.py").write_text("def invert(region, intensity): return 255 - region")
    info = tmp_path / "mine-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1")
    (info / "entry_points.txt").write_text("[veilmeter.filters]\nnegative = my_filters:invert")
    monkeypatch.syspath_prepend(tmp_path)
    for text in ("my_filters:invert@5", "negative@5"):
        assert str(parse_setting(text)) == text
        np.testing.assert_array_equal(parse_setting(text).apply(REGION), 255 - REGION)
