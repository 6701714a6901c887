import numpy as np
import pytest
from playing import EVERY_TABLE, TABLANETTE, TABLIC, deck_with, label

import agents
import tablanette_env as te
from agents.search.history import History


def marked(rules):
    """The other families have kernels of their own to compile."""
    marks = [] if rules.game.startswith("tabl") else [pytest.mark.slow]
    return pytest.param(rules, marks=marks, id=label(rules))


def check_every_past_view(deal):
    bot = agents.load("greedy", seed=0)
    views = []
    while not deal.is_over:
        view = deal.view(deal.to_move)
        history = History(view)
        truth = te.Games.from_deals([deal])
        for seat in range(deal.rules.players):
            earlier = history.earlier_moves(seat).tolist()
            found = {number: history.positions.view(number, seat) for number in earlier}
            for number in history.moves_in_batch(seat).tolist():
                found[number] = history.before(np.array([number]), truth).view(0, seat)
            assert found == {n: seen for n, seen in enumerate(views) if seen.seat == seat}
        views.append(view)
        deal.play(bot.choose(view))


@pytest.mark.parametrize("rules", list(map(marked, EVERY_TABLE)))
def test_given_the_true_cards_each_past_view_is_as_it_was(rules):
    check_every_past_view(te.Deal(rules, seed=3))


def test_buried_jacks_go_back_to_the_end_of_the_stock():
    check_every_past_view(te.Deal(TABLANETTE, deck=deck_with("JS JH")))


def test_a_position_goes_back_to_where_it_began():
    hands = ["KS 5H 2C", "9D 10D 3H 4S"]
    deal = te.Deal.from_position(TABLIC, hands, table="KH 4C", piles=["AS 10H", "QC"])
    check_every_past_view(deal)
