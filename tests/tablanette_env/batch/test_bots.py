import itertools
from collections import Counter
from fractions import Fraction

import pytest
import referee
from marks import partly_slow
from playing import TABLES, TABLIC, effect, label, side_by_side, trailed

import agents
import tablanette_env as te

HOUSE = [te.Rules.preset(g, must_capture=True, two_of_clubs=2) for g in ("tablic", "tablanette")]


def greedy_rating(plain, card, captured):
    return referee.gain(plain.rules, card, captured, plain.table) or -referee.points(
        plain.rules, [card]
    )


@pytest.mark.parametrize("rules", partly_slow(TABLES + HOUSE, quick=[0, 4]), ids=label)
@pytest.mark.parametrize(
    ("name", "rating"), [("greedy", greedy_rating), ("counter", referee.Deal.counter_rating)]
)
def test_a_bot_plays_its_best_moves_and_all_of_them(rules, name, rating):
    bot = agents.load(name, seed=0)
    for seed in range(3):
        for deal, plain in side_by_side(rules, seed):
            if not deal.is_over and len(deal.table) < 8:
                ratings = {referee.effect(*m): rating(plain, *m) for m in plain.legal_moves()}
                best = {move for move, value in ratings.items() if value == max(ratings.values())}
                view = deal.view(deal.to_move)
                assert {effect(bot.choose(view)) for _ in range(25 * len(best))} == best


def test_the_referees_expectation_is_the_mean_over_all_hands():
    plain = next(plain for _, plain in side_by_side(TABLIC, 0) if len(plain.history) == 30)
    _, unseen, drawn = plain.next_hand()
    hands = list(itertools.combinations(unseen, drawn))
    mean = Fraction(sum(max(map(referee.PACK.index, hand)) for hand in hands), len(hands))
    assert plain.expected_best(referee.PACK.index) == mean


def test_random_takes_each_unmasked_action_equally_often():
    view = te.Deal.from_position(TABLIC, ["9S 5S", "KS KH"], "9H 2H 7H").view(0)
    bot = agents.load("random", seed=0)
    counts = Counter(str(bot.choose(view)) for _ in range(9000))
    # Three first actions; then take 9, 2 or 7; then stop, or take one of the cards that remain.
    assert counts == pytest.approx(
        {
            "5S trails": 3000,
            "9S trails": 3000,
            "9S takes 9H": 1000 / 3,
            "9S takes 2H 7H": 1000,
            "9S takes 2H 7H 9H": 1000 + 2000 / 3,
        },
        abs=140,
    )


@pytest.mark.parametrize("rules", TABLES, ids=label)
@pytest.mark.parametrize("name", ["random", "greedy", "counter"])
def test_every_bot_plays_on_from_a_huge_table(rules, name):
    bot = agents.load(name, seed=0)
    for moves in (24, 36, 42, 47):
        deal = trailed(rules, moves, seed=moves)
        while not deal.is_over:
            deal.play(bot.choose(deal.view(deal.to_move)))
        assert name == "random" or len(deal.moves[moves].captured) > 3


def test_a_bot_needs_the_turn():
    with pytest.raises(te.IllegalMoveError, match="nobody is to move"):
        agents.load("greedy").choose(trailed(TABLIC, 48).view(0))
