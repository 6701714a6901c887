import numpy as np
import pytest
from playing import Nth

import agents
import tablanette_env as te


@pytest.mark.parametrize(("agent", "name"), [(Nth, "Nth"), ("playing:Nth,name=mine", "mine")])
def test_each_value_of_an_option_plays_the_same_decks(agent, name):
    opponents = ["greedy", "random"]
    found = agents.sweep(agent, "place", np.array([2, 0]), opponents, deals=3, seed=4)
    alone = [agents.evaluate(Nth(place), opponents, deals=3, seed=4) for place in (2, 0)]
    expected = [
        (value, opponent, each.results[n].margin)
        for n, opponent in enumerate(opponents)
        for value, each in zip((2, 0), alone, strict=True)
    ]
    assert [(p.value, p.opponent, p.margin) for p in found.points] == expected
    assert found.to_pandas()["margin"].tolist() == [margin for *_, margin in expected]
    for point, row in zip(found.points[1::2], agents.difference(*alone[::-1]).results, strict=True):
        assert (point.difference, point.difference_ci) == (row.difference, row.difference_ci)
    assert [point.difference for point in found.points[::2]] == [0, 0]
    assert str(found).startswith(f"{name} in Tablić")


def test_only_the_first_values_difference_has_no_width():
    found = agents.sweep(lambda margin: agents.load("greedy"), "margin", [7, 8], deals=20)
    assert [point.difference_ci for point in found.points] == [(0, 0), None]
    assert "too few decks differ" in str(found)
    assert [line.split()[1] for line in str(found).splitlines()[3:5]] == ["7", "8"]


def test_the_swept_agent_is_not_named_as_its_opponent():
    assert agents.sweep(Nth, "place", [0, 1], Nth(2), deals=1).agent == "Nth (swept)"
    found = agents.sweep(Nth(0), "two_of_clubs", [1, 2], Nth(2), deals=1)
    assert (found.agent, found.points[0].opponent) == ("Nth", "Nth (2)")


def test_an_option_of_a_built_in_player():
    found = agents.sweep("greedy", "endgame", [False, True], deals=5)
    alone = [agents.evaluate(a, "counter", deals=5) for a in ("greedy", "greedy,endgame=true")]
    assert [point.margin for point in found.points] == [each.results[0].margin for each in alone]
    assert found.points[1].difference > 0


def test_a_house_rule_changes_and_the_others_stay(tmp_path):
    values, kept = ["counts", "last_capture", "last_card"], {"must_capture": True}
    options = {"game": "tablanette", "deals": 100}
    found = agents.sweep("counter", "last_tabla", values, "greedy", rules=kept, **options)
    for value, point in zip(values, found.points, strict=True):
        alone = agents.evaluate("counter", "greedy", rules=kept | {"last_tabla": value}, **options)
        assert (point.value, point.margin_ci) == (value, alone.results[0].margin_ci)
    assert len({point.margin for point in found.points}) == 3
    found.save(tmp_path / "a.json")
    assert agents.Sweep.load(tmp_path / "a.json").to_dict() == found.to_dict()


def test_a_class_serves_for_a_house_rule_too():
    made, given = (agents.sweep(a, "two_of_clubs", [1, 2], deals=2) for a in (Nth, Nth()))
    assert (made.agent, made.points) == ("Nth", given.points)


@pytest.mark.parametrize(
    ("agent", "parameter", "values", "message"),
    [
        ("search", "world", [1, 2], 'Did you mean "worlds"'),
        ("search", "worlds", [1], "a list of 2 to 200"),
        ("search", "worlds", "12", "a list of 2 to 200"),
        ("search", "worlds", range(10**9), "a list of 2 to 200"),
        ("search", "worlds", [2, 2], "a value twice"),
        ("greedy", "name", ["a", "b"], "neither a house rule nor"),
        ("greedy", "seed", [0, 1], "neither a house rule nor"),
        ("greedy", "two_of_clubs", [1, 7], "two_of_clubs"),
        (Nth(), "place", [0, 1], "already made"),
        ("playing:Nth,place=2", "place", [0, 1], "sets place, which is swept"),
        ("greedy", "must_captur", [False, True], 'Did you mean "must_capture"'),
        ("playing:Nth", "two_of_club", [1, 2], 'Did you mean "two_of_clubs"'),
    ],
)
def test_a_sweep_that_cannot_be_played_is_refused(agent, parameter, values, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.sweep(agent, parameter, values)


def test_batch_is_a_house_rule_only_in_a_game_that_has_it():
    own = agents.sweep(lambda batch: agents.load("greedy"), "batch", [32, 64], deals=2)
    assert {each.rules.batch for each in own.evaluations} == {None}
    rule = agents.sweep("greedy", "batch", [9, 10], game="scopone", deals=2)
    assert [each.rules.batch for each in rule.evaluations] == [9, 10]
    short = agents.sweep("greedy", "batch", [1, 2], game="tablic-small", deals=2)
    assert [each.rules.batch_sizes for each in short.evaluations] == [(1,), (2,)]
    assert "pack=AH AS" in str(short)
