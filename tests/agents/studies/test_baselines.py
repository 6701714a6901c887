import pytest
from running import ONE_UPDATE, TINY, contents

import agents
import tablanette_env as te
from agents.studies.baselines import exploitability_curve
from agents.studies.plan import make_plan

BASE = {key: value for key, value in TINY.items() if key != "total_steps"}
RESPONSES = {key: value for key, value in TINY.items() if key != "threads"}
STUDY = {
    "base": BASE | {"game": "tablic-tiny"},
    "baselines": {
        "CFR": {"config": "cfr", "total_steps": 50},
        "PSRO": {"config": "psro", "rounds": 2, "deals": 20} | RESPONSES,
    },
    "seeds": 1,
    "budget": {"steps": 256},
    "evaluation": {"deals": 5},
}


@pytest.mark.slow
def test_baselines_are_compared_by_exploitability_and_trained_once(tmp_path):
    study = agents.study(STUDY, out=tmp_path, jobs=1, progress=False)
    assert study.finished
    found = {each.variant: each.margin for each in study.exploitability}
    cfr, psro = (tmp_path / run.folder for run in study.baseline_runs)
    assert found["CFR"] == pytest.approx(agents.exploit(cfr).results[0].margin, abs=1e-6)
    assert found["PSRO"] == agents.PSRO.load(psro).rounds[-1].exploitability
    assert found["CFR"] < found["PSRO"] < found["base"]
    lines = agents.plot(tmp_path)["exploitability"].legends[0].get_texts()
    assert [line.get_text() for line in lines] == list(found)

    before = contents(tmp_path / "baselines")
    assert agents.study(tmp_path / "study.yaml", out=tmp_path, progress=False) == study
    assert contents(tmp_path / "baselines") == before


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"base": BASE}, "cannot be solved"),
        ({"baselines": {"CFR": {"total_steps": 5}}}, "needs a config"),
        ({"baselines": {"base": {"config": "cfr"}}}, "a variant and a baseline"),
        ({"baselines": {"CFR": {"config": "cfr", "ppo.envs": 8}}}, "does not read ppo"),
    ],
)
def test_a_wrong_baseline_is_refused_before_any_training(changes, complaint, tmp_path):
    with pytest.raises(te.TablanetteError, match=complaint):
        agents.study(STUDY | changes, out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_an_override_replaces_the_baseline_of_that_name():
    plan = make_plan(STUDY, ["baselines.CFR={config: cfr, total_steps: 7}"], trust_code=False)
    assert [each.name for each in plan.baselines] == ["CFR", "PSRO"]
    assert plan.baselines[0].given["total_steps"] == 7


def test_psro_that_stopped_in_its_first_round_has_an_empty_curve(tmp_path):
    design = {"rounds": 1, "deals": 2, "settings": BASE | {"game": "tablic-tiny"}}
    assert not agents.psro(design, out=tmp_path, minutes=ONE_UPDATE, progress=False).rounds
    assert exploitability_curve(tmp_path).shape == (0, 2)
