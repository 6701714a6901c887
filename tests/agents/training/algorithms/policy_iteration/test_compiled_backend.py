import math

import numpy as np
import pytest
import torch
from running import ONE_UPDATE, outcome, rows_of

import agents
import tablanette_env as te
from agents.nn.compiled.positions import BELIEF_SIZE, SCRATCH, Context
from agents.nn.config import Widths
from agents.nn.packed_champion import Packed, initial_weights
from agents.players.shipped import shipped_model
from agents.search.search_root import SearchRoot
from agents.studies.plan import make_plan
from agents.training.algorithms.policy_iteration.compiled.champion_gradients import (
    GradientBuffers,
    backward,
    transpose_all,
)
from agents.training.algorithms.policy_iteration.compiled.paired_rollouts import (
    RolloutParams,
    blank_samples,
    collect_samples,
)
from tablanette_env.engine.cardsets import count
from tablanette_env.engine.tablic.workspace import workspace
from tablanette_env.game.rules import blank_game
from tablanette_env.jit.arrays import aligned_zeros

TINY = {"total_steps": 2000, "threads": 1, "validation.deals": 2, "policy_iteration.envs": 32}
TINY["network.options"] = dict.fromkeys(Widths.model_fields, 64)

pytestmark = pytest.mark.usefixtures("no_pictures")


def train(out, settings=None, **options):
    return agents.train("champion", TINY | (settings or {}), out=out, progress=False, **options)


def samples_of(packed, rules, horizon=3):
    samples, scratch = blank_samples(1), np.zeros(1, SCRATCH)
    scratch["believes"] = 1
    params = RolloutParams(0.1, 0.5, 0.02, horizon, 0.8)
    context = Context(packed.net, packed.net, scratch, workspace())
    collect_samples(context, blank_game(rules).copy(), 0, params, samples)
    return samples, scratch


def chain(weights, values, *names):
    for number, name in enumerate(names):
        values = (values.relu() if number else values) @ weights[name][:-1] + weights[name][-1]
    return values


def tensor(values):
    return torch.tensor(values.astype(np.float64))


def q_values_of(weights, pairs):
    joined = chain(weights, tensor(pairs["state"]), "state", "context")[:, None]
    joined = joined + chain(weights, tensor(pairs["moves"]), "move")
    return chain(weights, joined.relu(), "joint", "deep", "rating")[..., 0]


def belief_loss(belief, pool, hand):
    polynomial, own, drawn = torch.ones(1, dtype=torch.float64), 0, 0
    for kind in range(15):
        copies = torch.arange(count(pool, kind) + 1)
        ways = torch.tensor([math.comb(count(pool, kind), n) for n in copies.tolist()])
        terms = ways * (belief[kind] * (copies > 0) + belief[15 + kind] * (copies - 1).relu()).exp()
        padded = [
            torch.nn.functional.pad(polynomial, (n, len(terms) - 1 - n)) for n in range(len(terms))
        ]
        polynomial = terms @ torch.stack(padded)
        own, drawn = own + terms[count(hand, kind)].log(), drawn + count(hand, kind)
    return polynomial[drawn].log() - own


def test_the_losses_and_their_gradient_are_those_that_torch_finds():
    widths, rng = Widths(state=64, move=128, deep=64, belief=64, value=64), np.random.default_rng(0)
    start = {n: w + rng.normal(0, 0.03, w.shape) for n, w in initial_weights(widths, 0).items()}
    packed = Packed(widths, start)
    samples, scratch = samples_of(packed, te.Rules.preset("tablanette", 3))
    sizes = len(packed.flat), packed.unit_count, len(packed.flat)
    buffers = GradientBuffers(
        *(aligned_zeros(n, np.float32) for n in sizes),
        np.zeros(3),
        np.zeros(BELIEF_SIZE, np.float32),
    )
    transpose_all(packed.net, buffers.transposed)
    backward(packed.net, samples, 3, buffers, scratch)

    weights = {name: torch.tensor(values, requires_grad=True) for name, values in start.items()}
    pairs, hands, outcomes = (
        getattr(samples, name)[: samples.stats[name][0]] for name in ("policy", "belief", "value")
    )

    q_values = q_values_of(weights, pairs)
    inputs = tensor(hands["inputs"])
    beliefs = 2 * inputs[:, :BELIEF_SIZE] + chain(weights, inputs, "clue", "clue_deep", "clue_out")
    values = chain(weights, tensor(outcomes["inputs"]), "value", "value_deep", "value_out")
    losses = [
        (q_values[:, 0] - q_values[:, 1] - tensor(pairs["advantage"])).square().sum() / 2,
        sum(map(belief_loss, beliefs, hands["pool"].tolist(), hands["hand"].tolist())),
        (values - tensor(outcomes["targets"])).square().sum() / 2,
    ]
    sum(losses).backward()
    assert min(len(pairs), len(hands), len(outcomes)) > 32
    assert buffers.losses == pytest.approx([loss.item() for loss in losses], rel=1e-4)
    for name, gradient in packed.unpack(buffers.gradient).items():
        np.testing.assert_allclose(gradient, weights[name].grad, rtol=1e-3, atol=1e-3, err_msg=name)


@pytest.mark.parametrize("table", [("tablic", 4), ("tablanette", 3)])
def test_play_reads_from_the_history_the_belief_that_training_kept_move_by_move(table):
    model = shipped_model(*table)
    samples, _ = samples_of(model.packed, model.header.rules)
    positions = samples.trajectory[1 : 1 + 48 // len(model.header.rules.batch_sizes)]
    assert positions["beliefs"].any()
    for position in positions:
        deal = te.Deal.from_state(model.header.rules, np.array([position["game"]]))
        read = SearchRoot(model, deal.view(deal.to_move), True).beliefs
        assert read.tolist() == position["beliefs"].tolist()


def test_stops_change_nothing(tmp_path):
    settings = {"total_steps": 6000}
    whole = train(tmp_path / "whole", settings)
    run = train(tmp_path / "broken", settings, minutes=ONE_UPDATE)
    assert not run.finished
    while not run.finished:
        run = agents.train(resume=run, minutes=ONE_UPDATE, progress=False)
    assert outcome(run.folder) == outcome(whole.folder)
    assert agents.evaluate(f"{run.folder}/best,search=true,work=50", "greedy", deals=1).results


@pytest.mark.slow
def test_it_learns(tmp_path):
    settings = {"total_steps": 50_000, "validation.deals": 60, "policy_iteration.batch_deals": 16}
    rows = rows_of(train(tmp_path, settings | {"policy_iteration.learning_rate": 0.01}).folder)
    assert float(rows[-1]["validation_low"]) > float(rows[0]["validation_high"]) + 2


@pytest.mark.slow
def test_a_study_reports_champions_and_knows_which_shipped_weights_they_began_from(
    tmp_path, monkeypatch
):
    design = {
        "base": "champion",
        "settings": {
            "init": "champion-net,belief=false",
            "policy_iteration.envs": 16,
            "validation.deals": 2,
        },
        "seeds": 1,
        "budget": {"deals": 16},
        "evaluation": {"deals": 2},
    }
    study = agents.study(design, out=tmp_path, progress=False)
    assert (study.runs[0].finished, len(study.results[0].by_seed)) == (True, 1)
    before = make_plan(design, None, False).variants[0].key
    monkeypatch.setattr(shipped_model("tablic", 2), "sha256", "other")
    assert make_plan(design, None, False).variants[0].key != before


@pytest.mark.parametrize(
    ("config", "settings", "message"),
    [
        ("champion", {"ppo.envs": 8}, "method policy_iteration does not read ppo"),
        ("quick", {"init": "champion-net"}, "Add: network.kind=champion"),
        ("champion", {"network.options": {"move": 100}}, "multiple of 64"),
        ("champion", {"env.opponent": "pool"}, "needs the compiled rollouts"),
        ("champion", {"init": "champion-1-net", "players": 3}, "has no weights"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(config, settings, message, tmp_path):
    with pytest.raises(te.TablanetteError, match=message):
        agents.train(config, settings | {"total_steps": 1}, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
