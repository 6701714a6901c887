"""Writes sparse observations, which have an entry for each legal action alone."""

from typing import Any

from ..jit.arrays import Array
from ..jit.bits import lowest_bit
from ..jit.compiler import compiled, kernel
from ..jit.sharing import NO_ROW, Shares, first_row, next_row
from . import family
from .family import legal_actions, write_observation
from .previews import list_moves, write_previews
from .seats import Game, next_seat


@kernel
def list_actions(games: Array, where: Array, starts: Array, actions: Array) -> None:
    """Game `where[row]` gets the entries from `starts[row]` up to `starts[row + 1]`."""
    listed = starts[0] = 0
    for row in range(len(where)):
        legal = legal_actions(games[where[row]])
        while legal:
            actions[listed] = lowest_bit(legal)
            legal &= legal - 1
            listed += 1
        starts[row + 1] = listed


@kernel
def observe_sparse(
    games: Array,
    where: Array,
    starts: Array,
    actions: Array,
    inputs: Array,
    previews: Array,
    work: Array,
    shares: Shares,
) -> None:
    """Fill zeroed (m,) float records, and a preview for each action unless `previews` is empty."""
    row = first_row(shares)
    while row != NO_ROW:
        game = games[where[row]]
        write_observation(game, game.to_move, inputs[row], 0)
        if len(previews):
            legal = 0
            for entry in range(starts[row], starts[row + 1]):
                legal |= 1 << actions[entry]
            listed = list_moves(game, legal, True, 0, work[0])
            write_previews(game, 0, listed, previews[starts[row] : starts[row + 1]], work[0])
        row = next_row(shares, row)


@kernel
def reveal_hidden_hands(games: Array, where: Array, hands: Array) -> None:
    """Fill zeroed (m, MAX_SEATS - 1, kinds) with the other seats' cards, in playing order."""
    for row in range(len(where)):
        _write_hands(games[where[row]], hands[row])


@compiled
def _write_hands(game: Game, hands: Any) -> None:
    seat = game.to_move
    for place in range(game.players - 1):
        seat = next_seat(game, seat)
        family.write_counts(game, family.counts_of(game, game.hands[seat]), hands[place])
