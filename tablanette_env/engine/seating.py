"""The engine's entry points for games with agents at their seats.

`seated` is (n, players) int64, the agent at each seat. `luck` has the same shape: a seat's place
in its own random stream.
"""

from .bots import make_bot_move
from .compiler import compiled, kernel
from .kernels import deal_batch_if_due
from .sharing import NO_ROW, Shares, first_row, next_row
from .state import NOBODY, Array, Game
from .streams import deal_key, random_word
from .workspace import Work

VACANT = -1  # a seat that the caller plays

# Agents get 32-bit seeds, which every random library takes. A seat's luck is its seed followed by
# a count of its draws.
SEED_MASK = (1 << 32) - 1
DRAW_BITS = 30


@compiled
def _draw(luck: Array, seat: int) -> int:
    luck[seat] += 1
    return random_word(0, luck[seat])


@kernel
def find_turns(games: Array, seated: Array, agent: int, where: Array) -> int:
    """List in `where` the games in which `agent` is to move, and return their number."""
    found = 0
    for index in range(len(games)):
        seat = games[index].to_move
        if seat != NOBODY and seated[index, seat] == agent:
            where[found] = index
            found += 1
    return found


@kernel
def make_bot_moves(
    games: Array, where: Array, bot: int, luck: Array, work: Array, shares: Shares
) -> None:
    row = first_row(shares)
    while row != NO_ROW:
        let_bot_move(games[where[row]], bot, luck[where[row]], work[0])
        row = next_row(shares, row)


@compiled
def let_bot_move(game: Game, bot: int, luck: Array, work: Work) -> None:
    make_bot_move(game, bot, _draw(luck, game.to_move), work)
    deal_batch_if_due(game)


@kernel
def draw_uniforms(games: Array, where: Array, luck: Array, uniforms: Array) -> None:
    """For each game, a number in [0, 1) from the stream of the seat to move."""
    for row in range(len(where)):
        uniforms[row] = as_uniform(_draw(luck[where[row]], games[where[row]].to_move))


@kernel
def seed_deals(games: Array, where: Array, keys: Array, luck: Array) -> None:
    for index in where:
        seed_seats(games[index], keys[index], luck[index])


@compiled
def seed_seats(game: Game, key: int, luck: Array) -> None:
    """Give each seat its seed for the current deal."""
    for seat in range(game.players):
        luck[seat] = (deal_word(game, key, seat) & SEED_MASK) << DRAW_BITS


@compiled
def deal_word(game: Game, key: int, number: int) -> int:
    """A word from the current deal's part of the stream of `key`."""
    return random_word(deal_key(key, game.match_number, game.deal_number), number)


@compiled
def as_uniform(word: int) -> float:
    return (word >> 10) / (1 << 53)
