"""The champion in games that have no belief network: a Q-network over the lookahead, and rollouts.

It works on `Games`, an action at a time, so it needs no kernels of a game's own.
"""

from time import perf_counter

import numpy as np

from tablanette_env import Games, Move, View
from tablanette_env.descriptions import describe
from tablanette_env.engine.api import PACK_SIZE, draw_uniforms
from tablanette_env.jit.arrays import Array
from tablanette_env.observations import ObservationOptions
from tablanette_env.record import logged_move
from tablanette_env.sparse import SparseObservation, observe

from ..search.action_stats import ActionStats
from ..search.compiled.determinizations import determinize
from ..search.players import WEIGHTS, evidence_of
from .compiled.ending import score_rows
from .match_value import margins
from .model import ChampionModel

_OBSERVED = ObservationOptions(previews=False, lookahead=True)
_CANDIDATES, _MAX_DEFICIT = 4, 1.0  # of Q-value behind the best, beyond which a move is not tried
_PRIOR_SAMPLES, _STANDARD_ERRORS = 96, 2.0  # as for the champion's own search
_ROUND, _MAX_SAMPLES = 64, 1024


def q_values(model: ChampionModel, games: Games, where: Array) -> tuple[SparseObservation, Array]:
    """What the seats to move see, and an entry for each of their legal actions."""
    seen = observe(games, where, _OBSERVED)
    values = np.empty(len(seen.actions), np.float32)
    score_rows(
        model.packed.net, model.ending.net, seen.position, seen.starts, seen.lookahead, values
    )
    return seen, values


def make_moves(model: ChampionModel, games: Games, where: Array, rng: Array | None = None) -> None:
    """The best in each of these games. With `rng`, each seat's stream, they are sampled."""
    while len(where):
        seen, values = q_values(model, games, where)
        counts = np.diff(seen.starts)
        padded = np.full((len(where), counts.max()), -np.inf)
        padded[np.arange(counts.max()) < counts[:, None]] = values
        if rng is not None:
            draw_uniforms(games._games, where, rng, uniforms := np.empty(len(where)))
            behind = padded - padded.max(axis=1, keepdims=True)
            weights = np.exp(behind / model.header.temperature).cumsum(axis=1)
            padded = weights > uniforms[:, None] * weights[:, -1:]
        where = where[~games.step(seen.actions[seen.starts[:-1] + padded.argmax(axis=1)], where)]


def action_values(model: ChampionModel, games: Games) -> tuple[Array, Array, Array]:
    """Each legal action's game, its number, and its Q-value in points less that game's best."""
    seen, values = q_values(model, games, games._all)
    owners = games._all.repeat(np.diff(seen.starts))
    behind = values - np.maximum.reduceat(values, seen.starts[:-1])[owners]
    return owners, seen.actions, describe(games.rules).q_unit * behind


def move_values(model: ChampionModel, view: View) -> dict[Move, float]:
    """The best first. A move of several actions has the sum of theirs, in their best order."""
    games, so_far = Games._of(view.rules, view._games.copy()), np.zeros(1)
    found: list[tuple[Move, float]] = []
    while True:
        owners, actions, values = action_values(model, games)
        games, so_far = games.fork(owners), so_far[owners] + values
        made = games.step(actions)
        moves = (logged_move(game, game["moves_made"] - 1) for game in games._games[made])
        found += zip(moves, so_far[made].tolist(), strict=True)
        if made.all():
            best_of_each = dict(sorted(found, key=lambda pair: pair[1]))
            return dict(sorted(best_of_each.items(), key=lambda pair: -pair[1]))
        games, so_far = games.fork(~made), so_far[~made]


def warm_up(view: View) -> None:
    _determinizations(view, evidence_of(view._games, WEIGHTS[view.rules.game]), 0, 1)


def _determinizations(view: View, evidence: Array, key: int, size: int) -> Games:
    samples = np.empty(size, view._games.dtype)
    determinize(view._games, evidence, key, samples, np.empty(PACK_SIZE, np.uint8))
    return Games._of(view.rules, samples)


def searched_move(model: ChampionModel, view: View, work: float, deadline: float, key: int) -> Move:
    """In the last batch, the best moves are rolled out to the deal's end by the network."""
    values, reach = move_values(model, view), _MAX_DEFICIT * describe(view.rules).q_unit
    moves = [move for move in list(values)[:_CANDIDATES] if values[move] > -reach]
    if view.stock_size or len(moves) == 1:
        return moves[0]
    stats = ActionStats(_PRIOR_SAMPLES * np.array([values[m] for m in moves]), _STANDARD_ERRORS)
    evidence, left = evidence_of(view._games, WEIGHTS[view.rules.game]), sum(view.hand_sizes)
    while len(moves) > 1 and stats.count < _MAX_SAMPLES and perf_counter() < deadline:
        size = int(min(_ROUND, work / (len(moves) * left)))
        if size < 1:
            break
        work -= size * len(moves) * left
        games = _determinizations(view, evidence, key + stats.count, size)
        games = games.fork(games._all.repeat(len(moves)))
        games.play(moves * size)
        for _ in range(left - 1):
            make_moves(model, games, games._all)
        stats.add(margins(games.scores, view.side).reshape(size, -1))
        moves = [move for move, stays in zip(moves, stats.eliminate(), strict=True) if stays]
    return moves[stats.leader]
