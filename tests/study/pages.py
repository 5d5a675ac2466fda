"""Steps of a scripted rater in Chromium."""

import json
import os
from pathlib import Path

from playwright.sync_api import expect

from tests.browser import overflows

SMALL_PHONE = {"width": 390, "height": 720}
WATCHED = "document.querySelector('video')?.ended"


def photograph(page, name):
    """Set VEILMETER_SCREENSHOTS to a folder, to look at the pages."""
    assert not overflows(page)
    assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    if folder := os.environ.get("VEILMETER_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}-{page.viewport_size['width']}.png"))


def start(page, server):
    page.get_by_label("Semi-skilled").check()
    photograph(page, "welcome")
    page.get_by_role("button", name="Start").click()
    assert page.locator("video").count() == 0, "started without consent"
    page.get_by_label("agree").check()
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".practice")).to_be_visible()
    return json.loads(server.sql("SELECT plan FROM raters ORDER BY number DESC")[0][0])


def wait_for(page, plan, number):
    expect(page.locator("#step")).to_have_text(f"{number + 1} / {len(plan)}")
    ready = "[...document.images].every(image => image.naturalWidth)"
    page.wait_for_function(f"() => {ready if plan[number]['kind'] == 'recognition' else WATCHED}")
    photograph(page, plan[number]["kind"])


def hidden_controls(page):
    """The controls that a tap in their middle would miss, without scrolling."""
    return page.evaluate(
        """() => [...document.querySelectorAll("main input, main button")].filter((control) => {
            const { x, y, width, height } = control.getBoundingClientRect();
            return document.elementFromPoint(x + width / 2, y + height / 2) !== control;
        }).map((control) => control.outerHTML)"""
    )


def last_answers(server, trial):
    """What the newest rater gave in this trial."""
    newest = "rater = (SELECT max(number) FROM raters)"
    rows = server.sql(
        f"SELECT answer FROM votes WHERE {newest} AND trial = ? ORDER BY position", trial
    )
    return [answer for (answer,) in rows]
