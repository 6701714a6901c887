import csv

import numpy as np
import pytest
import torch
from running import ONE_UPDATE, outcome
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecMonitor
from torch import nn

import agents
import tablanette_env as te
from agents.io.tensor_file import digest
from agents.nn.config import BELIEF_LAYERS, Widths
from agents.players.network_policy import WeightsPolicy

NARROW = {"options": dict.fromkeys(Widths.model_fields, 64)}
TINY = {
    "total_steps": 2000,
    "threads": 1,
    "validation.deals": 2,
    "policy_iteration.envs": 16,
    "policy_iteration.batch_deals": 16,
    "network.options": NARROW["options"],
}
IN_TORCH = {
    "policy_iteration.learn_belief": False,
    "policy_iteration.endings": 0,
    "policy_iteration.envs": 4,
    "total_steps": 300,
}


class Rows(agents.RowNetwork):
    def __init__(self, width=16):
        super().__init__()
        self.layers = nn.Sequential(nn.LazyLinear(width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, batch):
        return self.layers(batch.rows)


class ByGame(Rows):
    def forward(self, batch):
        return self.layers(batch.states)


class TooNarrow(Rows):
    def __init__(self):
        super().__init__()
        self.layers = nn.Linear(7, 1)


def envs_of(size=4, **options):
    return agents.make_vec_env("Tablic-v0", size, threads=1, **options)


def weights_of(model):
    return digest(model.policy.weights()), digest(model.critic.weights())


@pytest.mark.slow
def test_a_users_module_learns_to_beat_random_play():
    settings = {"learning_rate": 0.02, "warm_up": 0, "batch_deals": 4, "critic_width": 16}
    model = agents.PolicyIteration(Rows, envs_of(32), self_play=True, seed=0, **settings)
    before = agents.evaluate(model, "random", deals=50).results[0].margin
    after = agents.evaluate(model.learn(8000), "random", deals=50).results[0].margin
    assert after > max(10, before + 2)


def test_sb3s_callbacks_and_logger_work(tmp_path):
    model = agents.PolicyIteration(Rows, envs_of(opponent="counter"), seed=0, critic_width=8)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    checkpoints = CheckpointCallback(25, str(tmp_path))
    best = {"best_model_save_path": str(tmp_path), "eval_freq": 40, "n_eval_episodes": 2}
    evaluations = MaskableEvalCallback(envs_of(2, strict=True), verbose=0, **best)
    model.learn(250, [checkpoints, evaluations], log_interval=1)

    assert checkpoints.n_calls == model.num_timesteps // 4
    for name in ("rl_model_100_steps", "rl_model_200_steps", "best_model"):
        agents.load(tmp_path / f"{name}.safetensors", trust_code=True)
    with (tmp_path / "progress.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {"train/policy_loss", "rollout/ep_rew_mean", "eval/mean_reward"} <= rows[0].keys()
    assert model.learn(10**6, lambda *_: False).num_timesteps == 4


@pytest.mark.parametrize(
    ("network", "arguments"),
    [
        (Rows, {"policy_kwargs": {"width": 5}, "optimizer": "adam"}),
        ("champion", {"policy_kwargs": NARROW, "self_play": True, "learn_belief": True}),
        ("champion", {"policy_kwargs": NARROW, "self_play": True, "compiled": False}),
    ],
)
def test_a_loaded_model_predicts_and_learns_as_the_saved_one(tmp_path, network, arguments):
    model = agents.PolicyIteration(network, envs_of(lookahead=True), seed=1, **arguments)
    model.learn(100).save(tmp_path / "model.zip")
    again = agents.PolicyIteration.load(
        tmp_path / "model", envs_of(lookahead=True), trust_code=True
    )
    player = agents.load(tmp_path / "model.safetensors", trust_code=True)

    observations, masks = model.env.reset(), model.env.action_masks()
    for _ in range(10):
        actions = model.predict(observations, deterministic=True, action_masks=masks)[0]
        games = model.env.episodes.games
        logits = player.policy.in_games(games, games.indices)[0]
        best = np.where(masks, logits, -np.inf).max(axis=1)
        # Two moves can have the same features, and then rounding chooses between them.
        assert logits[range(4), actions] == pytest.approx(best, abs=1e-4)
        one = {key: values[1] for key, values in observations.items()}
        alone = again.predict(one, deterministic=True, action_masks=masks[1])[0]
        assert logits[1, alone] == pytest.approx(best[1], abs=1e-4)
        assert (again.predict(observations, None, None, True, masks)[0] == actions).all()
        assert masks[range(4), model.predict(observations, action_masks=masks)[0]].all()
        observations, masks = model.env.step(actions)[0], model.env.action_masks()

    before = weights_of(model)
    for each in (model, again):
        each.learn(10**4, lambda *_: False, reset_num_timesteps=False)
    assert weights_of(model) == weights_of(again) != before


def test_loading_a_users_class_needs_trust_or_an_instance(tmp_path):
    model = agents.PolicyIteration(Rows(7), envs_of(), critic_width=8)
    model.save(path := tmp_path / "mine")
    with pytest.raises(te.TablanetteError, match="trust_code=True"):
        agents.PolicyIteration.load(path)
    with pytest.raises(te.TablanetteError, match="do not fit"):
        agents.PolicyIteration.load(path, network=Rows(8))
    assert weights_of(agents.PolicyIteration.load(path, network=Rows(7))) == weights_of(model)


@pytest.mark.usefixtures("no_pictures")
def test_a_model_in_memory_is_an_opponent_and_a_belief(tmp_path):
    arguments = {"policy_kwargs": NARROW, "self_play": True, "learn_belief": True, "warm_up": 0}
    model = agents.PolicyIteration("champion", envs_of(lookahead=True), **arguments).learn(1)

    def position(**options):
        envs = envs_of(16, lookahead=True, seed=0, opponent=agents.load(model), **options)
        return np.concatenate([each.ravel() for each in envs.reset().values()])

    assert (position(belief=model) == position(belief=agents.load(model))).all()
    assert (position(belief=model) != position()).any()
    settings = {"total_steps": 1, "ppo.envs": 4, "validation.deals": 2, "env.opponent": model}
    assert agents.train("quick", settings, out=tmp_path, progress=False).finished


def test_the_compiled_player_has_the_logits_of_the_torch_network():
    arguments = {"policy_kwargs": NARROW, "self_play": True, "warm_up": 0}
    model = agents.PolicyIteration("champion", envs_of(16, lookahead=True), **arguments).learn(1)
    compiled, network = model.as_agent().policy, model.policy
    in_torch = WeightsPolicy(network.game, network.config, network.options, {}, network)
    observations, masks = model.env.reset(), model.env.action_masks()
    logits = compiled(observations, masks)[masks]
    assert logits.std() > 0.01
    np.testing.assert_allclose(logits, in_torch(observations, masks)[masks], atol=1e-4)


@pytest.mark.parametrize(
    ("game", "players", "last_batch"), [("Tablic", 2, 12), ("Tablic", 4, 24), ("Tablanette", 3, 12)]
)
def test_endings_add_last_batches_and_leave_the_deals_as_many(game, players, last_batch):
    envs = agents.make_vec_env(f"{game}-v0", 16, players=players, lookahead=True)
    settings = {"policy_kwargs": NARROW, "self_play": True, "batch_deals": 16, "endings": 16}
    (minibatch,) = agents.PolicyIteration("champion", envs, **settings).iterate(0)
    assert (minibatch.deals, minibatch.moves) == (16, 16 * (48 + 16 * last_batch))


def test_it_starts_from_the_file_of_a_users_network(tmp_path):
    first = agents.PolicyIteration(Rows, envs_of(), critic_width=8)
    agents.save(first.policy.own, path := tmp_path / "mine.safetensors", first.env.rules)
    with pytest.raises(te.TablanetteError, match=r"agents.load\(path, trust_code=True\)"):
        agents.PolicyIteration(path, envs_of())
    second = agents.PolicyIteration(agents.load(path, trust_code=True), envs_of())
    assert weights_of(second)[0] == weights_of(first)[0] != weights_of(second.learn(1))[0]
    with pytest.raises(te.TablanetteError, match=r"with agents\.save"):
        agents.train("finetune", {"init": first.policy.own}, out=tmp_path / "run")


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.skipif(torch.cuda.is_available(), reason="auto would pick the GPU")
def test_device_auto_finds_the_compiled_backend(tmp_path):
    settings = TINY | {"device": "auto", "total_steps": 1}
    assert agents.train("quickstart", settings, out=tmp_path, progress=False).finished


def test_the_environments_belief_is_kept_and_not_trained():
    envs = envs_of(lookahead=True, belief="champion-net")
    model = agents.PolicyIteration("champion", envs, self_play=True, batch_deals=16).learn(1)
    given = agents.load("champion-net").model_for(envs.rules).weights
    assert all((model.policy.weights()[name] == given[name]).all() for name in BELIEF_LAYERS)


@pytest.mark.parametrize(
    ("network", "envs", "arguments", "message"),
    [
        (Rows, lambda: VecMonitor(envs_of()), {}, "would bypass a VecMonitor"),
        (Rows, lambda: envs_of(max_episode_steps=5), {}, "margin of a whole deal"),
        (Rows, lambda: envs_of(episode="match"), {}, "margin of a whole deal"),
        (Rows, lambda: envs_of(flat=True), {}, "Drop flat=True"),
        (Rows, lambda: envs_of(opponent=agents.load("search")), {}, "forks its opponents"),
        (Rows, envs_of, {"horizont": 2}, 'Did you mean "horizon"'),
        (Rows, envs_of, {"td_lambda": 2}, "td_lambda is 2"),
        (Rows, envs_of, {"learn_belief": True}, "needs the compiled rollouts"),
        (Rows, envs_of, {"endings": 1}, "needs the compiled rollouts"),
        (TooNarrow, envs_of, {}, r"TooNarrow cannot read .* rows \(\d+, 25\)"),
        (ByGame, envs_of, {}, r"ByGame.forward must return scores"),
        ("champion", envs_of, {}, "lookahead=True"),
        ("champion-net", envs_of, {}, "lookahead=True"),
        (3, envs_of, {}, "a torch module or a model"),
    ],
)
def test_what_it_cannot_do_is_refused_at_once(network, envs, arguments, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.PolicyIteration(network, envs(), **arguments)


def test_a_nan_gradient_takes_no_step():
    model = agents.PolicyIteration(Rows, envs_of(), critic_width=8)
    before = weights_of(model)
    next(model.policy.parameters()).register_hook(lambda gradient: gradient * torch.nan)
    with pytest.raises(te.TablanetteError, match="turned NaN"):
        model.learn(1)
    assert weights_of(model) == before


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize(
    "settings",
    [
        {"game": "tablanette", "players": 3},
        IN_TORCH | {"players": 4, "env.opponent": {"self": 1, "greedy": 1}},
    ],
)
def test_stopping_a_run_changes_nothing(tmp_path, settings):
    whole = agents.train("strong", TINY | settings, out=tmp_path / "whole", progress=False)
    run = agents.train(
        "strong", TINY | settings, out=tmp_path / "broken", minutes=ONE_UPDATE, progress=False
    )
    assert not run.finished
    agents.train(resume=run, progress=False)
    assert outcome(tmp_path / "whole") == outcome(tmp_path / "broken")
    assert whole.finished


def test_a_kl_penalty_holds_the_targets_near_the_old_q_values(tmp_path):
    """With a weight equal to the temperature, the error is half, and so its square a quarter."""
    losses = []
    for kl_coef in 0.0, 0.2:
        torch.manual_seed(0)
        settings = {"kl_coef": kl_coef, "temperature": 0.2, "final_temperature": 0.2}
        model = agents.PolicyIteration(Rows, envs_of(), self_play=True, seed=0, **settings)
        model.set_logger(configure(str(tmp_path), ["csv"]))
        model.learn(1)
        with (tmp_path / "progress.csv").open(encoding="utf-8") as file:
            losses.append(float(next(csv.DictReader(file))["train/policy_loss"]))
    assert losses[1] == pytest.approx(losses[0] / 4, rel=1e-3)


def test_the_compiled_backend_refuses_a_kl_penalty():
    envs = envs_of(previews=False, lookahead=True)
    with pytest.raises(te.TablanetteError, match="kl_coef does nothing"):
        agents.PolicyIteration("champion", envs, self_play=True, kl_coef=0.1)
