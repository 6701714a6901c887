"""Measures the belief: how surprised it is by the hand that the opponent really has."""

import numpy as np

from tablanette_env import Agent, Deal, View
from tablanette_env.cards import to_set
from tablanette_env.engine.api import counts_of
from tablanette_env.jit.arrays import Array
from tablanette_env.seeds import derive_seed

from .belief_sampler import TRUST
from .compiled.hand_probabilities import measure_surprise
from .compiled.state import SCRATCH
from .model import ChampionModel
from .players import ChampionNet
from .search_root import SearchRoot

_WORLDS = 256


def log_losses(
    model: ChampionModel, opponent: Agent, decks: int, seed: int = 0, which: str = "test"
) -> Array:
    """(decks, 3): the mean log-loss in nats of a uniform draw, the network, and the worlds.

    Its network plays each deck from both seats. Its turns count while the opponent has both
    hidden cards and a move behind it in the batch; at other times all three are the same.
    """
    net, losses = ChampionNet(model), np.zeros((decks, 3))
    for deck in range(decks):
        turns: list[tuple[float, float, float]] = []
        for seat in range(2):
            deal = Deal(model.header.rules, derive_seed(seed, which) + deck)
            if hasattr(opponent, "reset"):
                opponent.reset(derive_seed(seed, f"opponent {deck} {seat}"))
            while deal.stock_size:
                view, hand = deal.view(seat), deal.hand(1 - seat)
                if deal.to_move == seat and 0 < len(hand) < deal._games["batch_size"][0]:
                    turns.append(_surprises(model, view, to_set(hand), 48 * deck + len(turns)))
                mover = net if deal.to_move == seat else opponent
                deal.play(mover.choose(deal.view(deal.to_move or 0)))
        losses[deck] = np.mean(turns, axis=0)
    return losses


def _surprises(model: ChampionModel, view: View, hand: int, key: int) -> tuple[float, float, float]:
    """The worlds' mean weight is estimated with the true hand among them, which can only cost."""
    thought, other = SearchRoot(model, view, True, False, 0), 1 - view.seat
    belief, minds = TRUST * thought.beliefs[other], np.zeros(1, SCRATCH)
    cards = counts_of(to_set(view.unseen)), counts_of(hand)
    uniform, network = (measure_surprise(each, *cards, minds) for each in (0 * belief, belief))
    worlds = thought.guesses.propose(_WORLDS, key)
    worlds["hands"][0, other] = hand
    thought.guesses.weigh(worlds, key)
    return uniform, network, network + np.log(np.exp(worlds["weight"] - worlds["weight"][0]).mean())
