"""Our PPO against SB3's own, and the compiled layers against torch's."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from running import TINY
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

import tablanette_env as te
from agents.nn.devices import choose_device, own_globals
from agents.training.algorithms.ppo.algorithm import PLAIN_SETTINGS, PPO
from agents.training.algorithms.ppo.compiled.update import LOSSES
from agents.training.algorithms.ppo.policy import NetworkPolicy
from agents.training.envs.rollout_buffer import PolicyOutput, RolloutBuffer, StepResult
from agents.training.envs.vec_env import BatchedVecEnv
from agents.training.resolve import resolve_config
from agents.training.run_setup import make_episodes
from agents.training.runs.run_folder import RunFolder
from tablanette_env.jit.seeds import derive_seed

# Episodes end in the rollout, the last minibatch is short, and the ratio and the norm are clipped.
SETTINGS = {
    **{"ppo.envs": 20, "ppo.n_steps": 40, "ppo.batch_size": 300, "ppo.n_epochs": 2},
    **{"ppo.gamma": 0.97, "ppo.clip_range": 0.05, "ppo.ent_coef": 0.1, "env.reward_scale": 1},
    **{"network.width": 70, "network.action_width": 20, "total_steps": 10**12},
    "ppo.stagger": False,
}


def make_learner(settings):
    """Its weights are drawn large, so that the policy is far from uniform."""
    resolved = resolve_config(SETTINGS | settings, None, trust_code=False)
    learner = PPO(resolved, RunFolder(Path("unused")))
    learner.begin()
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for weights in learner._ppo.policy.parameters():
            weights += 0.1 * torch.randn(weights.shape, generator=generator)
    return learner, resolved


def weights_of(policy):
    return torch.cat([weights.detach().flatten() for weights in policy.parameters()])


def assert_same_step(ours, theirs, before):
    """Adam blows up the rounding of a gradient near 0, so the steps are compared as a whole."""
    assert (theirs - before).norm() > 0.1
    assert (ours - theirs).norm() < 2e-3 * (theirs - before).norm()


@pytest.mark.parametrize(
    ("settings", "in_torch"),
    [
        ({}, False),
        ({}, True),
        ({"ppo.target_kl": 0.0003, "ppo.learning_rate": 0.005}, False),
        ({"ppo.target_kl": 0.0003, "ppo.learning_rate": 0.005}, True),
        ({"env.previews": False, "network.layers": 1, "game": "tablanette"}, False),
        ({"network.kind": "mlp", "network.width": 16}, True),
    ],
)
def test_an_update_equals_that_of_stock_maskable_ppo(settings, in_torch, monkeypatch):
    if in_torch:
        monkeypatch.setattr(PPO, "_is_compiled", False)
    with own_globals(1):
        (ours, resolved), (twin, _) = make_learner(settings), make_learner(settings)
        config, played, play = resolved.config, [], ours._ppo.env.play
        monkeypatch.setattr(
            ours._ppo.env, "play", lambda actions: played.append(actions) or play(actions)
        )
        before = weights_of(ours._ppo.policy)
        np.random.seed(1)
        figures = ours.update()

        stock = MaskablePPO(
            NetworkPolicy,
            BatchedVecEnv(make_episodes(resolved, config.ppo.envs)),
            learning_rate=config.ppo.learning_rate,
            ent_coef=config.ppo.ent_coef,
            policy_kwargs={"network": twin.network},
            device="cpu",
            **config.ppo.model_dump(include=PLAIN_SETTINGS),
        )
        stock.set_logger(Logger(None, []))
        stock.env.seed(derive_seed(config.seed, "training"))
        script = iter(played)
        stock.policy.action_dist.sample = lambda: torch.from_numpy(next(script))
        np.random.seed(1)
        np.random.random_sample(config.ppo.rollout)  # what our sampling drew
        stock.learn(config.ppo.rollout, log_interval=None)

    logged = stock.logger.name_to_value
    assert logged["train/clip_fraction"] > 0
    assert (int(next(iter(ours.optimizer.state.values()))["step"]) < 6) == (
        "ppo.target_kl" in settings
    )
    assert_same_step(weights_of(ours._ppo.policy), weights_of(stock.policy), before)
    for name in ("entropy_loss", "policy_gradient_loss", "value_loss", "explained_variance"):
        assert figures[name] == pytest.approx(logged[f"train/{name}"], rel=1e-3, abs=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"env.opponent": "self", "players": 3, "critic.all_seeing": True, "critic.width": 65},
        {"network.layers": 3, "network.width": 30, "network.action_width": 130},
        {"ppo.weight_decay": 1, "ppo.stagger": True},
    ],
)
def test_the_compiled_scorer_learns_as_the_torch_one_does(settings, monkeypatch):
    def two_updates():
        with own_globals(1):
            learner = make_learner(settings | {"ppo.n_epochs": 1})[0]
            before = weights_of(learner._ppo.policy)
            figures = [learner.update() for _ in range(2)]
            return before, weights_of(learner._ppo.policy), figures[1]

    before, compiled, figures = two_updates()
    monkeypatch.setattr(PPO, "_is_compiled", False)
    _, in_torch, expected = two_updates()
    assert_same_step(compiled, in_torch, before)
    assert [figures[n] for n in LOSSES] == pytest.approx([expected[n] for n in LOSSES], rel=2e-3)


def test_soap_is_given_the_same_gradient_by_both_backends(monkeypatch):
    """Its first bases are partly arbitrary, so whole steps cannot be compared."""
    settings = {"ppo.optimizer": "soap", "ppo.n_epochs": 1, "ppo.batch_size": 800}

    def one_step():
        with own_globals(1):
            learner = make_learner(settings | {"critic.all_seeing": True})[0]
            before = weights_of(learner._ppo.policy)
            learner.update()
        assert (weights_of(learner._ppo.policy) - before).norm() > 0.1
        return torch.cat([p.grad.flatten() for p in learner._ppo.policy.parameters()])

    compiled = one_step()
    monkeypatch.setattr(PPO, "_is_compiled", False)
    assert (compiled - one_step()).norm() < 1e-3 * compiled.norm()


@pytest.mark.parametrize("settings", [{}, {"env.opponent": "self", "env.episode": "match"}])
def test_staggered_games_are_spread_over_a_deal_and_that_play_is_not_counted(settings):
    with own_globals(1):
        learner = make_learner(settings | {"ppo.stagger": True, "ppo.envs": 200})[0]
    quarters = np.bincount(learner._collector.episodes.games.moves_made // 12, minlength=4)
    assert quarters.min() > 25
    assert learner.counts == {"steps": 0, "moves": 0, "deals": 0}


def test_the_critic_warms_up_under_a_fixed_policy_and_then_the_learning_rate_does():
    settings = {"ppo.critic_warmup_steps": 1600, "ppo.warmup_steps": 3200, "ppo.weight_decay": 1}
    with own_globals(1):
        learner, moved, rates = make_learner(settings | {"ppo.learning_rate": 0.004})[0], [], []
        before = learner.weights()
        for _ in range(4):
            rates.append(learner.update()["learning_rate"])
            now = learner.weights().items()
            moved.append({n.split(".")[0] for n, w in now if not np.array_equal(w, before[n])})
    assert moved[0] == moved[1] == {"value"} < moved[2]
    assert rates[2:] == pytest.approx([0.001, 0.002])


def test_an_anchor_holds_the_policy_near_init(tiny_run):
    def divergence(weight):
        settings = {"init": tiny_run, "ppo.anchor_coef": weight, "ppo.learning_rate": 0.01}
        resolved = resolve_config(TINY | settings | {"total_steps": 10**9}, None, False)
        with own_globals(1):
            learner = PPO(resolved, RunFolder(Path("unused")))
            learner.begin()
            return [learner.update()["anchor_kl"] for _ in range(15)][-1]

    assert 0 < 10 * divergence(10) < divergence(1e-6)
    with pytest.raises(te.TablanetteError, match="init=RUN"):
        resolve_config({"ppo.anchor_coef": 1}, None, False)


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_the_scorers_weights_do_not_depend_on_the_threads(optimizer):
    weights = []
    for threads in (1, 3):
        with own_globals(threads):
            sizes = {"ppo.envs": 300, "ppo.n_steps": 8, "ppo.batch_size": 1200, "threads": threads}
            learner = make_learner(sizes | {"ppo.optimizer": optimizer})[0]
            learner.update()
            weights.append(weights_of(learner._ppo.policy))
    assert torch.equal(*weights)


@pytest.mark.parametrize("kind", ["scorer", "mlp"])
def test_actions_are_drawn_by_the_policys_probabilities(kind):
    with own_globals(1):
        learner = make_learner({"network.kind": kind, "ppo.envs": 4})[0]
        ppo = learner._ppo
        ppo.collect_rollouts()
        kept, grid = ppo._keep(ppo.env.observe()), (np.arange(500) + 0.5) / 500
        decisions = [ppo._decide(kept, np.full(4, uniforms)) for uniforms in grid]
    places, log_probs, _ = map(np.array, zip(*decisions, strict=True))
    shares = (places[:, None] == places).mean(axis=1)
    assert np.abs(shares - np.exp(log_probs)).max() < 0.005
    assert places.max() > 1


def test_advantages_when_seats_alternate_and_a_move_takes_several_steps():
    """Gamma is 0.5 and lambda 0.8, so each step hands 0.4 of its advantage to its seat's last.

    Seat 0 takes two steps for one move, then seats 1, 2 and 0 move, and that ends the deal. In the
    next deal seats 1 and 2 move, and seat 1 is to move again when the rollout stops.
    """
    script = [  # seat, value, rewards by seat, whether the episode ends
        (0, 1.0, [0, 0, 0], False),  # 0 + 0.5 * 2 - 1 = 0, and 0.4 * 3.3
        (0, 2.0, [0, 0, 0], False),  # 3 + 0.5 * 3 - 2 = 2.5, and 0.4 * 2
        (1, -1.0, [0, 0, 0], False),  # -4 + 0 + 1
        (2, 0.5, [3, 0, 0], False),  # -4 + 0 - 0.5
        (0, 3.0, [5, -4, -4], True),  # 5 + 0 - 3
        (1, 2.0, [0, 0, 0], False),  # 1 + 0.5 * 6 - 2
        (2, 7.0, [0, 1, 0], False),  # what came of it is not known yet
    ]
    one = np.ones(1, dtype=bool)
    steps = [
        (
            None,
            PolicyOutput(np.zeros(1, np.int64), np.zeros(1, np.float32), np.float32([value])),
            StepResult(np.array([seat]), np.array([rewards], float), one & (step > 0), one & ended),
        )
        for step, (seat, value, rewards, ended) in enumerate(script)
    ]
    rollout = RolloutBuffer(steps, np.array([1]), np.float32([6.0]), gamma=0.5, gae_lambda=0.8)
    assert rollout.usable.tolist() == [0, 1, 2, 3, 4, 5]
    assert rollout.targets.advantages[:6] == pytest.approx([1.32, 3.3, -3, -4.5, 2, 2])
    assert rollout.targets.returns[:6] == pytest.approx([2.32, 5.3, -4, -4, 5, 4])
    assert rollout.moves == 5
    assert [len(part) for part in rollout.minibatches(size=5, epochs=2)] == [3, 3, 3, 3]


@pytest.mark.parametrize("kind", ["scorer", "mlp"])
def test_hidden_cards_change_the_critics_values_and_never_the_policy(kind):
    settings = {"env.opponent": "self", "critic.all_seeing": True, "network.kind": kind}
    with own_globals(1):
        learner = make_learner(settings | {"players": 3})[0]
        learner.update()
        ppo, games = learner._ppo, learner._collector.episodes.games
        ppo.collect_rollouts()
        uniforms = np.linspace(0, 0.99, len(games))
        hands = ppo.env.observe().hidden
        true = ppo._decide(ppo._keep(ppo.env.observe()), uniforms)
        for index, seat in enumerate(games.to_move.tolist()):
            guess = games.view(index, seat).sample_deal(index)._games[0]
            for field in ("hands", "stock"):
                games._games[field][index] = guess[field]
        reshuffled = ppo._decide(ppo._keep(ppo.env.observe()), uniforms)
    assert np.array_equal(true.places, reshuffled.places)
    assert np.array_equal(true.log_probs, reshuffled.log_probs)
    changed = (hands != ppo.env.observe().hidden).any(axis=1)
    assert np.array_equal(true.values != reshuffled.values, changed)
    assert changed.mean() > 0.5


def test_a_gpu_is_used_where_there_is_one(monkeypatch):
    for gpus in (0, 2):
        monkeypatch.setattr(torch.cuda, "is_available", lambda gpus=gpus: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda gpus=gpus: gpus)
        assert choose_device("auto").type == ("cuda" if gpus else "cpu")
        assert choose_device("cpu").type == "cpu"
        with pytest.raises(te.TablanetteError, match=f"finds {gpus} CUDA GPUs"):
            choose_device(f"cuda:{gpus}")


@pytest.mark.slow
def test_the_trainers_kernels_stay_within_their_arrays():
    code = """
import numpy as np
from agents.nn.config import NetworkConfig
from agents.nn.packed_scorer import PackedScorer
from agents.training.algorithms.ppo.compiled import update
from tablanette_env.game.descriptions import GAMES
from tablanette_env.observations.sparse import SparseObservation
from tablanette_env.jit.threads import ONE_THREAD

game, games, rng = GAMES["tablic"], 130, np.random.default_rng(0)
entries = games * game.max_legal_actions
inputs, hidden = (np.ones((games, n), np.float32) for n in (game.input_size, game.hidden_size))
previews = rng.integers(256, size=(entries, 25), dtype=np.uint8)
starts = np.arange(games + 1) * game.max_legal_actions
seen = SparseObservation(inputs, starts, np.full(entries, 45), previews, *[hidden] * 4)
packed = PackedScorer(game, NetworkConfig(width=65, action_width=129), True, critic_width=1)
packed.net.weights[:] = 1e-3
targets = update.Targets(np.diff(starts) - 1, *np.ones((3, games), np.float32))
gradients = packed.zeros()[None]
given = packed.net, packed.zeros(), seen, targets, np.arange(games), update.Loss(*[0.5] * 5)
arguments = *given, gradients, np.zeros((1, 4))
ONE_THREAD.run(update.differentiate, arguments, 1, scratch=packed.scratch)
print(np.isfinite(gradients).all(), gradients.any())
try:
    ONE_THREAD.run(update.differentiate, arguments, 1, scratch=lambda: packed.scratch()[:99_999])
except IndexError:
    print("checked")
"""
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.stdout.split() == [b"True", b"True", b"checked"], done.stderr
