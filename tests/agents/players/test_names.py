import pytest

from agents.players.names import short_names


@pytest.mark.parametrize(
    "expected",
    [
        {"runs/study/wide/best": "wide/best", "runs/deep/model.safetensors": "deep"},
        {"runs/a/kept/512.safetensors": "kept/512", "runs/b/,sample=true": "b,sample=true"},
        {"x/a/seed-0": "x/a/seed-0", "y/a/seed-0": "y/a/seed-0", "y/b/seed-0": "b/seed-0"},
        {"runs/greedy": "runs/greedy", "greedy": "greedy"},
        {"x/runs/champion": "runs/champion", "runs/self": "runs/self"},
        {"runs/a": "runs/a", "runs/a/": "runs/a/"},
        {"my_bots:Bot,risk=2": "Bot,risk=2", "a:Other": "a:Other", "b:Other": "b:Other"},
        {"runs/a": "a", "runs/a (2)": "a (2)", "{runs/a: 1}": "{runs/a: 1}"},
    ],
)
def test_a_short_name_is_the_shortest_ending_that_no_other_has(expected):
    assert short_names(expected) == expected


def test_a_chosen_name_stays_whole():
    assert short_names(["ppo/wide", "runs/deep"], ["ppo/wide"])["ppo/wide"] == "ppo/wide"
