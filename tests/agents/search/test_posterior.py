import collections
import itertools

import numpy as np
import pytest
from playing import EVERY_TABLE, TABLES, TABLIC, effect, label

import agents
import tablanette_env as te
from agents.search.posterior import OpponentModel, Posterior


class ByRank:
    """Trails a card, with a chance that grows with its kind to this power."""

    def __init__(self, power):
        self.power = power
        self.views = []

    def probabilities(self, view):
        self.views.append(view)
        return self.chances(view.hand)

    def chances(self, hand):
        weights = {te.Move(card): (1 + card.kind) ** self.power for card in hand}
        return {move: weight / sum(weights.values()) for move, weight in weights.items()}

    def choose(self, view):
        raise AssertionError("its probabilities are known")


def played(deal, agent, moves):
    for _ in range(moves):
        deal.play(agent.choose(deal.view(deal.to_move)))
    return deal


def hands_in(games, seat):
    return [games.deal_with_hidden_cards(index).hand(seat) for index in range(len(games))]


def test_with_three_players_the_weights_follow_bayes_rule():
    hands = ["AS 4S 6S", "KS 2S 9S", "3S QS 7S"]
    deal = te.Deal.from_position(TABLES[1], hands, table="10D")
    for card in ("AS", "KS", "3S", "4S", "9S", "QS"):
        deal.play(te.Move(card))
    models = {1: ByRank(2), 2: ByRank(-1)}
    exact = {}
    for first, second in itertools.permutations(["2S", "7S"]):
        exact[first] = 1
        for seat, cards in (1, ["KS", "9S", first]), (2, ["3S", "QS", second]):
            for turn in range(2):
                hand = list(map(te.Card, cards[turn:]))
                exact[first] *= models[seat].chances(hand)[te.Move(cards[turn])]
    by_seat = {seat: [OpponentModel(agent)] for seat, agent in models.items()}
    posterior = Posterior(deal.view(0), by_seat, 4000, 0)
    holds = [hand == ("2S",) for hand in hands_in(posterior.games, 1)]
    assert posterior.weights @ holds == pytest.approx(exact["2S"] / sum(exact.values()), abs=0.03)
    drawn = hands_in(posterior.draw(400, 1)[0], 1).count(("2S",))
    assert drawn / 400 == pytest.approx(posterior.weights @ holds, abs=0.05)


def test_a_member_of_a_mix_is_drawn_by_its_moves_in_every_batch():
    deal = te.Deal(TABLIC, seed=0)
    members = ByRank(1), ByRank(0)
    odds = 1 / 3
    for _ in range(12):
        move = te.Move(deal.hand(deal.to_move)[len(deal.hand(deal.to_move)) // 2])
        if deal.to_move == 1:
            chances = [each.chances(deal.hand(1)) for each in members]
            first, second = (
                sum(p for m, p in c.items() if effect(m) == effect(move)) for c in chances
            )
            odds *= first / second
        deal.play(move)
    models = [OpponentModel(members[0], 0.25), OpponentModel(members[1], 0.75)]
    drawn = Posterior(deal.view(0), {1: models}, 4000, 0).members[:, 1]
    assert np.mean(drawn == 0) == pytest.approx(odds / (1 + odds), abs=0.03)


def test_an_agent_is_asked_once_about_each_hand():
    deal = te.Deal(TABLIC, seed=0)
    for _ in range(10):
        deal.play(te.Move(deal.hand(deal.to_move)[0]))
    agent = ByRank(1)
    posterior = Posterior(deal.view(0), {1: [OpponentModel(agent)]}, 500, 0)
    asked = collections.Counter((len(v.moves), *(c.kind for c in v.hand)) for v in agent.views)
    assert posterior.asked == len(agent.views) <= 5 * len(te.KINDS)
    assert set(asked.values()) == {1}


def test_a_move_that_no_hand_explains_is_passed_over():
    deal = te.Deal.from_position(TABLIC, ["KS 5H", "9D 10D"], table="KH")
    deal.play(te.Move("KS"))
    posterior = Posterior(deal.view(1), {0: [OpponentModel(agents.load("greedy"))]}, 8, 0)
    assert posterior.weights == pytest.approx(np.full(8, 1 / 8))


@pytest.mark.slow
@pytest.mark.parametrize("rules", EVERY_TABLE[:3] + EVERY_TABLE[6:], ids=label)
def test_every_draw_fits_the_view_and_the_moves_of_a_deterministic_agent(rules):
    class PlaysItsLowest:
        def choose(self, view):
            lowest = min(view.hand, key=rules.kind_of)
            return next(move for move in view.legal_moves() if move.card == lowest)

    agent = PlaysItsLowest()
    deal = played(te.Deal(rules, seed=1), agent, rules.players)
    view = deal.view(0)
    models = {seat: [OpponentModel(agent)] for seat in range(rules.players)}
    games, _ = Posterior(view, models, 300, 0).draw(10, 0)
    assert all(games.view(index, 0) == view for index in range(len(games)))
    for hand in hands_in(games, 1):
        assert min(map(rules.kind_of, hand)) >= rules.kind_of(deal.moves[1].card)
