"""Chromium for tests: import `chromium` and `open_page` into a conftest.py."""

import os
import shutil

import pytest

LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 375, "height": 740}


@pytest.fixture(scope="module")
def chromium():
    """The system's Chromium, for one module: Playwright keeps an event loop running meanwhile."""
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = next(found, None)
    if program is None:
        # A skip must not pass for a test where the browser is expected.
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Open a URL in a fresh profile. `page.requested` lists URLs; a script error fails the test."""
    contexts, errors = [], []

    def call(url, viewport=LAPTOP):
        contexts.append(chromium.new_context(viewport=viewport))
        page = contexts[-1].new_page()
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        return page

    yield call
    for context in contexts:
        context.close()
    assert not errors


def overflows(page):
    """Whether the page must be scrolled sideways."""
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
