"""The table in real browsers. The page's pauses take no time, or last until a test ends them."""

import contextlib
import os
import shutil

import pytest
from firefox import firefox_tab
from playwright.sync_api import expect, sync_playwright
from serving import served

from tablanette_play.catalog import DEFAULT_JUDGE, AgentCatalog

CHROMIUMS = ("chromium", "chromium-browser", "google-chrome")
FIREFOXES = ("firefox-esr", "firefox")
# Playwright itself turns off background networking, updates and sync.
ONLY_LOCAL = [
    "--no-proxy-server",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
NO_PAUSES = (
    "const wait = setTimeout; window.setTimeout = (f) => window.hold ? window.held = f : wait(f)"
)
PATIENCE = 120_000  # ms, as a kernel may have to be compiled
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
expect.set_options(timeout=PATIENCE)


class TablePage:
    """Playwright's page, with what the tests often do on it."""

    def __init__(self, page):
        self._page = page

    def __getattr__(self, name):
        return getattr(self._page, name)

    def choose(self, **choices):
        for name, value in choices.items():
            self.locator(f"dialog[open] [name={name}]").select_option(value)

    def deal(self, **choices):
        self.choose(**choices)
        self.locator("#deal").click()

    def turn(self):
        settled = self.wait_for_selector("body[data-turn]:not([data-turn=busy])")
        return settled.get_attribute("data-turn")

    def cards(self, place):
        return self.locator(f"{place} .card").evaluate_all("all => all.map(c => c.dataset.card)")

    def trail(self):
        assert self.turn() == "yours"
        self.locator("#own button").first.click()
        self.locator("#play").click()

    def expect_moves(self, number):
        self.wait_for_function("n => log.querySelectorAll('li').length === n", arg=number)

    @contextlib.contextmanager
    def unanswered(self, verb):
        """The page's requests of this kind get to the server only when the block ends."""
        self.evaluate(
            """verb => {
                const real = fetch, gate = Promise.withResolvers();
                window.answer = () => { window.fetch = real; gate.resolve(); };
                window.fetch = async (...all) => {
                    if (all[0].endsWith(verb)) await gate.promise;
                    return real(...all);
                };
            }""",
            verb,
        )
        yield
        self.evaluate("answer()")


@pytest.fixture
def quick_judge(monkeypatch):
    monkeypatch.setattr("agents.search.action_values._MAX_ROLLOUTS", 256)


def installed(names, variable):
    program = os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip(f"No {names[0]}. Install it, or name it in {variable}.")
    assert program, f"CI never skips these tests, and there is no {names[0]}."
    return program


@pytest.fixture(scope="module")
def browser():
    program = installed(CHROMIUMS, "TABLANETTE_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=ONLY_LOCAL)


@pytest.fixture
def chromium(browser):
    with browser.new_context(reduced_motion="reduce") as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = installed(FIREFOXES, "TABLANETTE_FIREFOX")
    with firefox_tab(program, tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture
def visit(browser, quick_judge, tmp_path):
    """Nothing may go wrong in the page, and it may ask nothing of any other address."""
    troubles = []
    with contextlib.ExitStack() as stack:

        def open_page(named=(), is_phone=False, folder=tmp_path, judge=DEFAULT_JUDGE):
            catalog = AgentCatalog(named, judge=judge)
            address = stack.enter_context(served(catalog, folder, seed=5))
            context = browser.new_context(reduced_motion="reduce", **PHONE if is_phone else {})
            page = stack.enter_context(context).new_page()
            page.set_default_timeout(PATIENCE)
            page.add_init_script(NO_PAUSES)
            page.on("pageerror", troubles.append)
            page.on("request", lambda r: r.url.startswith(address) or troubles.append(r.url))
            page.goto(address)
            expect(page.locator("#setup")).to_be_visible()
            return TablePage(page)

        yield open_page
    assert not troubles
