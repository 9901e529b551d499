"""Fixtures for tests in a real Chromium. `tests/app/dashboard/conftest.py` makes them available."""

import asyncio
import os
import re
import shutil
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from support.serving import serving
from support.stores import FleetStore, Store

_PATIENCE_MS = 60_000  # It only ends a test that would hang.
expect.set_options(timeout=_PATIENCE_MS)


@contextmanager
def chromium():
    names = os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"
    if (program := next(filter(None, map(shutil.which, filter(None, names))), None)) is None:
        pytest.skip("no Chromium: install it, or set CHROMIUM to its path")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=["--disable-quic"]) as browser,
    ):
        yield browser


@contextmanager
def _running(loop):
    """Playwright leaves its event loop marked as running, and `asyncio.run` would fail in other tests."""
    before = asyncio._get_running_loop()
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(before)


@pytest.fixture(scope="session")
def shared_chromium():
    with chromium() as browser:
        loop = asyncio.get_running_loop()
        with _running(None):
            yield browser, loop


@pytest.fixture
def browser(shared_chromium):
    """The one Chromium of this process."""
    browser, loop = shared_chromium
    with _running(loop):
        yield browser


@pytest.fixture
def page(browser):
    """A tab with no cookies. A console error, an injected script or a request past loopback fails the test.

    Chromium logs a 4xx or 5xx reply as an error, so name those that are meant: `page.statuses.add(409)`.
    """
    with browser.new_context() as context:
        context.set_default_timeout(_PATIENCE_MS)
        page, problems = context.new_page(), []
        page.statuses = set()

        def logged(message):
            status = re.search(r"responded with a status of (\d+)", message.text)
            meant = status and int(status[1]) in page.statuses
            # A page that is still open keeps asking a server that its test has stopped.
            if message.type == "error" and not meant and "net::ERR_CONNECTION_" not in message.text:
                problems.append(message.text)

        def requested(request):
            if not re.match(r"http://127\.0\.0\.1:|file:|data:", request.url):
                problems.append(request.url)

        context.expose_function("noteProblem", lambda text: problems.append(text))
        context.add_init_script(
            "Object.defineProperty(window, 'injected', {set() { noteProblem('injected') }})"
        )
        context.on("console", logged)
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("request", requested)
        yield page
        page.evaluate("0")  # Delivers what the tab has logged so far.
        assert not problems, problems


@pytest.fixture(scope="module", params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def site(request, tmp_path_factory):
    """An empty store of each mode and its server, for a whole module: a `Served` with `.store`.

    Fill it in a module fixture of your own. A test that changes it uses an agent or a hypothesis of its own.
    """
    folder = tmp_path_factory.mktemp("site")
    fleet = request.param == "fleet"
    store = FleetStore(folder, request.getfixturevalue("services")) if fleet else Store(folder)
    with closing(store), serving(store) as server:
        server.store = store
        yield server


def update(page):
    """A live update now, without the wait for the page's timer."""
    page.evaluate("refresh()")
