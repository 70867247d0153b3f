"""Headless Chromium, for the HTML reports. A missing browser fails the tests."""

from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser, Page, sync_playwright

from support.browser import MISSING, QUIET, find_chromium


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium() or pytest.fail(MISSING), args=QUIET)


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """No page may log an error or ask for a second file."""
    faults: list[str] = []
    page = browser.new_page()
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: None if request.url.endswith("/page.html") else faults.append(request.url))
    yield page
    page.close()
    assert faults == []
