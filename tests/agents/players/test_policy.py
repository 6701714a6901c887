from collections import Counter

import numpy as np
import pytest
import torch
from playing import TABLES, TABLIC, label

import agents
import tablanette_env as te

VIEW = te.Deal.from_position(TABLIC, ["3S 5S", "KS KH"], "9H").view(0)


def most_points(observations, masks):
    return observations["previews"][:, :, 16]


class Singly:
    def __init__(self, inner):
        self.inner = inner

    def reset(self, seed):
        self.inner.reset(seed)

    def choose(self, view):
        return self.inner.choose(view)


@pytest.mark.parametrize("rules", TABLES, ids=label)
@pytest.mark.parametrize("sample", [False, True])
def test_a_policy_plays_alike_in_batches_and_singly(rules, sample):
    agent = agents.from_policy(most_points, sample=sample)
    batched, singly = (
        agents.evaluate(each, "greedy", rules=rules, deals=5).results[0]
        for each in (agent, Singly(agent))
    )
    assert (batched.margin, batched.points) == (singly.margin, singly.points)


def test_the_function_gets_whole_batches():
    sizes = []

    def policy(observations, masks):
        sizes.append(len(masks))
        assert "previews" not in observations
        return torch.zeros(masks.shape, requires_grad=True)

    agents.evaluate(agents.from_policy(policy, previews=False), "greedy", deals=100)
    assert max(sizes) == 200


def test_sampling_follows_the_legal_logits():
    logits = np.full((1, 46), np.inf)
    logits[0, [2, 4]] = np.log([1, 3])
    agent = agents.from_policy(lambda *_: logits, sample=True, seed=0)
    counts = Counter(agent.choose(VIEW).card for _ in range(2000))
    assert counts == pytest.approx({"3S": 500, "5S": 1500}, abs=70)
    assert agents.from_policy(lambda *_: logits).choose(VIEW) == te.Move("5S")
    assert agents.from_policy(lambda *_: np.full((1, 46), -np.inf)).choose(VIEW) == te.Move("3S")


@pytest.mark.parametrize(
    ("output", "message"), [(np.zeros(46), "shape"), (None, "shape"), ([[np.nan] * 46], "NaN")]
)
def test_bad_logits_are_refused(output, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.from_policy(lambda *_: output).choose(VIEW)


def test_a_policy_has_its_name_in_reports_and_the_observations_that_it_asks_for():
    def by_history(observations, masks):
        return observations["lookahead"][..., 0] + observations["history"][:, 0, :1]

    agent = agents.from_policy(by_history, name="dmc", lookahead=True, history=True)
    assert agents.evaluate(agent, "greedy", deals=2).results[0].agent == "dmc"
    assert agents.from_policy(lambda flat, _: flat[:, :46], flat=True).choose(VIEW)
    with pytest.raises(te.TablanetteError, match="name must be"):
        agents.from_policy(by_history, name=3)


def test_a_module_gets_tensors_unless_it_takes_arrays():
    class OnArrays(torch.nn.Module):
        def forward(self, observations, masks):
            return torch.from_numpy(masks).cumsum(1)

    class OnTensors(torch.nn.Linear):
        def forward(self, flat, masks):
            return super().forward(flat[:, :2]), flat[:, 0]

    assert agents.from_policy(OnArrays()).choose(VIEW) == te.Move("5S")
    agent = agents.from_policy(module := OnTensors(2, 46), flat=True)
    for card in ("3S", "5S"):
        module.bias.data = 100.0 * (torch.arange(46) == te.Card(card).kind)
        assert agent.choose(VIEW) == te.Move(card)
