"""Plays deals with any torch network, and rolls out alternative actions beside them.

An alternative is made in a fork of the real game, with the same cards and the same sampling noise
(common random numbers), so most of the luck cancels in the difference between the two returns.
"""

from typing import NamedTuple

import numpy as np
import torch

from tablanette_env import Games
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.sparse import SparseObservation, join, observe

from ....arena.objectives import MARGIN, MATCH_WINS
from ....nn.batch import Batch
from ....nn.networks import Network
from .critic import AllSeeingCritic, CriticInputs
from .seated_games import SeatedGames
from .settings import DivergedError, PolicyIterationSettings
from .wins import WinValues

_AT_ONCE = 1024  # positions in a pass of a network on a CPU, so that they stay in its cache


class Pairs(NamedTuple):
    """Each is an action that was taken, and an alternative to it. Every field is (pairs,) int64."""

    game: Array
    move: Array  # how many the learner had made in that game
    side: Array
    decision: Array  # a row of `Samples.decisions`
    taken: Array  # a place among that row's legal actions
    alternative: Array  # likewise
    action: Array  # the alternative's


class Samples(NamedTuple):
    decisions: SparseObservation
    pairs: Pairs
    advantages: Array  # (pairs,): of the action taken over the alternative
    positions: CriticInputs  # before each of the learner's moves
    position_games: Array  # (positions,) int64
    returns: Array  # (positions, sides): their TD(lambda) targets
    steps: Array  # (games,) int64
    margins: Array  # (games,): of the side that the learner first moved for, in points


class PairedRollouts:
    """Make one for each iteration."""

    def __init__(
        self,
        network: Network,
        critic: AllSeeingCritic,
        options: ObservationOptions,
        settings: PolicyIterationSettings,
        temperature: float,
        rng: np.random.Generator,
        objective: str,
    ) -> None:
        self._objective = objective
        self._wins: WinValues | None = None
        self._network = network
        self._critic = critic
        self._options = options
        self._settings = settings
        self._temperature = temperature
        self._rng = rng
        self._game = network.game
        self._device = network.field_scale.device

    @torch.no_grad()
    def collect(self, table: SeatedGames) -> Samples:
        """Play these games to the end of their deals."""
        games = table.games
        size = len(table.games)
        length = self._game.deal_length
        self._noise = self._rng.gumbel(size=(size, length, len(self._game.actions)))
        first_sides = games.to_move % games.rules.sides
        self._totals = games.totals.copy()
        steps, moves = np.zeros((2, size), np.int64)
        decisions = []
        pairs = []
        forks = []
        positions = []
        places = []
        standings = []
        gaps = []
        where = moved = np.arange(size)
        while len(where):
            positions.append(self._critic.encode(games, moved))
            places.append((moved, moves[moved]))
            standings.append((games.scores[moved], games.moves_made[moved]))
            seen, q_values, taken = self._decide(games, where, where)
            rows, entries = self._pick_alternatives(seen, q_values, taken)
            if len(rows):
                forked = where[rows]
                firsts = seen.starts[rows]
                where_from = forked, moves[forked], games.to_move[forked] % games.rules.sides
                actions = taken[rows] - firsts, entries - firsts, seen.actions[entries]
                pairs.append(Pairs(*where_from, steps.sum() + rows, *actions))
                gaps.append(q_values[taken[rows]] - q_values[entries])
                forks.append(table.fork(forked))
            decisions.append(seen)
            made = table.step(seen.actions[taken], where)
            running = ~games.deal_over[where]
            steps[where] += 1
            moves[where] += made
            where, moved = where[running], where[running & made]

        # values[game, n] estimates the final scores after the learner's first n moves
        inputs = CriticInputs(*map(np.concatenate, zip(*positions, strict=True)))
        place = tuple(map(np.concatenate, zip(*places, strict=True)))
        values = np.repeat(self._scores(games)[:, None], length + self._settings.horizon, axis=1)
        values[place] = self._critic(inputs).cpu().numpy()
        payoffs = values
        if self._objective != MARGIN:
            self._wins = self._wins or WinValues(games, self._objective == MATCH_WINS)
            payoffs = np.repeat(self._payoffs(games, games.indices)[:, None], values.shape[1], 1)
            scored, moves_made = map(np.concatenate, zip(*standings, strict=True))
            payoffs[place] = self._wins(values[place], scored, self._totals[place[0]], moves_made)
        joined = Pairs(*np.zeros((len(Pairs._fields), 0), int))
        advantages = np.zeros(0, np.float32)
        if pairs:
            joined = Pairs(*np.concatenate(pairs, axis=1))
            advantages = self._roll_out(SeatedGames.concatenate(forks), joined, payoffs)
            advantages = self._held_back(advantages, np.concatenate(gaps))
        returns = lambda_returns(values, self._settings.td_lambda)[place]
        margins = margin_of(games.scores, first_sides)
        return Samples(
            join(decisions), joined, advantages, inputs, place[0], returns, steps, margins
        )

    def _held_back(self, advantages: Array, gaps: Array) -> Array:
        """A step of mirror descent: the targets move only part of the way from the old Q-values."""
        beta = self._settings.kl_coef
        return advantages + beta / (self._temperature + beta) * (gaps - advantages)

    def _decide(
        self, games: Games, where: Array, origins: Array
    ) -> tuple[SparseObservation, Array, Array]:
        """What is seen, the (entries,) Q-values, and each game's entry, by the Gumbel-max trick."""
        seen = observe(games, where, self._options)
        q_values = (
            self._network.scores_alone(Batch.of(self._game, seen, self._device)).cpu().numpy()
        )
        if not np.isfinite(q_values).all():
            raise DivergedError
        owners = _owners(seen)
        firsts = seen.starts[:-1]
        noise = self._noise[origins[owners], games.moves_made[where][owners], seen.actions]
        padded = np.full((len(where), self._game.max_legal_actions), -np.inf)
        places = np.arange(len(owners)) - firsts[owners]
        padded[owners, places] = q_values + self._temperature * noise
        return seen, q_values, firsts + padded.argmax(axis=1)

    def _pick_alternatives(
        self, seen: SparseObservation, q_values: Array, taken: Array
    ) -> tuple[Array, Array]:
        """Their rows and entries. Close decisions get most of them."""
        owners = _owners(seen)
        settings = self._settings
        behind = np.minimum(q_values - q_values[taken][owners], 0)
        chances = np.exp(behind / settings.alternative_temperature).clip(settings.min_probability)
        chances[taken] = 0
        entries = np.flatnonzero(self._rng.random(len(chances)) < chances)
        return owners[entries], entries

    def _roll_out(self, forks: SeatedGames, pairs: Pairs, payoffs: Array) -> Array:
        """The real games' truncated lambda-returns, less those of the forks."""
        games = forks.games
        horizon = self._settings.horizon
        decay = self._settings.td_lambda
        differences = np.zeros((len(games), games.rules.sides), np.float32)
        for depth in range(1, horizon + 1):
            where = np.flatnonzero(~games.deal_over)
            if depth == 1:
                where = where[~forks.step(pairs.action, where)]
            while len(where):
                actions = [self._act(games, part, pairs.game[part]) for part in self._parts(where)]
                where = where[~forks.step(np.concatenate(actions), where)]
            weight = decay ** (depth - 1) * (1 if depth == horizon else 1 - decay)
            if weight:
                differences += weight * (
                    payoffs[pairs.game, pairs.move + depth] - self._payoffs(games, pairs.game)
                )
        return margin_of(differences, pairs.side)

    def _act(self, games: Games, where: Array, origins: Array) -> Array:
        seen, _, taken = self._decide(games, where, origins)
        return np.asarray(seen.actions[taken])

    def _payoffs(self, games: Games, origins: Array) -> Array:
        """(games, sides): final scores, or chances of winning. Where the deal is over, it asks no
        critic.
        """
        values = self._scores(games)
        for part in self._parts(np.flatnonzero(~games.deal_over)):
            values[part] = self._critic(self._critic.encode(games, part)).cpu().numpy()
        if self._wins is None:
            return values
        return self._wins(values, games.scores, self._totals[origins], games.moves_made)

    def _scores(self, games: Games) -> Array:
        return (games.scores / self._game.q_unit).astype(np.float32)

    def _parts(self, where: Array) -> list[Array]:
        size = _AT_ONCE * (1 if self._device.type == "cpu" else 64)
        return [where[first : first + size] for first in range(0, len(where), size)]


def lambda_returns(values: Array, td_lambda: float) -> Array:
    """Along axis 1. With values that count the points already won, there are no rewards to add."""
    returns = values.copy()
    for move in range(values.shape[1] - 2, -1, -1):
        returns[:, move] = (1 - td_lambda) * values[:, move + 1] + td_lambda * returns[:, move + 1]
    return returns


def margin_of(scores: Array, sides: Array) -> Array:
    """Each row's score for its side, less the mean of the others."""
    own = scores[np.arange(len(scores)), sides]
    return np.asarray(own - (scores.sum(axis=1) - own) / (scores.shape[1] - 1))


def _owners(seen: SparseObservation) -> Array:
    return np.repeat(np.arange(len(seen.inputs)), np.diff(seen.starts))
