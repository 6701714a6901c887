"""Starting from a champion, and observing under a learned belief."""

import shutil

import numpy as np
import pytest
from running import ONE_UPDATE, POOLED, SAMPLES, TINY, outcome, rows_of, train_tiny

import agents
import tablanette_env as te
from agents.nn.model_file import read_model, save_model
from agents.players.shipped import shipped_model
from agents.studies.plan import make_plan
from agents.training.resolve import resolve_config

pytestmark = pytest.mark.usefixtures("no_pictures")
SMALL = SAMPLES / "format-1" / "champion-with-mimic.safetensors"
BELIEVING = {"env.lookahead": True, "env.belief": "champion-net"}


def test_ppo_starts_where_champion_net_stands(tmp_path):
    settings = TINY | {"init": "Champion_Net", "total_steps": 1, "validation.deals": 20}
    run = agents.train(settings, out=tmp_path, progress=False)
    expected = agents.evaluate("champion-net", "counter", deals=20, decks="validation").results[0]
    assert float(rows_of(tmp_path)[0]["validation_margin"]) == pytest.approx(expected.margin, abs=1)
    (header, weights), shipped = read_model(run.folder), shipped_model("tablic", 2).weights
    assert (header.network.temperature, header.lookahead) == (0.1, True)
    assert np.array_equal(weights["clue"], shipped["clue"])
    assert not np.array_equal(weights["rating"], shipped["rating"])
    assert not [name for name in weights if name.startswith("mimic")]


def test_a_wider_network_starts_with_the_q_values_of_its_init_and_can_search(tmp_path):
    settings = {"method": "policy_iteration", "init": "champion-1-net", "env.opponent": "self"}
    settings |= {"total_steps": 1, "validation.deals": 2, "policy_iteration.envs": 16}
    settings |= {"policy_iteration.learning_rate": 1e-9, "policy_iteration.solver": True}
    wider = {"move": 256, "deep": 128, "belief": 192, "value": 256}
    agents.train(settings | {"network.options": wider}, out=tmp_path, progress=False)
    grown, start = agents.load(tmp_path, search=True, work=50), agents.load("champion-1-net")
    assert grown.inner.model.weights["joint"].shape == (257, 128)
    deal, views = te.Deal(te.Rules.preset(), seed=0), []
    while not deal.is_over:
        views.append(deal.view(deal.to_move))
        deal.play(grown.choose(views[-1]))
    np.testing.assert_allclose(grown.inner.q_values(views), start.q_values(views), atol=1e-4)
    with pytest.raises(te.TablanetteError, match=r"Add: network\.options="):
        agents.train(settings | {"network.options": {"move": 64}}, out=tmp_path / "narrow")


@pytest.mark.parametrize("key", ["init", "env.belief"])
def test_a_run_resumes_exactly_without_the_champion_that_it_copied(tmp_path, key):
    file = shutil.copy(SMALL, tmp_path)
    settings = TINY | POOLED | {key: file, "env.lookahead": True}
    settings |= {"env.history": key != "init", "ppo.optimizer": "soap", "total_steps": 384}
    settings |= {"ppo.anchor_coef": 0.1, "ppo.critic_warmup_steps": 128} if key == "init" else {}
    whole = agents.train(settings, out=tmp_path / "whole", progress=False)
    paused = agents.train(settings, out=tmp_path / "paused", minutes=ONE_UPDATE, progress=False)
    belief = agents.load(file).model.weights["clue_out"]
    (tmp_path / SMALL.name).unlink()
    agents.train(resume=paused, progress=False)
    assert outcome(paused.folder) == outcome(whole.folder)
    assert np.array_equal(read_model(paused.folder)[1]["clue_out"], belief)


def test_a_belief_is_observed_follows_init_and_can_be_replaced(tmp_path):
    def train(name, settings):
        return read_model(train_tiny(tmp_path / name, settings | {"total_steps": 1}).folder)[1]

    uniform, believing = train("uniform", {"env.lookahead": True}), train("believing", BELIEVING)
    assert not np.array_equal(uniform["ahead.weight"], believing["ahead.weight"])
    followed = train("followed", {"init": tmp_path / "believing"})
    given = train("given", {"init": tmp_path / "uniform", "env.belief": tmp_path / "believing"})
    assert all(np.array_equal(each["clue"], believing["clue"]) for each in (followed, given))


@pytest.mark.parametrize("method", ["ppo", "policy_iteration"])
def test_the_champions_network_takes_a_belief_of_another_width(tmp_path, method):
    settings = BELIEVING | {"method": method, "total_steps": 1, "validation.deals": 2}
    settings |= {"network.kind": "champion", "network.options": {"belief": 64}}
    run = agents.train(settings | {f"{method}.envs": 16}, out=tmp_path, progress=False)
    kept = agents.load(run).policy.options.belief.weights["clue"]
    assert np.array_equal(kept, shipped_model("tablic", 2).weights["clue"])
    assert kept.shape[1] != 64


def test_a_studys_key_follows_the_weights_of_its_belief(tmp_path):
    keys, file = set(), tmp_path / "belief.safetensors"
    for model in (shipped_model("tablic", 2, "champion-1"), agents.load(SMALL).model):
        save_model(file, model.header, model.weights)
        plan = make_plan({"base": "quick"}, TINY | BELIEVING | {"env.belief": file}, False)
        keys.add(plan.variants[0].key)
    assert len(keys) == 2


def test_a_belief_in_a_file_cannot_name_code(tmp_path):
    (tmp_path / "a.yaml").write_text("env: {lookahead: true, belief: 'a:b'}", encoding="utf-8")
    with pytest.raises(te.TablanetteError, match="--trust-code"):
        resolve_config(tmp_path / "a.yaml", None, trust_code=False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"init": "search"}, "has no weights"),
        ({"init": "absent:Bot"}, "has no weights"),
        ({"init": "champion-net"}, "Add: network.kind=champion$"),
        ({"network.kind": "champion"}, "Add: env.lookahead=true"),
        ({"env.belief": "champion-net"}, "Add: env.lookahead=true"),
        (BELIEVING | {"env.belief": "greedy"}, "has no belief network"),
        (BELIEVING | {"env.belief": "self"}, "cannot be self"),
    ],
)
def test_a_mistake_leaves_no_run(tmp_path, settings, message):
    with pytest.raises(te.TablanetteError, match=message):
        train_tiny(tmp_path / "run", settings)
    assert not (tmp_path / "run").exists()
