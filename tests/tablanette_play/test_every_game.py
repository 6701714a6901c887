"""The table, in the browser and the terminal, for Tablić's relatives and the shown bottom card."""

import io

import gymnasium
import pytest
from marks import partly_slow
from playing import EVERY_TABLE, RELATIVES, SHORT_GAMES, WITH_BOTTOM, label
from playwright.sync_api import expect

import tablanette_env as te
from tablanette_play.catalog import AgentCatalog
from tablanette_play.command import main
from tablanette_play.hints import hint
from tablanette_play.live_match import LiveMatch
from tablanette_play.match_file import read_match
from tablanette_play.parsing import read_move
from tablanette_play.played_deal import PlayedDeal
from tablanette_play.position import Position
from tablanette_play.rules_text import how_to_play, title
from tablanette_play.scoresheet import score_sheet
from tablanette_play.session import Replay

XERI, SCOPA = te.Rules.preset("xeri"), te.Rules.preset("scopa")


@pytest.mark.parametrize(
    "rules",
    partly_slow([*RELATIVES, *WITH_BOTTOM, *SHORT_GAMES[1:6:2]], quick=[0, 3, 5, 9]),
    ids=label,
)
@pytest.mark.usefixtures("quick_judge")
def test_a_deal_is_hinted_scored_saved_and_reviewed(rules, tmp_path):
    match = LiveMatch.start(rules, ["counter"] * (rules.players - 1), AgentCatalog([]), 0, tmp_path)
    while not match.deal.is_over:
        if match.deal.to_move:
            match.advance()
            continue
        options = hint(view := match.view_of_mover(), match.judge).moves
        assert {each.move for each in options} == set(view.legal_moves())
        for each in options:
            assert each.sweep_risk == pytest.approx(
                view.preview(each.move).sweep_risk, abs=0.2 * rules.show_bottom + 1e-9
            )
        match.play(options[0].move)
    parts = [row.points for row in score_sheet(match).rows if not row.is_total]
    assert tuple(map(sum, zip(*parts, strict=True))) == match.deal.scores
    assert all(each.lost == 0 for each in match.review(1, 0))
    assert read_match(match.file.path.read_bytes()).deals[0].scores == match.deal.scores


def test_each_table_has_its_own_title_and_rules():
    assert len(set(map(title, EVERY_TABLE))) == len(EVERY_TABLE)
    texts = {rules: " ".join(text for _, text in how_to_play(rules)) for rules in EVERY_TABLE}
    for rules, text in texts.items():
        assert ("bottom card is shown" in text) == rules.show_bottom
        assert ("primiera" in text) == rules.game.startswith("scop")
        assert ("lacks a suit has no primiera" in text) == rules.game.startswith("scop")
        assert ("begins empty" in text) == (rules.batch == 10)
        assert ("tabla," in text) == (rules.game == "tablic")


def test_a_card_with_no_choice_needs_only_its_name():
    view = te.Deal.from_position(XERI, ["5C 9H", "KS QS"], "AH 5D").view(0)
    assert [read_move(text, view) for text in "59"] == [te.Move("5C", "AH 5D"), te.Move("9H")]
    view = te.Deal.from_position(SCOPA, ["5C 7H", "KS QS"], "5D 5S 2H").view(0)
    assert read_move("5 takes 5d", view) == te.Move("5C", "5D")
    for text, message in ("5", r"say\.$"), ("7 takes 5 2", "suit matters"), ("8", "no J in"):
        with pytest.raises(te.TablanetteError, match=message):
            read_move(text, view)


def test_advice_and_the_terminal_know_the_pile(capsys, monkeypatch):
    main(
        [
            "advise",
            "--game",
            "xeri",
            "--hand",
            "5 9",
            "--table",
            "9 5",
            "--stock",
            "36",
            "--place",
            "1",
        ]
    )
    said = capsys.readouterr().out
    assert "5♣ takes 5♦ 9♦" in said and "9♣ trails" in said and "top of the pile is the 5♦" in said
    monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
    main(["greedy", "--game", "xeri", "--terminal", "--no-records", "--seed", "1"])
    assert "Q♥ 8♣ Q♣ 7♠ (on top)" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("game", ["xeri", "scopa", "scopone"])
def test_a_deal_is_played_and_reviewed_in_the_browser(visit, game):
    page = visit()
    page.deal(game=game, seat1="greedy")
    rules = te.Rules.preset(game)
    while page.turn() == "yours":
        assert page.locator("#unseen .pack > span").count() == len(rules.pack)
        card, table = page.cards("#own")[0], page.cards("#table")
        captures = list(rules.captures(card, table))
        page.locator("#own button").first.click()
        for taken in captures[0] if len(captures) > 1 else ():
            page.locator(f"#table [data-card='{taken}']").click()
        expect(page.locator("#play")).to_have_text("Capture" if captures else "Trail")
        page.locator("#play").click()
    expect(page.locator("#sheet")).to_contain_text("Xeris" if game == "xeri" else "Primiera")
    page.locator("#show-review").click()
    expect(page.locator("#review .summary")).to_contain_text("You lost")


@pytest.mark.slow
def test_the_form_says_which_choices_a_game_cannot_take_and_keeps_them(visit):
    page = visit()
    page.locator("#setup summary").first.click()
    page.choose(players="3", show_bottom="true", game="xeri")
    expect(page.locator("#replaced")).to_contain_text("Xeri is not for 3 players")
    expect(page.locator("#replaced")).to_contain_text("bottom card")
    expect(page.locator("[name=show_bottom]")).to_be_hidden()
    page.deal(game="tablic")
    expect(page.locator("#title")).to_contain_text("3 players, to 101, bottom card shown")
    expect(page.locator("#stock .chip")).to_have_count(1)


def test_in_scopa_no_coin_is_assumed_and_a_hint_names_them(capsys):
    main(
        [
            "advise",
            "--game",
            "scopa",
            "--hand",
            "7 4",
            "--table",
            "7 4D",
            "--stock",
            "24",
            "--place",
            "1",
        ]
    )
    said = capsys.readouterr().out
    assert "7♣ takes 7♥" in said and "adds 2 sevens for the primiera" in said
    assert "4♣ takes 4♦" in said and "adds 1 coin;" in said


def test_a_side_that_lacks_a_suit_is_shown_to_have_no_primiera():
    deal = te.Deal.from_position(SCOPA, ["2C", "3C"], piles=["7C 7D 7H", "AC AD AH AS"])
    replay = Replay(
        "", PlayedDeal(deal, (te.Move("2C"), te.Move("3C")), ("a", "b"), None), 1, AgentCatalog([])
    )
    replay.seek(2)
    assert ("Primiera", (0, 1), ["lacks a suit", "sum 64"], False) in score_sheet(replay).rows


@pytest.mark.parametrize("stock", [24, 0])
def test_advice_gives_the_shown_card_to_the_dealer(stock):
    typed = {"--hand": "4H 5S", "--table": "8C", "--seen": "", "--bottom": "QD"}
    position = Position(WITH_BOTTOM[0], typed, None, stock)
    for seed in range(5):
        deal = (view := position.view(position.moments[0], seed)).sample_deal(seed)
        assert view.bottom == "QD" and "QD" not in view.unseen
        while deal.stock_size:
            deal.play(deal.random_move(seed))
        assert "QD" in deal.hand(1)
    with pytest.raises(te.TablanetteError, match="without the house rule show_bottom"):
        Position(te.Rules.preset(), typed, None, stock).view(position.moments[0], 0)


def test_a_stock_model_of_the_shown_card_is_offered_and_names_what_it_needs(tmp_path):
    from sb3_contrib import MaskablePPO

    env = gymnasium.make("Tablic-v0", show_bottom=True, flat=True)
    MaskablePPO("MlpPolicy", env).save(name := str(tmp_path / "shown.zip"))
    catalog = AgentCatalog([name], trust_code=True)
    assert catalog.offers(name, WITH_BOTTOM[0]) and not catalog.offers(name, XERI)
    with pytest.raises(te.TablanetteError, match=r"observations of Tabli. under show_bottom"):
        catalog.check(name, XERI)
