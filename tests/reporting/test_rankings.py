import pytest

from tests.reporting.made_up import result, sweep
from veilmeter.reporting.figures import house_style
from veilmeter.reporting.page import Page
from veilmeter.reporting.rankings import compare, draw, shared_settings
from veilmeter.results.faces import FaceSetInfo, FacesResult, FacesRow, Recognition


def faces(rank1_by_setting):
    """Invented figures: detection falls with recognition, and the risk does the opposite."""
    rows = [
        FacesRow.model_construct(
            filter=setting.replace("@", "=").partition("=")[0],
            setting=setting,
            origin="clear" if setting == "none" else "filter",
            detection=rank1,
            risk=1 - rank1,
            classical_only=True,
            recognition=[Recognition.model_construct(attacker="naive", rank1=rank1)],
        )
        for setting, rank1 in ({"none": 1} | rank1_by_setting).items()
    ]
    return FacesResult.model_construct(summary=rows, face_set=FaceSetInfo.model_construct(name="x"))


def test_an_intensity_meets_its_size_and_a_share_only_itself():
    scored = result(sweep("pixelate@50,pixelate=25%,mask@90,cartoon@5,blank"))
    tested = faces(dict.fromkeys(["pixelate=20", "pixelate=25", "pixelate=25%", "mask=0.9"], 0))
    assert [(a.setting, b.setting) for a, b in shared_settings(scored, tested)] == [
        ("pixelate@50", "pixelate=20"),
        ("pixelate=25%", "pixelate=25%"),
        ("mask@90", "mask=0.9"),
    ]


def test_the_papers_comparison_and_ours(tmp_path):
    scored = result(sweep("blur@50,pixelate@50,blank"))
    tested = faces({"blur=20": 0.8, "pixelate=20": 0.4, "blank": 0})
    tests = {(t.first, t.second): t for t in compare(shared_settings(scored, tested))}
    for key, rho, p_value in (
        (("P", "naive recognition"), -1, 1 / 6),
        (("U", "detection"), 1, 1 / 6),
        (("P", "risk"), 1, 1),
    ):
        assert (tests[key].rho, tests[key].p_value) == pytest.approx((rho, p_value))
    page = Page(tmp_path)
    with house_style():
        draw(scored, tested, page)
    html = "".join(page.blocks)
    assert "P and naive recognition fully agree on the order of the 3 filters, but that may" in html
    assert "P and risk (classical only) do not agree" in html


def test_runs_with_nothing_in_common_say_what_to_do(tmp_path):
    page = Page(tmp_path)
    draw(result(sweep("blur@50")), faces({"mask=0.9": 0.5}), page)
    assert "the same --filters" in "".join(page.blocks)
