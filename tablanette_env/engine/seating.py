"""The engine's entry points for games with agents at their seats.

`seated` is (n, players) int64, the agent at each seat. `luck` has the same shape: a seat's place
in its own random stream.
"""

from .bots import make_bot_move
from .compiler import compiled, kernel
from .kernels import deal_batch_if_due
from .state import NOBODY, Array
from .streams import deal_key, random_word


@compiled
def _draw(luck: Array, index: int, seat: int) -> int:
    luck[index, seat] += 1
    return random_word(0, luck[index, seat])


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
def make_bot_moves(games: Array, where: Array, bot: int, luck: Array, work: Array) -> None:
    for row in range(len(where)):
        game = games[where[row]]
        make_bot_move(game, bot, _draw(luck, where[row], game.to_move), work[0])
        deal_batch_if_due(game)


@kernel
def draw_uniforms(games: Array, where: Array, luck: Array, uniforms: Array) -> None:
    """For each game, a number in [0, 1) from the stream of the seat to move."""
    for row in range(len(where)):
        word = _draw(luck, where[row], games[where[row]].to_move)
        uniforms[row] = (word >> 10) / (1 << 53)


@kernel
def draw_for_deals(games: Array, where: Array, keys: Array, first: int, words: Array) -> None:
    """Fill (m, k) `words` from the current deal's part of each game's stream, from word `first`."""
    for row in range(len(where)):
        game = games[where[row]]
        key = deal_key(keys[where[row]], game.match_number, game.deal_number)
        for column in range(words.shape[1]):
            words[row, column] = random_word(key, first + column)
