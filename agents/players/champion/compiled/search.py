"""The kernels of play: reading a view, and trying moves in guessed worlds."""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import DEAL_LENGTH, KINDS, MAX_SEATS, NOBODY, Game, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits, lowest_bit
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import random_word

from ...search.compiled.determinizations import shuffle_from
from .belief import read_history
from .hand_probabilities import hidden_size, weigh_hands
from .network import Net
from .opponent_types import rate_for_style, restyle
from .policy import advance, pick_move, rate_moves
from .state import BELIEF_SIZE, Position, Scratch
from .value import forecast


@compiled
def _read(net: Net, game: Game, position: Position, mind: Scratch, work: Work) -> None:
    position.game = game
    for seat in range(MAX_SEATS):
        for place in range(BELIEF_SIZE):
            position.beliefs[0, seat, place] = 0
    if mind.believes[0] and game.to_move != NOBODY:
        read_history(net, game, position.beliefs[0], work)


@kernel
def look(
    net: Net, games: Array, key: int, positions: Array, minds: Array, work: Array
) -> tuple[int, int]:
    """Fill `positions[0]` and rate the moves. Returns their number, and the policy's pick."""
    mind, position = minds[0], positions[0]
    _read(net, games[0], position, mind, work[0])
    listed = rate_moves(net, position.game, position.beliefs[0], mind, work[0])
    return listed, pick_move(position.game, listed, key, mind)


@kernel
def believe(
    net: Net,
    games: Array,
    viewer: int,
    trust: float,
    copies: Array,
    positions: Array,
    minds: Array,
    work: Array,
) -> None:
    """Fill (seats, KINDS) `copies` with how many unseen cards each seat is expected to hold."""
    game, mind = games[0], minds[0]
    _read(net, game, positions[0], mind, work[0])
    pool = engine.counts_of(engine.unseen_cards(game, viewer))
    for seat in range(game.players):
        if seat != viewer:
            belief = positions[0].beliefs[0, seat]
            for place in range(BELIEF_SIZE):
                belief[place] *= trust
            weigh_hands(belief, pool, hidden_size(game, seat), 0, mind)
            for kind in range(KINDS):
                copies[seat, kind] = mind.holds[0, kind] + mind.spares[0, kind]


@kernel
def try_moves(
    nets: tuple[Net, Net],
    positions: Array,
    worlds: Array,
    moves: Array,
    horizon: int,
    trace: float,
    key: int,
    points: Array,
    spare: Array,
    minds: Array,
    work: Array,
) -> None:
    """Add to (worlds, moves, sides) `points` the forecasts along lines of `horizon` moves.

    Each forecast but the last keeps 1 - `trace` of the weight that reaches it. A line goes on into
    the next batch if it has moves left. `spare` is (2,) POSITION scratch.
    """
    mind, line, own = minds[0], spare[0], positions[0].game.to_move
    for seat in range(MAX_SEATS):
        mind.temperature[seat] = seat != own
    for number in range(len(worlds)):
        world, word = worlds[number], random_word(key, number)
        spare[1] = positions[0]
        _lay_out(spare[1].game, world.hands, word + 1)
        for index in range(len(moves)):
            spare[0], weight = spare[1], 1.0
            advance(nets, line, moves[index].kind, moves[index].taken, mind, work[0])
            for made in range(1, horizon + 1):
                if made < horizon and line.game.to_move == NOBODY:
                    engine.deal_batch(line.game)
                share = weight if made == horizon else weight * (1 - trace)
                if share:
                    forecast(nets[0], line, work[0])
                    for side in range(line.game.sides):
                        points[number, index, side] += share * line.points[side]
                if made < horizon:
                    _play_on(nets, line, own, world.styles, word, mind, work[0])
                weight *= trace


@compiled
def _lay_out(game: Game, hands: Array, key: int) -> None:
    """Give the seats these hands, and shuffle the other unseen cards into the stock."""
    rest = engine.unseen_cards(game, game.to_move)
    for seat in range(game.players):
        game.hands[seat] = hands[seat]
        rest &= ~hands[seat]
    stock = game.stock[DEAL_LENGTH - game.stock_size :][: count_bits(rest)]
    for place in range(len(stock)):
        stock[place] = lowest_bit(rest)
        rest &= rest - 1
    shuffle_from(stock, 0, key)


@compiled
def _play_on(
    nets: tuple[Net, Net],
    line: Position,
    own: int,
    styles: Array,
    key: int,
    mind: Scratch,
    work: Work,
) -> None:
    """The searching seat makes the policy's best move, and each other seat one in its style."""
    if line.game.to_move == own:
        listed = rate_moves(nets[0], line.game, line.beliefs[0], mind, work)
    else:
        listed = rate_for_style(nets, line, styles[line.game.to_move], mind, work)
        restyle(styles[line.game.to_move], listed, mind)
    move = mind.moves[pick_move(line.game, listed, key, mind)]
    advance(nets, line, move.kind, move.taken, mind, work)
