"""What each kind of card could do with a table, for explaining a move."""

from tablanette_env.engine.api import Cards, family, next_hand, sweep_bonus
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import kernel

NO_CARD = -1


@kernel
def list_threats(
    games: Array, card: int, captured: Cards, taken: Array, bonuses: Array, work: Array
) -> tuple[int, int]:
    """Fill each kind's richest capture and its bonus, after this move or with NO_CARD before any.

    Returns how many of the next seat's cards are hidden, and its other cards as `Counts`.
    """
    game = games[0]
    table = family.table_now(game)
    if card != NO_CARD:
        move = family.kind_of(game, card), family.counts_of(game, captured)
        table = family.table_after(game, table, move[0], move[1])
    for kind in range(len(taken)):
        taken[kind] = family.richest_capture(game, kind, table, work[0])
        is_sweep = taken[kind] != 0 and family.table_after(game, table, kind, taken[kind]) == 0
        bonuses[kind] = sweep_bonus(game, kind, table) if is_sweep else 0
    hand = next_hand(game)
    return hand.drawn, hand.known
