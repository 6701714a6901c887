import numpy as np
import pytest
import torch
from agents.training.algorithms.policy_iteration.actor_learner import ActorLearnerBackend
from playing import TABLIC

import agents
import tablanette_env as te
from agents.nn.compiled.champion import LAYER_NAMES
from agents.training.algorithms.policy_iteration.compiled_backend import CompiledBackend
from tablanette_env.observations.sparse import observe

SMALL = {"state": 64, "move": 64, "belief": 64, "value": 64}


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


def test_a_network_that_learned_from_the_solver_plays_alike_in_every_form(tmp_path):
    model = learner(solver=True, endings=1, batch_deals=16, warm_up=0)
    model._backend = backend = ActorLearnerBackend(model.policy, model.env.episodes, model.settings)
    assert model.learn(1)._backend is backend
    model.save(file := tmp_path / "model.safetensors")
    games = te.Games(TABLIC, 40, seed=0)
    for index in range(40):  # the later games reach the last batch
        deal = te.Deal(TABLIC, seed=index)
        for _ in range(30 + index % 16):
            deal.play(deal.random_move(index))
        games._games[index] = deal._games[0]
    policy, searcher = agents.load(file).policy, agents.load(file, search=True).inner
    seen = observe(games, games.indices, policy.options)
    logits, masks = policy.in_games(games, games.indices)
    np.testing.assert_allclose(logits[masks], model.policy.run(seen)[0], atol=1e-3)

    views = [games.view(index, seat) for index, seat in enumerate(games.to_move)]
    trails = np.where(masks, logits, np.nan)[:, :15] * model.policy.config.temperature
    offsets = trails - np.where(masks, searcher.q_values(views), np.nan)[:, :15]
    assert np.max(np.nanmax(offsets, 1) - np.nanmin(offsets, 1)) < 1e-3


def test_threads_change_nothing():
    one, two = (learner(threads=n, solver=True).learn(1).policy.weights() for n in (1, 2))
    assert all(np.array_equal(one[name], two[name]) for name in one)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"players": 3}, "for two players"), ({"compiled": False}, "needs the compiled rollouts")],
)
def test_the_solver_is_refused_where_it_cannot_apply(settings, message):
    with pytest.raises(te.TablanetteError, match=message):
        learner(solver=True, **settings)
