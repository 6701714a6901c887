"""Real play whose true means are known, as simulations draw their decks from it."""

import numpy as np
import pytest
from playing import TABLANETTE, TABLIC

import agents
from agents.arena.mirror import play_mirrored
from agents.arena.outcomes import deck_margins


@pytest.fixture(scope="module", params=[TABLIC, TABLANETTE], ids=["tablic", "tablanette"])
def rules(request):
    return request.param


@pytest.fixture(scope="module")
def tallies(rules):
    """On shared decks: counter against greedy and against random, and greedy against random."""
    counter, greedy, random = map(agents.load, ("counter", "greedy", "random"))
    pairings = (counter, greedy), (counter, random), (greedy, random)
    return [play_mirrored(rules, *pairing, 10_000, seed=0).tallies for pairing in pairings]


@pytest.fixture(scope="module")
def population(tallies):
    """(pairings, decks) margins"""
    return np.array([deck_margins(each) for each in tallies])
