"""Training recurrent networks."""

from pathlib import Path

import numpy as np
import pytest
import torch
from marks import partly_slow
from running import ONE_UPDATE, POOLED, TINY, outcome, train_tiny
from torch import nn

import agents
import tablanette_env as te
from agents.nn.devices import own_globals
from agents.training import collector
from agents.training.algorithms.ppo.algorithm import PPO
from agents.training.resolve import resolve_config
from agents.training.runs.run_folder import RunFolder
from tablanette_env.batch.lineup import Lineup
from tablanette_env.game.cards import CARD

RECURRENT = {"network.kind": "recurrent", "network.options": {"memory": 8}}
CUE_GAME = {"pack": "6S 7S 8S 9S 10S JS QS KS", "opening": 0, "batch": 2, "batches": 2}


def follows_the_cue(games):
    """Seat 0 must lead its higher card in the second batch if its first hand had a Q or a K.

    By then those two cards lie among the opponent's, so an observation tells it with 68% at best,
    but for the little that rare captures give away.
    """
    records = games.state_with_hidden_cards
    order = ["6", "7", "8", "9", "10", "J", "Q", "K"]
    ranks = np.array([[order.index(CARD[n][:-1]) for n in row[:8]] for row in records["played"]])
    own = np.where(records["dealer"][:, None] == 0, ranks[:, 1::2], ranks[:, ::2])
    return (own[:, 2] > own[:, 3]) == (own[:, :2].max(axis=1) >= order.index("Q"))


@pytest.mark.slow
def test_it_solves_a_task_that_needs_memory_and_its_twin_does_not(
    tmp_path, monkeypatch, no_pictures
):
    made = []
    make = collector.make_episodes
    monkeypatch.setattr(collector, "make_episodes", lambda *a: made.append(make(*a)) or made[-1])

    def reward(events):
        paid = np.zeros(len(events.done))
        if events.done.any():
            paid[events.done] = follows_the_cue(made[-1].games.fork(events.done))
        return paid

    def success(kind):
        settings = {"rules": CUE_GAME, "env": {"opponent": "random", "seat": 0, "reward": reward}}
        settings |= {"network": {"kind": kind, "width": 32, "action_width": 32}, "threads": 1}
        settings |= {"ppo": {"envs": 256, "n_steps": 8, "batch_size": 512, "learning_rate": 0.01}}
        settings |= {"total_steps": 100_000, "validation": {"objective": "margin", "deals": 2}}
        agent = agents.load(
            agents.train("recurrent", settings, out=tmp_path / kind, progress=False)
        )
        lineup = Lineup(te.Games(agent.rules, 2000, seed=0), [agent, agents.load("random")], False)
        lineup.seated[:] = 0, 1
        lineup.begin_deal(lineup.games.indices)
        lineup.advance()
        return follows_the_cue(lineup.games).mean()

    assert success("recurrent") > 0.95
    assert success("scorer") < 0.75


def begun(settings):
    resolved = resolve_config(TINY | RECURRENT | settings, None, False)
    learner = PPO(resolved, RunFolder(Path("unused")))
    learner.begin()
    with torch.no_grad():
        learner.network.recall.weight.normal_()
    return learner


@pytest.mark.parametrize(
    "settings",
    [{"env.opponent": "self", "pool.deals": 2}, {"env.episode": "match", "rules.target": 30}],
)
def test_unrolling_any_steps_gives_the_memory_that_played_them(settings):
    with own_globals(1):
        learner = begun(settings)
        rollouts = [learner._collector.collect(70) for _ in range(2)]
        parts = [*rollouts[0].minibatches(100), rollouts[1], rollouts[1][5::7]]
    assert rollouts[1].dones.any()
    for steps in parts:
        assert torch.allclose(steps.evaluate(learner.network)[1], steps.values, atol=1e-4)
    assert max(len(part.games.unique()) for part in rollouts[0].minibatches(30)) <= 5

    episode = max(rollouts[1].trajectories(), key=len)
    read = []
    learner.network.cell.register_forward_hook(lambda _, given, __: read.append(given[0]))
    value = episode[-1].evaluate(learner.network)[1]
    assert len(read) == (episode.observations["playing"].sum(dim=1) == 0).sum() > 15
    assert torch.autograd.grad(value, read[0])[0].abs().sum() > 0


def test_a_mix_is_drawn_once_for_a_match():
    mix = {
        "env.opponent": {"greedy": 1, "counter": 1},
        "env.episode": "match",
        "ppo.stagger": False,
    }
    with own_globals(1):
        learner = begun(mix)
        lineup = learner._collector.episodes.lineup
        seated = lineup.seated.copy()
        assert not learner._collector.collect(100).dones.any()
    assert lineup.games.deal_number.min() >= 1
    assert set(seated.ravel()) == {-1, 0, 1}
    assert np.array_equal(lineup.seated, seated)


@pytest.mark.parametrize("method", partly_slow(["ppo", "dmc"], quick=[0]))
def test_it_resumes_exactly_with_recurrent_opponents(method, tmp_path, no_pictures):
    other = train_tiny(tmp_path / "other", RECURRENT | {"total_steps": 128}).folder
    settings = {key: value for key, value in TINY.items() if not key.startswith("ppo")}
    settings |= RECURRENT | POOLED | {"method": method, "total_steps": 1200, "env.episode": "match"}
    settings |= {"env.opponent": {"self": 1, "pool": 1, str(other): 1}, "pool.every": 600}
    settings |= {f"{method}.envs": 6, f"{method}.n_steps": 50, "validation.every": 10_000}
    whole = agents.train(settings, out=tmp_path / "whole", progress=False)
    parts = agents.train(settings, out=tmp_path / "parts", minutes=ONE_UPDATE, progress=False)
    for minutes in (ONE_UPDATE, ONE_UPDATE, None):
        agents.train(resume=parts, minutes=minutes, progress=False)
    assert outcome(tmp_path / "parts") == outcome(tmp_path / "whole")
    assert agents.load(whole).remembers_match
    assert not agents.load(other).remembers_match


class Lstm(agents.RecurrentNetwork):
    memory_size = 8

    def __init__(self):
        super().__init__()
        self.state, self.cell = nn.LazyLinear(4), nn.LSTMCell(4, 4)
        self.row, self.value = nn.LazyLinear(8), nn.Linear(8, 1)

    def remember(self, states, memory):
        return torch.cat(self.cell(self.state(states), memory.chunk(2, dim=1)), dim=1)

    def forward(self, legal, memory):
        return (self.row(legal.rows) * memory[legal.owners]).sum(dim=1), self.value(memory)


def test_a_recurrent_network_of_ones_own(tmp_path, no_pictures):
    settings = TINY | {"network.kind": Lstm, "total_steps": 128}
    run = agents.train("quick", settings, out=tmp_path, progress=False)
    agent = agents.load(run, network=Lstm())
    assert agent.memory_size == 8
    again = agents.evaluate(agent, "counter", deals=4, decks="validation")
    assert again.results[0].margin == pytest.approx(run.margin)
    as_module = agents.from_policy(agent.policy.torch_network().own)
    assert agents.evaluate(agent, as_module, deals=2).results[0].margin == 0


def test_mistakes_are_explained(tmp_path):
    class Pair(Lstm):
        def remember(self, states, memory):
            return self.cell(self.state(states), memory.chunk(2, dim=1))

    for config, settings, message in [
        ("recurrent", {"network.options": {"size": 3}}, "one option is memory"),
        ("recurrent", {"network.kind": Pair}, "join its two states"),
        ("clone", RECURRENT | {"teacher": "greedy"}, "cannot train a recurrent"),
        ({"method": "policy_iteration"}, RECURRENT, "cannot train a recurrent"),
    ]:
        with pytest.raises(te.TablanetteError, match=message):
            agents.train(config, settings, out=tmp_path / "run", progress=False)
