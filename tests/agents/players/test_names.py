import pytest
from playing import Nth

import agents
from agents.players.identity import identify
from agents.players.names import short_names


@pytest.mark.parametrize(
    "expected",
    [
        {"runs/study/wide/best": "wide/best", "runs/deep/model.safetensors": "deep"},
        {"runs/a/kept/512.safetensors": "kept/512", "runs/b/,sample=true": "b,sample=true"},
        {"x/a/seed-0": "x/a/seed-0", "y/a/seed-0": "y/a/seed-0", "y/b/seed-0": "b/seed-0"},
        {"runs/greedy": "runs/greedy", "greedy": "greedy"},
        {"x/runs/champion": "runs/champion", "runs/self": "runs/self"},
        {"my_bots:greedy": "my_bots:greedy", "runs/no_sweep": "runs/no_sweep", "a/all": "a/all"},
        {"runs/a": "runs/a", "runs/a/": "runs/a/"},
        {"my_bots:Bot,risk=2": "Bot,risk=2", "a:Other": "a:Other", "b:Other": "b:Other"},
        {"runs/a": "a", "runs/a (2)": "a (2)", "{runs/a: 1}": "{runs/a: 1}"},
    ],
)
def test_a_short_name_is_the_shortest_ending_that_no_other_has(expected):
    assert short_names(expected) == expected


def test_an_object_is_not_shown_as_the_built_in_player_whose_name_it_has():
    own = Nth()
    own.name = "greedy"
    assert str(agents.evaluate(own, "random", deals=1)).startswith("greedy (own) in ")


def test_a_chosen_name_stays_whole():
    assert short_names(["ppo/wide", "runs/deep"], ["ppo/wide"])["ppo/wide"] == "ppo/wide"


@pytest.mark.parametrize("spec", ["playing:Nth,place=0", "playing:Nth,place=false"])
def test_a_named_agents_description_keeps_every_option(spec):
    result = agents.evaluate(f"{spec},name=mine", "random", deals=1)
    assert result.agents["mine"]["description"] == spec


def test_a_description_spells_a_word_as_it_is_typed():
    assert identify(agents.load("playing:Nth,place=far")).description == "playing:Nth,place=far"


def test_a_named_object_is_not_described_as_its_class_with_other_arguments():
    result = agents.evaluate(agents.load(Nth(2), name="mine"), "random", deals=1)
    assert result.agents["mine"]["description"] == "mine"
