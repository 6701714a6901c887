"""The agent that plays any model, an action at a time."""

import copy
import functools
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tablanette_env import Games, Rules, TablanetteError
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.system.printing import printable

from ..io.run_files import config_of_run
from ..io.tensor_file import MisfitError
from ..nn.model import Model
from ..nn.model_file import ModelHeader, misfit, model_file, require_trust
from .policy import NoValueHeadError, PolicyAgent
from .recurrent import policy_of
from .table_check import TableCheck
from .whole_moves import WholeMoveAgent

if TYPE_CHECKING:
    from ..nn.networks import Network


class Outputs(NamedTuple):
    """What a model's training made of its network's outputs."""

    has_q_values: bool
    has_value: bool
    points: float | None  # of margin, in one of its units


class ModelAgent(PolicyAgent):
    """`network` has the model's weights, and is for one that cannot be built by its name."""

    def __init__(self, model: Model, sample: bool, network: "Network | None" = None) -> None:
        header = model.header
        game = describe(header.rules)
        policy = policy_of(game, header.network, header.options, model.weights, network)
        super().__init__(policy, header.previews, sample, seed=None)
        self.model = model
        self.name = model.name
        self.table_check = TableCheck()

    @property
    def header(self) -> ModelHeader:
        return self.model.header

    @property
    def weights_sha256(self) -> str:
        return self.model.sha256

    @property
    def rules(self) -> Rules:
        """The rules that it was trained under."""
        return self.header.rules

    @property
    def version(self) -> str:
        """What decides its play, beside its weights and its options."""
        parts = ["1"]
        if self.sample and self.header.network.temperature != 1:
            parts.append(f"temperature {self.header.network.temperature:g}")
        if (own := getattr(self.policy, "version", None)) is not None:
            parts.append(f"class {own}")
        return ", ".join(parts)

    def check_rules(self, rules: Rules) -> None:
        self.table_check(self.name, self.rules, rules)

    @functools.cached_property
    def outputs(self) -> Outputs:
        """A model file does not say how it was trained, but the config of its run does."""
        config = config_of_run(model_file(Path(self.name)))
        method = config.get("method", "ppo")
        env = config.get("env")
        if not isinstance(env, dict) or method not in ("ppo", "clone", "dmc", "policy_iteration"):
            has_logits = self.header.network.temperature == 1  # a Q-network needs another
            return Outputs(not has_logits, has_logits, None)
        game = describe(self.rules)
        if method == "policy_iteration":
            return Outputs(True, False, game.q_unit)
        scale = env.get("reward_scale") or game.reward_scale
        is_margin = env.get("reward", "margin") == "margin" and isinstance(scale, int | float)
        return Outputs(method == "dmc", True, scale if is_margin else None)

    def q_values(self, games: Games) -> Array:
        """(games, actions) float32: Q-values less the best one's, and -inf for illegal actions."""
        if not self.outputs.has_q_values:
            raise TablanetteError(
                f"{self.name} learned logits, and not Q-values. Call action_probabilities."
            )
        per_logit = (self.outputs.points or 1.0) * self.header.network.temperature
        return (per_logit * self._logits_behind_best(games)).astype(np.float32)

    def values(self, games: Games) -> Array:
        """(games,): the return that its value head expects from here on, for the seats to move."""
        if not self.outputs.has_value:
            raise NoValueHeadError(f"{self.name} has no value head that its training fitted.")
        return (self.outputs.points or 1.0) * super().values(games)

    def margins_with_hidden_cards(self, games: Games) -> Array:
        """(games, sides): the margins with which its critic expects each deal to end."""
        return self._with_critic.margins_with_hidden_cards(games)

    @functools.cached_property
    def _with_critic(self) -> WholeMoveAgent:
        if not (self.model.can_search and self.model.has_critic):
            raise TablanetteError(
                f"{self.name} holds no critic. Policy iteration keeps one with the champion's "
                "network, in Tablić and Tablanette."
            )
        agent = WholeMoveAgent(self.model.for_search())
        agent.table_check = self.table_check
        return agent

    def __repr__(self) -> str:
        return printable(f"<Model {self.name} for {self.rules}, after {self.header.steps:,} steps>")


def model_agent(
    model: Model, sample: bool | None = None, trust_code: bool = False, network: object = None
) -> ModelAgent:
    """`network` is an instance of the user's class. A copy of it is given the weights."""
    path = Path(model.name)
    header = model.header
    if network is None:
        require_trust(path, header, trust_code)

    own = None
    if header.network.is_own or network is not None:
        from ..nn.building import stored_network

        own = stored_network(path, header, model.weights, copy.deepcopy(network))
        model = Model(model.name, header.model_copy(update={"network": own.config}), model.weights)
    try:
        return ModelAgent(model, header.sample if sample is None else sample, own)
    except MisfitError:
        raise misfit(path, header) from None
