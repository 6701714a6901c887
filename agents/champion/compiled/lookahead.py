"""The kernels of play: reading a view, drawing worlds from the belief, and trying moves in them."""

import math

from tablanette_env.engine.bits import count_bits, lowest_bit
from tablanette_env.engine.cardsets import KINDS, Counts, count, counts_of, kind_of, one
from tablanette_env.engine.compiler import compiled, kernel
from tablanette_env.engine.dealing import lay_out_unseen, unseen_cards
from tablanette_env.engine.state import MAX_SEATS, NOBODY, Array, Game
from tablanette_env.engine.streams import below, random_word
from tablanette_env.engine.workspace import Work

from ...search.compiled.playouts import Weights, quick_move
from ...search.compiled.worlds import shuffle_from
from .belief import read_history
from .network import Net
from .odds import hidden_size, weigh_hands
from .policy import advance, pick_move, play_one, rate_moves
from .state import BELIEF_SIZE, Mind, Position
from .value import forecast

_SWAPS = 12  # proposed for each hidden card in a hand, between one world and the next
# Of every eight worlds, those in which the opponents play by the quick policy of `search`. Against
# the network alone, the search finds bluffs that fool that one opponent and cost it elsewhere.
_PLAIN = 0b01101101


@compiled
def _read(net: Net, game: Game, position: Position, mind: Mind, work: Work) -> None:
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
    pool = counts_of(unseen_cards(game, viewer))
    for seat in range(game.players):
        if seat != viewer:
            belief = positions[0].beliefs[0, seat]
            for place in range(BELIEF_SIZE):
                belief[place] *= trust
            weigh_hands(belief, pool, hidden_size(game, seat), 0, mind)
            for kind in range(KINDS):
                copies[seat, kind] = mind.holds[0, kind] + mind.spares[0, kind]


@kernel
def draw_worlds(
    positions: Array, trust: float, key: int, worlds: Array, cards: Array, hands: Array
) -> None:
    """Fill POSITION `worlds` by Metropolis swaps, with the belief's log-weights times `trust`.

    `cards` is (52,) uint8 scratch, and `hands` (52 + MAX_SEATS,) int64.
    """
    game, beliefs = positions[0].game, positions[0].beliefs[0]
    unseen = unseen_cards(game, game.to_move)
    order = cards[: count_bits(unseen)]
    for place in range(len(order)):
        order[place] = lowest_bit(unseen)
        unseen &= unseen - 1
    shuffle_from(order, 0, key)
    held, owners, in_hands = hands[:MAX_SEATS], hands[MAX_SEATS:], 0
    for seat in range(game.players):
        held[seat] = 0
        for _ in range(hidden_size(game, seat) if seat != game.to_move else 0):
            owners[in_hands] = seat
            held[seat] += one(kind_of(order[in_hands] + 0))
            in_hands += 1

    for number in range(len(worlds)):
        word = random_word(key, len(order) + number)
        for swap in range(_SWAPS * in_hands * (1 if number else 4)):
            _try_swap(beliefs, trust, order, owners[:in_hands], held, random_word(word, swap))
        worlds[number] = positions[0]
        lay_out_unseen(worlds[number].game, game.to_move, order)


@compiled
def _try_swap(
    beliefs: Array, trust: float, order: Array, owners: Array, held: Array, word: int
) -> None:
    place, other = below(word, len(owners)), below(random_word(word, 0), len(order))
    seat, second = owners[place], owners[other] if other < len(owners) else -1
    given, got = kind_of(order[place] + 0), kind_of(order[other] + 0)
    if seat == second:
        return
    change = _exchange(beliefs[seat], held[seat], given, got)
    if second >= 0:
        change += _exchange(beliefs[second], held[second], got, given)
    if change >= 0 or below(random_word(word, 1), 1 << 15) < math.exp(trust * change) * (1 << 15):
        order[place], order[other] = order[other], order[place]
        held[seat] += one(got) - one(given)
        if second >= 0:
            held[second] += one(given) - one(got)


@compiled
def _exchange(belief: Array, hand: Counts, given: int, got: int) -> float:
    """The change in a hand's log-weight."""
    hand -= one(given)
    gained = belief[got + (KINDS if count(hand, got) else 0)]
    return gained - belief[given + (KINDS if count(hand, given) else 0)]


@kernel
def try_moves(
    net: Net,
    worlds: Array,
    moves: Array,
    horizon: int,
    trace: float,
    weights: Weights,
    key: int,
    points: Array,
    spare: Array,
    minds: Array,
    work: Array,
) -> None:
    """Add to (worlds, moves, sides) `points` the forecasts along lines of `horizon` moves.

    Each forecast but the last keeps 1 - `trace` of the weight that reaches it.
    """
    mind, line = minds[0], spare[0]
    for number in range(len(worlds)):
        side, is_plain = worlds[number].game.to_move % points.shape[2], (_PLAIN >> number % 8) & 1
        for index in range(len(moves)):
            spare[0], weight = worlds[number], 1.0
            advance((net, net), line, moves[index].kind, moves[index].taken, mind, work[0])
            for made in range(1, horizon + 1):
                share = weight if made == horizon else weight * (1 - trace)
                if share:
                    forecast(net, line, work[0])
                    for each in range(line.game.sides):
                        points[number, index, each] += share * line.points[each]
                if made < horizon and is_plain and line.game.to_move % line.game.sides != side:
                    kind, taken = quick_move(line.game, weights, work[0])
                    advance((net, net), line, kind, taken, mind, work[0])
                elif made < horizon:
                    play_one((net, net), line, random_word(key, number), mind, work[0])
                weight *= trace
