"""The champion in games that have no belief network: a Q-network over the lookahead, and a search.

It works on `Games`, an action at a time, so it needs no kernels of a game's own.
"""

from time import perf_counter

import numpy as np

from tablanette_env import Games, Move, View
from tablanette_env.engine.api import MOVE, PACK_SIZE, draw_uniforms
from tablanette_env.game.descriptions import describe
from tablanette_env.game.record import logged_move
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.sparse import SparseObservation, observe

from ...nn.compiled.champion import score_rows
from ...search.action_stats import ActionStats
from ...search.compiled.determinizations import determinize
from ...search.endgame import effect_of, move_of
from ...search.players import evidence_of, rollout_values, scored_moves
from .model import ChampionModel

_OBSERVED = ObservationOptions(previews=False, lookahead=True)
_CANDIDATES, _MAX_DEFICIT = 5, 1.5  # of Q-value behind the best, beyond which a move is not tried
_STANDARD_ERRORS = 2.5  # behind the leader, at which a move is dropped
_ROUND = 32
_MAX_SAMPLES = 512
_ROLLOUT_WORK = 6  # the moves of a `work` budget that one rollout counts as


def q_values(model: ChampionModel, games: Games, where: Array) -> tuple[SparseObservation, Array]:
    """What the seats to move see, and an entry for each of their legal actions."""
    seen = observe(games, where, _OBSERVED)
    values = np.empty(len(seen.actions), np.float32)
    score_rows(model.packed.net, seen.position, seen.starts, seen.lookahead, values)
    return seen, values


def make_moves(model: ChampionModel, games: Games, where: Array, rng: Array | None = None) -> None:
    """The best in each of these games. With `rng`, each seat's stream, they are sampled."""
    while len(where):
        seen, values = q_values(model, games, where)
        counts = np.diff(seen.starts)
        padded = np.full((len(where), counts.max()), -np.inf)
        padded[np.arange(counts.max()) < counts[:, None]] = values
        if rng is not None:
            draw_uniforms(
                games.state_with_hidden_cards, where, rng, uniforms := np.empty(len(where))
            )
            behind = padded - padded.max(axis=1, keepdims=True)
            weights = np.exp(behind / model.header.temperature).cumsum(axis=1)
            padded = weights > uniforms[:, None] * weights[:, -1:]
        where = where[~games.step(seen.actions[seen.starts[:-1] + padded.argmax(axis=1)], where)]


def action_values(model: ChampionModel, games: Games) -> tuple[Array, Array, Array]:
    """Each legal action's game, its number, and its Q-value in points less that game's best."""
    seen, values = q_values(model, games, games.indices)
    owners = games.indices.repeat(np.diff(seen.starts))
    behind = values - np.maximum.reduceat(values, seen.starts[:-1])[owners]
    return owners, seen.actions, describe(games.rules).q_unit * behind


def move_values(model: ChampionModel, view: View) -> dict[Move, float]:
    """The best first. A move of several actions has the sum of theirs, in their best order."""
    games = Games.from_state(view.rules, view.state.copy())
    so_far = np.zeros(1)
    found: list[tuple[Move, float]] = []
    while True:
        owners, actions, values = action_values(model, games)
        games = games.fork(owners)
        so_far = so_far[owners] + values
        made = games.step(actions)
        moves = (
            logged_move(game, game["moves_made"] - 1)
            for game in games.state_with_hidden_cards[made]
        )
        found += zip(moves, so_far[made].tolist(), strict=True)
        if made.all():
            best_of_each = dict(sorted(found, key=lambda pair: pair[1]))
            return dict(sorted(best_of_each.items(), key=lambda pair: -pair[1]))
        games = games.fork(~made)
        so_far = so_far[~made]


def warm_up(view: View) -> None:
    weights = describe(view.rules).search.weights
    evidence = evidence_of(view.state, weights)
    moves = scored_moves(view.state, weights)
    rollout_values(_determinizations(view, evidence, 0, 1), moves, weights)


def _determinizations(view: View, evidence: Array, key: int, size: int) -> Array:
    samples = np.empty(size, view.state.dtype)
    determinize(view.state, evidence, key, samples, np.empty(PACK_SIZE, np.uint8))
    return samples


def searched_move(model: ChampionModel, view: View, work: float, deadline: float, key: int) -> Move:
    """The network's best moves are rolled out as by `search`, with their Q-values as a prior."""
    values = move_values(model, view)
    reach = _MAX_DEFICIT * describe(view.rules).q_unit
    moves = [move for move in list(values)[:_CANDIDATES] if values[move] > -reach]
    records = np.array([(*effect_of(view, move), values[move]) for move in moves], MOVE)
    stats = ActionStats(
        describe(view.rules).search.prior_samples * records["value"], _STANDARD_ERRORS
    )
    weights = describe(view.rules).search.weights
    evidence = evidence_of(view.state, weights)
    while len(records) > 1 and stats.count < _MAX_SAMPLES and perf_counter() < deadline:
        size = int(min(_ROUND, work / (len(records) * _ROLLOUT_WORK)))
        if size < 1:
            break
        work -= size * len(records) * _ROLLOUT_WORK
        samples = _determinizations(view, evidence, key + stats.count, size)
        stats.add(rollout_values(samples, records, weights))
        records = records[stats.eliminate()] if stats.count >= 2 * _ROUND else records
    return move_of(view, records[stats.leader]["kind"], records[stats.leader]["taken"])
