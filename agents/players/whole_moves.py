"""The agent that plays a model's whole moves, by their Q-values, as `champion-net` does."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from tablanette_env import KINDS, Games, Move, Rules, TablanetteError, View
from tablanette_env.batch.agent import CompiledAgent
from tablanette_env.errors import positive_number, shown, true_or_false
from tablanette_env.game.cards import from_set
from tablanette_env.game.deal import read_turn
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.threads import Threads

from ..nn.belief import LearnedBelief
from ..nn.model import Model
from ..search.critic_guide import CriticGuide
from ..search.distribution import Distribution, HasDistribution
from ..search.guide import Guide
from ..search.match_value import margins
from ..search.rollout_guide import RolloutGuide
from .policy import NoValueHeadError, read_games, read_turns
from .shipped import NEWEST, shipped_model, shipped_sha256
from .table_check import TableCheck


class WholeMoveAgent(CompiledAgent, HasDistribution):
    """With no `model`, it takes the `shipped` champion's for the table that it is at.

    With a `temperature` it samples at that one, in place of its model's own.
    """

    def __init__(
        self,
        model: Model | None = None,
        sample: bool = False,
        belief: bool = True,
        shipped: str = NEWEST,
        name: str = "champion-net",
        temperature: float | None = None,
    ) -> None:
        self.model = model
        self.shipped = shipped
        self.name = name
        self.options: dict[str, Any] = {
            "sample": true_or_false("sample", sample),
            "belief": true_or_false("belief", belief),
        }
        if temperature is not None:
            temperature = positive_number("temperature", temperature)
            self.options |= {"sample": True, "temperature": temperature}
        self.table_check = TableCheck()
        super().__init__()

    @property
    def weights_sha256(self) -> str:
        return self.model.sha256 if self.model else shipped_sha256(self.shipped)

    def check_rules(self, rules: Rules) -> None:
        self.model_for(rules)

    def model_for(self, rules: Rules) -> Model:
        model = self.model or shipped_model(rules.game, rules.players, self.shipped)
        own = model.header.rules
        # The target alone may differ, as no network is told it
        if rules != own != dataclasses.replace(rules, target=own.target):
            self.table_check(model.name, own, rules)
        if "temperature" in self.options:
            return model.at_temperature(self.options["temperature"])
        return model

    def guide_for(self, rules: Rules) -> Guide:
        model = self.model_for(rules)
        guide = CriticGuide if model.has_critic else RolloutGuide
        options = self.options
        sample = options.get("sample", False)
        return guide(model, rules, options["belief"], sample, options.get("match", False))

    def network(self) -> "WholeMoveAgent":
        """Its network alone, with no search."""
        network = WholeMoveAgent(self.model, belief=self.options["belief"], shipped=self.shipped)
        network.table_check = self.table_check
        return network

    def belief_at(self, rules: Rules) -> LearnedBelief | None:
        """For `Games.observe`."""
        return self.model_for(rules).belief if self.options["belief"] else None

    def play_in(
        self,
        rules: Rules,
        games: Array,
        where: Array,
        rng: Array,
        auto_batch: bool,
        threads: Threads,
    ) -> None:
        self.guide_for(rules).make_moves(games, where, rng, auto_batch, threads)

    def distribution(self, games: Games, sampling: bool, beam: float) -> Distribution:
        sampling = sampling or self.options.get("sample", False)
        return self.guide_for(games.rules).distribution(games, sampling, beam)

    def belief(self, views: Sequence[View]) -> Array:
        """(views, seats, kinds) float32: the expected copies of each kind in each hand.

        Seats go by their numbers. The viewer's own hand is exact, as are the dealer's known cards.
        """
        guide = self._guide_of(views)
        copies = np.array([guide.expected_copies(view) for view in views], np.float32)
        for row, view in zip(copies, views, strict=True):
            game = view.state[0]
            for card in from_set(game["hands"][view.dealer] & game["buried"]):
                row[view.dealer, card.kind] += 1
            row[view.seat] = np.bincount([card.kind for card in view.hand], minlength=len(KINDS))
        return copies

    def move_values(self, views: Sequence[View]) -> list[dict[Move, float]]:
        """For each view of a seat to move: its moves' Q-values in points, less the best one's.

        The best comes first. A card has at most 13 captures here, among them its richest.
        """
        guide = self._guide_of(views)
        return [guide.move_values(read_turn(view)) for view in views]

    def q_values(self, views: Sequence[View] | Games) -> Array:
        """(views, actions) float32: the highest of `move_values` among the moves that each begins.

        It also takes a batch of games. An action that the mask does not allow has -inf.
        """
        games = read_turns(views) if isinstance(views, Games) else self._games_of(views)
        rows, actions, found = self.guide_for(games.rules).action_values(games)
        values = np.full((len(games), len(games.rules.actions)), -np.inf, np.float32)
        np.maximum.at(values, (rows, actions), found)
        return values

    def action_probabilities(self, games: Games) -> Array:
        """(games, actions): the softmax of `q_values`, at the model's temperature."""
        logits = self.q_values(read_turns(games)).astype(np.float64)
        temperature = self.model_for(games.rules).header.network.temperature
        weights = np.exp(logits / (temperature * describe(games.rules).q_unit))
        probabilities: Array = weights / weights.sum(axis=1, keepdims=True)
        return probabilities

    def values(self, games: Games) -> NoReturn:
        raise NoValueHeadError(
            f"{self.name} has no value head. Its critic sees every hand: on determinizations, "
            "call margins_with_hidden_cards(games)."
        )

    def margins_with_hidden_cards(self, games: Games) -> Array:
        """(games, sides): the margins with which its critic expects each deal to end."""
        points = self.guide_for(read_games(games).rules).predicted_scores(games)
        return np.stack([margins(points, side) for side in range(games.rules.sides)], axis=1)

    def _games_of(self, views: Sequence[View]) -> Games:
        rules = self._guide_of(views).rules
        return Games.from_state(rules, np.concatenate([read_turn(view).state for view in views]))

    def _guide_of(self, views: Sequence[View]) -> Guide:
        is_list = isinstance(views, Sequence) and all(isinstance(view, View) for view in views)
        if not is_list or not views or any(view.rules != views[0].rules for view in views):
            raise TablanetteError(
                f"Give a list of one or more views with the same rules, not {shown(views)}."
            )
        return self.guide_for(views[0].rules)

    def __repr__(self) -> str:
        options = "".join(f",{key}={value}" for key, value in self.options.items())
        return f"<{self.name}{options}{f' from {self.model.name}' if self.model else ''}>"
