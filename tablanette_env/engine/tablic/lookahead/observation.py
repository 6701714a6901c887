"""Writes the `lookahead` of one game."""

from ....jit.arrays import Array
from ....jit.compiler import implements
from ... import lookahead
from ...cardsets import counts_of, table_after
from ...seats import Game
from ...workspace import Work
from ..actions import richest_move
from ..replies import fetch_ahead
from ..state import GAME
from .features import encode_move, encode_state
from .hand_probabilities import weigh_seats
from .playout import encode_playout


@implements(lookahead.write_lookahead, GAME)
def write_lookahead(
    game: Game, actions: Array, beliefs: Array, state: Array, rows: Array, work: Work
) -> None:
    for entry in range(len(actions)):
        move = work.moves[entry]
        move.kind, move.taken = richest_move(game, actions[entry], work)
        fetch_ahead(game, table_after(counts_of(game.table), move.kind, move.taken), work)
    weigh_seats(game, game.to_move, beliefs, work)
    encode_state(game, state, work, work)
    for entry in range(len(actions)):
        move = work.moves[entry]
        encode_move(game, move.kind, move.taken, rows[entry], work, work)
        encode_playout(game, move.kind, move.taken, rows[entry], work)
