"""What each kind of card could do with a table, for explaining a move."""

from tablanette_env.engine.captures import richest_capture
from tablanette_env.engine.cardsets import KINDS, Counts
from tablanette_env.engine.compiler import kernel
from tablanette_env.engine.replies import next_hand
from tablanette_env.engine.scoring import sweep_bonus
from tablanette_env.engine.state import Array


@kernel
def list_threats(games: Array, table: Counts, taken: Array, bonuses: Array, work: Array) -> int:
    """Fill each kind's richest capture and its bonus. Returns the next seat's hidden cards."""
    game = games[0]
    for kind in range(KINDS):
        taken[kind] = richest_capture(game, kind, table, work[0])
        bonuses[kind] = sweep_bonus(game, kind, table) if table and taken[kind] == table else 0
    return next_hand(game).drawn
