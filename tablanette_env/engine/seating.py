"""Whose turn it is among the agents at a game's seats, and each seat's random stream.

`seated` is (n, players) int64, the agent at each seat. `rng` has the same shape: a seat's place
in its own random stream.
"""

from ..jit.arrays import Array
from ..jit.compiler import compiled, kernel
from ..jit.streams import as_uniform, random_word
from .dealing import deal_key
from .seats import NOBODY, Game

NO_BOT = -1  # an agent that is not one of the engine's bots
VACANT = -1  # a seat that the caller plays

# Agents get 32-bit seeds, which every random library takes. A seat's `rng` is its seed followed by
# a count of its draws.
SEED_MASK = (1 << 32) - 1
DRAW_BITS = 30


@compiled
def draw_word(rng: Array, seat: int) -> int:
    rng[seat] += 1
    return random_word(0, rng[seat])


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
def draw_uniforms(games: Array, where: Array, rng: Array, uniforms: Array) -> None:
    """For each game, a number in [0, 1) from the stream of the seat to move."""
    for row in range(len(where)):
        uniforms[row] = as_uniform(draw_word(rng[where[row]], games[where[row]].to_move))


@kernel
def seed_deals(games: Array, where: Array, keys: Array, rng: Array) -> None:
    for index in where:
        seed_seats(games[index], keys[index], rng[index])


@compiled
def seed_seats(game: Game, key: int, rng: Array) -> None:
    """Give each seat its seed for the current deal."""
    for seat in range(game.players):
        rng[seat] = (deal_word(game, key, seat) & SEED_MASK) << DRAW_BITS


@compiled
def deal_word(game: Game, key: int, number: int) -> int:
    """A word from the current deal's part of the stream of `key`."""
    return random_word(deal_key(key, game.match_number, game.deal_number), number)
