"""What only short games have. The tests of every game cover them too."""

import pickle

import gymnasium
import numpy as np
import pytest
from playing import SHORT_GAMES, TABLIC, label, positions

import tablanette_env as te
from agents.migrations.runs import convert_episodes
from tablanette_env.engine.api import PLAYOUT
from tablanette_env.envs.episodes import Episodes
from tablanette_env.game.rules import as_stored

TINY, SMALL, _, ALL_DEALT, _, LONGEST, _ = SHORT_GAMES
EIGHT = "AS AH 2S 2H 3S 3H QS QH"


@pytest.mark.parametrize(
    "pack", [EIGHT, EIGHT.split()[::-1], "a♠, a♥, 2 ♠, 2h, 3s,3h; qs ♥Q", TINY.pack], ids=str
)
def test_a_named_game_is_its_house_rules_however_the_pack_is_typed(pack):
    rules = te.Rules.preset("tablic", pack=pack, opening=1, batch=2, batches=1)
    assert rules == TINY == te.Rules.preset(" Tablić-Tiny") and hash(rules) == hash(TINY)
    assert (rules.name, rules.game) == ("tablic-tiny", "tablic")
    assert rules.pack == ("AH", "AS", "2H", "2S", "3H", "3S", "QH", "QS")


@pytest.mark.parametrize(
    ("options", "opening", "sizes", "undealt"),
    [
        ({"game": "tablic-small"}, 1, (3,), 3),
        ({"game": "tablic-medium"}, 2, (3,), 6),
        ({"game": "tablic-tiny", "batch": 1, "batches": None}, 1, (1, 1, 1), 1),
        ({"batches": 2}, 4, (6, 6), 24),
        ({"opening": 0}, 0, (6, 6, 6, 6, 2), 0),
        ({"opening": 1, "batch": 5}, 1, (5, 5, 5, 5, 5), 1),
        ({"players": 3}, 4, (6, 6, 4), 0),
        ({"game": "scopone", "batch": 10}, 0, (10,), 0),
    ],
)
def test_rules_say_how_the_cards_are_dealt(options, opening, sizes, undealt):
    rules = te.Rules.preset(**options)
    assert (rules.opening_size, rules.batch_sizes, rules.undealt) == (opening, sizes, undealt)


def test_a_rule_at_its_default_is_the_full_game_and_is_not_stored():
    rules = te.Rules.preset(pack=te.PACK[::-1], opening=4, batch=6, batches=4)
    assert rules == TABLIC and not rules.is_short and not rules.house_rules
    assert as_stored(rules).keys().isdisjoint({"pack", "opening", "batch", "batches"})


@pytest.mark.parametrize("rules", SHORT_GAMES, ids=label)
def test_rules_are_made_again_from_what_is_stored_or_shown(rules):
    assert te.Rules(**as_stored(rules)) == rules == pickle.loads(pickle.dumps(rules))
    assert eval(repr(rules), {"Rules": te.Rules}) == rules


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pack": "AS as 2S"}, "AS is in the house rule pack twice"),
        ({"pack": "AS 1S"}, '"1S" is not a card'),
        ({"pack": 52}, "pack must be card names"),
        ({"pack": EIGHT}, "too few cards: 8, .* of 4 and a batch of 6 .* need 16"),
        ({"game": "tablic-tiny", "batches": 2}, "too few cards: 8, .* 2 batches of 2 .* need 9"),
        ({"batch": 7}, "batch must be a whole number from 1 to 6"),
        ({"opening": -1}, "opening must be a whole number from 0"),
        ({"batches": 0}, "batches must be a whole number from 1"),
        ({"game": "tablic-small", "players": 3}, "for two-player Tabli.*not for 3"),
        ({"game": "tablanette", "batches": 1}, "batches is a house rule of Tabli"),
        ({"game": "xeri", "pack": EIGHT}, "pack is a house rule of Tabli"),
        ({"game": "tablic-small", "show_bottom": True}, "last 3 of 10 cards are never dealt"),
        ({"game": "tablic-smal"}, 'Did you mean "tablic-small"'),
    ],
)
def test_a_mistake_names_its_cause(options, message):
    with pytest.raises(te.TablanetteError, match=message):
        te.Rules.preset(**options)


def test_a_deck_is_the_whole_pack_and_its_end_is_never_seen_or_scored():
    deal = te.Deal(TINY, deck="3S AS 2S 3H QH AH 2H QS")
    assert (deal.table, deal.hand(0), deal.hand(1)) == (("3S",), ("AS", "2S"), ("3H", "QH"))
    for move in ("AS",), ("3H", "3S"), ("2S",), ("QH", "AS 2S"):
        assert deal.stock_size == 0 and not deal.is_over
        deal.play(te.Move(*move))
    assert deal.is_over and deal.scores == (0, 5)
    assert deal.view(0).unseen == deal.view(1).unseen == ("AH", "2H", "QS")
    with pytest.raises(te.CardError, match="needs all 8 cards"):
        te.Deal(TINY, deck="3S AS 2S 3H QH")
    with pytest.raises(te.CardError, match=r"AC is not in this game's pack .* AH AS 2H"):
        te.Deal(TINY, deck="3S AC 2S 3H QH AH 2H QS")


def test_the_shuffle_and_determinizations_favour_no_card():
    games = te.Games(SMALL, 6000, seed=0)
    twins = games.fork([0] * 6000)
    twins.determinize(0, seed=0)
    for each, pool in (games, SMALL.pack), (twins, games.view(0, 0).unseen):
        expected = 6000 * 3 * np.bincount([card.kind for card in pool], minlength=15) / len(pool)
        assert each.observe(1)[0]["hand"].sum(axis=0) == pytest.approx(expected, rel=0.05)


def test_a_batch_may_have_any_cards_that_are_not_yet_dealt():
    rules = te.Rules.preset("tablic-tiny", batch=1, batches=2)
    games = te.Games(rules, auto_batch=False)
    games.reset(decks=["3S AS 2S 3H QH AH 2H QS"])
    games.deal_batch(cards=["QS AH"])
    games.play([te.Move("QS")])
    games.play([te.Move("AH")])
    with pytest.raises(te.CardError, match="2 cards from the stock"):
        games.deal_batch(cards=["QS 2H"])
    games.deal_batch(cards=["2H AS"])
    assert games.view(0, 0).hand == ("2H",) and games.view(0, 1).unseen == ("2H", "2S", "3H", "QH")


def test_a_position_keeps_the_undealt_cards_hidden():
    assert te.Deal.from_position(TINY, ["AS 2S", "3H QH"], "3S").view(0) == te.Deal.from_position(
        TINY, ["AS 2S", "AH QS"], "3S"
    ).view(0)
    with pytest.raises(te.TablanetteError, match=r"leaves out 6\. Name them as undealt"):
        te.Deal.from_position(TINY, ["AS", "3H"])
    deal = te.Deal.from_position(TINY, ["AS", "3H"], undealt="2S QS QH")
    assert deal.view(0).unseen == ("2S", "3H", "QH", "QS")


@pytest.mark.parametrize("rules", [SMALL, ALL_DEALT], ids=label)
def test_the_playout_is_0_unless_every_card_is_dealt(rules):
    rows = [games.observe(lookahead=True)[0]["lookahead"] for games in positions(rules)]
    assert np.array(rows)[..., PLAYOUT : PLAYOUT + 10].any() == (rules.undealt == 0)


def test_the_spaces_are_those_of_the_full_game_even_for_the_longest_deal():
    options = {"lookahead": True, "history": True}
    space = gymnasium.make("Tablic-v0", **options).observation_space
    for rules in TINY, LONGEST:
        env = gymnasium.make("tablanette_env:Tablic-v0", **rules.house_rules, **options)
        assert env.observation_space == space
    seen = [games.observe(0, history=True)[0] for games in positions(LONGEST, 1)]
    assert seen[0]["stock"] == [[48]]
    assert (seen[-1]["history"][0, :, 0] > 0).all()
    *_, games = positions(LONGEST, 1)
    latest = [1 + move.card.kind for move in games.view(0, 0).moves[4:]]
    assert seen[-1]["history"][0, :, 0].tolist() == latest


def test_a_checkpoint_with_48_places_and_no_pack_goes_on():
    episodes, restored = Episodes("tablic", 4), Episodes("tablic", 4)
    episodes.reset(episodes.all, 0)
    old = episodes.snapshot()
    for name in "pack", "opening_size", "deal_length", "undealt":
        del old[f"game.{name}"]
    old["game.stock"] = old["game.stock"][:, -48:]
    old |= {name: old[name][:, :48] for name in ("game.played", "game.captured")}
    restored.restore(convert_episodes(old, restored.snapshot()))
    records = [each.games.state_with_hidden_cards.tobytes() for each in (episodes, restored)]
    assert records[0] == records[1]
