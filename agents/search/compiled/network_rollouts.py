"""The kernels of the champion's search: evaluating the root, and rollouts in determinizations."""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import (
    KINDS,
    MAX_SEATS,
    NOBODY,
    Game,
    Work,
    hidden_size,
    weigh_hands,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import random_word

from ...nn.compiled.belief import update_from_history
from ...nn.compiled.champion import Net
from ...nn.compiled.policy import advance, compute_q_values, pick_move
from ...nn.compiled.positions import BELIEF_SIZE, Context, Position, Scratch
from ...nn.compiled.value import predict_scores
from .belief_sampler import BELIEF_EXPONENT
from .determinizations import list_cards, shuffle_from
from .opponent_types import compute_logits


@compiled
def _set_up(net: Net, game: Game, position: Position, scratch: Scratch, work: Work) -> None:
    position.game = game
    position.beliefs[:] = 0
    if scratch.believes and game.to_move != NOBODY:
        update_from_history(net, game, position.beliefs, NOBODY, work)


@kernel
def evaluate_root(net: Net, games: Array, positions: Array, scratches: Array, work: Array) -> int:
    """Fill `positions[0]` and the moves' Q-values, and return their number."""
    scratch = scratches[0]
    position = positions[0]
    _set_up(net, games[0], position, scratch, work[0])
    return compute_q_values(net, position.game, position.beliefs, scratch, work[0])


@kernel
def expected_copies(
    context: Context, games: Array, viewer: int, positions: Array, copies: Array
) -> None:
    """Fill (seats, KINDS) `copies` with how many unseen cards each seat is expected to hold."""
    game = games[0]
    scratch = context.scratch[0]
    _set_up(context.net, game, positions[0], scratch, context.work[0])
    pool = engine.counts_of(engine.unseen_cards(game, viewer))
    for seat in range(game.players):
        if seat != viewer:
            belief = positions[0].beliefs[seat]
            for place in range(BELIEF_SIZE):
                belief[place] *= BELIEF_EXPONENT
            weigh_hands(belief, pool, hidden_size(game, seat), 0, scratch)
            for kind in range(KINDS):
                copies[seat, kind] = scratch.holds[0, kind] + scratch.extras[0, kind]


@kernel
def evaluate_moves(
    context: Context,
    root: Array,
    spare: Array,
    samples: Array,
    moves: Array,
    horizon: int,
    td_lambda: float,
    key: int,
    points: Array,
) -> None:
    """Add to (samples, moves, sides) `points` the lambda-returns of rollouts of `horizon` moves.

    A rollout goes on into the next batch if it has moves left. `spare` is (2,) POSITION scratch.
    """
    position = spare[0]
    own = root[0].game.to_move
    for seat in range(MAX_SEATS):
        context.scratch[0].temperature[seat] = seat != own
    for number in range(len(samples)):
        sample = samples[number]
        word = random_word(key, number)
        spare[1] = root[0]
        _lay_out(spare[1].game, sample.hands, word + 1, context.work[0])
        for index in range(len(moves)):
            spare[0] = spare[1]
            weight = 1.0
            advance(context, position, moves[index].kind, moves[index].taken)
            for made in range(1, horizon + 1):
                if made < horizon and position.game.to_move == NOBODY:
                    engine.deal_batch(position.game)
                share = weight if made == horizon else weight * (1 - td_lambda)
                if share:
                    predict_scores(context.net, position, context.work[0])
                    for side in range(position.game.sides):
                        points[number, index, side] += share * position.points[side]
                if made < horizon:
                    _rollout_step(context, position, own, sample.types, word)
                weight *= td_lambda


@compiled
def _lay_out(game: Game, hands: Array, key: int, work: Work) -> None:
    """Give the seats these hands, and fill the stock from the other unseen cards, shuffled."""
    rest = engine.unseen_cards(game, game.to_move)
    for seat in range(game.players):
        game.hands[seat] = hands[seat]
        rest &= ~hands[seat]
    cards = work.deck[: list_cards(rest, work.deck[:])]
    shuffle_from(cards, 0, key)
    top = len(game.stock) - game.stock_size
    for place in range(min(len(cards), game.stock_size)):
        game.stock[top + place] = cards[place]


@compiled
def _rollout_step(context: Context, position: Position, own: int, types: Array, key: int) -> None:
    """The searching seat makes the policy's best move. Each other seat samples from its type."""
    game = position.game
    scratch = context.scratch[0]
    work = context.work[0]
    if game.to_move == own:
        listed = compute_q_values(context.net, game, position.beliefs, scratch, work)
    else:
        listed = compute_logits(context, position, types[game.to_move])
    move = scratch.moves[pick_move(game, listed, key, scratch)]
    advance(context, position, move.kind, move.taken)
