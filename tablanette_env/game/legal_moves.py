"""The legal moves of a hand on a table: as a list, or lazily where there can be millions."""

import functools
import itertools
import operator
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..engine import family, kernels
from ..engine.one_game import TOO_MANY, list_legal_moves
from ..engine.play import LEGAL
from ..engine.state import MAX_HAND
from ..errors import TooManyMovesError
from ..jit.arrays import Array, per_thread
from .cards import NUMBER, Card, from_set, to_set
from .descriptions import family_of, kernels_of, workspace_of
from .moves import Move, move_from_engine
from .record import logged_move
from .rules import Rules, first_captures, lazy_captures, real_cards

MAX_LISTED_CAPTURES = 10_000


def _room_for(captures: int) -> tuple[Array, Array, memoryview, memoryview]:
    """The `moves` and `slots` of `list_legal_moves`, and the two rows of the first."""
    moves = np.empty((2, captures + MAX_HAND + 1), np.int64)
    slots = np.zeros(1 << (2 * captures).bit_length(), np.int64)
    return moves, slots, moves[0].data, moves[1].data


_usual_room = per_thread(functools.partial(_room_for, 500))


def legal_moves(rules: Rules, games: Array, seat: int) -> Sequence[Move]:
    """In a (1,) record. There are none unless that seat is to move."""
    own = kernels_of(games)
    moves, slots, cards, captured = _usual_room()
    found = own.direct[list_legal_moves](games, seat, moves, slots, own.workspace())
    if found == TOO_MANY:
        moves, slots, cards, captured = _room_for(MAX_LISTED_CAPTURES)
        found = own.direct[list_legal_moves](games, seat, moves, slots, own.workspace())
    if found == TOO_MANY:
        return LazyMoves(rules, games)
    return list(map(move_from_engine, cards[:found], captured[:found]))


def _one_of_each_kind(games: Array) -> list[Card]:
    hand = from_set(games["hands"][0, games["to_move"][0]])
    kind_of = family_of(games).kind_of
    lowest_of_kind = {kind_of[card]: card for card in reversed(hand)}
    return [card for card in hand if lowest_of_kind[kind_of[card]] == card]


class LazyMoves(Sequence[Move]):
    """The trails, and then each card's captures. Only what needs the end of it raises."""

    def __init__(self, rules: Rules, games: Array) -> None:
        self._rules = rules
        self._games = games.copy()
        self._table = int(games["table"][0])
        self._cards = _one_of_each_kind(games)
        self._trails = [move for move in map(Move, self._cards) if move in self]

    def __iter__(self) -> Iterator[Move]:
        yield from self._trails
        for card in self._cards:
            for captured in lazy_captures(self._games, self._rules.kind_of(card)):
                yield Move(card, captured)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            parts = index.start or 0, index.stop, index.step or 1
            if index.stop is None or min(parts) < 0:
                raise self._too_many()
            return list(itertools.islice(self, *parts))
        if (index := operator.index(index)) < 0:
            raise self._too_many()
        if index < len(self._trails):
            return self._trails[index]
        index -= len(self._trails)
        for card in self._cards:
            captures = first_captures(self._games, self._rules.kind_of(card), index + 1)
            if index < len(captures):
                return Move(card, real_cards(self._games, self._table, captures[index]))
            index -= len(captures)
        raise IndexError("There are not that many legal moves.")

    def __contains__(self, move: object) -> bool:
        if not isinstance(move, Move) or move.card not in self._cards:
            return False
        taken = to_set(move.captured)
        games = self._games.copy()
        verdict = kernels.try_move(games, 0, NUMBER[move.card], taken, False, workspace_of(games))
        return verdict == LEGAL and move.captured == real_cards(
            self._games, self._table, family.counts_of(games, taken)
        )

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        moves = itertools.islice(self, start, stop) if value in self else ()
        return start + operator.indexOf(moves, value)

    def count(self, value: Any) -> int:
        return int(value in self)

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        raise self._too_many()

    def __repr__(self) -> str:
        return f"<More than {MAX_LISTED_CAPTURES:,} legal moves, the first {self[0]!r}>"

    def _too_many(self) -> TooManyMovesError:
        return TooManyMovesError(
            f"This table of {self._table.bit_count()} cards allows more than "
            f"{MAX_LISTED_CAPTURES:,} captures, too many to list. Iterate over the moves or index "
            "them from the front, call random_move(), or build a move with Turn."
        )


def random_move(rules: Rules, games: Array, word: int) -> Move:
    """Uniform over a list. On a larger table, each step of the move is uniform over its actions."""
    rng = random.Random(word)
    moves = legal_moves(rules, games, games["to_move"].item())
    if isinstance(moves, list):
        return rng.choice(moves)
    games = games.copy()
    number = games["moves_made"][0]
    (_, legal) = kernels.turn_of(games)
    while games["moves_made"][0] == number:
        actions = [action for action in range(legal.bit_length()) if legal >> action & 1]
        _, legal = kernels.apply_one_action(games, rng.choice(actions))
    return logged_move(games[0], number)
