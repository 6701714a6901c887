import numpy as np
import pytest
import torch
from playing import TABLIC

import agents
import tablanette_env as te
from agents.players.champion.compiled.network import LAYER_NAMES
from agents.players.champion.weights import ending_layers
from agents.training.policy_iteration.actor_learner import ActorLearnerBackend
from agents.training.policy_iteration.compiled_backend import CompiledBackend
from agents.training.policy_iteration.replay_buffer import ReplayBuffer
from tablanette_env.sparse import observe

SMALL = {"state": 64, "move": 64, "belief": 64, "value": 64, "ending": 64, "ending_blocks": 2}


def learner(network="champion", game="Tablic-v0", players=2, threads=1, **settings):
    envs = agents.make_vec_env(game, 64, lookahead=True, players=players, threads=threads)
    options = {"options": SMALL} if network == "champion" else None
    return agents.PolicyIteration(
        network, envs, self_play=True, seed=0, policy_kwargs=options, learn_belief=True, **settings
    )


@pytest.mark.parametrize("table", [("Tablic-v0", 2), ("Tablanette-v0", 3)])
def test_its_losses_and_gradients_are_those_of_the_compiled_backend(table):
    model, found = learner("champion-1-net", *table), []
    with torch.no_grad():
        model.policy.clue_out *= 3  # so that some log-weights are clipped
    for backend in (CompiledBackend, ActorLearnerBackend):
        model.optimizer.zero_grad()
        minibatch = next(
            backend(model.policy, model.env.episodes, model.settings).gradients(0, 0.1)
        )
        found.append((minibatch, [model.policy.get_parameter(n).grad for n in LAYER_NAMES]))
    (compiled, expected), (in_torch, gradients) = found
    assert in_torch[:4] == compiled[:4]
    assert in_torch.losses == pytest.approx(compiled.losses, rel=1e-3)
    for name, gradient, wanted in zip(LAYER_NAMES, gradients, expected, strict=True):
        assert (gradient - wanted).norm() < 2e-3 * wanted.norm(), name


def test_an_ending_network_learns_from_the_solver_and_plays_alike_in_every_form(tmp_path):
    model = learner(solver=True, endings=1, batch_deals=16, warm_up=0, ending_batch_size=128)
    regrets = [each.losses["ending_regret"] for _ in range(6) for each in model.iterate(0.0)]
    assert np.mean(regrets[-4:]) < 0.7 * regrets[0]

    model.save(file := tmp_path / "model.safetensors")
    games = te.Games(TABLIC, 40, seed=0)
    for index in range(40):  # the later games reach the last batch
        deal = te.Deal(TABLIC, seed=index)
        for _ in range(30 + index % 16):
            deal.play(deal.random_move(index))
        games._games[index] = deal._games[0]
    policy, searcher = agents.load(file).policy, agents.load(file, search=True).inner
    seen = observe(games, games._all, policy.options)
    logits, masks = policy.in_games(games, games._all)
    np.testing.assert_allclose(logits[masks], model.policy.run(seen)[0], atol=1e-3)

    views = [games.view(index, seat) for index, seat in enumerate(games.to_move)]
    trails = np.where(masks, logits, np.nan)[:, :15] * model.policy.config.temperature
    offsets = trails - np.where(masks, searcher.q_values(views), np.nan)[:, :15]
    assert np.max(np.nanmax(offsets, 1) - np.nanmin(offsets, 1)) < 1e-3


def test_without_the_solver_an_ending_network_stays_as_it_is():
    model = learner()
    before = model.policy.weights()
    after = model.learn(1).policy.weights()
    changed = {name for name in before if not np.array_equal(before[name], after[name])}
    assert changed >= {"rating", "value_out"}
    assert not changed & ending_layers(before).keys()


def test_threads_change_nothing():
    one, two = (learner(threads=n, solver=True).learn(1).policy.weights() for n in (1, 2))
    assert all(np.array_equal(one[name], two[name]) for name in one)


def test_the_replay_buffer_keeps_the_latest_samples():
    buffer, rng = ReplayBuffer(5), torch.Generator().manual_seed(0)
    for first, end in ((0, 3), (3, 7), (7, 20), (20, 22)):
        buffer.add({"x": torch.arange(first, end).float(), "y": -torch.arange(first, end).float()})
        sample = buffer.sample(200, rng)
        assert set(sample["x"].tolist()) == set(range(max(0, end - 5), end))
        assert sample["y"].equal(-sample["x"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"players": 3}, "for two players"), ({"compiled": False}, "needs the compiled rollouts")],
)
def test_the_solver_is_refused_where_it_cannot_apply(settings, message):
    with pytest.raises(te.TablanetteError, match=message):
        learner(solver=True, **settings)
