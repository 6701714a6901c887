"""Finds the actions that make a move: the reverse of stepping."""

from ..engine import family, kernels
from ..engine.cardsets import Counts
from ..engine.play import LEGAL
from ..engine.state import NO_KIND
from ..errors import IllegalMoveError
from ..jit.arrays import Array
from .cards import NUMBER, to_set
from .descriptions import family_of, workspace_of
from .moves import Move
from .record import play_move
from .rules import copy_of


def actions_for(games: Array, move: Move) -> list[int]:
    """From where a (1,) record stands in its turn. Each is the highest that leads to the move."""
    play_move(copy_of(games), 0, move, auto_batch=False)
    if (actions := _Search(games, move).rest(games, kernels.turn_of(games)[1])) is None:
        raise IllegalMoveError(
            f'The actions already taken in this turn rule out "{move}". Start a new Turn.'
        )
    return actions


class _Search:
    """Depth first. It leaves a group as soon as the cards still to take cannot form groups."""

    def __init__(self, games: Array, move: Move) -> None:
        self._start = games
        self._card = NUMBER[move.card]
        self._game = family_of(games)
        self._number = int(games["moves_made"][0])
        self._table = int(games["table"][0])
        self._kind = self._game.kind_of[move.card]
        self._wanted = family.counts_of(games, to_set(move.captured))
        self._tried: set[tuple[Counts, int]] = set()

    def rest(self, games: Array, legal: int) -> list[int] | None:
        actions = [action for action in range(legal.bit_length()) if legal >> action & 1]
        kinds = len(self._game.kinds)
        if games["playing"][0] == NO_KIND:
            actions = [action for action in actions if action % kinds == self._kind]
        elif (missing := self._missing(games)) is None:
            return None
        elif missing:
            actions = [action for action in actions if family.count(games, missing, action % kinds)]
        return next(filter(None, (self._after(games, action) for action in actions[::-1])), None)

    def _after(self, games: Array, action: int) -> list[int] | None:
        games = copy_of(games)
        _, legal = self._game.kernels.apply_one_action(games, action)
        if games["moves_made"][0] > self._number:
            taken = family.counts_of(games, int(games["captured"][0, self._number]))
            return [action] if taken == self._wanted else None
        rest = self.rest(games, legal) if self._wanted else None
        return rest and [action, *rest]

    def _missing(self, games: Array) -> Counts | None:
        """What the capture being built is still to take. None if it cannot become the move."""
        taken, open_sums = state = int(games["taking"][0]), int(games["open_sums"][0])
        is_part = games["playing"][0] == self._kind and family.fits(games, taken, self._wanted)
        if state in self._tried or not is_part:
            return None
        self._tried.add(state)
        missing = self._wanted - taken
        if missing and taken and open_sums == 1 and not self._is_capture(missing):
            return None
        return missing

    def _is_capture(self, taken: Counts) -> bool:
        games = copy_of(self._start)
        cards = family.lowest_cards(games, self._table, taken)
        return kernels.try_move(games, 0, self._card, cards, False, workspace_of(games)) == LEGAL
