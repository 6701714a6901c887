"""What models say of a batch of games."""

import itertools

import numpy as np
import pytest
import torch
from playing import TABLIC, positions
from running import SAMPLES

import agents
import tablanette_env as te
from agents.nn.batch import Batch
from agents.players.loading import load_belief
from agents.players.shipped import shipped_model
from agents.search.distribution import move_distribution
from tablanette_env.game.descriptions import describe
from tablanette_env.observations.arrays import ObservationOptions

DMC = SAMPLES / "format-2" / "dmc"


def mid_deal(rules, steps=9):
    return next(itertools.islice(positions(rules, 16), steps, None))


def test_a_models_outputs_are_those_of_its_torch_network():
    model = agents.load(DMC)
    games = mid_deal(model.rules)
    observations, masks = games.observe_with(model.observation_options)
    tensors = {key: torch.tensor(part) for key, part in observations.items()}
    batch = Batch.from_observations(describe(games.rules), tensors, torch.tensor(masks))
    with torch.no_grad():
        scores, values = model.policy.torch_network().scores(batch)
    by_action = np.full(masks.shape, -np.inf)
    by_action[masks] = scores
    by_action -= by_action.max(axis=1, keepdims=True)
    scale = describe(games.rules).reward_scale
    assert model.q_values(games) == pytest.approx(scale * by_action, abs=1e-3)
    assert model.values(games) == pytest.approx(scale * values.numpy(), abs=1e-3)
    softmax = torch.tensor(by_action / model.header.network.temperature).softmax(1).numpy()
    assert model.action_probabilities(games) == pytest.approx(softmax, abs=1e-3)


@pytest.mark.parametrize("name", ["champion-net", "champion-1-net"])
def test_the_champions_q_values_cover_the_mask_and_see_no_hidden_card(name):
    model = agents.load(name)
    games = mid_deal(TABLIC)
    assert (games.state_with_hidden_cards["playing"] >= 0).any()  # some are within a capture
    values = model.q_values(games)
    assert (np.isfinite(values) == games.observe()[1]).all()
    assert (values.max(axis=1) == 0).all()
    assert model.action_probabilities(games).sum(axis=1) == pytest.approx(1)
    games.determinize(seed=0)
    assert (model.q_values(games) == values).all()


def test_in_a_batch_the_champion_has_the_probabilities_of_its_move_values():
    model = agents.load("champion-net")
    deal = te.Deal(TABLIC, seed=0)
    for _ in range(3):
        deal.play(model.choose(deal.view(deal.to_move)))
    (values,) = model.move_values([deal.view(1)])
    temperature = shipped_model("tablic", 2).header.network.temperature
    softmax = torch.tensor(list(values.values())).div(temperature).softmax(0).tolist()
    found = move_distribution(model, te.Games.from_deals([deal]), sampling=True).moves["value"]
    assert sorted(found, reverse=True) == pytest.approx(softmax, abs=1e-5)


def test_the_critic_foresees_how_deals_end():
    model = agents.load("champion-net")
    games = te.Games(TABLIC, 200, seed=0)
    while not games.deal_over.all():
        playing = games.indices[~games.deal_over]
        games.step(model.q_values(games.fork(playing)).argmax(axis=1), playing)
        if games.moves_made.max() == 30:
            predicted = model.margins_with_hidden_cards(games)
    ends = games.scores - games.scores[:, ::-1]
    assert (model.margins_with_hidden_cards(games) == ends).all()
    assert np.std(predicted - ends) < 0.75 * np.std(ends)


def test_an_observation_can_be_under_a_models_belief():
    games = mid_deal(TABLIC)
    plain = games.observe(lookahead=True)[0]["lookahead"]
    for belief in True, False:
        model = agents.load("champion-net", belief=belief)
        seen = games.observe(lookahead=True, belief=model)[0]["lookahead"]
        assert (seen != plain).any() == belief
    options = ObservationOptions(lookahead=True, belief=load_belief("champion-net", TABLIC))
    seen = games.observe(lookahead=True, belief=agents.load("champion-net"))[0]["lookahead"]
    assert (seen == games.observe_with(options)[0]["lookahead"]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda games: agents.load("champion-net").values(games), "margins_with_hidden_cards"),
        (lambda games: agents.load("builder").values(games), "no value head"),
        (lambda games: agents.load(DMC).margins_with_hidden_cards(games), "holds no critic"),
        (lambda games: agents.load(SAMPLES / "format-1" / "run").q_values(games), "not Q-values"),
        (lambda games: agents.load("builder").action_probabilities([games]), "a batch of games"),
        (lambda games: games.observe(belief=agents.load("champion-net")), "lookahead=True"),
        (lambda games: games.observe(lookahead=True, belief="champion-net"), "agents.load"),
        (
            lambda games: agents.load("champion-net").q_values(te.Games(TABLIC, auto_batch=False)),
            "Nobody is to move",
        ),
    ],
)
def test_what_a_model_lacks_is_said(call, message):
    with pytest.raises(te.TablanetteError, match=message):
        call(te.Games(TABLIC, 2, seed=0))
