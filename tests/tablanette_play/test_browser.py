"""In real Chromium. The page's pauses take no time, or last until a test ends them."""

import json
import os
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from running import SAMPLES
from serving import served

import agents
from tablanette_play.catalog import AgentCatalog
from tablanette_play.session import LiveMatch

NAMES = ("chromium", "chromium-browser", "google-chrome")
BROWSER = os.environ.get("TABLANETTE_BROWSER") or next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(
    BROWSER is None and not os.environ.get("CI"),
    reason="No Chromium. Install one, or name it in TABLANETTE_BROWSER.",
)
NO_PAUSES = (
    "const wait = setTimeout; window.setTimeout = (f) => window.hold ? window.held = f : wait(f)"
)
PATIENCE = 120_000  # ms, as a kernel may have to be compiled
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    assert BROWSER, "CI never skips these tests, and there is no Chromium."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--no-proxy-server"])


@pytest.fixture
def visit(browser, tmp_path):
    """Nothing may go wrong in the page, and it may ask nothing of any other address."""
    troubles, contexts = [], []
    with served(AgentCatalog([]), tmp_path, seed=5) as address:

        def open_page(**options):
            contexts.append(browser.new_context(reduced_motion="reduce", **options))
            page = contexts[-1].new_page()
            page.set_default_timeout(PATIENCE)
            page.add_init_script(NO_PAUSES)
            page.on("pageerror", troubles.append)
            page.on("request", lambda r: r.url.startswith(address) or troubles.append(r.url))
            page.goto(address)
            expect(page.locator("#setup")).to_be_visible()
            return page

        yield open_page
        for context in contexts:
            context.close()
    assert not troubles


def deal(page, **choices):
    for name, value in choices.items():
        page.locator(f"[name={name}]").select_option(value)
    page.get_by_role("button", name="Deal", exact=True).click()


def turn_of(page):
    return page.wait_for_selector("body:is([data-turn=yours], [data-turn=over])").get_attribute(
        "data-turn"
    )


def cards(page, place):
    return page.locator(f"{place} .card").evaluate_all("all => all.map(each => each.dataset.card)")


def play_hinted_move(page, press):
    press(page.locator("#ask"))
    press(page.locator("#hint li button").first)
    press(page.locator("#play"))


@pytest.mark.parametrize(
    ("game", "opponent", "screen"),
    [
        ("tablic", "champion-net", {}),
        ("tablanette", "counter", {"viewport": {"width": 360, "height": 700}, "has_touch": True}),
    ],
    ids=["tablic by mouse", "tablanette by touch on a phone"],
)
def test_a_deal_with_hints_a_reload_and_a_review(game, opponent, screen, visit, tmp_path):
    page = visit(**screen)
    deal(page, game=game, seat1=opponent)

    def press(target):
        target.tap() if screen else target.click()

    for turn in range(24):
        assert turn_of(page) == "yours"
        if turn == 9:
            before = cards(page, "#own"), cards(page, "#table")
            page.reload()
            assert turn_of(page) == "yours"
            assert (cards(page, "#own"), cards(page, "#table")) == before
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if turn % 3 == 1:
            play_hinted_move(page, press)
        else:
            press(page.locator("#own button").first)
            press(page.locator("#play"))

    expect(page.locator("#sheet")).to_be_visible()
    (record,) = agents.read_records(next(tmp_path.glob("*.jsonl")))
    expect(page.locator("#sheet tr", has_text="This deal").locator("td")).to_have_text(
        [str(score) for score in record.scores]
    )
    press(page.get_by_role("button", name="Review"))
    expect(page.locator("#review tbody tr")).to_have_count(24)
    expect(page.locator("#review circle")).to_have_count(24)
    losses = page.locator("#review tbody td:last-child").all_inner_texts()
    assert any(losses[::3])
    assert not any(losses[1::3])
    page.keyboard.press("Escape")
    press(page.get_by_role("button", name="Next deal"))
    expect(page.locator("#score")).to_contain_text("Deal 2")


def test_picking_by_keyboard_a_wrong_selection_and_undo(visit):
    page = visit()
    deal(page, seat1="greedy")
    assert turn_of(page) == "yours"
    table = ["3S", "7C", "9C", "QC"]
    assert cards(page, "#table") == table

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    keys("ArrowDown", "ArrowLeft", "ArrowLeft", "Space")
    expect(page.get_by_role("button", name="10 of diamonds", pressed=True)).to_be_focused()
    expect(page.get_by_role("button", name="can be taken")).to_have_count(2)
    keys("ArrowUp", "Space", "ArrowRight", "ArrowRight", "Space")
    expect(page.locator("#status")).to_contain_text("groups that each sum to 10")
    expect(page.locator("#play")).to_be_disabled()
    keys("Space", "ArrowLeft", "Space")
    expect(page.locator("#play")).to_be_enabled()

    page.evaluate("window.hold = true")
    keys("p")
    expect(page.locator("#table .taken")).to_have_count(2)
    page.evaluate("held()")
    expect(page.locator("#spoken")).to_contain_text("greedy: 9 of spades takes 9 of clubs")
    assert cards(page, "#table") == ["9C", "QC", "9S"]
    page.evaluate("window.hold = false; held()")
    assert turn_of(page) == "yours"
    assert cards(page, "#table") == ["QC"]
    keys("u")
    expect(page.locator("#table .card")).to_have_count(4)
    assert (turn_of(page), cards(page, "#table")) == ("yours", table)


def test_a_reload_while_an_agent_thinks_goes_on_with_the_match(visit, monkeypatch):
    asked, released, advance = threading.Event(), threading.Event(), LiveMatch.advance

    def slowly(match):
        asked.set()
        assert released.wait(60)
        advance(match)

    monkeypatch.setattr(LiveMatch, "advance", slowly)
    page = visit()
    deal(page, players="3", seat1="greedy", seat2="greedy")
    page.locator("#own button").first.click()
    with page.expect_request("**/advance"):
        page.locator("#play").click()
    assert asked.wait(60)
    with page.expect_request("**/advance"):
        page.reload()
    released.set()
    expect(page.locator("#log li")).to_have_count(3)
    assert (turn_of(page), page.locator("#problem").inner_text()) == ("yours", "")


def test_watching_agents_announces_their_sweeps(visit):
    page = visit()
    page.evaluate(
        """new MutationObserver(() => window.cheers += banner.textContent)
            .observe(banner, {childList: true})"""
    )
    deal(page, game="tablanette", players="3", seat0="greedy", seat1="random", seat2="search")
    expect(page.locator("#sheet thead")).to_contain_text("random")
    expect(page.locator("#log li")).to_have_count(48)
    assert page.evaluate("cheers").count("Tablanette of") == page.locator("#log strong").count() > 0


def test_a_record_is_stepped_through_and_its_names_stay_text(visit, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    lines = (SAMPLES / "format-1" / "arena" / "records.jsonl").read_text("utf-8").splitlines()
    record = json.dumps(json.loads(lines[1]) | {"seats": [name, "b"]})
    (tmp_path / "mine.jsonl").write_bytes(f"damaged\r\n\r\n{record}\r\n".encode())
    page = visit()
    page.get_by_text("Open a record").click()
    page.locator("[name=file]").set_input_files(tmp_path / "mine.jsonl")
    for line, message in (("1", "not one whole JSON object"), ("3", "it holds 2"), ("2", None)):
        page.locator("[name=line]").fill(line)
        page.locator("#open-record").click()
        if message:
            expect(page.locator("#setup .problem")).to_contain_text(message)
    for button, moves in (("Next move", 1), ("Next move", 2), ("Back", 1)):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#log li")).to_have_count(moves)
    expect(page.locator("#own .name")).to_have_text(name)
    expect(page.locator("img")).to_have_count(0)
