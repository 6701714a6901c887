"""The agent that plays a short game by a table of probabilities, such as CFR's."""

import dataclasses
import functools
from pathlib import Path

import numpy as np

from tablanette_env import Games, Rules, TablanetteError
from tablanette_env.batch.agent import CompiledAgent
from tablanette_env.errors import true_or_false
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.threads import Threads
from tablanette_env.system.printing import printable

from ..exact.playing import make_drawn_moves
from ..exact.tree import GameTree, tree_of
from ..io.tensor_file import damaged
from ..nn.model import Model
from ..search.distribution import Distribution, HasDistribution

PROBABILITIES = "probabilities"  # the model's one tensor: (sequences,) float32


class TabularAgent(CompiledAgent, HasDistribution):
    def __init__(self, model: Model, sample: bool = True) -> None:
        self.model = model
        self.name = model.name
        self.sample = true_or_false("sample", sample)
        super().__init__()

    @property
    def weights_sha256(self) -> str:
        return self.model.sha256

    @property
    def tree(self) -> GameTree:
        return tree_of(self.model.header.rules)

    def check_rules(self, rules: Rules) -> None:
        own = self.model.header.rules
        if rules != own != dataclasses.replace(rules, target=own.target):
            raise TablanetteError(
                f"{self.name} is a table for {own}, and cannot play {rules}. Play its own game, or "
                "solve this one with train.py cfr."
            )

    def plan(self) -> Array:
        return self.tree.plan_of(_strategy_of(self.model, self.sample))

    def distribution(self, games: Games, sampling: bool, beam: float) -> Distribution:
        return self._moves_in(games, sampling or self.sample)

    def _moves_in(self, games: Games, sample: bool) -> Distribution:
        self.check_rules(games.rules)
        states = self.tree.states_in(games)
        if states.min() < 0:
            raise TablanetteError(
                f"{self.name} looks a position up by the moves that led to it, and this one was "
                "set up without them. Play the deal from its start."
            )
        return self.tree.moves_in(states, _strategy_of(self.model, sample))

    def play_in(
        self,
        rules: Rules,
        games: Array,
        where: Array,
        rng: Array,
        auto_batch: bool,
        threads: Threads,
    ) -> None:
        found = self._moves_in(Games.from_state(rules, games).fork(where), self.sample)
        make_drawn_moves(games, where, found, rng, auto_batch)

    def __repr__(self) -> str:
        header = self.model.header
        return printable(f"<Table {self.name} for {header.rules}, after {header.steps:,} steps>")


@functools.lru_cache(maxsize=2)
def _strategy_of(model: Model, sample: bool) -> Array:
    tree = tree_of(model.header.rules)
    stored = model.weights.get(PROBABILITIES, np.zeros(0)).astype(np.float64)
    if stored.shape != (tree.sequence_count,) or not 0 <= stored.min() <= stored.max() <= 1:
        raise damaged(Path(model.name), "model")
    return tree.strategy_of(stored) if sample else tree.pure_strategy(stored)
