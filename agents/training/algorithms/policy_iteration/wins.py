"""Turns the critic's predicted scores into chances of winning, for a run that trains to win.

A lead is taken to be a Gaussian random walk, whose step is measured on the deals just played. So
the chances are exact wherever a deal, or a match, has ended.
"""

import math

import numpy as np

from tablanette_env import Games
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array

from ....nn.search_settings import DealScores
from ....search.match_value import leading_chance, winning_chance

_SPREADS_FOR_A_WIN = 1.25  # between equals, a further point is then worth one of the margin


class WinValues:
    def __init__(self, finished: Games, whole_match: bool) -> None:
        """`finished` are games whose first deal has ended."""
        rules = finished.rules
        scores = finished.scores
        leads = scores - np.roll(scores, 1, axis=1)
        self._scores = DealScores(mean=max(scores.mean(), 1), spread=max(leads.std(), 1))
        self._target = rules.target if whole_match else None
        self._unit = describe(rules).q_unit
        self._deal_length = describe(rules).deal_length
        deals = max(1, rules.target / self._scores.mean) if whole_match else 1
        self._win = _SPREADS_FOR_A_WIN * self._scores.spread * math.sqrt(deals) / self._unit

    def __call__(self, predicted: Array, scored: Array, totals: Array, moves_made: Array) -> Array:
        """(..., sides), in the unit of Q-values, as `predicted` is.

        `scored` has this deal's points so far, and `totals` those of the deals before it.
        """
        unplayed = 1 - moves_made / self._deal_length
        std = self._scores.spread * np.sqrt(unplayed)
        points = self._unit * (predicted - predicted.mean(axis=-1, keepdims=True))
        level = scored.mean(axis=-1) + self._scores.mean * unplayed  # the critic does not learn it
        ends = totals + points + level[..., None]
        chances = [self._chance(ends, side, std) for side in range(ends.shape[-1])]
        return self._win * np.stack(chances, axis=-1)

    def _chance(self, ends: Array, side: int, std: Array) -> Array:
        if self._target is None:
            return leading_chance(ends, side, std)
        return winning_chance(ends, side, self._target, std, self._scores)
