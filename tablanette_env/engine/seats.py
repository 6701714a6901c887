"""Seats and sides. Shared code reads any family's game record, by the names of its fields."""

from typing import Any, TypeAlias

from ..jit.compiler import compiled

Game: TypeAlias = Any  # one game's record
MAX_SEATS = 4
MAX_SIDES = 3
NOBODY = -1


@compiled
def next_seat(game: Game, seat: int) -> int:
    return seat + 1 if seat + 1 < game.players else 0


@compiled
def side_of(game: Game, seat: int) -> int:
    return seat if seat < game.sides else seat - game.sides
