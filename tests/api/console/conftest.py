import pytest
from playwright.sync_api import expect, sync_playwright

from tests.api.console.support import CHROMIUM, DESKTOP, explore, sign_in
from tests.api.console.zoo import zoo
from tests.features.calls.support import Teller
from tests.servers import Server

_HASTY = """
@prefix doxa: <urn:doxa:vocab:> .
<https://dev.example.org/requires> doxa:maxAge 0 .
"""


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """`--demo` once Scout has explored it. A requirement is stale as soon as it is sensed,
    and a call is unknown as soon as it is held."""
    pack = tmp_path_factory.mktemp("hasty")
    (pack / "ages.ttl").write_text(_HASTY)
    settings = {"readers": 1, "console_rows": 300, "hold_timeout": 1e-6}
    with Server(None, "--demo", "--ontology", pack, **settings) as server:
        explore(server, "scout")
        yield server


@pytest.fixture(scope="session")
def shared_zoo():
    """For tests that leave its loaded data as it is."""
    with zoo(console_page=20, console_kept=100_000) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    """Playwright occupies the thread's event loop, so it must not outlast a module."""
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def _tab(browser, demo):
    return browser.new_context(base_url=demo.url).new_page()


@pytest.fixture
def page(_tab):
    """A tab, signed out. A script's error or a breach of the content policy fails the test."""
    faults = []

    def note(message):
        if "Content Security Policy" in str(message) or isinstance(message, Exception):
            faults.append(str(message))

    _tab.context.clear_cookies()
    _tab.set_viewport_size(DESKTOP)
    for event in ("console", "pageerror"):
        _tab.on(event, note)
    yield _tab
    for event in ("console", "pageerror"):
        _tab.remove_listener(event, note)
    assert not faults


@pytest.fixture
def ann(demo):
    return demo.client("ann")


@pytest.fixture
def scout(demo):
    return Teller(demo.client("scout"))


@pytest.fixture
def admin(page):
    """The tab, signed in as Ann."""
    sign_in(page, "ann")
    return page
