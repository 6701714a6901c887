import numpy as np
import pytest
from running import ONE_UPDATE, TINY, outcome, rows_of

import agents
import tablanette_env as te
from agents.training.averaging import WeightAverage

SHORT = TINY | {"game": "tablic-tiny", "pool.deals": 2}


def train(out, settings=None, **options):
    return agents.train("mmd", SHORT | (settings or {}), out=out, progress=False, **options)


def test_its_model_samples_as_it_was_validated(tmp_path, no_pictures):
    run = train(tmp_path)
    assert agents.exploit(run).results[0].margin == pytest.approx(run.exploitability)
    most_probable = agents.exploit(agents.load(run, sample=False)).results[0].margin
    assert most_probable != pytest.approx(run.exploitability)


def test_the_average_is_in_the_checkpoint(tmp_path, no_pictures):
    train(tmp_path / "whole")
    train(tmp_path / "unaveraged", {"average": 0})
    assert not train(tmp_path / "paused", minutes=ONE_UPDATE).finished
    agents.train(resume=tmp_path / "paused", progress=False)
    assert outcome(tmp_path / "paused") == outcome(tmp_path / "whole")
    assert outcome(tmp_path / "unaveraged") != outcome(tmp_path / "whole")


def test_the_average_of_a_whole_run_is_its_mean():
    average = WeightAverage(1.0)
    for step, value in enumerate([1.0, 5.0, 3.0]):
        average.add({"weight": np.array(value)}, 10 * step, 10 * step + 10)
    assert average.weights["weight"] == pytest.approx(3)


def test_a_larger_kl_weight_takes_smaller_steps(tmp_path, no_pictures):
    moved = []
    for weight in 1e-6, 100:
        train(tmp_path / str(weight), {"mmd.kl_coef": weight, "ppo.n_epochs": 8})
        moved.append(sum(float(row["approx_kl"]) for row in rows_of(tmp_path / str(weight))[1:]))
    assert moved[1] < moved[0] / 2


def test_it_takes_no_second_anchor(tmp_path):
    with pytest.raises(te.TablanetteError, match="anchor_coef"):
        train(tmp_path, {"ppo.anchor_coef": 0.1})


@pytest.mark.slow
def test_it_approaches_an_equilibrium(tmp_path, no_pictures):
    settings = {"game": "tablic-tiny", "total_steps": 600_000, "threads": 1}
    assert agents.train("mmd", settings, out=tmp_path, progress=False).exploitability < 0.1
