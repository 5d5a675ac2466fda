"""The pages in Chromium when the server is slow or away. Every vote here is scripted."""

import json

from playwright.sync_api import expect

from tests.study.pages import (
    SMALL_PHONE,
    hidden_controls,
    last_answers,
    photograph,
    start,
    wait_for,
)
from tests.study.panel import Server


def lose_reply(route):
    route.fetch()
    route.abort()


def fill_one_scene(study):
    """Twelve people in one scene, which gives the longest line-up."""
    design = json.loads((study / "study.json").read_bytes())
    people = (design["people"] * 2)[:12]
    design["people"] = [person | {"scene": "one"} for person in people]
    (study / "study.json").write_text(json.dumps(design))


def test_a_vote_outlasts_a_stopped_server_and_a_closed_tab(study, open_page):
    fill_one_scene(study)
    with Server(study) as server:
        state = server.finish(server.join(participant="p"), until="recognition")
        plan, first = server.plan(state), state["done"]
        page = open_page(server.link + "?pid=p", SMALL_PHONE)
        wait_for(page, plan, first)
        expect(page.locator(".brief")).to_contain_text("One of the numbered pictures")
        page.get_by_role("button", name="Next").click(force=True)
        expect(page.locator(".hint")).to_contain_text("Choose an answer")
        page.get_by_role("radio", name="6").click()
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#notice")).to_contain_text("Your answer is kept")
    photograph(page, "kept")
    assert hidden_controls(page) == []
    with Server(study, server.address.port) as server:
        wait_for(page, plan, first + 1)
        expect(page.locator("#notice")).to_be_empty()
        assert last_answers(server, first) == [6]

        page.route("**/answer", lambda route: route.abort())
        page.keyboard.type("3\n")
        expect(page.locator("#notice")).to_contain_text("Your answer is kept")
        page.close()
        page = page.context.new_page()
        page.goto(server.link)
        wait_for(page, plan, first + 2)
        assert last_answers(server, first + 1) == [3]


def test_slow_and_failed_media_show_a_sign_and_load_again(server, open_page):
    for kind in "practice", "recognition":
        state = server.finish(server.join(participant=kind), until=kind)
        page, held = open_page("about:blank", SMALL_PHONE), []
        page.route("**/media/*/*/0?*", lambda route, _, held=held: held.append(route))
        page.goto(f"{server.link}?pid={kind}", wait_until="commit")
        expect(page.get_by_role("button", name="Next")).to_be_visible()
        expect(page.locator("#waiting")).to_be_visible()
        page.route("**/media/*/*/0?*", lambda route: route.abort())
        held[0].abort()
        expect(page.locator("#notice")).to_contain_text("could not be loaded")
        page.keyboard.type("111\n")
        expect(page.locator("#notice")).to_contain_text("could not be loaded")
        photograph(page, f"unloaded-{kind}")
        assert hidden_controls(page) == []
        page.unroute_all()
        wait_for(page, server.plan(state), state["done"])
        expect(page.locator("#notice")).to_be_empty()
        expect(page.locator("#waiting")).to_be_hidden()
        assert last_answers(server, state["done"]) == []
        page.keyboard.press("Enter")
        expect(page.locator("#step")).to_contain_text(f"{state['done'] + 2} /")


def test_a_clip_that_hangs_is_fetched_again(server, open_page):
    page = open_page(server.link)
    page.clock.install()
    page.route("**/media/**/0?try=0", lambda _: None)
    plan = start(page, server)
    page.clock.fast_forward("00:21")
    wait_for(page, plan, 0)
    assert any(url.endswith("try=1") for url in page.requested)


def test_a_lost_reply_counts_once_and_the_page_says_what_was_kept(server, open_page):
    before = len(server.sql("SELECT * FROM raters"))
    page, held = open_page(server.link), []
    page.route("**/join", lose_reply, times=1)
    plan = start(page, server)
    assert len(server.sql("SELECT * FROM raters")) == before + 1

    wait_for(page, plan, 0)
    page.route("**/answer", lambda route: held.append(route), times=1)
    page.keyboard.type("123\n")
    expect(page.locator("#waiting")).to_be_visible()
    page.keyboard.type("555\n")
    assert [each.input_value() for each in page.locator(":checked").all()] == ["1", "2", "3"]
    lose_reply(held[0])
    expect(page.locator("#notice")).to_contain_text("Your first answer")
    assert last_answers(server, 0) == [1, 2, 3]


def test_the_page_follows_another_tab_and_says_when_an_answer_is_refused(server, open_page):
    state = server.join(participant="tabs")
    page = open_page("about:blank")
    page.route("**/media/*/0/0?*", lambda route: route.abort())
    page.goto(server.link + "?pid=tabs")
    expect(page.locator("#notice")).to_contain_text("could not be loaded")
    server.answer(state, privacy=[1, 1, 1])
    wait_for(page, server.plan(state), 1)
    unfit = {"token": state["token"], "trial": 1, "privacy": [1]}
    page.route("**/answer", lambda route: route.continue_(post_data=unfit), times=1)
    page.keyboard.type("123\n")
    expect(page.locator("#notice")).to_contain_text("not saved. The answers do not fit")
    expect(page.locator(":checked")).to_have_count(0)
    wait_for(page, server.plan(state), 1)
    page.keyboard.type("321\n")
    wait_for(page, server.plan(state), 2)
    assert last_answers(server, 1) == [3, 2, 1]


def test_a_comment_is_called_sent_only_once_it_is_stored(server, open_page):
    token = server.finish(server.join(participant="talker"))["token"]
    page = open_page(server.link + "?pid=talker")
    page.locator("textarea").fill("one")
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".hint")).to_have_text("Sent.")
    page.route("**/comment", lambda route: route.fulfill(status=502, body="Bad gateway"))
    page.locator("textarea").fill("two")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#notice")).to_contain_text("cannot be reached")
    expect(page.locator(".hint")).to_be_empty()
    page.unroute_all()
    expect(page.locator("blockquote")).to_have_text(["one", "two"])
    assert server.sql("SELECT comment FROM raters WHERE token = ?", token) == [("one\ntwo",)]
