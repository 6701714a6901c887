"""Measures the belief model by its log-loss on the hand that the opponent really has."""

import numpy as np

from tablanette_env import Agent, Deal, View
from tablanette_env.engine.api import counts_of, measure_log_loss
from tablanette_env.game.cards import to_set
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed

from ..nn.compiled.positions import SCRATCH
from ..nn.model import Model
from .compiled.belief_sampler import BELIEF_EXPONENT
from .search_root import SearchRoot

_PROPOSALS = 256


def log_losses(
    model: Model, net: Agent, opponent: Agent, decks: int, seed: int = 0, which: str = "test"
) -> Array:
    """(decks, 3): the mean log-loss in nats of a uniform draw, the network, and the sampler.

    `net` plays each deck from both seats. Its turns count while the opponent has both
    hidden cards and a move behind it in the batch; at other times all three are the same.
    """
    losses = np.zeros((decks, 3))
    for deck in range(decks):
        turns: list[tuple[float, float, float]] = []
        for seat in range(2):
            deal = Deal(model.header.rules, derive_seed(seed, which) + deck)
            if hasattr(opponent, "reset"):
                opponent.reset(derive_seed(seed, f"opponent {deck} {seat}"))
            while deal.stock_size:
                view = deal.view(seat)
                hand = deal.hand(1 - seat)
                if deal.to_move == seat and 0 < len(hand) < deal.state["batch_size"][0]:
                    turns.append(_turn_losses(model, view, to_set(hand), 48 * deck + len(turns)))
                mover = net if deal.to_move == seat else opponent
                deal.play(mover.choose(deal.view(deal.to_move or 0)))
        losses[deck] = np.mean(turns, axis=0)
    return losses


def _turn_losses(model: Model, view: View, hand: int, key: int) -> tuple[float, float, float]:
    """The mean importance weight is estimated with the true hand included, which can only cost."""
    root = SearchRoot(model, view, True)
    other = 1 - view.seat
    belief = BELIEF_EXPONENT * root.beliefs[other]
    scratch = np.zeros(1, SCRATCH)
    cards = counts_of(to_set(view.unseen)), counts_of(hand)
    uniform, network = (measure_log_loss(each, *cards, scratch) for each in (0 * belief, belief))
    samples = root.sampler.propose(_PROPOSALS, key)
    samples["hands"][0, other] = hand
    root.sampler.weigh(samples, key)
    log_weights = samples["log_weight"]
    return uniform, network, network + np.log(np.exp(log_weights - log_weights[0]).mean())
