import numpy as np
import pytest

import agents
import tablanette_env as te
from agents.training.algorithms.dmc import explore


@pytest.mark.slow
def test_self_play_learns_to_beat_greedy(tmp_path, no_pictures):
    settings = {"total_steps": 60_000, "threads": 1, "dmc.n_steps": 32, "dmc.batch_size": 256}
    settings |= {"network.kind": "scorer", "network.width": 16, "network.action_width": 16}
    settings |= {"dmc.learning_rate": 0.01, "dmc.td_lambda": 0.5}
    settings |= {"validation.opponent": "greedy", "validation.deals": 200}
    assert agents.train("dmc", settings, out=tmp_path, progress=False).margin > 1


@pytest.mark.parametrize(
    ("temperature", "epsilon", "chances"),
    [(0, 0, [0, 1, 0]), (0, 0.5, [0.25, 0.75, 0]), (1 / np.log(4), 0, [0.2, 0.8, 0])],
)
def test_exploration_takes_legal_actions_at_their_rates(temperature, epsilon, chances):
    np.random.seed(0)
    places = explore(np.tile([0, 1, -np.inf], (10_000, 1)), temperature, epsilon)
    assert np.bincount(places, minlength=3) / len(places) == pytest.approx(chances, abs=0.015)
    assert places.max() == 1


@pytest.mark.parametrize(
    ("setting", "message"),
    [("pool.size=3", "no opponent is pool"), ("dmc.n_steps=1000000000", "Lower dmc.envs")],
)
def test_mistakes_are_explained(setting, message, tmp_path):
    with pytest.raises(te.TablanetteError, match=message):
        agents.train("dmc", [setting], out=tmp_path / "run")
