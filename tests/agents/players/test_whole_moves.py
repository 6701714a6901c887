"""The champion's belief and Q-values, as Python asks for them."""

import functools

import numpy as np
import pytest
from marks import partly_slow
from playing import TABLANETTE, TABLES, TABLIC, assert_same, deck_with, label, positions

import agents
import tablanette_env as te
from agents.players.identity import identify
from agents.players.loading import load_belief
from agents.players.shipped import shipped_model
from agents.players.whole_moves import WholeMoveAgent
from tablanette_env.observations.arrays import ObservationOptions


def champion_at(rules):
    return WholeMoveAgent(shipped_model(rules.game, rules.players))


def by_kind(cards):
    return np.bincount([card.kind for card in cards], minlength=15)


@functools.cache
def played(rules, deals=2):
    """Each position of the champion's own deals."""
    agent, found = agents.load("champion-net"), []
    for seed in range(deals):
        deal = te.Deal(rules, seed)
        while not deal.is_over:
            found.append(deal.copy())
            deal.play(agent.choose(deal.view(deal.to_move)))
    return found


@pytest.mark.parametrize("rules", partly_slow(TABLES, quick=[0, 4]), ids=label)
def test_nothing_shows_a_hidden_card(rules):
    agent = champion_at(rules)
    options = ObservationOptions(lookahead=True, belief=load_belief(agent, rules))

    def shown(games, seat):
        views = [games.view(index, seat) for index in range(len(games))]
        turns = [view for view in views if view.to_move == seat]
        values = turns and (agent.q_values(turns), agent.move_values(turns))
        return games.observe_with(options, seats=seat), agent.belief(views), values

    for step, games in enumerate(positions(rules, 3)):
        for seat in {max(games.to_move[0], 0), step % rules.players}:
            other = games.copy()
            other.determinize(seat, seed=step)
            assert_same(shown(other, seat), shown(games, seat))


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_the_belief_fills_each_hand_from_the_cards_that_it_can_hold(rules):
    deal, views = te.Deal(rules, deck=deck_with("JC JD")), []
    while not deal.is_over:
        deal.play(deal.random_move(0))
        views += map(deal.view, range(rules.players))
    beliefs = champion_at(rules).belief(views)
    assert (beliefs.shape, beliefs.dtype) == ((len(views), rules.players, 15), np.float32)
    for view, belief in zip(views, beliefs, strict=True):
        np.testing.assert_allclose(belief.sum(axis=1), view.hand_sizes, atol=1e-4)
        assert (belief[view.seat] == by_kind(view.hand)).all()
        others = np.delete(belief, view.seat, axis=0)
        assert (others <= by_kind([*view.unseen, *view.buried_jacks]) + 1e-4).all()


def test_the_belief_is_nearer_the_truth_than_a_uniform_one():
    views = [deal.view(0) for deal in played(TABLIC, 10)]
    hands = np.array([by_kind(deal.hand(1)) for deal in played(TABLIC, 10)])
    learned, uniform = (
        agents.load("champion-net", belief=belief).belief(views)[:, 1] for belief in (True, False)
    )
    np.testing.assert_allclose(uniform[0], by_kind(views[0].unseen) * 6 / 42, atol=1e-6)
    assert ((learned - hands) ** 2).sum() < 0.99 * ((uniform - hands) ** 2).sum()


@pytest.mark.parametrize("rules", [TABLIC, TABLANETTE], ids=label)
def test_the_values_are_those_that_it_plays_by(rules):
    agent, views = agents.load("champion-net"), [d.view(d.to_move) for d in played(rules)]
    for view, by_move, by_action in zip(
        views, agent.move_values(views), agent.q_values(views), strict=True
    ):
        assert next(iter(by_move.items())) == (agent.choose(view), 0)
        assert set(by_move) == set(view.legal_moves())
        expected, turn = np.full(46, -np.inf, np.float32), te.Turn(view)
        for move, value in reversed(by_move.items()):
            expected[turn.actions(move)[0]] = value
        assert_same(by_action, expected)
        assert (np.isfinite(by_action) == turn.mask).all()


def test_what_is_no_list_of_views_is_refused():
    agent, deal = agents.load("champion-net"), te.Deal(TABLIC, seed=0)
    for ask in agent.belief, agent.q_values, agent.move_values:
        for bad in [], None, deal.view(0), [deal], [deal.view(0), te.Deal(TABLANETTE).view(0)]:
            with pytest.raises(te.TablanetteError, match="list of one or more views"):
                ask(bad)
    with pytest.raises(te.IllegalMoveError, match="seat 0 is to move"):
        agent.q_values([deal.view(1)])


def test_a_temperature_sets_how_far_the_network_mixes():
    games = te.Games(te.Rules.preset("tablic"), 20, seed=0)
    cold = agents.load("champion-net,temperature=0.01", seed=0)
    warm = agents.load("champion-net,temperature=5", seed=0)
    usual = agents.load("champion-net").action_probabilities(games).max(axis=1).mean()
    assert cold.action_probabilities(games).max(axis=1).mean() > usual
    assert warm.action_probabilities(games).max(axis=1).mean() < usual
    view = te.Deal(games.rules, seed=0).view(0)
    assert len({warm.choose(view) for _ in range(40)}) > len({cold.choose(view) for _ in range(40)})
    assert identify(cold).key != identify(warm).key
    assert identify(agents.load(identify(cold).description)).key == identify(cold).key


@pytest.mark.parametrize("options", ["temperature=0", "temperature=hot", "temperature=1,search=on"])
def test_a_temperature_that_cannot_be_used_is_refused(options):
    with pytest.raises(te.TablanetteError, match="temperature"):
        agents.load(f"champion-net,{options}")
