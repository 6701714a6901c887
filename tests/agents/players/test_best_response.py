import itertools
import json

import numpy as np
import pytest
from playing import TABLES, TABLIC, Nth, deck_with, effect, label, trailed
from running import SAMPLES

import agents
import tablanette_env as te
from agents.cli import evaluate as command
from agents.players.best_response import BestResponse
from agents.search.best_response import ResponseSearch
from agents.search.compiled.best_response import take_back
from agents.search.endgame import solve
from tablanette_env.engine.api import workspace

STORED = json.loads((SAMPLES / "moves-best-response.json").read_bytes())


@pytest.mark.parametrize("case", STORED)
def test_it_makes_the_moves_that_it_made(case):
    target, game, players, seed = case.split()
    deal = te.Deal(te.Rules.preset(game, int(players)), int(seed))
    probe, other = BestResponse(agents.load(target, seed=1)), agents.load(target, seed=0)
    while not deal.is_over:
        mover = other if deal.to_move % deal.rules.sides else probe
        deal.play(mover.choose(deal.view(deal.to_move)))
    assert ", ".join(" ".join((move.card, *move.captured)) for move in deal.moves) == STORED[case]


def played(rules, name, moves, **dealt):
    deal, agent, earlier = te.Deal(rules, **dealt), agents.load(name, seed=0), []
    for _ in range(moves):
        earlier.append(deal.copy())
        deal.play(agent.choose(deal.view(deal.to_move)))
    return deal, earlier


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_a_deal_is_taken_back_to_the_very_positions_that_it_had(rules):
    for moves in (7, 47):
        deal, earlier = played(rules, "counter", moves, deck=deck_with("JS 5H JH"))
        for number in range(moves - moves % 12 + 4 * (moves > 12), moves):
            past = deal._games.copy()
            take_back(deal._games, number, past, workspace())
            for name in set(past.dtype.names) - {"match_tally"}:
                assert np.array_equal(past[name], earlier[number]._games[name]), name


def test_it_keeps_just_the_hands_with_which_the_target_would_have_played_as_it_did():
    """Seat 0 has one card left. Each card that it could be is dealt, and the batch played again."""
    target, deck = agents.load("champion-net"), deck_with("")
    np.random.default_rng(1).shuffle(deck)
    deal = played(TABLIC, "champion-net", 9, deck=deck)[0]
    view, last, fitting = deal.view(1), deck.index(deal.hand(0)[0]), set()
    for card in view.unseen:
        swapped, other = list(deck), deck.index(card)
        swapped[last], swapped[other] = swapped[other], swapped[last]
        again, fits = te.Deal(TABLIC, deck=swapped), True
        for move in view.moves:
            fits &= again.to_move == 1 or effect(target.choose(again.view(0))) == effect(move)
            again.play(move)
        fitting |= {card} if fits else set()
    games = ResponseSearch(target, itertools.count().__next__).sample_games(view, 1000)
    assert {games.view(index, 0).hand[0] for index in range(len(games))} == fitting
    assert len(fitting) < len(view.unseen)


def best_margin(deal, seat, target):
    if deal.is_over:
        return deal.scores[seat] - deal.scores[1 - seat]
    view, margins = deal.view(deal.to_move), []
    for move in deal.legal_moves() if deal.to_move == seat else [target.choose(view)]:
        (child := deal.copy()).play(move)
        margins.append(best_margin(child, seat, target))
    return max(margins)


def test_in_the_last_batch_it_is_the_exact_best_response_and_does_better_than_minimax():
    target, beyond_minimax = agents.load("champion-1-net"), 0
    for seed, seat in itertools.product(range(10), range(2)):
        deal = played(TABLIC, "champion-1-net", 40 + seat, seed=seed)[0]
        expected, players = best_margin(deal, seat, target), [target, target]
        beyond_minimax += expected - solve(deal.view(seat)).margin
        players[seat] = BestResponse(target)
        while not deal.is_over:
            deal.play(players[deal.to_move].choose(deal.view(deal.to_move)))
        assert deal.scores[seat] - deal.scores[1 - seat] == expected
    assert beyond_minimax > 0


@pytest.mark.slow
def test_the_command_finds_more_in_a_bot_than_the_first_champion_does(tmp_path, capsys):
    arguments = "--exploit", "greedy", "--probe", "search", "--samples", "32", "--deals", "100"
    command.main([*arguments, "--json", str(tmp_path / "found.json")])
    assert "a search that knows the policy of greedy makes +" in capsys.readouterr().out
    (found,) = agents.Exploit.load(tmp_path / "found.json").results
    assert found.opponent == "greedy"
    by_network = agents.evaluate("champion-1-net", "greedy", deals=2000).results[0].margin
    assert found.margin_ci[0] > by_network


@pytest.mark.parametrize(
    ("target", "table"),
    [
        ("champion-net,sample=true", {"game": "tablanette", "players": 3}),
        ("champion-net,endgame=true", {}),
        (agents.from_policy(lambda seen, _: seen["previews"][..., 16], sample=True), {}),
        ("random", {"players": 4}),
    ],
)
def test_it_takes_any_agent_that_acts_on_batches(target, table):
    assert agents.exploit(target, probe="search", samples=4, deals=1, **table).results[0].deals == 1


def test_it_moves_on_a_huge_table():
    for moves in (26, 36, 47):
        deal = trailed(TABLIC, moves)
        deal.play(BestResponse(agents.load("greedy")).choose(deal.view(deal.to_move)))
        assert len(deal.moves) == moves + 1


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("search", {"probe": "search"}, "use the probe training"),
        (Nth(), {"probe": "search"}, "use the probe training"),
        ("{greedy: 1, counter: 1}", {"probe": "search"}, "use the probe training"),
        ("greedy", {"probe": "serach"}, 'Did you mean "search"'),
        ("greedy", {"probe": "search", "out": "runs/a"}, "trains nothing"),
        ("greedy", {"probe": "search", "samples": 0}, "samples"),
        ("greedy", {"samples": 8, "probe": "training"}, "samples is for the search probe"),
    ],
)
def test_a_mistake_is_named(target, options, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.exploit(target, **options)
