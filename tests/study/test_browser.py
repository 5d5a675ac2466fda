"""A whole study in Chromium. Every vote here is scripted."""

import csv
import json

from playwright.sync_api import expect

from tests.browser import PHONE, overflows
from tests.study.pages import (
    SMALL_PHONE,
    hidden_controls,
    last_answers,
    photograph,
    start,
    wait_for,
)
from tests.study.panel import OPINIONS, Server, scripted_answer

TYPED = '=1+1 <img src=x onerror="alert(1)">, "quoted"\nnext line'


def test_a_whole_study_by_keyboard_then_its_report(study, open_page, cli):
    with Server(study) as server:
        page = open_page(server.link + "?PROLIFIC_PID=%3Db%3Cb%3E")
        plan = start(page, server)
        for number, trial in enumerate(plan):
            if number == 2:  # A closed tab, and another browser.
                wait_for(page, plan, number)
                link, requested = page.url, page.requested
                page.close()
                page = open_page(link)
            wait_for(page, plan, number)
            (answers,) = scripted_answer(trial).values()
            page.keyboard.type("".join(map(str, answers)))
            page.keyboard.press("Enter")
        ((code,),) = server.sql("SELECT code FROM raters")
        expect(page.locator(".code")).to_have_text(code)
        page.locator("textarea").fill(TYPED)
        page.get_by_role("button", name="Send").click()
        expect(page.locator(".hint")).to_have_text("Sent.")
        photograph(page, "finished")
        # Chromium's own video controls load their icons as data.
        assert all(url.startswith((server.link, "data:")) for url in requested + page.requested)
        printed = cli("study", "results", study, "--json")
    result = json.loads(printed.stdout)
    assert result["scripted"]
    assert {(row["filter"], row["mos"]) for row in result["summary"]} == set(OPINIONS.items())
    with (study / "results/raters.csv").open(newline="", encoding="utf-8") as file:
        (rater,) = csv.DictReader(file)
    assert (rater["participant"], rater["comment"]) == ("'=b<b>", f"'{TYPED}")
    assert (rater["skill"], rater["completion_code"]) == ("semi-skilled", code)
    report = open_page((study / "results/report.html").as_uri(), PHONE)
    assert "No person cast these votes" in report.inner_text(".callout")
    assert "onerror" not in report.content() + printed.stdout
    assert not overflows(report)


def test_on_a_phone_with_edited_questions_and_a_lost_connection(study, open_page):
    file = study / "questions.toml"
    edited = file.read_text("utf-8").replace("ask = false", "ask = true")
    edited = edited.replace('code = ""', 'code = "C0DE"').replace("How well is", "<i>Is</i>")
    file.write_text(edited, "utf-8")
    with Server(study) as server:
        page = open_page(server.link, PHONE)
        expect(page.locator("h1")).to_have_text("<i>Is</i> privacy protected?")
        assert b"C0DE" not in server.request("resume", {})[2]
        plan = start(page, server)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == (
            "rgb(130, 130, 130)"
        )
        for number, trial in enumerate(plan):
            if number == 1:
                expect(page.locator("#step")).to_have_text(f"2 / {len(plan)}")
                page.reload()
            wait_for(page, plan, number)
            if trial["kind"] == "recognition":
                page.get_by_label("Cannot tell").click()
            for row in page.locator(".row").all():
                row.get_by_label("4").click()
            if number == 0:
                page.context.set_offline(True)
                page.get_by_role("button", name="Next").click()
                expect(page.locator("#notice")).to_contain_text("cannot be reached")
                page.context.set_offline(False)
            else:
                page.get_by_role("button", name="Next").click()
        expect(page.locator(".code")).to_have_text("C0DE")
        stored = server.sql("SELECT question, answer, count(*) FROM votes GROUP BY 1, 2")
        assert stored == [("intelligibility", 4, 15), ("privacy", 4, 15), ("recognition", 0, 6)]


def test_a_clip_must_be_watched_and_rated_and_can_be_replayed(server, open_page):
    page = open_page(server.link)
    plan = start(page, server)
    page.evaluate("document.querySelector('video').pause()")
    page.keyboard.type("12")
    page.keyboard.press("Enter")
    expect(page.locator(".hint")).to_contain_text("Watch the video")
    page.keyboard.press("r")
    wait_for(page, plan, 0)
    page.keyboard.press("Enter")
    expect(page.locator(".hint")).to_contain_text("Answer every row")
    assert server.sql("SELECT * FROM votes") == []


def test_typing_goes_on_from_a_click_and_enter_goes_on_after_a_replay(server, open_page):
    page = open_page(server.link)
    plan = start(page, server)
    for number, (clicked, scores) in enumerate([("A", [5, 1, 2]), ("B", [2, 5, 1])]):
        wait_for(page, plan, number)
        page.get_by_role("radiogroup", name=clicked).get_by_label("5").click()
        page.keyboard.type("1")
        page.get_by_role("button", name="Play again").click()
        page.keyboard.type("2")
        page.get_by_role("button", name="Play again").press("Enter")
        page.keyboard.press("Enter")
        expect(page.locator("#step")).to_contain_text(f"{number + 2} /")
        assert last_answers(server, number) == scores


def test_one_run_for_each_id_and_a_change_of_participant_asks_first(server, open_page):
    page = open_page(server.link + "?PROLIFIC_PID=p7", SMALL_PHONE)
    start(page, server)
    code = server.finish(server.join(participant="p7"))["code"]
    expect(open_page(server.link + "?prolific_pid=p7").locator(".code")).to_have_text(code)
    for query in "?prolific_pid=", "":
        page.goto(server.link + query)
        expect(page.locator(".code")).to_have_text(code)
    page.locator("#another").click()
    expect(page.get_by_role("dialog")).to_contain_text(code)
    photograph(page, "another")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()
    for _when in "finished", "midway":
        page.locator("#another").click()
        page.get_by_role("dialog").get_by_role("button", name="another participant").click()
        start(page, server)
    newest = server.sql("SELECT participant FROM raters ORDER BY number DESC LIMIT 3")
    assert newest == [(None,), (None,), ("p7",)]


def test_the_clip_fills_the_screen_and_leaves_the_controls_free(server, open_page):
    page = open_page(server.link)
    wait_for(page, start(page, server), 0)
    for width, height, least in (390, 720, 370), (768, 1024, 730), (1024, 768, 630):
        page.set_viewport_size({"width": width, "height": height})
        photograph(page, "practice")
        assert page.locator("video").bounding_box()["width"] > least
        assert hidden_controls(page) == []


def test_raters_with_an_unfilled_placeholder_stay_apart(server, open_page):
    before = len(server.sql("SELECT * FROM raters"))
    for query in ["PROLIFIC_PID={{%PROLIFIC_PID%}}", "participant=ID"] * 2:
        start(open_page(f"{server.link}?{query}"), server)
    assert server.sql("SELECT participant FROM raters ORDER BY number")[before:] == [(None,)] * 4
