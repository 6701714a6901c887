"""What the page says and keeps: forced captures, last moves, winners, reviews and errors."""

import json

import pytest
from playing import TABLIC
from playwright.sync_api import expect
from running import SAMPLES

import tablanette_env as te
from tablanette_play.catalog import AgentCatalog
from tablanette_play.live_match import LiveMatch
from tablanette_play.selection import forced_capture

pytestmark = pytest.mark.slow
CATALOG = AgentCatalog([])
MATCH = SAMPLES / "format-1" / "match.json"
RECORDS = (SAMPLES / "format-1" / "arena" / "records.jsonl").read_bytes()
# Those whose contrast is below WCAG's 4.5. A canvas lays the colours on one another.
FAINT_TEXT = """(selector) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const paint = (colour, opacity) => {
        Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => c / 255)
            .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const layers = (e) => (e ? [...layers(e.parentElement), getComputedStyle(e)] : []);
    return [...document.querySelectorAll(selector)]
        .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.data?.trim()))
        .filter((e) => {
            let opacity = 1;
            const grounds = layers(e).map((s) => paint(s.backgroundColor, opacity *= s.opacity));
            const ratio = paint(getComputedStyle(e).color, opacity) / grounds.at(-1);
            return Math.max(ratio, 1 / ratio) < 4.5;
        }).map((e) => e.outerHTML);
}"""


def played_until(rules, folder, is_there):
    match = LiveMatch.start(rules, ["greedy"] * (rules.players - 1), CATALOG, 1, folder)
    while not is_there(match):
        if match.deal.is_over:
            match.next_deal()
        elif match.deal.to_move:
            match.advance()
        else:
            match.play(match.deal.legal_moves()[0])
    return match


def show(page, name):
    page.goto(f"{page.url.partition('#')[0]}#{name}")
    page.turn()


def forced_moves(match):
    if match.deal.to_move != 0:
        return []
    view = match.view_of_mover()
    moves = (te.Move(card, forced_capture(view, card)) for card in view.hand)
    return [move for move in moves if len(move.captured) > 1]


@pytest.mark.parametrize("game", ["xeri", "scopa"])
def test_tapping_the_cards_of_a_forced_capture_keeps_it(game, visit, tmp_path):
    match = played_until(te.Rules.preset(game), tmp_path, forced_moves)
    move = forced_moves(match)[0]
    page = visit(is_phone=True)
    show(page, match.name)
    taken = [page.locator(f"#table [data-card='{card}']") for card in move.captured]
    with page.unanswered("selection"):
        page.locator(f"#own [data-card='{move.card}']").tap()
        taken[0].tap(position={"x": 6, "y": 30})
    for card in taken:
        expect(page.locator("#status")).to_have_text("That is a capture.")
        card.tap(position={"x": 6, "y": 30})
        expect(page.locator("#table [aria-pressed=true]")).to_have_count(len(taken))
    page.locator("#play").tap()
    expect(page.locator("#own .last")).to_contain_text("takes")


def test_a_buried_card_stays_buried_under_the_pointer(visit):
    page = visit()
    page.deal(game="xeri", seat1="greedy")
    assert page.turn() == "yours"
    page.locator("#table .card").nth(-2).hover(position={"x": 6, "y": 50})
    is_on_top = """card => {
        const { x, y, height } = card.getBoundingClientRect();
        return card.contains(document.elementFromPoint(x + 8, y + height / 2));
    }"""
    assert page.locator("#table .card").last.evaluate(is_on_top)


def test_each_seat_keeps_its_last_move(visit):
    page = visit(is_phone=True)
    page.deal(players="4", seat1="greedy", seat2="greedy", seat3="greedy")
    for moves in (4, 8):
        page.trail()
        page.expect_moves(moves)
    latest = page.locator("#log .move").all_text_contents()[3::-1]
    assert page.locator("#own .last .move").all_text_contents() == latest[:1]
    assert page.locator("#others .last .move").all_text_contents() == latest[1:]


def test_the_winner_is_named_everywhere_and_scopas_sheet_reads_by_columns(visit, tmp_path):
    rules = te.Rules.preset("scopa", 3, target=2)
    match = played_until(rules, tmp_path, lambda match: match.is_over)
    result = f"{match.side_names[match.match.winner]} won the match"
    page = visit()
    show(page, match.name)
    expect(page.locator("#sheet h2")).to_have_text(result)
    bold = page.locator("#sheet tbody th").evaluate_all(
        "all => all.filter(e => getComputedStyle(e).fontWeight > 500).map(e => e.textContent)"
    )
    assert bold == ["This deal", "Match, to 2"]
    expect(page.locator("#sheet tr", has_text="Primiera").locator("th")).to_have_text("Primiera")
    cards = page.locator("#sheet tbody tr", has_text="Cards").locator("small")
    expect(cards).to_have_text([f"{len(pile)} cards" for pile in match.deal.piles])
    page.keyboard.press("Escape")
    for place in ("#banner", "#status"):
        expect(page.locator(place)).to_contain_text(result)
    page.locator("#show-matches").click()
    expect(page.locator("#matches .matches > li")).to_contain_text(result)


def test_a_review_names_its_player_and_judge_and_can_be_read_on_a_phone(visit, tmp_path):
    rules = te.Rules.preset(players=4)
    first, second = (played_until(rules, tmp_path, lambda m: m.deal.is_over) for _ in range(2))
    page = visit(is_phone=True)
    summary = page.locator("#review .summary")
    show(page, first.name)
    page.locator("#show-review").tap()
    expect(summary).to_contain_text("You lost")
    page.choose(player="greedy 1")
    expect(summary).to_contain_text("greedy 1 lost")
    show(page, second.name)
    page.locator("#show-review").tap()
    expect(summary).to_contain_text("You lost")
    expect(summary).to_contain_text("as champion judges")
    mistake = page.locator("#review tbody tr", has=page.locator(".risk")).first
    for name in ("Move", "Table", "Hand", "Played", "Best", "Lost"):
        expect(mistake.get_by_text(name, exact=True)).to_be_visible()
    assert page.evaluate(FAINT_TEXT, "#review *:not(svg *)") == []
    show(page, played_until(TABLIC, tmp_path, lambda match: len(match.log) == 40).name)
    expect(page.locator("#unseen .red small").first).to_have_text("100")
    assert page.evaluate(FAINT_TEXT, "aside *") == []


def test_an_outage_shows_where_one_looks_and_only_while_it_lasts(visit, tmp_path):
    match = played_until(TABLIC, tmp_path, lambda match: match.deal.is_over)
    page = visit()
    show(page, match.name)

    def fails_and_mends(button, place):
        page.route("**/api/**", lambda route: route.abort())
        page.locator(button).click()
        message = page.locator(place).get_by_text("The server does not answer")
        expect(message).to_be_in_viewport()
        page.unroute("**/api/**")
        expect(page.get_by_text("The server does not answer").first).to_be_hidden()

    fails_and_mends("#onward", "#sheet")
    page.locator("#onward").click()
    page.expect_moves(1)
    assert page.turn() == "yours"
    page.trail()
    page.expect_moves(3)
    assert page.turn() == "yours"
    fails_and_mends("#ask", "#hint")
    page.route("**/advance", lambda route: route.abort(), times=1)
    page.trail()
    page.expect_moves(5)  # the agent's move is asked for again
    fails_and_mends("#show-matches", "#matches")
    expect(page.locator("#matches .matches > li")).to_have_count(1)


def test_a_record_from_elsewhere_goes_on_deal_by_deal_and_its_faults_are_named(visit, tmp_path):
    page = visit(folder=tmp_path / "play")
    page.locator("#all-matches").click()
    page.get_by_text("Open a record").click()
    problem = page.locator("#matches form .problem")

    def open_deal(name, content, deal):
        (tmp_path / name).write_bytes(content)
        page.locator("[name=file]").set_input_files(tmp_path / name)
        page.locator("[name=line]").fill(str(deal))
        page.locator("#open-record").click()

    def finish(deal, button):
        expect(page.locator("#score")).to_contain_text(f"Deal {deal}")
        page.goto(f"{page.url}?move=49")
        page.get_by_role("dialog").get_by_role("button", name=button).click()

    for name, content, deal, message in (
        ("empty.jsonl", b"", 1, "The file is empty."),
        ("cut.jsonl", RECORDS[:1500], 3, "The file is cut off in deal 2"),
        ("whole.jsonl", RECORDS, 7, "The file has only 6 deals."),
    ):
        open_deal(name, content, deal)
        expect(problem).to_contain_text(message)
    for name, content, deal in ("all.jsonl", RECORDS, 5), ("match.json", MATCH.read_bytes(), 1):
        open_deal(name, content, deal)
        finish(deal, "Next deal")
        finish(deal + 1, "Matches")
    open_deal("again.jsonl", RECORDS, 1)
    expect(page.locator("#score")).to_contain_text("Deal 1")
    page.reload()
    finish(1, "Next deal")
    expect(problem).to_have_text("Choose the file again, to go on with its deal 2.")


def test_the_form_takes_a_whole_target_and_the_page_names_its_judge(visit, tmp_path):
    page = visit(judge="champion-1")
    page.get_by_text("House rules").click()
    for target in ("0.5", "1e308"):
        page.locator("[name=target]").fill(target)
        expect(page.locator("#in-force")).to_contain_text("whole number from 1 to 10,000")
        page.locator("#deal").click()
    page.locator("[name=target]").fill("21")
    page.deal(seat1="greedy")
    assert page.turn() == "yours"
    assert [json.loads(p.read_bytes())["rules"]["target"] for p in tmp_path.glob("*.json")] == [21]
    page.locator("#ask").click()
    expect(page.locator("#hint")).to_contain_text("as champion-1 judges it")
    expect(page.locator("#unseen")).to_contain_text("As champion-1 believes")
