"""A setting that does nothing is refused, where somebody chose it for this run."""

import pytest
import yaml

import agents
import tablanette_env as te
from agents.studies.plan import make_plan
from agents.training.resolve import resolve_config


@pytest.mark.parametrize(
    ("config", "settings"),
    [
        ("strong", ["game=xeri", "policy_iteration.learn_belief=true"]),
        ("strong", ["game=scopa", "policy_iteration.endings=2"]),
        ("strong", ["network.width=512"]),
        ("strong", ["policy_iteration.critic_width=64"]),
        ("strong", ["env.reward_scale=3"]),
        ("baseline", ["network.action_width=32"]),
        ("quick", ["pool.size=4"]),
        ("quick", ["env.opponent=self", "pool.draw=hard"]),
        ("clone", ["players=3", "clone.temperature=0.1"]),
        ("clone", ["records=a.jsonl", "clone.endings=2"]),
    ],
)
def test_it_is_refused_before_anything_is_written(config, settings, tmp_path):
    key = settings[-1].partition("=")[0]
    with pytest.raises(te.TablanetteError, match=f"{key} does nothing in this run"):
        agents.train(config, settings, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_file_is_held_to_its_own_game(tmp_path):
    text = "method: policy_iteration\ngame: xeri\npolicy_iteration: {learn_belief: true}"
    (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(te.TablanetteError, match="learn_belief does nothing"):
        agents.train(tmp_path / "a.yaml", out=tmp_path / "run")


def test_a_recipe_for_another_game_and_the_file_that_its_run_wrote_are_let_through(tmp_path):
    resolved = resolve_config("strong", ["game=xeri"], False)
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(resolved.config.model_dump()), encoding="utf-8")
    assert resolved.unused == resolve_config(tmp_path / "a.yaml", None, False).unused == {}


def test_a_studys_shared_setting_must_matter_to_some_variant():
    study = {"base": "quick", "settings": {"pool.size": 4}}
    assert make_plan(study | {"variants": [{"env.opponent": "pool"}]}, None, False)
    for refused in (study, {"base": "quick", "variants": [{"pool.size": 4}]}):
        with pytest.raises(te.TablanetteError, match=r"pool\.size does nothing"):
            make_plan(refused, None, False)
