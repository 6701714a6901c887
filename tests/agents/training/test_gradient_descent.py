"""What Deep Monte Carlo and behaviour cloning have in common."""

import pytest
from marks import partly_slow
from running import ONE_UPDATE, outcome, rows_of

import agents
import tablanette_env as te

COMMON = {"threads": 1, "total_steps": 512, "validation.deals": 2, "checkpoint_seconds": 1e-9}
SMALL = {"network.kind": "scorer", "network.width": 8, "network.action_width": 8}
OWN = {
    "dmc": {"dmc.envs": 4, "dmc.n_steps": 32, "dmc.batch_size": 64},
    "clone": {
        "teacher": "random",
        "clone.deals": 5,
        "clone.deals_per_update": 2,
        "clone.endings": 1,
    }
    | {"clone.steps_per_update": 128, "clone.batch_size": 64},
}
pytestmark = [pytest.mark.parametrize("method", OWN), pytest.mark.usefixtures("no_pictures")]


def train(method, out, settings, **options):
    return agents.train(method, COMMON | OWN[method] | settings, out=out, progress=False, **options)


@pytest.mark.parametrize(
    "settings",
    partly_slow(
        [
            SMALL | {"players": 4, "env.history": True},
            {"network.kind": "own_networks:Plain", "game": "tablanette", "players": 3}
            | {"env.opponent": "random"},
        ],
        quick=[0],
    ),
    ids=["self-play", "own network"],
)
def test_a_resumed_run_is_the_same_as_an_unbroken_one(method, settings, tmp_path):
    train(method, tmp_path / "whole", settings)
    run = train(method, tmp_path / "parts", settings, minutes=ONE_UPDATE)
    while not run.finished:
        run = agents.train(resume=run, minutes=ONE_UPDATE, trust_code=True, progress=False)
    assert len(rows_of(run.folder)) >= 5
    assert outcome(run.folder) == outcome(tmp_path / "whole")


def test_a_nan_loss_stops_the_run_and_spares_the_checkpoint(method, tmp_path):
    with pytest.raises(te.TablanetteError, match=f"turned NaN.*{method}.learning_rate"):
        train(method, tmp_path, {"network.kind": "own_networks:TurnsNan"})
    model = agents.load(tmp_path, trust_code=True)
    assert model.header.steps == int(rows_of(tmp_path)[-1]["steps"]) > 0
    assert model.choose(te.Deal(model.rules, seed=0).view(0))


def test_a_network_of_the_wrong_shape_is_refused_before_anything_is_written(method, tmp_path):
    with pytest.raises(te.TablanetteError, match=r"WrongShape.forward must return.*\(3, 46\)"):
        train(method, tmp_path / "run", {"network.kind": "own_networks:WrongShape"})
    assert not (tmp_path / "run").exists()
