"""The yardsticks' play never changes. Never rewrite a sample."""

import json

import pytest
from running import SAMPLES

import agents
import tablanette_env as te


def read(name):
    return json.loads((SAMPLES / name).read_bytes())


FIRST = {case.replace("champion", "champion-1"): made for case, made in read("moves.json").items()}
STORED = FIRST | read("moves-2.json")
NEAR_THE_TARGET = read("moves-near-the-target.json")


def marked(case):
    """The other games have kernels of their own to compile."""
    is_tablic = case.split()[1] in ("tablic", "tablanette")
    return case if is_tablic else pytest.param(case, marks=pytest.mark.slow)


def moves_made(case, totals=(0, 0)):
    name, game, players, seed = case.split()
    deal = te.Deal(te.Rules.preset(game, int(players)), int(seed))
    deal.state["totals"][0, :2] = totals
    seats = [agents.load(name, seed=seat) for seat in range(int(players))]
    while not deal.is_over:
        deal.play(seats[deal.to_move].choose(deal.view(deal.to_move)))
    return ", ".join(" ".join((move.card, *move.captured)) for move in deal.moves)


@pytest.mark.parametrize("case", list(map(marked, STORED)))
def test_a_player_makes_the_moves_that_it_made(case):
    assert moves_made(case) == STORED[case]


@pytest.mark.parametrize("case", NEAR_THE_TARGET)
def test_a_champion_plays_for_the_match_as_it_did(case):
    assert moves_made(case, (80, 92)) == NEAR_THE_TARGET[case]


@pytest.mark.parametrize(
    "case",
    [
        "champion-2,work=1000 tablic 2 3",
        "champion-2,work=1000 tablanette 4 3",
        "champion-2-net,sample=true tablic 2 5",
    ],
)
def test_in_tablics_family_the_third_champion_plays_as_the_second(case):
    assert moves_made(case.replace("champion-2", "champion-3")) == STORED[case]
