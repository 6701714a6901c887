import csv
import shutil

import pytest
from running import SAMPLES, TINY, contents, outcome

import agents
import tablanette_env as te

MIX = {"greedy": 1, "random": 3}
BASE = {key: value for key, value in TINY.items() if key != "total_steps"}
STUDY = {
    "base": BASE,
    "variants": {"wide": {"network.width": 16}},
    "evaluation": {"opponents": [MIX], "deals": 5, "cross_deals": 3},
}
pytestmark = pytest.mark.filterwarnings("ignore:The earlier results")


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch, no_pictures):
    """Starting a process for each job would take most of the time."""
    monkeypatch.setattr(
        "agents.studies.study.run_jobs", lambda work, *_: [(job, job.run()) for job, _ in work]
    )
    monkeypatch.setattr("agents.studies.report.render_page", lambda *_: b"")


def study(folder, steps, seeds, **changes):
    design = STUDY | {"budget": {"steps": steps}, "seeds": seeds} | changes
    return agents.study(design, out=folder, progress=False)


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_a_longer_budget_and_more_seeds_repeat_no_update(tmp_path, updates):
    folder = tmp_path / "study"
    short = study(folder, 128, 1)
    before = contents(folder / "runs")
    assert (len(updates), short.earlier_budgets) == (2, None)
    assert study(folder, 256, 1).earlier_budgets == [128]
    assert len(updates) == 2 * 2
    grown = study(folder, 384, 2)
    assert (len(updates), grown.finished) == (2 * 2 * 3, True)
    assert "lengthened from 128, then 256 steps" in str(grown)
    assert before.items() <= contents(folder / "runs").items()
    assert (study(folder, 128, 1), study(folder, 384, 2)) == (short, grown)
    assert len(updates) == 2 * 2 * 3

    alone = agents.train(BASE, {"total_steps": 128}, out=tmp_path / "alone", seed=1, progress=False)
    for steps in (256, 384):
        agents.train(None, {"total_steps": steps}, resume=alone, progress=False)
    assert outcome(folder / grown.runs[1].folder) == outcome(alone.folder)

    margins = [
        agents.evaluate(folder / r.folder, MIX, deals=5).results[0].margin for r in grown.runs
    ]
    assert [float(row["margin"]) for row in table(folder / "runs.csv")] == margins
    assert grown.to_pandas()[["variant", "seed", "steps", "margin"]].to_numpy().tolist() == [
        [run.variant, run.seed, 384, margin]
        for run, margin in zip(grown.runs, margins, strict=True)
    ]
    wide = table(folder / "variants.csv")[1]
    assert (wide["variant"], wide["seeds"]) == ("wide", "2")
    assert float(wide["difference"]) == pytest.approx((sum(margins[2:]) - sum(margins[:2])) / 2)
    crossed = [float(row["margin"]) for row in table(folder / "cross_play.csv")]
    assert crossed == [each.margin for each in grown.cross_play] != []


def test_a_study_of_an_earlier_release_can_be_lengthened(tmp_path, updates):
    folder = shutil.copytree(SAMPLES / "format-1" / "study", tmp_path / "study")
    longer = agents.study(folder / "study.yaml", ["budget.steps=384"], out=folder, progress=False)
    assert (longer.finished, longer.earlier_budgets, len(updates)) == (True, [256], 1)


def test_an_opponent_that_does_not_fit_is_refused_before_any_training(tmp_path, updates):
    with pytest.raises(te.TablanetteError, match="one opposing seat"):
        study(tmp_path, 128, 1, evaluation={"opponents": "greedy+counter"})
    assert not updates


def test_a_variant_whose_update_passes_two_budgets_ends_there(tmp_path, updates):
    study(tmp_path, 128, 1, variants={})
    study(tmp_path, 256, 1, variants={})
    grown = study(tmp_path, 256, 1, variants={"long": {"ppo.n_steps": 64}})
    assert [(run.steps, run.error) for run in grown.runs] == [(256, None), (512, None)]
    assert (grown.finished, len(updates)) == (True, 3)
    assert study(tmp_path, 256, 1, variants={"long": {"ppo.n_steps": 64}}) == grown
