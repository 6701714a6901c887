"""The yardsticks' play never changes. Never rewrite the sample."""

import json

import pytest
from running import SAMPLES

import agents
import tablanette_env as te

STORED = json.loads((SAMPLES / "moves.json").read_bytes())


@pytest.mark.parametrize("case", STORED)
def test_a_player_makes_the_moves_that_it_made(case):
    name, game, players, seed = case.split()
    name = name.replace("champion", "champion-1")
    deal = te.Deal(te.Rules.preset(game, int(players)), int(seed))
    seats = [agents.load(name, seed=seat) for seat in range(int(players))]
    while not deal.is_over:
        deal.play(seats[deal.to_move].choose(deal.view(deal.to_move)))
    assert ", ".join(" ".join((move.card, *move.captured)) for move in deal.moves) == STORED[case]
