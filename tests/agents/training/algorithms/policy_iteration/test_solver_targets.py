import numpy as np
import pytest
from playing import TABLIC

import agents
import tablanette_env as te
from tablanette_env.observations.sparse import observe

SMALL = {"state": 64, "move": 64, "belief": 64, "value": 64}


def learner(players=2, threads=1, **settings):
    envs = agents.make_vec_env("Tablic-v0", 64, lookahead=True, players=players, threads=threads)
    options = {"options": SMALL}
    return agents.PolicyIteration(
        "champion",
        envs,
        self_play=True,
        seed=0,
        policy_kwargs=options,
        learn_belief=True,
        **settings,
    )


def test_a_network_that_learned_from_the_solver_plays_alike_in_every_form(tmp_path):
    model = learner(solver=True, endings=1, batch_deals=16, warm_up=0)
    model.learn(1).save(file := tmp_path / "model.safetensors")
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
