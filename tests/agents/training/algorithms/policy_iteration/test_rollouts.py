import numba
import numpy as np
import pytest
import torch

import agents
import tablanette_env as te
from agents.nn.batch import Batch
from agents.nn.compiled.positions import SCRATCH, Context
from agents.players.shipped import shipped_model
from agents.search.action_values import sampled_values
from agents.search.endgame import move_of
from agents.search.search_root import SearchRoot
from agents.training.algorithms.policy_iteration.compiled.exact_values import new_solver
from agents.training.algorithms.policy_iteration.compiled.paired_rollouts import (
    RolloutParams,
    _shuffle_stock,
    blank_samples,
    collect_samples,
)
from agents.training.algorithms.policy_iteration.rollouts import (
    PairedRollouts,
    lambda_returns,
    margin_of,
)
from agents.training.algorithms.policy_iteration.seated_games import SeatedGames
from tablanette_env.engine.api import workspace
from tablanette_env.game.rules import blank_game
from tablanette_env.observations.sparse import observe

IS_LAST_BATCH = 146  # among the features of the position


def model_for(game, players, **settings):
    envs = agents.make_vec_env(f"{game}-v0", 2, players=players, opponent="greedy", threads=1)
    shape = {"width": 8, "action_width": 8}
    model = agents.PolicyIteration("scorer", envs, policy_kwargs=shape, seed=0, **settings)
    with torch.no_grad():
        for number, weights in enumerate([*model.policy.parameters(), *model.critic.parameters()]):
            weights.normal_(0, 0.1, generator=torch.Generator().manual_seed(number))
    return model


def replayed(model, rollouts, table, game, forced):
    """One game, played alone, with `forced` = (decision, action). Its values after each move."""
    table, only, values, decisions = table.fork([game]), np.array([0]), [], 0
    games = table.games
    while not games.deal_over[0]:
        seen = observe(games, only, model.policy.options)
        q_values = model.policy.scores(Batch.of(model.policy.game, seen, "cpu"))[0].numpy()
        noise = rollouts._noise[game, games.moves_made[0], seen.actions]
        action = seen.actions[np.argmax(q_values + 0.3 * noise)]
        action = forced[1] if decisions == forced[0] else action
        decisions += 1
        if table.step(np.array([action]), only)[0] and not games.deal_over[0]:
            values.append(model.critic(model.critic.encode(games, only))[0].numpy())
    return np.array(values + [games.scores[0] / model.policy.game.q_unit] * 49)


@pytest.mark.parametrize(
    ("game", "players", "self_play", "horizon", "td_lambda"),
    [("Tablic", 2, True, 3, 0.8), ("Tablanette", 3, True, 48, 1.0), ("Tablic", 4, False, 2, 0.5)],
)
@torch.no_grad()
def test_an_advantage_is_the_difference_of_two_games_replayed_with_the_same_luck(
    game, players, self_play, horizon, td_lambda
):
    model = model_for(game, players, horizon=horizon, td_lambda=td_lambda, min_probability=0.1)
    table = SeatedGames.dealt_by(model.env.episodes, 5)
    if self_play:
        table = SeatedGames.for_self_play(model.env.rules, 2, 5, 1)
    start, rng = table.fork([0, 1]), np.random.default_rng(0)
    rollouts = PairedRollouts(
        model.policy, model.critic, model.policy.options, model.settings, 0.3, rng, "margin"
    )
    samples = rollouts.collect(table)

    pairs, starts = samples.pairs, samples.decisions.starts
    assert (
        samples.decisions.actions[starts[pairs.decision] + pairs.alternative] == pairs.action
    ).all()
    assert (pairs.taken != pairs.alternative).all()
    assert len(samples.returns) == 2 * (48 if self_play else 48 // players)
    weights = (1 - td_lambda) * td_lambda ** np.arange(horizon)
    weights[-1] = td_lambda ** (horizon - 1)
    real = [replayed(model, rollouts, start, index, (-1, 0)) for index in (0, 1)]
    # While both games run, their decisions alternate, so a row's number gives its game's step
    early = np.flatnonzero(pairs.decision < 2 * samples.steps.min())
    for pair in early[np.linspace(0, len(early) - 1, 6).astype(int)]:
        index, move = pairs.game[pair], pairs.move[pair]
        forced = pairs.decision[pair] // 2, pairs.action[pair]
        difference = real[index] - replayed(model, rollouts, start, index, forced)
        ahead = weights @ difference[move : move + horizon]
        expected = margin_of(ahead[None], pairs.side[[pair]])[0]
        assert samples.advantages[pair] == pytest.approx(expected, abs=1e-4)
    assert samples.advantages[early].any()


def test_lambda_returns_and_margins_of_a_worked_example():
    values = np.array([[0.0, 2.0, 4.0, 8.0]])
    assert lambda_returns(values, 0.5).tolist() == [[4.0, 6.0, 8.0, 8.0]]
    assert margin_of(np.array([[9, 2, 4], [9, 2, 4]]), np.array([0, 2])).tolist() == [6, -1.5]


@pytest.mark.parametrize("table", [("tablic", 2), ("tablanette", 3)])
@torch.no_grad()
def test_the_champion_in_torch_gives_the_q_values_of_its_compiled_form(table):
    stored, compared = shipped_model(*table), 0
    envs = agents.make_vec_env(f"{table[0].title()}-v0", 1, players=table[1], belief="champion-net")
    network = agents.PolicyIteration("champion-net", envs).policy
    games, bot = te.Games(stored.header.rules, 1, seed=3), agents.load("counter")
    while not games.deal_over[0]:
        view = games.view(0, games.to_move[0])
        seen = observe(games, games.indices, envs.episodes.options)
        q_values = network.scores(Batch.of(network.game, seen, "cpu"))[0]
        by_action = dict(zip(seen.actions.tolist(), q_values.tolist(), strict=True))
        moves = SearchRoot(stored, view, True).moves
        for move in moves[moves["taken"] == 0] if len(moves) > 1 else ():
            assert by_action[move["kind"]] == pytest.approx(move["value"], abs=1e-4)
            compared += 1
        games.play([bot.choose(view)])
    assert compared > 50


def test_an_ending_is_dealt_from_the_same_cards_and_buried_jacks_stay_last():
    games = te.Games(te.Rules.preset("tablanette"), 100, seed=0)._games
    games["stock_size"], before = 12, games["stock"].copy()
    shuffle = numba.njit(lambda games, index: _shuffle_stock(games[index], index))
    assert games["buried"].any()
    for index, game in enumerate(games):
        shuffle(games, index)
        moved = np.flatnonzero(game["stock"] != before[index])
        assert 40 <= moved.min() <= moved.max() < 52 - int(game["buried"]).bit_count()
        assert sorted(game["stock"]) == sorted(before[index])


def solved_deal(game, key):
    """The samples of one deal, and the views of its last batch, by turn."""
    model, scratch = shipped_model(game, 2, "champion-1"), np.zeros(1, SCRATCH)
    rules, samples = model.header.rules, blank_samples(1, solver=new_solver())
    params = RolloutParams(0.3, 100.0, 1.0, 3, 0.8)
    context = Context(model.packed.net, model.packed.net, scratch, workspace())
    collect_samples(context, blank_game(rules).copy(), key, params, samples)
    deals = [
        te.Deal.from_state(rules, np.array([each["game"]])) for each in samples.trajectory[1:14]
    ]
    return samples, dict(enumerate(deals, 1))


def test_with_the_solver_a_late_advantage_is_the_difference_between_two_exact_values():
    compared = 0
    for key in range(4):
        samples, deals = solved_deal("tablic", key)
        pairs = samples.policy[: samples.stats["policy"][0]]
        for pair in pairs[(pairs["state"][:, IS_LAST_BATCH] > 0) & (pairs["turn"] >= 3)]:
            before, after = deals[pair["turn"]], deals[pair["turn"] + 1]
            view = before.view(before.to_move)
            moves = [after.moves[-1], move_of(view, pair["kind"], pair["taken"])]
            ((made, other),) = sampled_values(view, None, moves, 1, 0)[1]
            assert pair["advantage"] == pytest.approx(made - other)
            compared += made != other
    assert compared > 10
