import json
import shutil
import warnings

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
import torch
from playing import TABLANETTE, TABLIC, assert_same
from running import run, train_tiny

import agents
import tablanette_env as te
from agents.nn.batch import Batch

VIEW = te.Deal(TABLIC, seed=0).view(0)


def rewrite_header(path, change):
    with safetensors.safe_open(path, "np") as file:
        header = json.loads(file.metadata()["tablanette"])
    tensors = safetensors.numpy.load(path.read_bytes())
    path.write_bytes(safetensors.numpy.save(tensors, {"tablanette": json.dumps(header | change)}))


def test_a_run_its_best_and_its_file_are_agents(tiny_run):
    specs = [tiny_run, str(tiny_run.folder / "best"), tiny_run.folder / "model.safetensors"]
    state = torch.get_rng_state()
    for spec in specs:
        agent = agents.load(spec)
        assert len({agent.choose(VIEW) for _ in range(10)}) == 1
    sampler = agents.load(f"{tiny_run.folder},sample=true", seed=0)
    assert len({sampler.choose(VIEW) for _ in range(30)}) > 1
    assert torch.equal(torch.get_rng_state(), state)


def test_an_existing_path_wins_over_options_and_modules(tiny_run, tmp_path):
    folder = shutil.copytree(tiny_run.folder, tmp_path / "lr=1,seed=2")
    assert agents.load(f"{folder},sample=true").sample


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1],
        lambda data: b"",
        lambda data: data[:-5] + bytes([data[-5] ^ 1]) + data[-4:],
        lambda data: b"PK\x03\x04" + data,
    ],
)
def test_a_damaged_model_is_refused(tiny_run, tmp_path, damage):
    (tmp_path / "m").write_bytes(damage((tiny_run.folder / "model.safetensors").read_bytes()))
    with pytest.raises(te.TablanetteError, match="truncated or damaged"):
        agents.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"env_version": 1}, "environment version 1"),
        ({"version": 4}, "model format 4"),
        ({"format": "tablanette-checkpoint"}, "It is a tablanette-checkpoint"),
        ({"network": {"width": 16}}, "damaged"),
        ({"network": {"width": 10**9}}, "damaged"),
        ({"rules": {"game": "scopa"}}, "damaged"),
    ],
)
def test_a_model_from_elsewhere_is_refused(tiny_run, tmp_path, change, message):
    path = shutil.copy(tiny_run.folder / "model.safetensors", tmp_path / "m.safetensors")
    rewrite_header(path, change)
    with pytest.raises(te.TablanetteError, match=message):
        agents.load(path)


def test_a_zip_is_never_opened(tmp_path):
    (tmp_path / "ppo.zip").touch()
    with pytest.raises(te.TablanetteError, match="runs code"):
        agents.load(tmp_path / "ppo.zip")


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.choose(te.Deal(TABLANETTE, seed=0).view(0)),
        lambda model: gymnasium.make("Tablic-v0", players=3, opponent=model),
        lambda model: agents.evaluate("greedy", model, players=4),
    ],
)
def test_a_model_refuses_another_game_or_player_count(tiny_run, use):
    with pytest.raises(te.TablanetteError, match="was trained for Tablić, 2 players"):
        use(agents.load(tiny_run))


def test_other_house_rules_give_one_warning(tiny_run):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        agents.evaluate(tiny_run, rules={"must_capture": True}, deals=4)
    assert ["other house rules" in str(warning.message) for warning in caught] == [True]
    status, _, errors = run("evaluate.py", tiny_run.folder, "--rule", "target=51", "--deals", 2)
    assert (status, errors.count("Warning: ")) == (0, 1)


def test_a_model_is_evaluated_under_its_own_rules(tmp_path):
    settings = {"game": "tablanette", "players": 3, "rules.two_of_clubs": 2, "total_steps": 1}
    trained = train_tiny(tmp_path, settings)
    expected = te.Rules.preset("tablanette", 3, two_of_clubs=2)
    assert agents.evaluate(trained, deals=2).rules == expected
    assert agents.evaluate("greedy", trained, game="tablanette", deals=2).rules == expected


def test_a_model_trained_on_deals_ignores_match_totals(tiny_run):
    observations, masks = te.Games(TABLIC, 8, seed=0).observe()
    policy = agents.load(tiny_run).policy
    before = policy(observations, masks)
    observations["totals"][:] = 0.7
    np.testing.assert_array_equal(policy(observations, masks), before)


def test_a_model_observes_alike_singly_and_in_batches_under_its_own_belief(tmp_path, no_pictures):
    settings = {"env.lookahead": True, "env.history": True, "env.belief": "champion-net"}
    agent = agents.load(train_tiny(tmp_path, settings | {"total_steps": 1}))
    options, seen = agent.observation_options, []
    assert options.belief is not None
    score, uniforms = agent.policy._score, np.zeros(1)
    agent.policy._score = lambda sparse, threads: seen.append(sparse) or score(sparse, threads)
    deal = te.Deal(TABLIC, seed=0)
    for _ in range(6):
        games = te.Games.from_deals([deal])
        agent.act_in(games, games.indices, uniforms)
        deal.play(agent.choose(deal.view(deal.to_move)))
        assert_same(seen[0], seen[1])
        seen.clear()
    with pytest.raises(te.TablanetteError, match="lookahead=True"):
        agent.act(*games.observe(), uniforms)


@pytest.mark.parametrize(
    ("method", "settings", "temperature"),
    [
        ("dmc", {"dmc.envs": 2, "dmc.n_steps": 32}, 0.02),
        ("policy_iteration", {"policy_iteration.envs": 2}, 0.08),
        ("dmc", {"dmc.envs": 2, "dmc.n_steps": 32, "network.temperature": 0.5}, 0.5),
    ],
)
def test_q_values_are_sampled_as_in_training(
    method, settings, temperature, tiny_run, tmp_path, no_pictures
):
    settings = settings | {"method": method, "total_steps": 1, "validation.deals": 2}
    run = agents.train(settings | {"init": tiny_run}, out=tmp_path, progress=False)
    model = agents.load(run, sample=True)
    seen, masks = te.Games(model.rules, 4, seed=0).observe()
    network = model.policy.torch_network()
    q_values = network.scores(Batch.of(network.game, model.policy.sparse(seen, masks), "cpu"))[0]
    logits = model.policy(seen, masks)[masks]
    assert logits == pytest.approx(q_values.detach().numpy() / temperature, abs=1e-4)
    assert model.version == f"1, temperature {temperature}"


def test_the_order_of_two_models_never_decides_the_rules(tiny_run, tmp_path, no_pictures):
    other = train_tiny(tmp_path, {"rules.two_of_clubs": 2, "total_steps": 1})
    for pair in ((tiny_run, other), (other, tiny_run)):
        with pytest.raises(te.TablanetteError, match="two_of_clubs=1 or --rule two_of_clubs=2"):
            agents.evaluate(*pair)
        with pytest.warns(UserWarning, match="other house rules"):
            assert (
                agents.evaluate(*pair, rules={"two_of_clubs": 2}, deals=1).rules.two_of_clubs == 2
            )
    assert agents.evaluate("greedy", other, deals=1).rules.two_of_clubs == 2
