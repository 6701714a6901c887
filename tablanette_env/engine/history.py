"""Writes the `history` observation: the deal's moves so far, which every seat has seen."""

from ..jit.arrays import Array
from ..jit.compiler import kernel
from .cards import only
from .family import counts_of, kind_of, write_counts


@kernel
def observe_history(games: Array, where: Array, seats: Array, rows: Array) -> None:
    """Fill zeroed (m, moves) records of `history_columns`, with the latest moves that fit."""
    for row in range(len(where)):
        game = games[where[row]]
        table = game.opening
        first = max(0, game.moves_made - rows.shape[1])
        for number in range(game.moves_made):
            card = game.played[number] + 0
            captured = game.captured[number]
            if number >= first:
                out = rows[row, number - first]
                out.kind = 1 + kind_of(game, card)
                out.seat[(game.dealer + 1 + number - seats[row]) % game.players] = 1
                write_counts(game, counts_of(game, captured), out.taken)
                write_counts(game, counts_of(game, table), out.table)
            table = table & ~captured if captured else table | only(card)
