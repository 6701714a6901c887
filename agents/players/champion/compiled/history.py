"""Replays the deal's public history, to ask how likely each seat was to play as it did.

The hands of earlier batches are known by now, so those moves tell of a seat's style alone. The
moves of this batch tell of its style and its hand together.
"""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import CARDS, MAX_SEATS, NOBODY, Cards, Game, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled, kernel

from ...search.compiled.determinizations import moves_in_batch
from .network import Net
from .opponent_types import EVERY_STYLE, PRIOR, STYLES, chance_of, rate_for_style
from .policy import advance
from .state import BELIEF_SIZE, Position, Scratch

# The power to which a move's chance is raised. No style is exact, so each move counts for less.
CREDIT = 0.75
_CHANGE = 0.03  # the chance that a seat takes a new style for a batch
_LARGEST_TABLE = 12  # on which a move is read. A larger one would take too long.


@kernel
def replay(
    nets: tuple[Net, Net], games: Array, trail: Array, styles: Array, minds: Array, work: Array
) -> None:
    """Fill `trail` with the position before each move, and then the present one.

    It needs one more POSITION as scratch. (seats, STYLES) `styles` gets each style's chance at the
    start of this batch.
    """
    game, mind = games[0], minds[0]
    _rewind(game, trail)
    _play_forwards(nets, game, trail, mind, work[0])
    for seat in range(game.players):
        for style in range(STYLES):
            styles[seat, style] = PRIOR[style]
    for number in range(game.moves_made - moves_in_batch(game)):
        seat = trail[number].game.to_move
        if seat != game.to_move:
            _read_move(nets, game, trail[number], styles[seat], mind, work[0])
        if trail[number + 1].game.stock_size != trail[number].game.stock_size:
            for each in range(game.players):
                _carry_over(styles[each])


@compiled
def _rewind(game: Game, trail: Array) -> None:
    """Only what the policy reads is taken back: the scores stay as they are now."""
    trail[game.moves_made].game = game
    for number in range(game.moves_made - 1, -1, -1):
        trail[number].game = trail[number + 1].game
        past = trail[number].game
        if moves_in_batch(past) == 0:
            for seat in range(past.players):
                past.stock_size += count_bits(past.hands[seat])
                past.hands[seat] = 0
        card, captured = engine.only(game.played[number] + 0), game.captured[number]
        past.moves_made, past.to_move = number, (past.to_move - 1) % past.players
        past.hands[past.to_move] |= card
        past.table = (past.table | captured) & ~card
        if captured:
            past.seen &= ~(captured | card)
            past.last_capturer = NOBODY
            past.tally[CARDS, engine.side_of(past, past.to_move)] -= count_bits(captured) + 1


@compiled
def _play_forwards(
    nets: tuple[Net, Net], game: Game, trail: Array, mind: Scratch, work: Work
) -> None:
    """Fill in what cannot be found backwards."""
    first, spare = trail[0], trail[len(trail) - 1]
    first.game.last_sweep, first.game.jacks_due = 0, count_bits(game.buried)
    for seat in range(MAX_SEATS):
        for place in range(BELIEF_SIZE):
            first.beliefs[0, seat, place] = 0
    for number in range(game.moves_made):
        trail[len(trail) - 1] = trail[number]
        kind, taken = (
            engine.kind_of(game.played[number] + 0),
            engine.counts_of(game.captured[number]),
        )
        advance(nets, spare, kind, taken, mind, work)
        later = trail[number + 1]
        later.game.last_capturer = spare.game.last_capturer
        later.game.last_sweep, later.game.jacks_due = spare.game.last_sweep, spare.game.jacks_due
        for seat in range(MAX_SEATS):
            for place in range(BELIEF_SIZE):
                later.beliefs[0, seat, place] = spare.beliefs[0, seat, place]


@compiled
def _carry_over(chances: Array) -> None:
    whole = 0.0
    for style in range(STYLES):
        whole += chances[style]
    for style in range(STYLES):
        chances[style] = (1 - _CHANGE) * chances[style] / whole + _CHANGE * PRIOR[style]


@compiled
def _read_move(
    nets: tuple[Net, Net], game: Game, past: Position, weights: Array, mind: Scratch, work: Work
) -> None:
    """Scale each style's weight by its chance of the move that `game` logs for this position."""
    if count_bits(past.game.table) <= _LARGEST_TABLE:
        number, listed = past.game.moves_made, rate_for_style(nets, past, EVERY_STYLE, mind, work)
        kind, taken = (
            engine.kind_of(game.played[number] + 0),
            engine.counts_of(game.captured[number]),
        )
        for style in range(STYLES):
            weights[style] *= chance_of(style, kind, taken, listed, mind) ** CREDIT


@compiled
def read_batch(
    nets: tuple[Net, Net],
    game: Game,
    trail: Array,
    seat: int,
    hand: Cards,
    weights: Array,
    mind: Scratch,
    work: Work,
) -> int:
    """Scale `weights` by the seat's moves in this batch, had it `hand` now. Returns how many."""
    first, read = game.moves_made - moves_in_batch(game), 0
    for number in range(game.moves_made - 1, first - 1, -1):
        if trail[number].game.to_move == seat:
            hand |= engine.only(game.played[number] + 0)
            trail[number].game.hands[seat] = hand
            _read_move(nets, game, trail[number], weights, mind, work)
            read += 1
    return read
