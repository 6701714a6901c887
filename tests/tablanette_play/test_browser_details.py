"""What the page holds to in a browser: slow answers, kept choices, records, words and touch."""

import json
import shutil

import pytest
from playwright.sync_api import expect
from running import SAMPLES

import tablanette_env as te
from tablanette_play.catalog import AgentCatalog
from tablanette_play.live_match import LiveMatch

pytestmark = pytest.mark.slow

MATCH = SAMPLES / "format-1" / "match.json"
SMALL_TEXT = """[...document.querySelectorAll("body *:not(.card *, option)")]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.data?.trim()))
    .filter(e => parseFloat(getComputedStyle(e).fontSize) < 11).map(e => e.outerHTML)"""
BROKEN_WORDS = """[...document.querySelectorAll(".name")].filter(e => e.checkVisibility())
    .flatMap(e => [...e.childNodes]).flatMap(node => [...(node.data ?? "").matchAll(/[a-z0-9]+/g)]
        .filter(({ 0: word, index }) => {
            const range = new Range();
            range.setStart(node, index);
            range.setEnd(node, index + word.length);
            return range.getClientRects().length > 1
                || range.getBoundingClientRect().right > innerWidth;
        }).map(([word]) => word))"""


def test_while_a_request_is_under_way_nothing_is_false_lost_or_doubled(visit, tmp_path):
    page = visit()
    page.choose(seat1="greedy")
    with page.unanswered("matches"):
        page.locator("#deal").dblclick()
        page.keyboard.press("Enter")
    assert page.turn() == "yours"
    assert len(list(tmp_path.glob("*.json"))) == 1

    with page.unanswered("selection"):
        for card in ("10D", "3S", "7C"):
            page.locator(f"button[data-card='{card}']").click()
            expect(page.locator("#status")).to_have_text("Checking…")
        page.keyboard.press("p")
        page.keyboard.press("p")
    page.expect_moves(2)
    expect(page.locator("#log li").last).to_contain_text("takes")

    assert page.turn() == "yours"
    with page.unanswered("selection"):  # an illegal move waits for its verdict, and is not made
        page.locator("#own button").first.click()
        page.locator("#table button").first.click()
        page.keyboard.press("p")
        page.locator("#own button").last.hover()
    expect(page.locator("#status.wrong")).to_be_visible()
    page.keyboard.press("Escape")

    with page.unanswered("advance"):  # a pick and a hint wait for the player's turn
        page.trail()
        page.expect_moves(3)
        page.locator("#own button").last.hover()
        page.mouse.down()
        page.keyboard.press("h")
    page.expect_moves(4)
    page.mouse.up()  # on a card that has been drawn again since it was pressed
    expect(page.locator("#own button").last).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#hint li").first).to_be_visible()

    page.locator("#undo").dblclick()
    assert (page.turn(), page.locator("#log li").count()) == ("yours", 2)
    with page.unanswered("move"):
        page.trail()
        page.keyboard.press("u")
    assert (page.turn(), page.locator("#log li").count()) == ("yours", 2)
    with page.unanswered("undo"):  # the second finds nothing more to take back
        page.keyboard.type("uu")
    assert (page.turn(), page.locator("#log li").count()) == ("yours", 0)
    assert page.locator("#problem").text_content() == ""


def test_a_choice_is_kept_unless_it_cannot_apply(visit):
    page = visit(["champion-1"])
    target, seat, replaced = map(page.locator, ("[name=target]", "[name=seat1]", "#replaced"))
    page.choose(game="tablanette")
    expect(page.locator("#in-force")).to_have_text("to 251")
    page.get_by_text("House rules").click()
    target.fill("21")
    page.choose(must_capture="true", seat1="champion-1", game="tablic", players="3", seat2="random")
    expect(page.locator("#in-force")).to_have_text("to 21, must capture")
    expect(replaced).to_have_text(
        "champion-1 cannot play Tablić with 3 players, so champion takes its place."
    )
    page.reload()
    expect(seat).to_have_value("champion")
    page.choose(players="2")
    expect(replaced).to_be_empty()
    page.choose(players="4")
    values = page.locator("#setup").evaluate("d => Object.fromEntries(new FormData(d.children[0]))")
    kept = {"target": "21", "must_capture": "true", "seat1": "champion-1", "seat2": "random"}
    assert values | kept | {"game": "tablic", "last_tabla": "last_capture"} == values
    page.get_by_text("House rules").click()
    page.locator("#usual-rules").click()
    expect(target).to_have_value("101")


def test_looking_back_changes_nothing(visit, tmp_path):
    match = LiveMatch.start(
        te.Rules.preset(players=3), ["random"] * 3, AgentCatalog([]), 0, tmp_path
    )
    for _ in range(46):
        match.advance()
    page = visit()
    page.get_by_role("link", name="Go on").click()
    expect(page.locator("#status")).to_contain_text("Paused before move 47")
    moves, saved = page.locator("#log li").all_text_contents(), match.file.path.read_bytes()
    page.locator("#undo").click(click_count=6)
    page.expect_moves(40)
    assert page.turn() == "theirs"
    page.evaluate("window.hold = true")
    page.get_by_role("button", name="Play on").click()
    page.get_by_role("button", name="Pause").click()
    page.wait_for_function("() => Boolean(window.held)")
    page.evaluate("window.hold = false; held()")
    expect(page.locator("#status")).to_contain_text("Paused before move 42")
    for _ in range(5):
        page.keyboard.press("n")
    page.expect_moves(46)
    assert page.locator("#log li").all_text_contents() == moves
    assert match.file.path.read_bytes() == saved

    page.locator("#step").dblclick()
    page.get_by_role("button", name="Next deal").click()
    expect(page.locator("#score")).to_contain_text("Deal 2")
    page.locator("#past-review").click()
    expect(page.locator("#review tbody tr")).to_have_count(16)
    page.go_back()
    expect(page.locator("#review")).to_be_hidden()
    expect(page.locator("#status")).to_contain_text("Paused before move 1")


def test_records_open_as_they_were_played_and_a_failed_save_is_in_sight(visit, tmp_path):
    match = LiveMatch.start(te.Rules.preset(), ["greedy"], AgentCatalog([]), 0, tmp_path / "other")
    while match.finished_deals < 2:
        if match.deal.is_over:
            match.next_deal()
        match.advance() if match.deal.to_move else match.play(te.Move(match.deal.hand(0)[0]))
    file, folder = match.file.records, tmp_path / "play"
    page = visit(folder=folder)
    expect(page.locator("#setup .folder")).to_have_text(f"Every move is saved in {folder}")
    page.locator("#all-matches").click()
    page.get_by_text("Open a record").click()
    chooser, number = page.locator("[name=file]"), page.locator("[name=line]")

    def open_deal(deal, problem=None):
        number.fill(str(deal))
        number.press("Enter")
        if problem:
            expect(page.locator("#matches form .problem")).to_contain_text(problem)

    (cut := tmp_path / "cut.jsonl").write_bytes(file.read_bytes().partition(b', "deck"')[0] + b"}")
    chooser.set_input_files(cut)
    open_deal(
        1, 'Deal 1 of that file cannot be opened. It is cut off or damaged: "deck" is missing'
    )
    chooser.set_input_files(file)
    open_deal(3, "has only 2 deals")
    file.write_bytes(2 * file.read_bytes())
    open_deal(3, "has changed or moved since it was chosen")
    open_deal(2)
    expect(page.locator("#score")).to_contain_text("Deal 2")
    expect(page.locator("#own .name")).to_have_text("You")
    assert page.cards("#own") == list(match.played.start.hand(0))
    page.locator("#step").click()
    expect(page.locator("#unseen .note")).to_contain_text("As you saw it.")
    expect(page.locator("#status")).to_contain_text("You were to play.")
    assert not folder.exists()  # no match was started

    folder.mkdir()
    stored = json.loads(MATCH.read_bytes())
    (folder / "late.json").write_text(json.dumps(stored | {"deals": [stored["deals"][0][:47]]}))
    (folder / "late.jsonl").mkdir()  # which no file can replace
    page.goto(f"{page.url.partition('#')[0]}#late")
    expect(page.locator("#sheet .notice")).to_contain_text(f"was not saved in {folder}")
    page.get_by_role("button", name="Next deal").click()
    expect(page.locator("#notice")).to_contain_text("was not saved")


@pytest.mark.filterwarnings("ignore:.*other house rules")
def test_words_fit_the_rules_and_names_stay_whole(visit, tmp_path):
    run = tmp_path / "runs" / "wide_network_20261229_024057"
    run.mkdir(parents=True)
    shutil.copy(SAMPLES / "format-1" / "run" / "model.safetensors", run)
    page = visit([str(run)], is_phone=True)
    page.get_by_text("House rules").click()
    page.locator("[name=target]").fill("21")
    page.choose(game="tablanette", players="3", two_of_clubs="2")
    jacks = ("on the table. A jack among them is replaced", "A jack's sweep scores nothing")
    for words in ("27 cards or more", *jacks, "the 2♣ score 2 each"):
        expect(page.locator("#setup .rules")).to_contain_text(words)
    page.deal(seat1=str(run), seat2=str(run))
    expect(page.locator("h1")).to_have_text("Tablanette, 3 players, to 21, 2 points for the 2♣")
    page.trail()
    page.expect_moves(3)
    names = [f"{run.name} 2", f"{run.name} 1", "You"]
    assert page.locator("#log .name").all_inner_texts() == names
    assert page.evaluate(BROKEN_WORDS) == []
    is_cut = "all => all.some(e => e.scrollWidth > e.clientWidth + 1)"
    assert not page.locator(".name, html").evaluate_all(is_cut)
    page.locator("#show-rules").click()
    expect(page.locator("#rules")).to_contain_text("a total of 21 or more")


def test_a_phone_and_a_keyboard_miss_nothing(visit, tmp_path):
    shutil.copy(MATCH, tmp_path)
    page = visit(is_phone=True)
    page.get_by_role("link", name="Go on").tap()
    assert page.turn() == "yours"
    page.locator("#ask").tap()
    hints = page.locator("#hint li button")
    expect(hints.first).to_be_in_viewport()
    for part in ("#table", "#own", "#play"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate(SMALL_TEXT) == []

    def framed():
        colours = hints.evaluate_all("all => all.map(e => getComputedStyle(e).borderColor)")
        return [number for number, colour in enumerate(colours) if colour == "rgb(242, 199, 92)"]

    hints.nth(1).tap()
    assert framed() == [1]
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    assert framed() == [0]

    page.locator("#past-review").tap()
    expect(page.locator("#review .reasons").first).to_be_visible()
    assert page.locator("#review .reasons").count() >= 16
    assert page.locator("[title]").count() == 0
    assert page.evaluate(SMALL_TEXT) == []
    assert page.locator("#review").evaluate("d => d.scrollWidth <= d.clientWidth")
