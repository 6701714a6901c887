import pytest
from running import TINY, rows_of, train_tiny

import agents
import tablanette_env as te
from agents.training.runs.run_folder import Validated

SHORT = {"game": "tablic-tiny", "total_steps": 20_000, "ppo.envs": 64, "ppo.batch_size": 256}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train_tiny(tmp_path_factory.mktemp("short") / "run", SHORT)


def validated(folder):
    return [row for row in rows_of(folder) if row["validation_margin"]]


def test_the_best_model_of_a_short_game_is_the_least_exploitable(run):
    lowest = min(float(row["exploitability"]) for row in validated(run.folder))
    assert run.best_exploitability == pytest.approx(lowest)
    assert agents.exploit(run.folder / "best").results[0].margin == pytest.approx(lowest)
    assert agents.evaluate_exactly(run, "counter").results[0].margin == pytest.approx(run.margin)


def test_exact_validations_come_no_oftener_than_they_can_be_afforded(run):
    steps = [int(row["steps"]) for row in validated(run.folder)]
    assert 3 <= len(steps) <= 8  # and not every 256 steps, as the config asks


def test_a_response_goes_by_its_margin(tmp_path, no_pictures):
    found = agents.exploit("greedy", TINY, game="tablic-tiny", out=tmp_path, deals=10)
    assert len(found.curve) == 3
    assert not any(row["exploitability"] for row in rows_of(tmp_path))


def test_exploitability_is_no_objective_in_the_full_game(tmp_path):
    with pytest.raises(te.TablanetteError, match="too large to solve"):
        train_tiny(tmp_path, {"validation.objective": "exploitability"})


def test_runs_are_plotted_together(run, tiny_run, tmp_path):
    solved = agents.train("cfr", {"game": "tablic-tiny"}, out=tmp_path / "cfr", progress=False)
    (axes,) = agents.plot([run, solved])["exploitability"].axes
    ends = [line.get_ydata()[-1] for line in axes.lines]
    assert ends == pytest.approx([run.exploitability, solved.exploitability])
    with pytest.raises(te.TablanetteError, match="no curve of exploitability"):
        agents.plot([run, tiny_run])


@pytest.mark.slow
def test_a_study_reports_exploitability(tmp_path):
    design = {
        "base": "quick",
        "settings": {key: v for key, v in TINY.items() if key != "total_steps"}
        | {"game": "tablic-tiny"},
        "variants": {"wider": {"network.width": 16}},
        "seeds": 2,
        "budget": {"steps": 512},
        "evaluation": {"deals": 10, "cross_deals": 0},
    }
    study = agents.study(design, out=tmp_path, jobs=1, progress=False)
    exact = [agents.exploit(tmp_path / run.folder).results[0].margin for run in study.runs]
    assert [x for each in study.exploitability for x in each.by_seed] == pytest.approx(exact)
    assert agents.Study.load(tmp_path).exploitability == study.exploitability
    assert "Exact exploitability" in str(study)
    assert "Exact exploitability" in (tmp_path / "report.html").read_text("utf-8")
    assert "exploitability" in agents.plot(tmp_path)


def test_the_margin_breaks_a_tie_in_wins():
    untrained = Validated(steps=0, margin=-20, wins=-1)
    assert Validated(steps=1, margin=-16, wins=-1).is_better_than(untrained)
    assert not Validated(steps=1, margin=-21, wins=-1).is_better_than(untrained)
    assert Validated(steps=1, margin=-21, wins=-0.5).is_better_than(untrained)
