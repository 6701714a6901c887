"""Whole ways through the page: playing, watching, going on with a match, and asking why."""

import json
import shutil
import threading

import pytest
from numba.core import event
from playwright.sync_api import expect
from running import SAMPLES

import agents
from tablanette_play.live_match import LiveMatch
from tablanette_play.web import sessions

pytestmark = pytest.mark.slow


def play_hinted_move(page, press):
    press(page.locator("#ask"))
    press(page.locator("#hint li button").first)
    press(page.locator("#play"))


@pytest.mark.parametrize(
    ("game", "opponent", "is_phone"),
    [
        ("tablic", "champion-net", False),
        ("tablanette", "counter", True),
    ],
    ids=["tablic by mouse", "tablanette by touch on a phone"],
)
def test_a_deal_with_hints_a_reload_and_a_review(game, opponent, is_phone, visit, tmp_path):
    page = visit(is_phone=is_phone)
    page.deal(game=game, seat1=opponent)

    def press(target):
        target.tap() if is_phone else target.click()

    for turn in range(24):
        assert page.turn() == "yours"
        if turn == 9:
            before = page.cards("#own"), page.cards("#table")
            page.reload()
            assert page.turn() == "yours"
            assert (page.cards("#own"), page.cards("#table")) == before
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
    page.locator("#show-review").click()  # with no pauses, a tap would be a double tap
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
    page.deal(seat1="greedy")
    assert page.turn() == "yours"
    table = ["3S", "7C", "9C", "QC"]
    assert page.cards("#table") == table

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
    assert page.cards("#table") == ["9C", "QC", "9S"]
    page.evaluate("window.hold = false; held()")
    assert page.turn() == "yours"
    assert page.cards("#table") == ["QC"]
    keys("u")
    expect(page.locator("#table .card")).to_have_count(4)
    assert (page.turn(), page.cards("#table")) == ("yours", table)


def test_a_reload_while_an_agent_thinks_goes_on_with_the_match(visit, monkeypatch):
    asked, released, advance = threading.Event(), threading.Event(), LiveMatch.advance

    def slowly(match):
        asked.set()
        assert released.wait(60)
        advance(match)

    monkeypatch.setattr(LiveMatch, "advance", slowly)
    page = visit()
    page.deal(players="3", seat1="greedy", seat2="greedy")
    page.locator("#own button").first.click()
    with page.expect_request("**/advance"):
        page.locator("#play").click()
    assert asked.wait(60)
    with page.expect_request("**/advance"):
        page.reload()
    released.set()
    expect(page.locator("#log li")).to_have_count(3)
    assert (page.turn(), page.locator("#problem").inner_text()) == ("yours", "")


def test_watching_agents_announces_their_sweeps(visit):
    page = visit()
    page.evaluate(
        """new MutationObserver(() => window.cheers += banner.textContent)
            .observe(banner, {childList: true})"""
    )
    page.deal(game="tablanette", players="3", seat0="greedy", seat1="random", seat2="search")
    expect(page.locator("#sheet thead")).to_contain_text("random")
    expect(page.locator("#log li")).to_have_count(48)
    assert page.evaluate("cheers").count("Tablanette of") == page.locator("#log strong").count() > 0


def test_a_record_is_stepped_through_and_its_names_stay_text(visit, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    lines = (SAMPLES / "format-1" / "arena" / "records.jsonl").read_text("utf-8").splitlines()
    record = json.dumps(json.loads(lines[1]) | {"seats": [name, "b"]})
    (tmp_path / "mine.jsonl").write_bytes(f"damaged\r\n\r\n{record}\r\n".encode())
    page = visit()
    page.locator("#all-matches").click()
    page.get_by_text("Open a record").click()
    page.locator("[name=file]").set_input_files(tmp_path / "mine.jsonl")
    for line, message in (("1", "cut off or damaged"), ("3", "has only 2 deals"), ("2", None)):
        page.locator("[name=line]").fill(line)
        page.locator("#open-record").click()
        if message:
            expect(page.locator("#matches form .problem")).to_contain_text(message)
    for button, moves in (("Next move", 1), ("Next move", 2), ("Back", 1)):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#log li")).to_have_count(moves)
    expect(page.locator("#own .name")).to_have_text(name)
    expect(page.locator("img")).to_have_count(0)


def test_a_match_outlasts_a_restart_and_back_returns_from_a_record(visit, tmp_path, monkeypatch):
    shutil.copy(SAMPLES / "format-1" / "match.json", tmp_path / "older.json")
    (tmp_path / "<b>cut.json").write_text('{"format": "tabl', encoding="utf-8")
    stores, add = set(), sessions.SessionStore.add
    monkeypatch.setattr(sessions.SessionStore, "add", lambda s, m: stores.add(s) or add(s, m))
    page = visit()
    page.deal(seat1="greedy")
    page.trail()
    page.expect_moves(2)
    stores.pop()._sessions.clear()  # all that a restart loses
    page.trail()
    page.expect_moves(4)
    left = page.cards("#own"), page.cards("#table")

    page.locator("#show-matches").click()
    expect(page.locator("#unreadable")).to_contain_text("<b>cut.json: It is cut off")
    expect(page.locator("#matches .matches > li").first).to_contain_text("Deal 1, after 4 moves")
    page.get_by_text("2 finished deals").click()
    page.locator("#matches li li", has_text="Deal 2: You (8)").get_by_text("Replay").click()
    expect(page.locator("#score")).to_contain_text("Deal 2")
    page.go_back()
    page.expect_moves(4)
    assert (page.turn(), page.cards("#own"), page.cards("#table")) == ("yours", *left)
    page.go_back()
    page.locator("#unfinished li", has_text="counter").get_by_text("Go on").click()
    page.expect_moves(10)  # it was left after 8, with both agents to move
    assert page.turn() == "yours"


@pytest.mark.filterwarnings("ignore:.*other house rules")
def test_an_agents_own_opinion_and_where_it_disagrees_with_another(visit, tmp_path):
    model = str(SAMPLES / "format-1" / "run")
    page = visit([model])
    page.evaluate("window.hold = true")
    page.deal(game="tablanette", players="3", seat0=model, seat1="counter", seat2="greedy")
    page.locator("#run").click()
    page.keyboard.press("u")
    expect(page.locator("#status")).to_contain_text("Paused before move 1")
    page.evaluate("window.hold = false")
    page.keyboard.press("h")
    chosen = page.locator("#hint .chosen")
    expect(chosen).to_contain_text("next")
    expect(page.locator("#hint .value")).to_contain_text("Its own value")
    shares = page.locator("#hint .why").evaluate_all(
        "all => all.map(row => Number(row.style.getPropertyValue('--share')))"
    )
    assert sum(shares) == pytest.approx(1)
    page.keyboard.press("n")
    expect(chosen).to_contain_text("played")
    expect(page.locator("#log .move")).to_have_text(chosen.locator(".move").text_content())
    page.keyboard.press("n")
    expect(page.locator("#hint")).to_contain_text("counter gives no probabilities")

    shutil.copy(SAMPLES / "format-1" / "match.json", tmp_path / "older.json")
    page.goto(f"{page.url.partition('#')[0]}#older~1")
    page.locator("#past-review").click()
    page.choose(kind="disagreements")
    expect(page.locator("#review .summary")).to_contain_text("They choose differently")
    expect(page.locator("#review thead")).to_contain_text("countergreedy")
    gaps = list(map(float, page.locator("#review tbody td:last-child").all_inner_texts()))
    assert gaps == sorted(gaps, reverse=True) and gaps[0] > 0
    number = int((first := page.locator("#review tbody a").first).inner_text())
    first.click()
    expect(page.locator("#hint h2")).to_have_text(f"Move {number}")
    page.expect_moves(number - 1)
    page.reload()  # so that only the address remembers what the review showed
    page.turn()
    page.go_back()
    expect(page.locator("#review thead")).to_contain_text("countergreedy")
    expect(page.locator("#review tbody tr")).to_have_count(len(gaps))
    page.choose(deal="all")
    expect(page.locator("#review tbody")).to_contain_text("deal 2")


def test_a_move_that_waits_for_the_compiler_shows_progress(visit, monkeypatch):
    released, advance = threading.Event(), LiveMatch.advance

    def compiling(match):
        with event.trigger_event("numba:compile"):
            assert released.wait(120)
        advance(match)

    monkeypatch.setattr(LiveMatch, "advance", compiling)
    page = visit()
    page.deal(seat1="greedy")
    page.trail()
    expect(page.locator("#progress")).to_be_visible()
    expect(page.locator("#progress")).to_contain_text("Compiling for this computer")
    released.set()
    page.expect_moves(2)
    expect(page.locator("#progress")).to_be_hidden()
