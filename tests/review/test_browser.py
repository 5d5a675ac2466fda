"""Whole jobs in the editor, in Chromium. What reached the disk is checked apart from the page."""

import json
import re
from contextlib import ExitStack

import av
import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser import chromium, open_page, overflows  # noqa: F401
from tests.review.footage import (
    FRAMES,
    GREEN,
    RED,
    SIDE,
    WIDTH,
    boxes,
    detector,
    picture,
    place,
    write_video,
)
from veilmeter import Boxes
from veilmeter.api.review import reviewing

NARROWEST = {"width": 1024, "height": 700}
MARKUP = '<img src=x onerror="alert(1)"> & Zoë'
#: A first audit compiles its kernels.
expect.set_options(timeout=120_000)


@pytest.fixture
def review(tmp_path, open_page):  # noqa: F811
    """Starts a review of the made-up video, and opens its page."""
    with ExitStack() as servers:

        def start(source=None, out="targets.json", **options):
            source = source or write_video(tmp_path / "in.mp4")
            link = servers.enter_context(reviewing(source, tmp_path / out, jobs=1, **options))
            page = open_page(link, NARROWEST)
            expect(button(page, "As published")).to_be_enabled()
            expect(page.locator("#sheet")).to_be_visible()
            page.link, page.stop_server = link, servers.close
            return page

        yield start


def finds(scores):
    """The made-up detector, blind to the specks that encoding leaves behind a moving thing."""
    return lambda image: detector(scores)(cv2.medianBlur(image, 5))


def button(page, name):
    return page.get_by_role("button", name=name)


def row(page, track):
    return page.locator(f"#tracks [data-track='{track}'] .name")


def press(page, *keys):
    """Press each key, and wait for what it changed to be saved."""
    for key in keys:
        page.keyboard.press(key)
        saved(page)


def saved(page):
    expect(page.locator("#saving")).to_have_text("All saved")
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")


def go_to(page, frame):
    page.keyboard.type(f"g{frame}\n")
    expect(page.locator("#sheet")).to_have_attribute("data-frame", str(frame))


def drag(page, box):
    """Drag from one corner of a box, in the frame's pixels, to the other."""
    sheet = page.locator("#sheet").bounding_box()
    left, top, width, height = np.array(box) * sheet["width"] / WIDTH
    page.mouse.move(sheet["x"] + left, sheet["y"] + top)
    page.mouse.down()
    page.mouse.move(sheet["x"] + left + width, sheet["y"] + top + height, steps=3)
    page.mouse.up()
    saved(page)


def stored(tmp_path):
    return json.loads((tmp_path / "targets.json").read_text(encoding="utf-8"))


def spans(tmp_path):
    return sorted((t["boxes"][0][0], t["boxes"][-1][0]) for t in stored(tmp_path)["tracks"])


def shown(tmp_path, colour):
    """The frames of the published video in which this thing is as it was."""

    def is_there(number, frame):
        left, top, *_ = place(colour, number)
        change = cv2.absdiff(frame.to_ndarray(format="rgb24"), picture(number))
        return change[top : top + SIDE, left : left + SIDE].mean() < 12

    with av.open(tmp_path / "in-covered.mp4") as video:
        return [n for n, frame in enumerate(video.decode(video=0)) if is_there(n, frame)]


def test_keep_a_presenter_add_a_plate_and_pass(review, tmp_path):
    page = review(detector=finds({RED: 0.95}), find="faces")
    page.locator("#tracks .strip.loaded").click()
    button(page, "Keep visible…").click()
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.locator("#tracks .visible small")).to_have_text(f"Visible: {MARKUP}")
    go_to(page, 12)
    button(page, "Plate").click()
    drag(page, place(GREEN, 12))
    page.locator("#reviewer").fill("A. Reviewer")
    button(page, "Apply and audit").click()

    expect(page.locator("#verdict-title")).to_have_text(re.compile("Audit |Not"))
    assert page.inner_text("#verdict-title") == "Audit passed", page.inner_text("#verdict")
    expect(page.locator("#verdict")).to_contain_text("Pass for faces")
    assert (shown(tmp_path, RED), shown(tmp_path, GREEN)) == (list(range(FRAMES)), [])
    assert [track["kind"] for track in stored(tmp_path)["tracks"]] == ["faces", "plates"]
    with page.expect_popup() as report:
        page.get_by_role("link", name="Open the report").click()
    expect(report.value.locator("body")).to_contain_text(MARKUP)
    expect(report.value.locator("body")).to_contain_text("A. Reviewer")

    press(page, "]")
    expect(page.locator("#verdict-title")).to_have_text("Audit out of date")
    assert not overflows(page)
    assert all(url.startswith(page.link) for url in page.requested)


def test_a_failed_audit_comes_back_as_a_question(review, tmp_path):
    scores = {RED: 0.95}
    page = review(detector=finds(scores), find="faces")
    scores[GREEN] = 0.95  # The audit sees what the search has missed.
    press(page, "Control+Enter")
    expect(page.locator("#verdict-title")).to_have_text("Audit failed")
    expect(page.locator("#item-title")).to_have_text("Exposed")
    expect(page.locator(".box.questioned")).to_be_visible()
    press(page, "c", "Control+Enter")
    expect(page.locator("#replaced")).to_contain_text("in-covered.mp4 exists")
    press(page, "Enter")
    expect(page.locator("#verdict-title")).to_have_text("Audit passed")
    assert shown(tmp_path, RED) == shown(tmp_path, GREEN) == []


def test_boxes_are_only_ever_drawn_on_their_own_frame(review):
    page = review(boxes=boxes(RED))
    # After each change of the page: where the canvas has the red thing, and where its box is.
    page.evaluate("""() => {
        window.seen = [];
        const [canvas, boxes] = ["canvas", "boxes"].map((id) => document.getElementById(id));
        new MutationObserver(() => {
            const line = canvas.getContext("2d").getImageData(0, 36, canvas.width, 1).data;
            const red = line.findIndex((v, at) => at % 4 === 0 && v - line[at + 2] > 75) / 4;
            const box = parseFloat(boxes.firstChild.style.left) * canvas.width / 100;
            seen.push([Number(canvas.parentNode.dataset.frame), red, box]);
        }).observe(boxes, { childList: true });
    }""")
    page.keyboard.press("Space")
    expect(page.locator("#sheet")).to_have_attribute("data-frame", str(FRAMES - 1))
    assert {frame for frame, *_ in page.evaluate("seen")} >= set(range(1, FRAMES))
    for key in ["Home", *["ArrowRight"] * 9, "Shift+ArrowRight", "ArrowLeft"]:
        page.keyboard.press(key)
    expect(page.locator("#frame")).to_have_value("18")
    for frame, red, box in page.evaluate("seen"):
        assert (red, box) == pytest.approx([place(RED, frame)[0]] * 2, abs=1)

    shades_of_blue = """() => {
        const canvas = document.getElementById("canvas").getContext("2d");
        const blues = canvas.getImageData(76, 22, 28, 28).data.filter((_, at) => at % 4 === 2);
        return new Set(blues.map((value) => value >> 4)).size;
    }"""
    before = page.evaluate(shades_of_blue)
    press(page, "p")
    expect(page.locator("#sheet")).to_have_class("published")
    assert page.evaluate(shades_of_blue) < before


def test_tracks_are_edited_by_keys_alone(review, tmp_path):
    page = review(boxes=[boxes(RED), boxes(GREEN)])
    press(page, "ArrowDown")
    go_to(page, 10)
    press(page, "s")
    assert spans(tmp_path) == [(0, 9), (0, 29), (10, 29)]

    # The other half is offered, and stays covered since it is not ticked.
    press(page, "v")
    expect(page.locator("#alike label").first).to_contain_text("Face 1")
    press(page, "Enter")
    expect(page.locator("#tracks .visible")).to_have_count(1)
    press(page, "h", "ArrowUp", "Delete", "Control+a", "m")
    assert spans(tmp_path) == [(0, 29)]
    assert not stored(tmp_path)["tracks"][0].get("visible")

    press(page, "]", "e", "ArrowRight", "Shift+ArrowDown", "Enter")
    moved = stored(tmp_path)["tracks"][0]["boxes"][10][:5]
    assert moved == pytest.approx([10, 50 - 2.4 + 1.2, 20 - 2.4, 36.8, 36.8 + 1.2])
    go_to(page, 20)
    press(page, "o", "4", "b", "Enter")
    assert (spans(tmp_path), stored(tmp_path)["zones"]) == ([(0, 20)], [[108, 68, 24, 24]])
    press(page, "z", "Delete", "Control+z", "Control+z", "Control+z", "Control+Shift+z")
    assert (spans(tmp_path), stored(tmp_path)["zones"]) == ([(0, 20)], [])

    press(page, "?")
    expect(page.locator("#help")).to_contain_text("Merge into one track")


def test_a_box_is_picked_moved_and_resized_with_the_pointer(review, tmp_path):
    page = review(boxes=boxes(RED))
    go_to(page, 10)
    drag(page, [60, 30, 0, 0])
    expect(page.locator("#selection")).to_have_text("Face 1")
    drag(page, [60, 30, 10, 5])
    expect(page.locator(".box.selected")).to_have_attribute("style", re.compile(r"left: 2(5|4\.9)"))
    # Magnified, from the handle outside its lower right corner.
    press(page, "l")
    drag(page, [92.5, 57.5, 6, -8])
    assert stored(tmp_path)["tracks"][0]["boxes"][10][1:5] == pytest.approx(
        [60, 25, 38, 24], abs=0.5
    )


def test_a_reload_and_a_second_tab_keep_in_step(review, open_page, tmp_path):  # noqa: F811
    page = review(detector=finds({RED: 0.6, GREEN: 0.65}), find="faces")
    other = open_page(page.link)
    expect(other.locator("#queue-title")).to_have_text("To check (2)")
    page.keyboard.type(f"n{MARKUP}\n")
    press(page, "f", "x")
    expect(other.locator("#queue-title")).to_have_text("To check (0)")
    expect(other.locator("#tracks .track")).to_have_count(1)

    go_to(page, 7)
    expect(page).to_have_url(re.compile("frame=7"))
    page.reload()
    expect(page.locator("#frame")).to_have_value("7")
    button(page, "Settled").click()
    expect(page.locator("#decisions")).to_contain_text(MARKUP)

    # A tab that has not seen the other's edit is refused, and says so.
    held = []
    other.route("**/edits", lambda route: held.append(route))
    with other.expect_request("**/edits"):
        other.keyboard.press("ArrowDown")
        other.keyboard.press("Delete")
    press(page, "ArrowDown", "]")
    expect(other.locator("#saving")).to_have_text("Saving…")
    held[0].continue_()
    expect(other.locator("#refused")).to_contain_text("Not done: delete Face")
    assert len(spans(tmp_path)) == 1


def test_no_edit_is_lost_or_doubled_when_the_connection_fails(review, tmp_path):
    page = review(boxes=boxes(RED))

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/edits", lose_the_answer)
    with page.expect_event("requestfailed"):
        for key in ("ArrowDown", "]", "]"):
            page.keyboard.press(key)
    page.reload()
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("#tracks .track")).to_have_count(1)
    saved(page)
    assert stored(tmp_path)["tracks"][0]["boxes"][0][3] == pytest.approx(SIDE * 1.15**2)

    page.route("**/edits", lambda route: route.abort())
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Delete")
    page.stop_server()
    expect(page.locator("#gone")).to_contain_text("Not saved yet: delete Face 1")
    expect(page.locator("#saving")).to_have_text("1 change not saved")
    expect(button(page, "Apply and audit")).to_be_disabled()


def test_a_folder_of_stills(review, tmp_path):
    (tmp_path / "in").mkdir()
    for name, colours in (("a & <b>.png", [RED]), ("missed.png", [GREEN]), ("none.png", [])):
        cv2.imwrite(tmp_path / "in" / name, picture(0, colours)[..., ::-1])
    page = review(tmp_path / "in", "targets", detector=finds({RED: 0.95}), find="faces")
    expect(button(page, "Apply and audit")).to_be_enabled()
    expect(page.locator("#file option").first).to_have_text("1/3 a & <b>.png · 1 target")
    expect(page.locator("#transport")).to_be_hidden()
    press(page, "PageDown")
    expect(page.locator("#no-tracks")).to_contain_text("There are no tracks")
    expect(page.locator("#sheet")).to_be_visible()
    drag(page, place(GREEN, 0))
    press(page, "Control+Enter")
    expect(page.locator("#empty-files")).to_contain_text("nothing to cover in none.png")
    page.check("#allow-empty")
    button(page, "Go ahead").click()
    expect(page.locator("#verdict-title")).to_have_text("Audit passed")
    assert len(list((tmp_path / "in-covered").glob("*.png"))) == 3


def test_an_unreadable_file_says_why(review, tmp_path):
    (tmp_path / "in").mkdir()
    cv2.imwrite(tmp_path / "in/a.png", picture(0))
    (tmp_path / "in/broken.jpg").write_text("no picture")
    page = review(tmp_path / "in", "targets", detector=finds({GREEN: 0.95}), find="faces")
    press(page, "PageDown")
    expect(page.locator("#failure")).to_contain_text("broken.jpg")
    expect(page.locator("#gone")).to_be_hidden()
    press(page, "PageUp")
    expect(page.locator("#tracks .track")).to_have_count(1)
    expect(page.locator("#failure")).to_be_hidden()


def test_only_the_rows_on_screen_exist(review):
    tracks = np.arange(2000)
    corners = np.c_[tracks % 20 * 11, tracks // 20 % 10 * 15]
    page = review(boxes=Boxes.of(tracks // 200, np.c_[corners, [[4, 4]] * 2000], tracks))
    expect(page.locator("#tracks .track").first).to_have_attribute("aria-setsize", "2000")
    page.locator("#tracks").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    row(page, 1999).click()
    expect(page.locator("[data-track='1999'] .strip.loaded")).to_be_visible()
    expect(page.locator("#frame")).to_have_value("9")
    assert page.locator("[role=option]").count() < 30
    assert sum("/strip" in url for url in page.requested) < 30
