"""One turn, made with the environment's actions, observations and masks."""

import copy

import numpy as np

from ..errors import IllegalMoveError
from ..game.deal import View, read_turn
from ..game.descriptions import describe
from ..game.move_actions import actions_for
from ..game.moves import Move
from ..game.record import FIRST, logged_move
from ..game.rules import copy_of
from ..jit.arrays import Array
from .arrays import (
    ObservationOptions,
    observe_games,
    read_action,
    read_options,
    row_of,
    take_actions,
    why_illegal,
)
from .dense import Observed, observe_dense


class Turn:
    """Turns the environment's actions into a `Move`, so that a policy can play from a `View`."""

    def __init__(
        self,
        view: View,
        previews: bool = True,
        *,
        lookahead: bool = False,
        history: bool = False,
        flat: bool = False,
    ) -> None:
        self._games = copy_of(read_turn(view)._games)
        self._game = describe(view.rules)
        self._seats = np.array([view.seat], dtype=np.int64)
        self._options = read_options(previews, lookahead, history, flat)
        self._move: Move | None = None

    @property
    def state(self) -> Array:
        """For compiled code: as `View.state`, after the actions so far."""
        return self._games

    @property
    def observation(self) -> Observed:
        """Exactly what the environment shows at this point."""
        return row_of(self.observe_with(self._options)[0], 0)

    @property
    def mask(self) -> Array:
        """(actions,) bool, True for the legal actions. All False once the move is complete."""
        mask: Array = observe_games(
            self._game, self._games, FIRST, self._seats, previews=False
        ).masks[0]
        return mask

    def step(self, action: int) -> Move | None:
        """Take one action. Returns the move once it is complete, and None until then."""
        actions = read_action(action, len(self._game.actions))
        self._require_unfinished()
        made = take_actions(self._games, FIRST, actions, auto_batch=False)
        if isinstance(made, int):
            raise IllegalMoveError(why_illegal(self._games, 0, int(actions[0])))
        if made[0]:
            game = self._games[0]
            self._move = logged_move(game, game["moves_made"] - 1)
        return self._move

    def actions(self, move: Move) -> list[int]:
        """The actions that make a legal move from here, as far as suits matter. None is taken.

        Where several orders would do, each action is the highest that still leads to the move.
        """
        self._require_unfinished()
        return actions_for(self._games, move)

    def copy(self) -> "Turn":
        return copy.deepcopy(self)

    __copy__ = copy

    def __repr__(self) -> str:
        choices = ", ".join(f"{a} {self._game.actions[a]}" for a in np.flatnonzero(self.mask))
        return f"<Turn of seat {self._seats[0]}: {self._move or choices}>"

    def observe_with(self, options: ObservationOptions) -> tuple[Observed, Array]:
        """A batch of one."""
        return observe_dense(self._game, self._games, FIRST, self._seats, options)

    def _require_unfinished(self) -> None:
        if self._move is not None:
            raise IllegalMoveError(f'This turn ended with "{self._move}". Start a new Turn.')
