"""What is particular to Xeri, Scopa and Scopone, and to the shown bottom card."""

import dataclasses

import gymnasium
import numpy as np
import pyspiel
import pytest
from playing import TABLIC, deck_with

import tablanette_env as te
import tablanette_env.openspiel
from tablanette_env.batch.bots import Bot
from tablanette_env.batch.lineup import Lineup

XERI, SCOPA, SCOPONE = map(te.Rules.preset, ("xeri", "scopa", "scopone"))


def scopa_deck(front):
    return [card for card in deck_with(front) if card in SCOPA.pack]


def test_random_scopone_has_the_published_shares():
    """Di Palma and Lanzi, arXiv 1807.06813. `random` is uniform over the legal moves here."""
    games = te.Games(SCOPONE, 100_000, seed=0)
    lineup = Lineup(games, [Bot("random")], whole_match=False)
    lineup.seated[:], lineup.keys[:] = 0, np.arange(len(games))
    lineup.begin_deal(np.arange(len(games)))
    lineup.advance()
    leader, dealer = games.scores.T
    shares = [100 * np.mean(won) for won in (dealer > leader, leader > dealer, leader == dealer)]
    assert shares == pytest.approx([45.7, 41.7, 12.6], abs=1)


def test_random_is_uniform_over_scopas_moves():
    view = te.Deal.from_position(SCOPA, ["5C 7S", "KS QS"], "AC 2H 3S 4D JH").view(0)
    bot, moves = Bot("random", seed=0), view.legal_moves()
    counts = np.bincount([moves.index(bot.choose(view)) for _ in range(2000)])
    assert len(moves) == 4 and counts.min() > 430


@pytest.mark.parametrize(
    ("table", "card", "captures"),
    [
        ("AC 4H 5D 5S", "5C", ["5D", "5S"]),
        ("AC 2H 3S 4D", "5C", ["2H 3S", "AC 4D"]),
        ("AC 2H 3S 4D", "KC", ["AC 2H 3S 4D"]),
        ("6C 7H", "5C", []),
    ],
)
def test_scopas_captures(table, card, captures):
    assert sorted(map(" ".join, SCOPA.captures(card, table))) == captures
    assert SCOPA.sweep_bonus(card, table) == (captures == [table])


@pytest.mark.parametrize(
    ("pile", "card", "takes", "bonus"),
    [
        ("5C", "5D", True, 10),
        ("2H", "2C", True, 10),
        ("JC", "JD", True, 20),
        ("5C", "JD", True, 0),
        ("9S 5C", "5D", True, 0),
        ("5C 9S", "5D", False, 0),
        ("", "JD", False, 0),
    ],
)
def test_what_takes_xeris_pile_even_with_the_last_card(pile, card, takes, bonus):
    deal = te.Deal.from_position(XERI, ["", card], pile)
    assert deal.table == tuple(pile.split())
    assert deal.legal_moves() == [te.Move(card, pile * takes)]
    assert XERI.sweep_bonus(card, pile) == bonus
    deal.play(deal.legal_moves()[0])
    assert deal.sweep_points == (0, bonus)


def test_a_side_that_lacks_a_suit_has_no_primiera_and_the_last_card_makes_no_scopa():
    deal = te.Deal.from_position(SCOPA, ["", "KS"], "KH", piles=["7C 7H 7S AC AH", "QC QD"])
    deal.play(te.Move("KS", "KH"))
    assert (deal.scores, deal.card_points, deal.sweeps) == ((1, 2), (0, 2), (0, 0))


def test_no_shuffle_needs_a_redeal():
    piles = [te.Games(XERI, 3000, seed=0).observe(previews=False)[0]["top"]]
    assert piles[0][:, 10].sum() == 0 < piles[0][:, 9].sum()
    kings = te.Games(SCOPA, 20_000, seed=0).observe(previews=False)[0]["table"][:, -4:].sum(axis=1)
    assert kings.max() == 2


def test_openspiels_chance_deals_no_opening_that_needs_a_redeal():
    state = pyspiel.load_game("scopa").new_initial_state()
    for king in ("KC", "KD"):
        state.apply_action(SCOPA.kind_of(king))
    assert dict(state.chance_outcomes()) == pytest.approx(dict.fromkeys(range(36), 1 / 36))
    jack, three = (
        dict(pyspiel.load_game("xeri").new_initial_state().chance_outcomes())[k] for k in (10, 2)
    )
    assert jack > three  # as the top card is none, a jack is likelier lower down


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SCOPA.captures("8H", "3C 5C"), "8H is not in this game's pack of 40"),
        (lambda: te.Deal(SCOPA, deck=te.PACK), "8C is not in this game's pack"),
        (lambda: te.Deal(SCOPA, 0).play(te.Move("8H")), "8H is not in this game's pack"),
        (lambda: te.Deal.from_position(SCOPA, ["9H", "AS"]), "9H is not in this game's pack"),
        (lambda: te.Deal.from_position(SCOPA, ["KH", "KS"], te.PACK[:7]), "repeat a rank"),
        (lambda: te.Deal(SCOPA, deck=scopa_deck("KC KD 2H KS")), "needs a redeal: three or four"),
        (lambda: te.Deal(XERI, deck=deck_with("2C 3C 4C JD")), "needs a redeal: .* is a jack"),
        (lambda: te.Deal(XERI, deck=deck_with("2C 3C 4C 4D")), "needs a redeal"),
        (lambda: te.Rules.preset("xeri", 3), "Xeri is for 2 or 4 players, not 3"),
        (lambda: gymnasium.make("Scopone-v0", players=2), "Scopone is for 4 players, not 2"),
        (
            lambda: te.Rules.preset("scopa", must_capture=False),
            "house rule of Tabli.* not of Scopa",
        ),
        (lambda: gymnasium.make("Xeri-v0", show_bottom=True), "not of Xeri"),
        (lambda: te.Rules.preset("tablic", batch=10), "batch must be a whole number from 1 to 6"),
        (lambda: dataclasses.replace(XERI, two_of_clubs=2), "not of Xeri"),
        (lambda: te.Rules.preset("scopone", batch=8), "from 9 to 10"),
    ],
)
def test_a_mistake_names_its_cause(call, message):
    with pytest.raises(te.TablanetteError, match=message):
        call()


@pytest.mark.parametrize(
    ("rules", "table", "move", "message"),
    [
        (SCOPA, "AC 4H 5D", te.Move("5C", "AC 4H"), "one card of its own value: 5D"),
        (SCOPA, "AC 4H", te.Move("5C"), "has to capture"),
        (SCOPA, "AC 4H 2S 3S", te.Move("5C", "AC 4H 2S 3S"), "one group that sums to 5"),
        (XERI, "AC 5H", te.Move("5C", "5H"), "has to take the whole pile"),
        (XERI, "5H AC", te.Move("5C", "5H AC"), "top card, AC"),
    ],
)
def test_an_illegal_move_is_explained(rules, table, move, message):
    with pytest.raises(te.IllegalMoveError, match=message):
        te.Deal.from_position(rules, ["5C", "KS"], table).play(move)


def test_the_shown_card_is_known_to_all_and_stays_with_the_dealer():
    rules = te.Rules.preset("tablic", show_bottom=True)
    deal, bot = te.Deal(rules, deck=[*(c for c in te.PACK if c != "10D"), "10D"]), Bot("greedy", 0)
    assert "bottom" not in te.Turn(te.Deal(TABLIC, 0).view(0)).observation
    assert te.Deal(TABLIC, 0).bottom is None
    while "10D" not in [move.card for move in deal.moves]:
        view = deal.view(deal.to_move)
        assert (view.bottom, view.buried_jacks) == ("10D", ()) and "10D" not in view.unseen
        assert te.Turn(view).observation["bottom"].tolist() == [0] * 14 + [1]
        assert ("10D" in view.sample_deal(len(deal.moves)).hand(1)) == (deal.stock_size == 0)
        deal.play(bot.choose(view))
    assert not te.Games.from_deals([deal]).observe(0)[0]["bottom"].any()


def test_a_buried_jack_is_the_bottom_card():
    rules = te.Rules.preset("tablanette", show_bottom=True)
    view = te.Deal(rules, deck=deck_with("JH 2H 3H 4H 5H")).view(0)
    assert (view.bottom, view.buried_jacks, len(view.unseen)) == ("JH", ("JH",), 41)
    assert te.Turn(view).observation["bottom"][te.KINDS.index("J")] == 1
