"""The collector, as a plug-in uses it."""

from pathlib import Path

import numpy as np
import pytest
import torch
from running import ONE_UPDATE, POOLED, outcome, rows_of

import agents
import tablanette_env as te
from agents.nn.devices import own_globals
from agents.training import algorithms
from agents.training.resolve import resolve_config
from agents.training.runs.run_folder import RunFolder

SMALL = {"network.width": 8, "network.action_width": 8, "validation.deals": 2}


class Reinforce(agents.Algorithm):
    Config = agents.SelfPlayConfig

    def setup(self):
        self.collector = self.make_collector(6)
        self.optimizer = torch.optim.Adam(self.network.parameters(), 0.01)

    def update(self):
        for steps in self.collector.collect(20).minibatches(50):
            policy = torch.distributions.Categorical(logits=steps.evaluate(self.network)[0])
            self.optimizer.zero_grad()
            (-policy.log_prob(steps.actions) * steps.advantages).mean().backward()
            self.optimizer.step()
        late = {"late, too": self.progress} if self.steps >= 240 else {}
        return {"entropy": policy.entropy().mean().item()} | late


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(algorithms, "_REGISTRY", algorithms._REGISTRY | {"mine": Reinforce})
    with own_globals(1):
        yield


def learner_with(settings):
    resolved = resolve_config({"method": "mine", "env.opponent": "self"} | SMALL, settings, False)
    learner = Reinforce(resolved, RunFolder(Path("unused")))
    learner.begin()
    return learner


def test_each_seats_trajectory_has_its_own_rewards_and_returns():
    learner = learner_with({"players": 3, "game": "tablanette", "env.reward_scale": 1})
    rollout = learner.collector.collect(300, gamma=0.9)
    last_of = {}
    for steps in rollout.trajectories():
        assert len(steps.games.unique()) == len(steps.seats.unique()) == 1
        assert not steps.dones[:-1].any()
        expected = steps.rewards + 0.9 * torch.cat([steps.returns[1:], torch.zeros(1)])
        known = len(steps) - int(not steps.dones[-1])
        assert torch.allclose(steps.returns[:known], expected[:known], atol=1e-4)
        if steps.dones[-1]:
            last_of[int(steps.games[0]), int(steps.seats[0])] = steps
    assert sum(map(len, rollout.trajectories())) == len(rollout) > 6 * (300 - 3)
    for game in range(6):
        margins = [float(last_of[game, seat].rewards.sum()) for seat in range(3)]
        assert sum(margins) == pytest.approx(0, abs=1e-4)
        turns = [
            int((last_of[game, s].observations["playing"].sum(1) == 0).sum()) for s in range(3)
        ]
        assert turns == [16, 16, 16]
    assert rollout.rewards.abs().sum() > 50


def test_minibatches_cover_the_rollout_and_the_network_repeats_what_it_played():
    learner = learner_with({"env.opponent": "greedy"})
    rollout = learner.collector.collect(20)
    parts = list(rollout.minibatches(50, epochs=2))
    assert [len(part) for part in parts] == [40] * 6
    assert sorted(torch.cat([p.values for p in parts[:3]])) == sorted(rollout.values)
    for steps in parts:
        logits, values = steps.evaluate(learner.network)
        taken = logits.log_softmax(dim=1).gather(1, steps.actions[:, None])[:, 0]
        assert torch.allclose(taken, steps.log_probs, atol=1e-5)
        assert torch.allclose(values, steps.values, atol=1e-5)
        assert torch.equal(steps.masks, logits > -1e7)


def test_a_behaviour_chooses_the_actions():
    collector = learner_with({}).collector
    greedy = collector.collect(9, behaviour=lambda logits: (logits == logits.amax(1, True)).float())
    assert greedy.log_probs.exp().mean() > 0.95
    uniform = collector.collect(9, behaviour=torch.ones_like)
    assert torch.allclose(uniform.log_probs.exp(), 1 / uniform.masks.sum(dim=1))
    for wrong in (torch.zeros_like, torch.Tensor.numpy, lambda logits: logits):
        with pytest.raises(te.TablanetteError, match="must return probabilities"):
            collector.collect(2, behaviour=wrong)


def test_it_observes_under_the_belief_that_the_model_plays_with():
    learner = learner_with({"env.lookahead": True, "env.belief": "champion-net"})
    games = learner.collector.episodes.games.copy()
    rollout = learner.collector.collect(12)
    seen = rollout[rollout._steps < len(games)].observations["lookahead"].numpy()
    options = learner.agent(learner.weights()).observation_options
    assert np.array_equal(seen, games.observe_with(options)[0]["lookahead"])
    assert not np.array_equal(seen, games.observe(lookahead=True)[0]["lookahead"])


@pytest.mark.parametrize("method", ["mine", "dmc"])
def test_a_run_with_a_pool_resumes_exactly(method, tmp_path, no_pictures):
    settings = {"method": method, "total_steps": 600, "env.episode": "match"} | SMALL | POOLED
    if method == "dmc":
        settings |= {"dmc.envs": 6, "dmc.n_steps": 20}
    agents.train(settings, out=tmp_path / "whole", progress=False)
    parts = agents.train(settings, out=tmp_path / "parts", minutes=ONE_UPDATE, progress=False)
    for minutes in (ONE_UPDATE, ONE_UPDATE, None):
        agents.train(resume=parts, minutes=minutes, progress=False)
    assert outcome(tmp_path / "parts") == outcome(tmp_path / "whole")
    assert len(list(tmp_path.glob("whole/pool/*"))) == 2
    assert rows_of(tmp_path / "whole")[-1]["rating"]


def test_own_metrics_get_columns_and_curves(tmp_path, no_pictures):
    run = agents.train({"method": "mine", "total_steps": 480} | SMALL, out=tmp_path, progress=False)
    rows = rows_of(tmp_path)
    assert list(rows[0])[-2:] == ["entropy", "late, too"]
    assert [row["late, too"] for row in rows] == ["", "", "", "0.5", "0.75"]
    assert all(float(row["entropy"]) > 0 for row in rows[1:])
    assert int(rows[-1]["moves"]) > 200
    assert rows[-1]["train_margin"]
    assert agents.load(run).header.trained_against == "counter"
    panels = agents.plot(run)["curve"].axes[1:]
    assert [panel.get_title() for panel in panels] == ["entropy", "late, too"]
    assert panels[1].lines[0].get_xydata().tolist() == [[360, 0.5], [480, 0.75]]


def test_mistakes_are_explained():
    learner = learner_with({})
    for call, message in [
        (lambda: learner.make_collector(2), "once, in setup"),
        (lambda: learner.collector.collect(1), "n_steps"),
        (lambda: learner.collector.collect(10**12), "Lower n_steps"),
        (lambda: learner.collector.collect(4, gamma=2), "gamma must be from 0 to 1"),
    ]:
        with pytest.raises(te.TablanetteError, match=message):
            call()
