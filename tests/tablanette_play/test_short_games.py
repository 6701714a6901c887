"""Short games in advice, the terminal and the browser."""

import io

import pytest
from playing import SHORT_GAMES
from playwright.sync_api import expect

from tablanette_play.command import main
from tablanette_play.rules_text import how_to_play, title

SMALL, TWO_BATCHES = SHORT_GAMES[1], SHORT_GAMES[4]


def test_the_rules_say_what_is_dealt_and_what_is_not():
    assert title(SMALL) == "Tablić-small, 2 players, to 101"
    assert how_to_play(SMALL)[0][1] == (
        "The pack is A♥ A♠ 2♥ 2♠ 3♥ 3♠ J♥ J♠ Q♥ Q♠. One card goes on the table. Each player gets 3 "
        "cards. The deal ends when those are played, which leaves 3 cards that nobody sees or "
        "scores."
    )
    assert title(TWO_BATCHES).endswith("to 101, 2 batches")
    assert "ends after 2 batches, which leaves 24 cards" in how_to_play(TWO_BATCHES)[0][1]
    assert len(set(map(title, SHORT_GAMES))) == len(SHORT_GAMES)


@pytest.mark.filterwarnings("ignore:.*other house rules")
@pytest.mark.usefixtures("quick_judge")
def test_advice_counts_on_no_undealt_card(capsys):
    main(["advise", "--game", "tablic-small", "--hand", "A 2 Q", "--table", "Q"])
    said = capsys.readouterr().out
    assert "3 will never be dealt" in said and "Q♥ takes Q♠" in said and "solver" not in said


@pytest.mark.parametrize(
    ("hand", "message"),
    [("K", "K is not in this game's pack"), ("AC", "AC is not in"), ("A A A", "The pack has 2")],
)
def test_advice_refuses_a_card_that_the_pack_lacks(hand, message, capsys):
    with pytest.raises(SystemExit):
        main(["advise", "--game", "tablic-small", "--hand", hand])
    assert message in capsys.readouterr().err


def test_the_terminal_takes_a_pack_as_a_house_rule(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("rules\nquit\n"))
    rules = ["pack=10♦,as, 2c,kh,ks", "opening=0", "batch=2"]
    main(["greedy", "--terminal", "--no-records", *(f"--rule={rule}" for rule in rules)])
    said = capsys.readouterr().out
    assert "Never dealt: 1." in said and "The pack is A♠ 2♣ 10♦ K♥ K♠. The table begins" in said


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*other house rules")
def test_a_named_game_is_played_and_reviewed_in_the_browser(visit):
    page = visit()
    page.deal(game="tablic-small", seat1="greedy")
    expect(page.locator("#title")).to_contain_text("Tablić-small")
    expect(page.locator("#stock")).to_contain_text("3 never dealt")
    expect(page.locator("#unseen .pack > span")).to_have_count(10)
    while page.turn() == "yours":
        page.trail()
    expect(page.locator("#unseen .pack [role=listitem]")).to_have_count(3)
    page.locator("#show-review").click()
    expect(page.locator("#review .summary")).to_contain_text("You lost")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*other house rules")
def test_the_form_takes_a_pack_and_says_what_is_wrong_with_one(visit):
    page = visit()
    page.locator("#setup summary").first.click()
    page.locator("[name=pack]").fill("as, ah, 2♠, 10♦, kc")
    expect(page.locator("#in-force")).to_contain_text("too few cards")
    page.locator("[name=opening]").fill("0")
    page.locator("[name=batches]").fill("2")
    page.deal(batch="1", seat1="greedy")
    expect(page.locator("#title")).to_contain_text("a pack of 5, 0 on the table, 1 card each, 2 ba")
    expect(page.locator("#stock")).to_contain_text("2 to come")
