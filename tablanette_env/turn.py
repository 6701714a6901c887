"""One turn, made with the environment's actions, observations and masks."""

import copy

import numpy as np

from .deal import View, read_turn
from .engine.tablic.layout import ACTION_NAMES
from .errors import IllegalMoveError, true_or_false
from .jit.arrays import Array
from .moves import Move
from .observations import Observation, observe_games, read_action, row_of, take_actions, why_illegal
from .record import FIRST, logged_move


class Turn:
    """Turns the environment's actions into a `Move`, so that a policy can play from a `View`."""

    def __init__(self, view: View, previews: bool = True) -> None:
        self._games = read_turn(view)._games.copy()
        self._seats = np.array([view.seat], dtype=np.int64)
        self._previews = true_or_false("previews", previews)
        self._move: Move | None = None

    @property
    def observation(self) -> Observation:
        """Exactly what the environment shows at this point."""
        return row_of(
            observe_games(self._games, FIRST, self._seats, self._previews).observations(), 0
        )

    @property
    def mask(self) -> Array:
        """(46,) bool, True for the legal actions. All False once the move is complete."""
        mask: Array = observe_games(self._games, FIRST, self._seats, previews=False).masks[0]
        return mask

    def step(self, action: int) -> Move | None:
        """Take one action. Returns the move once it is complete, and None until then."""
        actions = read_action(action)
        if self._move is not None:
            raise IllegalMoveError(f'This turn ended with "{self._move}". Start a new Turn.')
        made = take_actions(self._games, FIRST, actions, auto_batch=False)
        if isinstance(made, int):
            raise IllegalMoveError(why_illegal(self._games, 0, int(actions[0])))
        if made[0]:
            game = self._games[0]
            self._move = logged_move(game, game["moves_made"] - 1)
        return self._move

    def copy(self) -> "Turn":
        return copy.deepcopy(self)

    __copy__ = copy

    def __repr__(self) -> str:
        choices = ", ".join(f"{a} {ACTION_NAMES[a]}" for a in np.flatnonzero(self.mask))
        return f"<Turn of seat {self._seats[0]}: {self._move or choices}>"
