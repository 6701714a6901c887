"""The agent that plays any model, an action at a time."""

import copy
from pathlib import Path
from typing import TYPE_CHECKING

from tablanette_env import Rules
from tablanette_env.game.descriptions import describe
from tablanette_env.system.printing import printable

from ..io.tensor_file import MisfitError
from ..nn.model import Model
from ..nn.model_file import ModelHeader, misfit, require_trust
from .network_policy import WeightsPolicy
from .policy import PolicyAgent
from .table_check import TableCheck

if TYPE_CHECKING:
    from ..nn.networks import Network


class ModelAgent(PolicyAgent):
    """`network` has the model's weights, and is for one that cannot be built by its name."""

    def __init__(self, model: Model, sample: bool, network: "Network | None" = None) -> None:
        header = model.header
        game = describe(header.rules)
        policy = WeightsPolicy(game, header.network, header.options, model.weights, network)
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

    def __repr__(self) -> str:
        return printable(f"<Model {self.name} for {self.rules}, after {self.header.steps:,} steps>")


def model_agent(
    model: Model, sample: bool = False, trust_code: bool = False, network: object = None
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
        return ModelAgent(model, sample, own)
    except MisfitError:
        raise misfit(path, header) from None
