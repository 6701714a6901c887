"""Finds the actions that make a move: the reverse of stepping."""

import numpy as np

from .cards import NUMBER, to_set
from .engine.tablic import kernels
from .engine.tablic.cardsets import Counts, count, counts_of, fits, lowest_cards
from .engine.tablic.layout import CAPTURE, DONE, TAKE, TRAIL
from .engine.tablic.play import LEGAL
from .engine.tablic.state import NO_KIND
from .engine.tablic.workspace import workspace
from .errors import IllegalMoveError
from .jit.arrays import Array
from .moves import Move
from .record import play_move


def actions_for(games: Array, move: Move) -> list[int]:
    """From where (1,) GAME stands in its turn. Each is the highest that still leads to the move."""
    play_move(_copy(games), 0, move, auto_batch=False)
    kind, playing, actions = move.card.kind, int(games["playing"][0]), None
    if playing == NO_KIND and not move.captured:
        return [TRAIL + kind]
    search = _Search(games, move)
    if playing == NO_KIND:
        actions = search.after(games, CAPTURE + kind)
    elif playing == kind:
        actions = search.rest(games, kernels.turn_of(games)[1])
    if actions is None:
        raise IllegalMoveError(
            f'The actions already taken in this turn rule out "{move}". Start a new Turn.'
        )
    return actions


class _Search:
    """Depth first. It leaves a group as soon as the cards still to take cannot form groups."""

    def __init__(self, games: Array, move: Move) -> None:
        self._start, self._card = games, NUMBER[move.card]
        self._number, self._table = int(games["moves_made"][0]), int(games["table"][0])
        self._wanted = counts_of(to_set(move.captured))
        self._tried: set[tuple[Counts, int]] = set()

    def after(self, games: Array, action: int) -> list[int] | None:
        games = _copy(games)
        _, legal = kernels.apply_one_action(games, action)
        if games["moves_made"][0] > self._number:
            taken = counts_of(int(games["captured"][0, self._number]))
            return [action] if taken == self._wanted else None
        rest = self.rest(games, legal)
        return rest and [action, *rest]

    def rest(self, games: Array, legal: int) -> list[int] | None:
        taken, open_sums = state = int(games["taking"][0]), int(games["open_sums"][0])
        if state in self._tried or not fits(taken, self._wanted):
            return None
        self._tried.add(state)
        if not (missing := self._wanted - taken):
            return [DONE] if legal >> DONE & 1 else None
        if taken and open_sums == 1 and not self._is_capture(missing):
            return None
        for action in range(DONE - 1, TAKE - 1, -1):
            is_wanted = legal >> action & 1 and count(missing, action - TAKE)
            if is_wanted and (found := self.after(games, action)):
                return found
        return None

    def _is_capture(self, taken: Counts) -> bool:
        games, cards = _copy(self._start), lowest_cards(self._table, taken)
        return kernels.try_move(games, 0, self._card, cards, False, workspace()) == LEGAL


def _copy(games: Array) -> Array:
    return games.view(np.uint8).copy().view(games.dtype)  # far faster than by field
