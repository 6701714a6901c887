"""Observations as the networks take them, and the kernels that write them."""

from typing import Any, NamedTuple

import numpy as np

from tablanette_env.engine.actions import legal_actions
from tablanette_env.engine.bits import lowest_bit
from tablanette_env.engine.cardsets import KINDS, counts_of, write_counts
from tablanette_env.engine.compiler import compiled, kernel
from tablanette_env.engine.dealing import next_seat
from tablanette_env.engine.layout import FIELDS
from tablanette_env.engine.observation import write_observation
from tablanette_env.engine.previews import write_previews
from tablanette_env.engine.sharing import NO_ROW, Shares, first_row, next_row
from tablanette_env.engine.state import MAX_SEATS, Array, Game

MOST_LEGAL = KINDS + 1  # every kind may be taken, or the capture is done

# An observation's fields as one row of floats
INPUTS = np.dtype([(field.name, np.float32, (field.length,)) for field in FIELDS])
HIDDEN_HANDS = MAX_SEATS - 1


class Sight(NamedTuple):
    """A row for each game, and an entry for each of its legal actions, in their order.

    Of the 46 actions about four are legal, so this is far smaller than the environment's form.
    """

    inputs: Array  # (games, inputs) float32: every field but the previews
    starts: Array  # (games + 1,) int64: each game's first entry, and then the number of entries
    actions: Array  # (entries,) int64
    previews: Array  # (entries, columns) uint8, with no columns if previews are off
    hidden: Array  # (games, HIDDEN_HANDS * KINDS) float32 for a critic, or else with no columns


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
def describe(
    games: Array,
    where: Array,
    starts: Array,
    actions: Array,
    inputs: Array,
    previews: Array,
    work: Array,
    shares: Shares,
) -> None:
    """Fill zeroed (m,) INPUTS, and a PREVIEW for each listed action unless `previews` is empty."""
    row = first_row(shares)
    while row != NO_ROW:
        game = games[where[row]]
        write_observation(game, game.to_move, inputs[row])
        if len(previews):
            legal = 0
            for entry in range(starts[row], starts[row + 1]):
                legal |= 1 << actions[entry]
            write_previews(game, legal, previews[starts[row] : starts[row + 1]], True, work[0])
        row = next_row(shares, row)


@kernel
def reveal_hidden_hands(games: Array, where: Array, hands: Array) -> None:
    """Fill zeroed (m, HIDDEN_HANDS, KINDS) with the other seats' cards, in playing order."""
    for row in range(len(where)):
        _write_hands(games[where[row]], hands[row])


@compiled
def _write_hands(game: Game, hands: Any) -> None:
    seat = game.to_move
    for place in range(game.players - 1):
        seat = next_seat(game, seat)
        write_counts(counts_of(game.hands[seat]), hands[place])
