"""Plays training deals, and writes down the lessons in them.

Beside the move that it makes, the learner tries close rivals with the same cards, and plays each
out to the end of the batch. The luck of the cards falls on both lines, so it largely cancels in
the gap between them, and that gap is what the policy learns.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import (
    DEAL_LENGTH,
    LARGEST_HAND,
    MAX_SEATS,
    MAX_SIDES,
    NOBODY,
    PACK,
    Game,
    Work,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import below, random_word

from ...players.champion.compiled.belief import is_worth_revising
from ...players.champion.compiled.network import (
    CLUE,
    CLUE_INPUTS,
    MOVE,
    MOVE_INPUTS,
    STATE,
    STATE_INPUTS,
    VALUE_INPUTS,
    Net,
)
from ...players.champion.compiled.policy import advance, pick_move, play_one, rate_moves
from ...players.champion.compiled.state import POSITION, Position, Scratch, unit
from ...players.champion.compiled.value import (
    forecast,
    margin_of,
    output_of,
    plain_forecast,
    put_position,
)

MOST_RIVALS = 4  # tried beside one move
LONGEST_BATCH = MAX_SEATS * LARGEST_HAND

# The lessons. `gap` is the first move's margin less the second's, in units.
PAIR = np.dtype(
    [
        ("state", np.float32, (STATE_INPUTS,)),
        ("moves", np.float32, (2, MOVE_INPUTS)),
        ("gap", np.float64),
        ("turn", np.int64),  # in the batch
        ("kind", np.int64),  # of the second move
        ("taken", np.int64),
    ]
)
HAND = np.dtype([("inputs", np.float32, (CLUE_INPUTS,)), ("pool", np.int64), ("hand", np.int64)])
OUTCOME = np.dtype([("inputs", np.float32, (VALUE_INPUTS,)), ("targets", np.float64, (MAX_SIDES,))])
TALLY = np.dtype(
    [
        *((name, np.int64) for name in ("pairs", "hands", "outcomes", "moves")),
        *((name, np.float64) for name in ("margin", "points", "squared_lead")),
    ]
)


class Samples(NamedTuple):
    pairs: Array
    hands: Array
    outcomes: Array
    tally: Array  # (1,): how many of each there are, and sums over the deals
    trail: Array  # the batch's positions, and one to play rivals out in


def blank_samples(deals: int) -> Samples:
    moves = deals * DEAL_LENGTH
    return Samples(
        np.zeros(moves * MOST_RIVALS, PAIR),
        np.zeros(moves, HAND),
        np.zeros(2 * moves, OUTCOME),
        np.zeros(1, TALLY),
        np.zeros(LONGEST_BATCH + 3, POSITION),
    )


class RolloutParams(NamedTuple):
    temperature: float  # of the learner's own play, in units
    frozen_temperature: float
    frozen_share: float  # of the deals, in which the other sides are the second net
    reach: float  # a rival that is rated this far behind is tried 1/e as often
    least_chance: float  # of any rival
    horizon: int  # moves after which the all-seeing critic judges a line; 0 for never
    trace: float  # the lambda that weighs its judgements along a line


@kernel
def collect_samples(
    nets: tuple[Net, Net],
    rules: Array,
    key: int,
    deals: int,
    drill: RolloutParams,
    lessons: Samples,
    minds: Array,
    work: Array,
) -> None:
    """`rules` is a blank (1,) GAME."""
    mind, tally, start = minds[0], lessons.tally[0], lessons.trail[0]
    clear_tally(tally)
    for deal in range(deals):
        word = random_word(key, deal)
        start.game = rules[0]
        side = start_deal(start.game, word, drill, mind, work[0])
        while start.game.stock_size:
            _play_batch(nets, random_word(word, 1), drill, lessons, mind, work[0])
        note_scores(start, side, tally)


@compiled
def clear_tally(tally: Any) -> None:
    tally.pairs = tally.hands = tally.outcomes = tally.moves = 0
    tally.margin = tally.points = tally.squared_lead = 0.0


@compiled
def note_scores(end: Position, side: int, tally: Any) -> None:
    tally.margin += margin_of(end.game, end.points, side)
    tally.points += (end.points[0] + end.points[1]) / 2
    tally.squared_lead += (end.points[0] - end.points[1]) ** 2


@compiled
def start_deal(game: Game, word: int, drill: RolloutParams, mind: Scratch, work: Work) -> int:
    """Lay the opening table and seat the nets. Returns a side that the learner has."""
    engine.shuffle(random_word(word, 0), PACK, work.deck)
    engine.open_deal(game, work.deck)
    side = below(random_word(word, 2), game.sides)
    mind.nets = 2 if _chance(word, 3) < drill.frozen_share else 1
    for seat in range(game.players):
        is_frozen = mind.nets == 2 and engine.side_of(game, seat) != side
        mind.net_of[seat] = is_frozen
        mind.temperature[seat] = drill.frozen_temperature if is_frozen else drill.temperature
    return side


@compiled
def _chance(key: int, index: int) -> float:
    return below(random_word(key, index), 1 << 15) / (1 << 15)


@compiled
def _play_batch(
    nets: tuple[Net, Net],
    key: int,
    drill: RolloutParams,
    lessons: Samples,
    mind: Scratch,
    work: Work,
) -> None:
    """From `trail[0]`, which waits for its cards, and where the batch's end is left."""
    trail, tally = lessons.trail, lessons.tally[0]
    first_pair, turn = tally.pairs, 1
    trail[1] = trail[0]
    engine.deal_batch(trail[1].game)
    while trail[turn].game.to_move != NOBODY:
        game, seat = trail[turn].game, trail[turn].game.to_move
        net = mind.net_of[seat]
        listed = rate_moves(nets[net], game, trail[turn].beliefs[net], mind, work)
        chosen = pick_move(game, listed, key, mind)
        if net == 0:
            tally.moves += 1
            note_rivals(
                nets[0], turn, listed, chosen, key + 1 + game.moves_made, drill, lessons, mind
            )
        if drill.horizon:
            forecast(nets[0], trail[turn], work)
        trail[turn + 1] = trail[turn]
        turn += 1
        advance(nets, trail[turn], mind.moves[chosen].kind, mind.moves[chosen].taken, mind, work)
        if mind.believes[0] and (net == 1 or mind.nets == 1):
            _note_hand(nets[0], trail[turn].game, seat, lessons)

    forecast(nets[0], trail[turn], work)
    for number in range(first_pair, tally.pairs):
        _compare(nets, lessons.pairs[number], key, drill, trail, mind, work)
    for earlier in range(turn - 1 if drill.horizon else 0, -1, -1):
        _note_outcome(
            trail[earlier], trail[earlier + 1 if drill.horizon else turn], drill, lessons, work
        )
    trail[0] = trail[turn]


@compiled
def _copy(source: Array, start: int, target: Array) -> None:
    for place in range(len(target)):
        target[place] = source[start + place]


@compiled
def note_rivals(
    net: Net,
    turn: int,
    listed: int,
    chosen: int,
    key: int,
    drill: RolloutParams,
    lessons: Samples,
    mind: Scratch,
) -> None:
    tally, moves, noted = lessons.tally[0], net.layers[MOVE].source, 0
    first = below(random_word(key, listed), listed)  # so that the limit favours no move
    for step in range(listed):
        number = (first + step) % listed
        rival = mind.moves[number]
        closeness = math.exp(min(0.0, rival.rating - mind.moves[chosen].rating) / drill.reach)
        is_tried = _chance(key, number) < max(closeness, drill.least_chance)
        if number != chosen and is_tried and noted < MOST_RIVALS:
            pair = lessons.pairs[tally.pairs + noted]
            _copy(net.units, net.layers[STATE].source, pair.state)
            _copy(net.units, moves + chosen * MOVE_INPUTS, pair.moves[0])
            _copy(net.units, moves + number * MOVE_INPUTS, pair.moves[1])
            pair.turn, pair.kind, pair.taken = turn, rival.kind, rival.taken
            noted += 1
    tally.pairs += noted


@compiled
def _compare(
    nets: tuple[Net, Net],
    pair: Any,
    key: int,
    drill: RolloutParams,
    trail: Array,
    mind: Scratch,
    work: Work,
) -> None:
    """Play the rival's line beside the one in `trail`, move for move."""
    game, rival, turn = trail[pair.turn].game, trail[len(trail) - 1], pair.turn + 1
    side = engine.side_of(game, game.to_move)
    trail[len(trail) - 1] = trail[pair.turn]
    advance(nets, rival, pair.kind, pair.taken, mind, work)
    pair.gap, weight = 0.0, 1 / unit(game)
    while True:
        is_last = rival.game.to_move == NOBODY or turn - pair.turn == drill.horizon
        if is_last or drill.horizon:
            forecast(nets[0], rival, work)
            gap = margin_of(game, trail[turn].points, side) - margin_of(game, rival.points, side)
            pair.gap += gap * (weight if is_last else weight * (1 - drill.trace))
            weight *= drill.trace
        if is_last:
            return
        play_one(nets, rival, key, mind, work)
        turn += 1


@compiled
def _note_hand(net: Net, game: Game, seat: int, lessons: Samples) -> None:
    """The belief that `advance` has just revised, as the next seat would use it."""
    if is_worth_revising(game, count_bits(game.hands[seat])):
        lesson = lessons.hands[lessons.tally[0].hands]
        lessons.tally[0].hands += 1
        _copy(net.units, net.layers[CLUE].source, lesson.inputs)
        lesson.pool = engine.counts_of(engine.unseen_cards(game, engine.next_seat(game, seat)))
        lesson.hand = engine.counts_of(game.hands[seat] & ~game.buried)


@compiled
def _note_outcome(
    position: Position, later: Position, drill: RolloutParams, lessons: Samples, work: Work
) -> None:
    """The target is `later.points`. It is then blended into this position's, for the one before."""
    game, lesson = position.game, lessons.outcomes[lessons.tally[0].outcomes]
    lessons.tally[0].outcomes += 1
    for place in range(VALUE_INPUTS):
        lesson.inputs[place] = 0
    put_position(position, lesson.inputs, work)
    for side in range(game.sides):
        target = later.points[side]
        lesson.targets[output_of(game, side)] = (target - plain_forecast(game, side)) / unit(game)
        position.points[side] += drill.trace * (target - position.points[side])
