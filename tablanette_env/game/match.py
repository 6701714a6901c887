"""A match: deals in rotation, until a side has reached the target."""

import copy

import numpy as np

from ..engine import kernels
from ..engine.matches import MAX_DEALS, judge_matches
from ..engine.seats import NOBODY
from ..errors import IllegalMoveError
from .deal import Deal
from .descriptions import workspace_of
from .moves import Move
from .record import FIRST, NO_DECKS
from .rules import Rules

__all__ = ["MAX_DEALS", "Match"]


class Match:
    """A series of deals, played until a side has reached the target score.

    Deal n, from 0, is led by seat `n % players`. The first is `Deal(rules, seed)`. A match that
    nobody has won after 1,000 deals is abandoned: it is over, with no winner.
    """

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self._deals = [Deal(rules, seed)]

    @property
    def rules(self) -> Rules:
        return self._deals[0].rules

    @property
    def deal(self) -> Deal:
        """The deal in play, or the last one once the match is over."""
        latest = self._deals[-1]
        if latest.is_over and not self.is_over:
            self._deals.append(latest.copy())
            games = self._deals[-1]._games
            kernels.open_deals(games, FIRST, NO_DECKS, False, True, workspace_of(games))
        return self._deals[-1]

    @property
    def deals(self) -> tuple[Deal, ...]:
        """Every deal so far, ending with `deal`."""
        latest = self.deal
        return (*self._deals[:-1], latest)

    @property
    def totals(self) -> tuple[int, ...]:
        """Each side's points in the finished deals."""
        return self._deals[-1].totals

    @property
    def is_over(self) -> bool:
        return self._verdict()[0]

    @property
    def winner(self) -> int | None:
        """The side that won, or None."""
        return self._verdict()[1]

    def play(self, move: Move) -> None:
        """Make a move in the deal in play. When that ends, the next one is dealt."""
        if self.is_over:
            raise IllegalMoveError(f'"{move}" is illegal: the match is over.')
        self.deal.play(move)

    def copy(self) -> "Match":
        return copy.deepcopy(self)

    __copy__ = copy

    def _verdict(self) -> tuple[bool, int | None]:
        over = np.empty(1, dtype=np.bool_)
        winner = np.empty(1, dtype=np.int64)
        judge_matches(self._deals[-1]._games, over, winner)
        return bool(over[0]), None if winner[0] == NOBODY else int(winner[0])

    def __repr__(self) -> str:
        if not self.is_over:
            status = f"in deal {len(self.deals) - 1}"
        else:
            status = "abandoned" if self.winner is None else f"won by side {self.winner}"
        return f"<Match of {self.rules}: totals {self.totals} of {self.rules.target}, {status}>"
