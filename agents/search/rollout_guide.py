"""The guide of a model that is a Q-network alone, as the champion's is outside Tablić's family.

It works on `Games`, an action at a time, so it needs no kernels of a game's own. Its own search is
`champion-2`'s, with the sampler and the rollouts of `search`. Others have a `PolicySearch`.
"""

from collections.abc import Callable

import numpy as np

from tablanette_env import Games, Move, View
from tablanette_env.engine.api import MOVE, draw_uniforms
from tablanette_env.game.descriptions import describe
from tablanette_env.game.record import logged_move
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed
from tablanette_env.jit.threads import Threads
from tablanette_env.observations.sparse import observe

from ..nn.q_network import q_values
from .budgets import ROUND, Limits
from .distribution import Distribution, LegalLogits, of_actions
from .endgame import effect_of, move_of
from .guide import LOOKAHEAD, MAX_DEFICIT, Guide, Keys
from .loop import Budget, Candidates
from .rollouts import EvidenceSampler, rollout_evaluator, scored_moves

_CANDIDATES = 5
_MAX_SAMPLES = 512
_ROLLOUT_WORK = 6  # the units of work that one rollout counts as


class RolloutGuide(Guide):
    def make_moves(
        self, games: Array, where: Array, rng: Array, auto_batch: bool, threads: Threads
    ) -> None:
        batch = Games.from_state(self.rules, games, auto_batch, threads)
        while len(where):
            seen = observe(batch, where, LOOKAHEAD)
            counts = np.diff(seen.starts)
            padded = np.full((len(where), counts.max()), -np.inf)
            padded[np.arange(counts.max()) < counts[:, None]] = q_values(self.model.packed, seen)
            if self.samples_moves:
                uniforms = np.empty(len(where))
                draw_uniforms(games, where, rng, uniforms)
                behind = padded - padded.max(axis=1, keepdims=True)
                weights = np.exp(behind / self.model.header.network.temperature).cumsum(axis=1)
                padded = weights > uniforms[:, None] * weights[:, -1:]
            actions = seen.actions[seen.starts[:-1] + padded.argmax(axis=1)]
            where = where[~batch.step(actions, where)]

    def move_values(self, view: View) -> dict[Move, float]:
        return whole_move_values(self.action_values, view)

    def distribution(self, games: Games, sampling: bool, beam: float) -> Distribution:
        return of_actions(self._logits, games, sampling, beam)

    def _logits(self, games: Games) -> LegalLogits:
        starts, actions, values = self.legal_q_values(games)
        logits = values.astype(np.float64) / self.model.header.network.temperature
        return LegalLogits(starts, actions, logits)

    def best_move(self, view: View, limits: Limits, keys: Keys) -> Move:
        key = derive_seed(keys(), "determinizations")
        sampler = EvidenceSampler(view, lambda drawn: key + drawn)
        evaluator = rollout_evaluator(view)
        best = self._search(self._shortlist(view), sampler, evaluator, RolloutBudget(limits), keys)
        return move_of(view, best["kind"], best["taken"])

    def _shortlist(self, view: View) -> Candidates:
        game = describe(view.rules)
        records = [
            (*effect_of(view, move), value)
            for move, value in list(self.move_values(view).items())[:_CANDIDATES]
            if value > -MAX_DEFICIT * game.q_unit
        ]
        return Candidates(np.array(records, MOVE), game.search.prior_samples)

    def warm_up(self, view: View) -> None:
        samples = EvidenceSampler(view, lambda _: 0)(1)
        rollout_evaluator(view)(samples, scored_moves(view))


def whole_move_values(
    action_values: Callable[[Games], tuple[Array, Array, Array]],
    view: View,
    beam: int | None = None,
) -> dict[Move, float]:
    """The best first. A move of several actions has the sum of their values, in their best order.

    Only the `beam` best unfinished captures are followed.
    """
    games = Games.from_state(view.rules, view.state.copy())
    so_far = np.zeros(1)
    found: list[tuple[Move, float]] = []
    while True:
        owners, actions, values = action_values(games)
        games = games.fork(owners)
        so_far = so_far[owners] + values
        made = games.step(actions)
        records = games.state_with_hidden_cards[made]
        moves = (logged_move(game, game["moves_made"] - 1) for game in records)
        found += zip(moves, so_far[made].tolist(), strict=True)
        if made.all():
            best_of_each = dict(sorted(found, key=lambda pair: pair[1]))
            return dict(sorted(best_of_each.items(), key=lambda pair: -pair[1]))
        unfinished = np.flatnonzero(~made)
        kept = np.sort(unfinished[np.argsort(-so_far[unfinished], kind="stable")[:beam]])
        games = games.fork(kept)
        so_far = so_far[kept]


class RolloutBudget(Budget):
    standard_errors = 2.5

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._work = limits.work

    def next_round(self, drawn: int, moves: int) -> int:
        if drawn >= _MAX_SAMPLES or not self._limits.has_time():
            return 0
        size = int(min(ROUND, self._work / (moves * _ROLLOUT_WORK)))
        self._work -= size * moves * _ROLLOUT_WORK
        return size
