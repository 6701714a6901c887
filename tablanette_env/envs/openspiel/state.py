"""A deal as an OpenSpiel state.

C++ calls the methods that begin with an underscore. Python's most frequent calls are answered
here too, which spares them the way through C++ and back.
"""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from ...engine.matches import margin_of
from ...game.cards import from_set
from ...game.deal import Deal
from ...jit.arrays import Array
from .course import CHANCE, TERMINAL, Course
from .log import redraw, spell
from .tensor import tensor_writer


class State(pyspiel.State):
    """With a `deal`, it begins in the middle of that, with the hands as its first events."""

    def __init__(self, game: Any, deal: Deal | None = None) -> None:
        super().__init__(game)
        self.course: Course = game.start.copy() if deal is None else Course(game.rules, deal)

    @property
    def games(self) -> Array:
        return self.course.games

    def current_player(self) -> int:
        return self.course.player

    def is_terminal(self) -> bool:
        return self.course.player == TERMINAL

    def is_chance_node(self) -> bool:
        return self.course.player == CHANCE

    def returns(self) -> list[float]:
        """Each seat's side's margin."""
        rules = self.course.rules
        if not self.is_terminal():
            return [0.0] * rules.players
        record = self.games.view(np.recarray)[0]
        return [float(margin_of(record, seat % rules.sides)) for seat in range(rules.players)]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.course.chance_outcomes()

    def legal_actions(self, player: int | None = None) -> list[int]:
        if self._is_to_move(player):
            return _listed(self.course.legal)
        return super().legal_actions(*_given(player))

    def legal_actions_mask(self, player: int | None = None) -> list[int]:
        if self._is_to_move(player):
            return _as_mask(self.course.legal, len(self.course.game.actions))
        return super().legal_actions_mask(*_given(player))

    def observation_tensor(self, player: int | None = None) -> list[float]:
        if self._is_to_move(player):
            course = self.course
            writer = tensor_writer(course.game, self.get_game().previews)
            return writer.as_list(course.games, course.player)
        return super().observation_tensor(*_given(player))

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "State":
        """A state that `player` cannot tell from this one. The unseen cards are drawn uniformly."""
        course = self.course
        if course.has_past:
            raise pyspiel.SpielError("This state began in mid-deal. Use view.sample_deal instead.")
        if not 0 <= player < course.rules.players:
            raise pyspiel.SpielError(f"There is no player {player}.")
        game = course.games[0]
        is_last_batch = course.is_open and game["stock_size"] == 0
        dealer = int(game["dealer"]) if is_last_batch else None
        buried = [course.game.kind_of[card] for card in from_set(game["buried"])]
        rng = random.Random(sampler())
        state = State(self.get_game())
        for action in redraw(course.game, course.log, player, dealer, buried, rng):
            state.apply_action(action)
        return state

    def _is_to_move(self, player: int | None) -> bool:
        return self.course.player >= 0 and player in (None, self.course.player)

    def _legal_actions(self, player: int) -> list[int]:
        return _listed(self.course.legal) if player == self.course.player else []

    def _apply_action(self, action: int) -> None:
        self.course.apply(action)

    def _action_to_string(self, player: int, action: int) -> str:
        game = self.course.game
        return f"deal {game.kinds[action]}" if player == CHANCE else game.actions[action]

    def __str__(self) -> str:
        return spell(self.course.game, self.course.log, viewer=None)


def _given(player: int | None) -> tuple[int, ...]:
    return () if player is None else (player,)


def _listed(legal: int) -> list[int]:
    actions = []
    while legal:
        actions.append((legal & -legal).bit_length() - 1)
        legal &= legal - 1
    return actions


def _as_mask(legal: int, size: int) -> list[int]:
    mask = [0] * size
    for action in _listed(legal):
        mask[action] = 1
    return mask
