"""How teams, mixes and names are written."""

import shutil

import pytest
from playing import Nth
from running import TINY

import agents
import tablanette_env as te
from agents.players.identity import identify


@pytest.mark.parametrize(
    ("spellings", "name"),
    [
        (["greedy+counter", " Greedy + counter", "[greedy, counter]"], "greedy+counter"),
        (
            ["{greedy: 1, counter: 3}", {"greedy": 0.5, "counter": 1.5}],
            "{greedy: 0.25, counter: 0.75}",
        ),
        (
            ["counter+{greedy: 1, random: 1}", ["counter", {"greedy": 2, "random": 2}]],
            "counter+{greedy: 0.5, random: 0.5}",
        ),
        (
            ["search,worlds=1e+1+greedy", ("search,worlds=10", "greedy")],
            "search,worlds=1e+1+greedy",
        ),
    ],
)
def test_spellings_of_one_group(spellings, name):
    groups = [agents.load(spelling) for spelling in spellings]
    groups.append(agents.load(identify(groups[0]).description))
    assert groups[0].name == name
    assert len({identify(group).key for group in groups}) == 1


def test_order_and_weights_tell_groups_apart():
    specs = "greedy+random", "random+greedy", "{greedy: 1, random: 1}", "{greedy: 1, random: 2}"
    assert len({identify(agents.load(spec)).key for spec in specs}) == 4


def test_a_plus_may_be_part_of_a_folders_name(tiny_run, tmp_path):
    folder = shutil.copytree(tiny_run.folder, tmp_path / "greedy+counter")
    assert identify(agents.load(f"{folder},sample=true")).kind == "model"
    assert agents.load(f"{tiny_run.folder / 'best'}+greedy").name == "run/best+greedy"


def test_any_entrant_takes_a_name():
    bot = Nth()
    named = {
        "a/b": "greedy,name=a/b",
        "007": "playing:Nth,name=007,place=2",
        "pair": "[greedy, random],name=pair",
        "field": agents.load({"greedy": 1, "random": 1}, name="field"),
        "left+random": "greedy,name=left+random",
        "one": agents.load(bot, name="one"),
        "two": agents.load(bot, name="two"),
        "Nth": bot,
    }
    result = agents.evaluate("counter,name=mine", list(named.values()), players=4, deals=1)
    assert list(result.agents) == ["mine", *named]
    assert all(name in str(result) for name in named)
    assert result.agents["mine"]["description"] == "counter"
    assert result.agents["007"]["options"] == {"place": 2}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("greedy+gready", 'Did you mean "greedy"'),
        ("{greedy:1, counter:3}", "a space after each colon"),
        ("{greedy: -1, counter: 3}", "weights of 0 or more"),
        ({"greedy": 0}, "not all 0"),
        ({"greedy": float("nan")}, "weights of 0 or more"),
        ({"greedy": True}, "weights of 0 or more"),
        ({}, "A mix needs weights"),
        ("{greedy+counter: 1, random: 1}", "inside a mix"),
        ([["greedy", "random"], "counter"], "does not fit any table"),
        ([], "does not fit any table"),
        ("greedy,name=", "name must be one line"),
    ],
)
def test_a_group_that_cannot_be_read_is_refused(spec, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.load(spec)


@pytest.mark.parametrize(
    ("settings", "role"),
    [
        ({"players": 4, "env.partner": "greedy+random"}, "env.partner"),
        ({"env.opponent": {"greedy+random": 1, "counter": 1}}, "a member of a mix"),
        ({"players": 3, "env.opponent": ["greedy+random", "counter"]}, "a member of a mix"),
    ],
)
def test_training_refuses_a_team_in_one_seat_before_it_starts(settings, role, tmp_path):
    with pytest.raises(te.TablanetteError, match=f"is a team of two, but {role}"):
        agents.train(TINY, settings, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
