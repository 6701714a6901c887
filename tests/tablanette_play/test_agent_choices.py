import collections
import dataclasses
import itertools

import gymnasium
import numpy as np
import pytest
import torch
from playing import TABLES, TABLIC, label, trailed
from running import SAMPLES
from sb3_contrib import MaskablePPO

import agents
import tablanette_env as te
from agents.nn.batch import Batch
from agents.players.move_probabilities import move_probabilities
from tablanette_env.descriptions import describe
from tablanette_play.agent_choices import disagreements, explain_choice
from tablanette_play.catalog import AgentCatalog
from tablanette_play.hints import hint
from tablanette_play.live_match import LiveMatch
from tablanette_play.rules_text import how_to_play, title

pytestmark = pytest.mark.usefixtures("quick_judge")
CATALOG = AgentCatalog([])
VIEW = te.Deal.from_position(TABLIC, ["KS 9H", "4C 4D"], "AH 3D 6S 8C").view(0)
RUN = SAMPLES / "format-1" / "run"


def watched(rules, names, moves=48, catalog=CATALOG):
    match = LiveMatch.start(rules, names, catalog, 2, None)
    for _ in range(moves):
        match.advance()
    return match


def explained(match, number):
    return explain_choice(match.played, number, *match.position(number), match.catalog)


def uneven(observations, masks):
    return np.broadcast_to(np.sin(np.arange(masks.shape[1])), masks.shape)


def test_a_moves_probability_is_how_often_the_policy_draws_it():
    agent, draws = agents.from_policy(uneven, sample=True, seed=0), 2000
    own = move_probabilities(agent, VIEW).probabilities
    assert own.keys() == set(VIEW.legal_moves())
    assert sum(own.values()) == pytest.approx(1)
    drawn = collections.Counter(agent.choose(VIEW) for _ in range(draws))
    assert {move: drawn[move] / draws for move in own} == pytest.approx(own, abs=0.035)


def test_on_a_huge_table_the_move_that_is_played_is_among_them():
    agent, view = agents.from_policy(uneven), trailed(TABLIC, 30).view(0)
    own = move_probabilities(agent, view).probabilities
    assert own[agent.choose(view)] > 0
    assert sum(own.values()) < 1


@pytest.mark.parametrize("method", ["ppo", "dmc", "policy_iteration", None])
def test_a_models_values_are_its_networks_in_the_units_of_its_run(method, tmp_path):
    (tmp_path / "model.safetensors").write_bytes((RUN / "model.safetensors").read_bytes())
    if method:
        (tmp_path / "config.yaml").write_text(f"method: {method}\nenv: {{}}", encoding="utf-8")
    agent = agents.load(tmp_path)
    view = te.Deal(agent.rules, 0).view(0)
    turn, own = te.Turn(view), move_probabilities(agent, view)
    seen = {key: torch.tensor(part)[None] for key, part in turn.observation.items()}
    batch = Batch.from_observations(describe(view.rules), seen, torch.tensor(turn.mask)[None])
    scores, value = agent.policy.torch_network()(batch)
    scale = {"ppo": 20, "dmc": 20, "policy_iteration": 4, None: 1}[method]
    assert own.in_points == (method is not None)
    has_value = method != "policy_iteration"
    assert own.value == (pytest.approx(scale * value.item(), abs=1e-3) if has_value else None)
    assert (own.advantages is not None) == (method in ("dmc", "policy_iteration"))
    if own.advantages:
        trail = te.Move(view.hand[0])
        score = scores[batch.actions == turn.actions(trail)[0]] - scores.max()
        assert own.advantages[trail] == pytest.approx(scale * score.item(), abs=1e-3)
        assert own.advantages[agent.choose(view)] == 0


def test_a_stock_model_gives_its_value():
    env = gymnasium.make("tablanette_env:Tablic-v0", flat=True)
    model = MaskablePPO("MlpPolicy", env, device="cpu", policy_kwargs={"net_arch": [4]})
    value = model.policy.predict_values(torch.tensor(te.Turn(VIEW, flat=True).observation)[None])
    assert move_probabilities(agents.load(model), VIEW).value == pytest.approx(value.item())


@pytest.mark.parametrize("name", ["champion-net", "search", "random"])
def test_the_move_that_is_marked_is_the_one_that_is_then_made(name):
    match = watched(TABLIC, [name, name], 0)
    for number in (1, 2):
        before = explained(match, number)
        match.advance()
        (chosen,) = (option for option in before.moves if option.is_chosen)
        assert chosen.move == match.log[-1].move
        assert explained(match, number) == before
    if name == "champion-net":
        assert (chosen.probability, chosen.advantage) == (
            max(option.probability for option in before.moves),
            0,
        )
    else:
        assert before.notes == [f"{name} 2 gives no probabilities, only its move."]


def test_an_agent_that_has_changed_since_the_match_is_said_to_have():
    match = watched(TABLIC, ["champion-net", "greedy"], 1)
    assert explained(match, 1).notes == []
    match.played = dataclasses.replace(match.played, versions=("another", None))
    assert "has changed since" in explained(match, 1).notes[0]


def test_disagreements_are_where_the_choices_differ_by_the_points_between_them():
    played, names = watched(TABLIC, ["champion-net", "builder"]).played, ("champion-net", "builder")
    found, pair = disagreements(played, names, CATALOG), list(map(agents.load, names))
    views = [view for view, _ in played.positions()]
    choices = {n: [agent.choose(view) for agent in pair] for n, view in enumerate(views, 1)}
    assert {each.number: [te.Move(c.card, c.captured) for c in each.choices] for each in found} == {
        number: moves for number, moves in choices.items() if moves[0] != moves[1]
    }
    assert all(a.gap >= b.gap for a, b in itertools.pairwise(found))
    top = found[0]
    values = {m.move: m.value for m in hint(views[top.number - 1], CATALOG.judge(TABLIC)).moves}
    first, second = choices[top.number]
    assert top.gap == pytest.approx(abs(values[first] - values[second]))
    assert top.choices[0].probabilities[0] > top.choices[1].probabilities[0]


@pytest.mark.filterwarnings("ignore:.*other house rules")
@pytest.mark.parametrize("table", TABLES, ids=label)
def test_every_table_is_played_hinted_and_reviewed_under_every_house_rule(table):
    last = (
        "last_card"
        if table.players == 3
        else "counts"
        if table.game == "tablic"
        else "last_capture"
    )
    house = {"must_capture": True, "two_of_clubs": 2, "leftovers": "dealer", "target": 21}
    rules = te.Rules.preset(table.game, table.players, last_tabla=last, **house)
    match = watched(rules, ["counter"] * rules.players)
    for view, _ in itertools.islice(match.played.positions(), 0, None, 23):
        ranked = {each.move for each in hint(view, match.judge).moves}
        assert ranked and ranked <= set(view.legal_moves())
    reviewed = match.review(1, rules.players - 1)
    assert len(reviewed) == 48 // rules.players
    assert all(each.lost >= 0 for each in reviewed)

    usual = how_to_play(table)
    for key, value in rules.house_rules.items():
        one = dataclasses.replace(table, **{key: value})
        assert sum(a != b for a, b in zip(how_to_play(one), usual, strict=True)) == 1
        assert title(one) != title(table) and "=" not in title(one)
