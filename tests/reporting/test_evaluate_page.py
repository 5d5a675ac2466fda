import re
import sys
from base64 import b64decode
from html import unescape
from io import BytesIO
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image

from tests.browser import LAPTOP, PHONE, overflows
from tests.reporting.made_up import result, row, sweep
from veilmeter.filters import CustomFilter
from veilmeter.reporting import write_report
from veilmeter.reporting.sweep import best_trade_offs, overall_rows
from veilmeter.reporting.tables import decimal, latex
from veilmeter.results.base import Table

HOSTILE = "_</script><img src=x onerror=alert(1)> $\\frac{$ 50% & #1 \x07 顔"


def drawn(folder, rows, frames=1, info=None, **options):
    write_report([result(rows, frames, **info or {})], folder, **options)
    return (folder / "report.html").read_text(encoding="utf-8")


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", "", html.partition("<main>")[2])).split())


def pictures(html):
    found = re.findall(r"data:image/(?:png|jpeg);base64,([\w+/=]+)", html)
    return [np.array(Image.open(BytesIO(b64decode(text)))) for text in found]


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    drawn(folder, sweep("blank,blur,pixelate,cartoon,perturb"), frames=20)
    return folder


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE])
def test_the_page_is_whole_and_offline(default, open_page, viewport):
    page = open_page((default / "report.html").as_uri(), viewport)
    assert [url for url in page.requested if not url.startswith("data:")] == [page.url]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert not overflows(page)
    assert "identity not tested" in page.locator(".callout").first.inner_text().lower()
    assert "pixelate changes" in page.locator(".findings li").first.inner_text()
    assert not re.search(r"\bis safe\b", page.inner_text("main"))


def test_the_slider_shows_each_strength_and_stays_out_of_print(default, open_page):
    page = open_page((default / "report.html").as_uri())
    tile = page.locator(".slider .tile", has_text="pixelate")
    seen = {}
    for position in range(1, 11):
        page.locator(".slider input").fill(str(position))
        seen[tile.locator("b").inner_text()] = tile.locator("img").get_attribute("src")
    assert list(seen) == [f"pixelate@{intensity}" for intensity in range(10, 101, 10)]
    assert len(set(seen.values())) == 10
    block = pictures(seen["pixelate@20"])[0][:8, :8]
    assert (block == block[0, 0]).all()
    page.emulate_media(media="print")
    assert not tile.is_visible()
    assert page.locator(".patches").is_visible()


def test_every_linked_figure_exists_and_needs_no_font(default):
    links = re.findall(r'href="(figures/[^"]+)"', (default / "report.html").read_text("utf-8"))
    assert {"figures/utility-against-protection.svg", "figures/patches.pdf"} <= set(links)
    for link in links:
        content = (default / link).read_bytes()
        if link.endswith(".svg"):
            assert ElementTree.fromstring(content).tag.endswith("svg")
        else:
            assert content.startswith(b"%PDF")
            assert b"/Type3" not in content
    assert r"blur & 10 & " in (default / "figures/scores.tex").read_text("utf-8")


def test_hostile_names_stay_text(tmp_path, open_page):
    rows = [row(HOSTILE, 0.6, 0.5, 0.7, origin="protected", sequence=HOSTILE)]
    rows += sweep("blur@10,blur@90", sequence=HOSTILE)
    drawn(tmp_path, rows, info={"boxes_from": HOSTILE, "partners": {HOSTILE: {HOSTILE: HOSTILE}}})
    page = open_page((tmp_path / "report.html").as_uri(), PHONE)
    assert page.locator("img[src=x]").count() == 0
    assert "<img src=x onerror=alert(1)>" in page.inner_text("h1")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert not overflows(page)
    legend = ElementTree.parse(tmp_path / "figures/protection-by-intensity.svg").getroot()
    assert "_</script>" in "".join(legend.itertext())


def test_latex_escapes_every_special_character():
    source = latex(Table(["a_b", "n"], [["[x] 5% & $#{}~^\\\n", "\N{MINUS SIGN}1"]], "T"), "t")
    assert r"a\_b & n \\" in source
    assert (
        r"{[}x{]} 5\% \& \$\#\{\}\textasciitilde{}\textasciicircum{}\textbackslash{}  & $-$1 \\"
        in source
    )
    assert "{tabular}{lr}" in source


def test_a_tiny_negative_is_plain_zero():
    assert decimal(-0.001, (-0.5, 0.004)) == "0.00 [\N{MINUS SIGN}0.50, 0.00]"


def test_one_setting_without_intervals(tmp_path):
    text = words(drawn(tmp_path, sweep("blur=9", intervals=False)))
    assert "blur scores P = 0.22" in text
    assert "no intervals" in text
    assert (tmp_path / "figures/detail-by-setting.svg").exists()


def test_sizes_and_shares_get_their_own_axes(tmp_path):
    text = words(drawn(tmp_path, sweep("pixelate=10%:20%:10%,gaussian=3:5,mask=0.9,blank")))
    names = {path.stem for path in (tmp_path / "figures").glob("utility-by-*.svg")}
    assert {"utility-by-share", "utility-by-size", "utility-by-setting"} <= names
    assert "pixelate=20% P" in text
    assert "mask=0.9 P" in text


def test_thermal_and_a_high_p_come_with_warnings(tmp_path):
    rows = [row("thermal", 0.9, 0.3, 0.1, origin="thermal"), row("dim", 0.97, 0.2, 0.95)]
    text = words(drawn(tmp_path, rows, info={"partners": {"thermal": {"frame_offset": 3}}}))
    assert "A high P does not make thermal footage private" in text
    assert "P is high where detail survives. dim scores P = 0.97" in text
    assert "frame offset: 3" in text
    assert "thermal" not in (tmp_path / "figures/trade-offs.tex").read_text("utf-8")


def test_thermal_is_one_finding_with_u_before_and_after_refining(tmp_path):
    rows = [row("thermal", 0.9, 0.3, 0.1, origin="thermal")]
    rows += [row("thermal-refined", 0.9, 0.2, 0.1, origin="thermal")]
    text = words(drawn(tmp_path, rows))
    assert text.count("It scores P = 0.90") == 1
    assert "Its U is 0.30, and 0.20 with the alignment refined" in text


def test_every_report_warns_of_thermal_footage_and_of_a_detail_that_attackers_use(tmp_path):
    text = words(drawn(tmp_path, [row("blocks", 0.3, 0.3, 0.3)]))  # The worst box has D = 0.45.
    assert "a high P does not make thermal footage private" in text
    assert "blocks leaves some target with much of its detail" in text


@pytest.mark.parametrize("shared", [["a"], []])
def test_what_only_some_sequences_have_is_in_no_average(tmp_path, shared):
    rows = [row(name, 0.2, 0.4, 0.2, sequence=each) for name in shared for each in ("one", "two")]
    rows += [row("tool", 0.9, 0.9, 0.1, sequence="one", origin="protected")]
    rows += [row("thermal", 0.8, 0.1, 0.1, sequence="two", origin="thermal")]
    text = words(drawn(tmp_path, rows))
    assert [each.filter for each in overall_rows(result(rows))] == shared
    assert "The averages leave out tool and thermal" in text
    assert "It scores P = 0.80" in text
    assert "tool" not in (tmp_path / "figures/scores.tex").read_text("utf-8")
    assert "0.90 / 0.90" in (tmp_path / "figures/sequences.tex").read_text("utf-8")


def test_several_sequences_average_all_but_the_worst_detail(tmp_path):
    rows = [row("a", 0.2, 0.4, 0.2, sequence="one"), row("a", 0.4, 0.8, 0.6, sequence="two")]
    (overall,) = overall_rows(result(rows))
    assert (overall.protection, overall.utility) == pytest.approx((0.3, 0.6))
    assert overall.detail_max == rows[1].detail_max
    drawn(tmp_path, rows)
    assert r"cumulative & 0.30 / 0.60 \\" in (tmp_path / "figures/sequences.tex").read_text("utf-8")


def test_best_trade_offs_equal_the_definition(rng):
    rows = [row(f"f{n}", *rng.random(3)) for n in range(80)]
    unbeaten = {
        a.filter
        for a in rows
        if not any(b.protection > a.protection and b.utility > a.utility for b in rows)
    }
    assert {r.filter for r in best_trade_offs(rows, lambda r: r.protection)} == unbeaten


def test_a_stored_name_is_never_imported(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("def run(region): return region")
    monkeypatch.syspath_prepend(tmp_path)
    rows = [row("planted:run", 0.1, 0.1, 0.1), *sweep("blur@5"), *sweep("pixelate@5")]
    rows[1].setting = "blur@5,planted:run"
    assert "No preview of planted:run and blur:" in words(drawn(tmp_path, rows))
    assert "planted" not in sys.modules


def test_patches_and_own_filters_are_shown_only_when_given(tmp_path, rng):
    def refuse(region):
        raise ValueError("no face here")

    patch = rng.integers(0, 256, (30, 20), np.uint8)
    filters = {"flip": CustomFilter(lambda r: r[::-1], name="flip"), "refuse": CustomFilter(refuse)}
    rows = [row("flip", 0, 0.1, 0.1), row("refuse", 0, 0.1, 0.1), *sweep("perturb")]
    html = drawn(tmp_path, rows, patches=[patch], filters=filters)
    assert [picture.tolist() for picture in pictures(html)] == [
        patch.tolist(),
        patch[::-1].tolist(),
    ]
    assert "No preview of refuse and perturb" in words(html)
    assert "come from the footage" in words(html)


def test_the_same_bytes_whatever_the_users_matplotlib_style(tmp_path):
    first = drawn(tmp_path, sweep("blank"))
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert drawn(tmp_path, sweep("blank")) == first
        assert matplotlib.rcParams["font.size"] == 30
