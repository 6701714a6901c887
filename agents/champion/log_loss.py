"""Measures the belief: how surprised it is by the hand that the opponent really has."""

import numpy as np

from tablanette_env import Agent, Deal, Rules
from tablanette_env.cards import to_set
from tablanette_env.engine.cardsets import counts_of
from tablanette_env.engine.state import Array
from tablanette_env.seeds import derive_seed

from ..arena.mirror import first_seed
from .compiled.odds import measure_surprise
from .compiled.state import MIND
from .players import ChampionNet
from .thought import TRUST, Thought


def log_losses(
    rules: Rules, opponent: Agent, decks: int, seed: int = 0, which: str = "test"
) -> Array:
    """(decks, 2): the mean log-loss in nats of the shipped belief, and of a uniform draw.

    `champion-net` plays each deck from both seats. Its turns count while the opponent has both
    hidden cards and a move behind it in the batch; at other times the two are the same.
    """
    net, losses = ChampionNet(), np.zeros((decks, 2))
    brain, minds = net.brain_for(rules), np.zeros(1, MIND)
    for deck in range(decks):
        turns = []
        for seat in range(2):
            deal = Deal(rules, first_seed(seed, which, whole_match=False) + deck)
            if hasattr(opponent, "reset"):
                opponent.reset(derive_seed(seed, f"opponent {deck} {seat}"))
            while deal.stock_size:
                view, hand = deal.view(seat), deal.hand(1 - seat)
                if deal.to_move == seat and 0 < len(hand) < deal._games["batch_size"][0]:
                    belief = TRUST * Thought(brain, view, True, False, 0).beliefs[1 - seat]
                    cards = counts_of(to_set(view.unseen)), counts_of(to_set(hand))
                    turns.append([measure_surprise(b, *cards, minds) for b in (belief, 0 * belief)])
                mover = net if deal.to_move == seat else opponent
                deal.play(mover.choose(deal.view(deal.to_move or 0)))
        losses[deck] = np.mean(turns, axis=0)
    return losses
