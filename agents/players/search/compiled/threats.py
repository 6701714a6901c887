"""What each kind of card could do with a table, for explaining a move."""

from tablanette_env.engine.api import KINDS, Counts, next_hand, richest_capture, sweep_bonus
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import kernel


@kernel
def list_threats(games: Array, table: Counts, taken: Array, bonuses: Array, work: Array) -> int:
    """Fill each kind's richest capture and its bonus. Returns the next seat's hidden cards."""
    game = games[0]
    for kind in range(KINDS):
        taken[kind] = richest_capture(game, kind, table, work[0])
        bonuses[kind] = sweep_bonus(game, kind, table) if table and taken[kind] == table else 0
    return next_hand(game).drawn
