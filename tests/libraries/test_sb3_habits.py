"""`PolicyIteration` behaves as `MaskablePPO` does, or refuses and names the way that works.

Each check covers some of `BaseAlgorithm`'s public names or of SB3's callbacks, and runs on both.
"""

import csv
import importlib
import inspect
import io
import pkgutil

import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common import callbacks
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecNormalize

import agents
import tablanette_env as te
from agents.io.tensor_file import digest
from agents.nn.devices import own_globals

GAMES = 2
ROUND = 48  # steps, which one iteration of either reaches
FOREVER = 3000
CHECKS = {}


def covers(*names):
    def register(check):
        CHECKS[check] = names
        return check

    return register


def envs_of(game="Tablic-v0", **options):
    return agents.make_vec_env(game, GAMES, previews=False, threads=1, **options)


def new(algorithm, envs=None, **arguments):
    envs = envs or envs_of()
    arguments = {"seed": 0, "device": "cpu"} | arguments
    if algorithm is MaskablePPO:
        sizes = {"n_steps": ROUND // GAMES, "batch_size": ROUND, "n_epochs": 1}
        network = {"net_arch": [4]}
        return MaskablePPO("MultiInputPolicy", envs, policy_kwargs=network, **sizes, **arguments)
    sizes = {"critic_width": 4, "horizon": 1, "warm_up": 0, "optimizer": "adam"}
    network = {"width": 4, "layers": 1, "action_width": 4}
    return algorithm("scorer", envs, policy_kwargs=network, **sizes, **arguments)


def weights(model):
    return digest({key: each.numpy() for key, each in model.policy.state_dict().items()})


def rate(model):
    optimizer = model.policy.optimizer if isinstance(model, MaskablePPO) else model.optimizer
    return optimizer.param_groups[0]["lr"]


def samples(model):
    envs = envs_of(seed=0)
    seen = envs.reset()
    return [model.predict(seen, action_masks=envs.action_masks())[0].tolist() for _ in range(10)]


def logged(folder):
    with (folder / "progress.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def evaluation(**arguments):
    return MaskableEvalCallback(envs_of(seed=0), n_eval_episodes=1, verbose=0, **arguments)


class Counting(callbacks.BaseCallback):
    def __init__(self):
        super().__init__()
        self.events = []

    def _on_training_start(self):
        self.events.append("start")

    def _on_rollout_start(self):
        self.events.append("rollout")

    def _on_step(self):
        return True

    def _on_rollout_end(self):
        self.events.append("rolled out")

    def _on_training_end(self):
        self.events.append("end")


@covers("env", "get_env", "n_envs", "observation_space", "action_space", "device", "verbose")
def it_shows_its_environment(algorithm, _):
    envs = envs_of()
    model = new(algorithm, envs)
    assert model.env is model.get_env() is envs
    assert (model.n_envs, model.device, model.verbose) == (GAMES, torch.device("cpu"), 0)
    assert model.observation_space == envs.observation_space
    assert model.action_space == envs.action_space


@covers("action_noise", "use_sde", "sde_sample_freq")
def it_has_no_noise_for_continuous_actions(algorithm, _):
    model = new(algorithm)
    assert (model.action_noise, model.use_sde, model.sde_sample_freq) == (None, False, -1)
    with pytest.raises(TypeError, match="unexpected keyword argument 'use_sde'"):
        new(algorithm, use_sde=True)


@covers("policy", "policy_kwargs", "policy_class", "policy_aliases")
def its_policy_is_a_torch_module(algorithm, folder):
    model = new(algorithm)
    assert isinstance(model.policy, torch.nn.Module)
    assert model.policy_class is model.policy_aliases.get("MultiInputPolicy")
    model.save(folder / "model")
    assert algorithm.load(folder / "model").policy_kwargs == model.policy_kwargs
    with pytest.raises(ValueError, match=r"policy.kwargs"):
        algorithm.load(folder / "model", policy_kwargs={"width": 8})


@covers("get_vec_normalize_env")
def vec_normalize_is_found_or_refused(algorithm, _):
    assert new(algorithm).get_vec_normalize_env() is None
    envs = VecNormalize(envs_of(), norm_obs=False)
    if algorithm is MaskablePPO:
        assert new(algorithm, envs).get_vec_normalize_env() is envs
    else:
        with pytest.raises(te.TablanetteError, match="with no wrapper"):
            new(algorithm, envs)


@covers("learn", "num_timesteps", "start_time", "ep_info_buffer", "ep_success_buffer")
def it_counts_what_it_learns_from(algorithm, _):
    model = new(algorithm, stats_window_size=1)
    before = weights(model)
    assert model.learn(2 * ROUND) is model
    assert weights(model) != before
    assert model.start_time > 0
    assert [episode.keys() >= {"r", "l"} for episode in model.ep_info_buffer] == [True]
    assert not model.ep_success_buffer
    steps = model.num_timesteps
    assert model.learn(1, reset_num_timesteps=False).num_timesteps >= steps + ROUND
    assert ROUND <= model.learn(1).num_timesteps < 2 * ROUND


@covers("predict")
def it_predicts_legal_actions_for_a_batch_or_one_game(algorithm, _):
    model = new(algorithm)
    seen = model.env.reset()
    masks = model.env.action_masks()
    actions, state = model.predict(seen, deterministic=True, action_masks=masks)
    assert state is None
    assert masks[range(GAMES), actions].all()
    first = {key: values[0] for key, values in seen.items()}
    alone, _ = model.predict(first, deterministic=True, action_masks=masks[0])
    np.testing.assert_array_equal(alone, np.array(actions[0]), strict=True)


@covers("seed", "set_random_seed")
def a_seed_fixes_learning_and_sampling(algorithm, _):
    def outcome(model):
        return samples(model), model.env.reset()["hand"].tolist(), weights(model.learn(1))

    def reseeded(seed):
        model = new(algorithm)
        model.set_random_seed(seed)
        return outcome(model)

    first = outcome(new(algorithm))
    assert new(algorithm).seed == 0
    assert outcome(new(algorithm)) == first
    other = reseeded(1)
    assert reseeded(1) == other
    assert all(one != two for one, two in zip(first, other, strict=True))


@covers("learning_rate", "lr_schedule")
def a_new_rate_is_used(algorithm, folder):
    model = new(algorithm, learning_rate=lambda _: 0.01)
    assert rate(model.learn(1)) == model.lr_schedule(0.5) == 0.01
    model.save(folder / "model")
    assert rate(algorithm.load(folder / "model", envs_of()).learn(1)) == 0.01
    model.lr_schedule = lambda _: 0.02
    assert rate(model.learn(1, reset_num_timesteps=False)) == 0.02
    model.learning_rate = 0.03
    model._setup_lr_schedule()
    assert rate(model.learn(1, reset_num_timesteps=False)) == 0.03
    for changes in ({"learning_rate": 0.04}, {"custom_objects": {"learning_rate": 0.04}}):
        loaded = algorithm.load(folder / "model", envs_of(), **changes)
        assert loaded.learning_rate == rate(loaded.learn(1, reset_num_timesteps=False)) == 0.04


@covers("learning_rate")
def learning_in_pieces_keeps_the_rate(algorithm, _):
    model = new(algorithm, learning_rate=0.01)
    assert [rate(model.learn(70, reset_num_timesteps=False)) for _ in range(3)] == [0.01] * 3


@covers("save", "load")
def it_goes_through_a_file_or_a_buffer(algorithm, folder):
    model = new(algorithm).learn(1)
    for place in (folder / "bare", str(folder / "named.zip"), io.BytesIO()):
        model.save(place, exclude=["env"])
        loaded = algorithm.load(place, device="cpu", print_system_info=False, force_reset=True)
        assert (weights(loaded), loaded.num_timesteps) == (weights(model), model.num_timesteps)
    with pytest.raises(ValueError, match=r"spaces do not match|cannot play Xeri"):
        algorithm.load(folder / "bare", envs_of("Xeri-v0"))
    if algorithm is not MaskablePPO:
        with pytest.raises(te.TablanetteError, match="Drop include"):
            model.save(folder / "bare", include=["env"])


@covers("get_parameters", "set_parameters")
def parameters_come_from_a_dict_or_a_file(algorithm, folder):
    model = new(algorithm).learn(1)
    buffer = io.BytesIO()
    model.save(buffer)
    model.save(folder / "model")
    for source in (model.get_parameters(), str(folder / "model"), buffer):
        other = new(algorithm, seed=1)
        other.set_parameters(source)
        assert weights(other) == weights(model)
    with pytest.raises(ValueError, match="Names of parameters do not match"):
        other.set_parameters({"policy": model.policy.state_dict()})
    other.set_parameters({"policy": model.policy.state_dict()}, exact_match=False)


@covers("set_env")
def a_loaded_model_meets_the_opponent_of_its_new_environment(algorithm, folder):
    moves = []

    def opponent(observations, masks):
        moves.append(len(masks))
        return np.zeros(masks.shape)

    new(algorithm).save(folder / "model")
    model = algorithm.load(folder / "model")
    model.set_env(envs_of(opponent=agents.from_policy(opponent)))
    model.learn(1)
    assert sum(moves) >= ROUND // 2
    with pytest.raises(ValueError, match=r"spaces do not match|Give it those rules"):
        model.set_env(envs_of("Xeri-v0"))


@covers("logger", "set_logger", "dump_logs", "LogEveryNTimesteps")
def it_logs_where_it_is_told(algorithm, folder):
    model = new(algorithm)
    logger = configure(str(folder), ["csv"])
    model.set_logger(logger)
    model.learn(10**6, [callbacks.LogEveryNTimesteps(20), stop_at(70)], log_interval=None)
    model.dump_logs()
    logger.close()
    assert model.logger is logger
    assert [int(row["time/total_timesteps"]) for row in logged(folder)] == [20, 40, 60, 70]
    assert {"rollout/ep_rew_mean", "train/learning_rate", "time/fps"} <= logged(folder)[-1].keys()


def stop_at(steps):
    return callbacks.ConvertCallback(lambda names, _: names["self"].num_timesteps < steps)


@covers("tensorboard_log")
def it_writes_for_tensorboard(algorithm, folder):
    model = new(algorithm, tensorboard_log=str(folder)).learn(1, tb_log_name="mine")
    model.logger.close()
    assert list(folder.glob("mine_1/events.*"))


@covers("BaseCallback", "CallbackList", "ConvertCallback", "EventCallback", "EveryNTimesteps")
def callbacks_are_called_for_each_step_of_the_batch(algorithm, _):
    each, rare, never = Counting(), Counting(), Counting()
    others = [callbacks.EveryNTimesteps(10, rare), callbacks.EventCallback(never)]
    model = new(algorithm).learn(1, callbacks.CallbackList([each, *others]))
    assert each.events == ["start", "rollout", "rolled out", "end"]
    assert each.n_calls == model.num_timesteps // GAMES
    assert (rare.n_calls, never.n_calls) == (model.num_timesteps // 10, 0)
    assert model.learn(FOREVER, stop_at(6)).num_timesteps == 6


@covers("BaseCallback")
def a_callback_gets_the_actions_or_is_told_what_there_is(algorithm, _):
    def reads_actions(names, _):
        return len(names["actions"]) == GAMES

    if algorithm is MaskablePPO:
        assert new(algorithm).learn(1, reads_actions).num_timesteps == ROUND
    else:
        with pytest.raises(te.TablanetteError, match="They have dones"):
            new(algorithm).learn(1, reads_actions)


@covers("CheckpointCallback")
def checkpoints_load_by_the_name_that_sb3_gives_them(algorithm, folder):
    extras = {"save_replay_buffer": True, "save_vecnormalize": True}
    new(algorithm).learn(1, callbacks.CheckpointCallback(20, str(folder), **extras))
    assert algorithm.load(folder / "rl_model_40_steps.zip").num_timesteps == 40


@covers("EvalCallback")
def the_plain_evaluation_names_the_maskable_one(algorithm, _):
    callback = callbacks.EvalCallback(envs_of(seed=0), eval_freq=20, verbose=0)
    named = {"match": "MaskableEvalCallback"}
    is_stock = algorithm is MaskablePPO
    with pytest.warns(**named) if is_stock else pytest.raises(te.TablanetteError, **named):
        new(algorithm).learn(1, callback)


@covers("MaskableEvalCallback", "StopTrainingOnRewardThreshold")
def it_stops_at_a_reward_and_keeps_the_best_model(algorithm, folder):
    stop = callbacks.StopTrainingOnRewardThreshold(-60)
    callback = evaluation(eval_freq=5, callback_on_new_best=stop, best_model_save_path=str(folder))
    model = new(algorithm).learn(FOREVER, callback)
    assert model.num_timesteps == 5 * GAMES
    assert weights(algorithm.load(folder / "best_model.zip")) == weights(model)


@covers("StopTrainingOnNoModelImprovement")
def it_stops_when_it_does_not_improve(algorithm, _):
    stop = callbacks.StopTrainingOnNoModelImprovement(0)
    model = new(algorithm).learn(FOREVER, evaluation(eval_freq=1, callback_after_eval=stop))
    assert model.num_timesteps == stop.n_calls * GAMES < ROUND


@covers("StopTrainingOnMaxEpisodes")
def it_stops_after_so_many_episodes(algorithm, _):
    stop = callbacks.StopTrainingOnMaxEpisodes(2)
    model = new(algorithm).learn(FOREVER, stop)
    assert stop.n_episodes == 2 * GAMES
    assert 2 * ROUND - GAMES <= model.num_timesteps < 3 * ROUND


@covers("ProgressBarCallback")
def the_progress_bar_counts_the_steps(algorithm, _):
    bar = callbacks.ProgressBarCallback()
    model = new(algorithm).learn(ROUND, bar)
    assert (bar.pbar.total, bar.pbar.n) == (ROUND, model.num_timesteps // GAMES * GAMES)
    assert model.learn(1, progress_bar=True) is model


@pytest.mark.parametrize("algorithm", [MaskablePPO, agents.PolicyIteration])
@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
def test_both_algorithms(check, algorithm, tmp_path):
    with own_globals(1):
        check(algorithm, tmp_path)


def public_names():
    class Bare(BaseAlgorithm):
        _setup_model = learn = None

    names = {*dir(Bare(None, envs_of(), 0.1, support_multi_env=True))}
    names |= inspect.get_annotations(BaseAlgorithm).keys()
    return {name for name in names if not name.startswith("_")}


def shipped_callbacks():
    found = set()
    for package in (stable_baselines3, sb3_contrib):
        for entry in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            source = entry.module_finder.find_spec(entry.name).loader.get_source(entry.name)
            if "Callback" in source:  # others need packages that we do not
                members = inspect.getmembers(importlib.import_module(entry.name), inspect.isclass)
                found |= {n for n, each in members if issubclass(each, callbacks.BaseCallback)}
    return found


def test_the_checks_cover_all_that_this_version_of_sb3_has():
    covered = {name for names in CHECKS.values() for name in names}
    assert covered == public_names() | shipped_callbacks()
