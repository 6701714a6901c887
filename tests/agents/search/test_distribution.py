import collections
import math

import numpy as np
import playing
import pytest

import agents
import tablanette_env as te
from agents.search.distribution import (
    knows_probabilities,
    move_distribution,
    move_likelihoods,
    views_in,
)
from agents.search.endgame import effect_of

DRAWS = 600


def positions(rules, moves, size=6):
    games = te.Games(rules, size, seed=3)
    bot = agents.load("random", seed=1)
    for _ in range(moves):
        games.play([bot.choose(view) for view in views_in(games)])
    return games


def by_game(found, size):
    tables = [{} for _ in range(size)]
    for game, (kind, taken, probability) in zip(found.games, found.moves.tolist(), strict=True):
        assert (kind, taken) not in tables[game]
        tables[game][kind, taken] = probability
    assert (np.diff(found.games) >= 0).all()
    return tables


def wavy(observations, masks):
    return np.sin(np.arange(masks.shape[1]) * (1 + observations["table"].sum(1, keepdims=True)))


def assert_as_played(agent, games):
    before = games.state_with_hidden_cards.tobytes()
    tables = by_game(move_distribution(agent, games, beam=math.inf), len(games))
    assert games.state_with_hidden_cards.tobytes() == before
    for view, table in zip(views_in(games), tables, strict=True):
        assert sum(table.values()) == pytest.approx(1)
        draws = DRAWS if len(table) > 1 else 20
        made = collections.Counter(effect_of(view, agent.choose(view)) for _ in range(draws))
        assert made.keys() <= table.keys()
        for move, chance in table.items():
            error = math.sqrt(max(0, chance * (1 - chance)) / draws)
            assert abs(made[move] / draws - chance) <= 4.5 * error + 1 / draws


@pytest.mark.parametrize("rules", playing.EVERY_TABLE[::3], ids=playing.label)
@pytest.mark.parametrize("name", ["random", "greedy", "counter"])
def test_a_bot_plays_by_its_distribution(name, rules):
    assert_as_played(agents.load(name, seed=0), positions(rules, 5))


@pytest.mark.parametrize("sample", [False, True])
def test_a_policy_plays_by_its_distribution(sample):
    agent = agents.from_policy(wavy, sample=sample, seed=0)
    assert_as_played(agent, positions(playing.TABLIC, 6, 3))


@pytest.mark.parametrize("name", ["champion-net", "champion-net,sample=true", "most-cards"])
def test_a_player_of_whole_moves_plays_by_its_distribution(name):
    assert_as_played(agents.load(name, seed=0), positions(playing.TABLIC, 6, 3))


def test_the_solver_takes_over_only_where_it_plays():
    rules = playing.TABLIC
    games = te.Games.concatenate([positions(rules, 42, 2), positions(rules, 4, 2)])
    assert_as_played(agents.load("greedy,endgame=true", seed=0), games)


def test_a_beam_keeps_the_likeliest_captures_of_a_crowded_table():
    table = "AS AH 2S 2H 3S 3H 4S 4H 5S 5H 6S 7S 8S 9S"
    deal = te.Deal.from_position(playing.TABLIC, ["KS", "QS"], table)
    games = te.Games.from_deals([deal])
    agent = agents.from_policy(wavy, sample=True)
    narrow, whole = (move_distribution(agent, games, beam=b).moves for b in (4, math.inf))
    assert len(whole) == len(deal.legal_moves())
    assert whole["value"].sum() == pytest.approx(1)
    assert 0 < narrow["value"].sum() < 1


class Offers:
    def __init__(self, answer):
        self.answer = answer

    def choose(self, view):
        return view.legal_moves()[0]

    def probabilities(self, view):
        return self.answer(view)


def test_moves_that_differ_in_suits_alone_add_up():
    deal = te.Deal.from_position(playing.TABLIC, ["5S 5H 9S", "QS KS JS"], "7S")
    agent = Offers(lambda view: {te.Move(card): 1 / 3 for card in view.hand})
    found = move_distribution(agent, te.Games.from_deals([deal]))
    assert sorted(found.moves["value"]) == pytest.approx([1 / 3, 2 / 3])
    assert knows_probabilities(agent)
    assert not knows_probabilities(agents.load("search"))


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (lambda view: [1.0], "must return a dict"),
        (lambda view: {te.Move(view.hand[0]): 0.5}, "sum to 1"),
        (lambda view: {te.Move(view.hand[0]): math.nan}, "sum to 1"),
        (lambda view: {te.Move(view.unseen[0]): 1.0}, "Offers.probabilities gave a bad move"),
    ],
)
def test_bad_probabilities_are_refused(answer, complaint):
    with pytest.raises(te.TablanetteError, match=complaint):
        move_distribution(Offers(answer), positions(playing.TABLIC, 0))


def test_a_likelihood_is_the_moves_share_of_the_whole_distribution():
    agent = agents.load("builder")
    games = te.Games.from_deals([playing.trailed(playing.TABLIC, 3)])
    moves = move_distribution(agent, games, sampling=True, beam=1000).moves
    copies = games.fork([0] * len(moves))
    assert (moves["taken"] != 0).sum() > 5
    assert move_likelihoods(agent, copies, moves, True, 1000) == pytest.approx(moves["value"])
