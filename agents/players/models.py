"""The agent that plays from a model file."""

import copy
from pathlib import Path

from tablanette_env import Rules
from tablanette_env.game.descriptions import describe
from tablanette_env.system.printing import printable

from ..io.tensor_file import MisfitError, digest
from ..nn.model_file import ModelHeader, misfit, read_model, require_trust
from .network_policy import WeightsPolicy
from .policy import Policy, PolicyAgent
from .table_check import TableCheck


class Model(PolicyAgent):
    def __init__(
        self,
        name: str,
        header: ModelHeader,
        policy: Policy,
        weights_sha256: str,
        sample: bool,
    ) -> None:
        super().__init__(policy, header.previews, sample, seed=None)
        self.name = name
        self.header = header
        self.weights_sha256 = weights_sha256
        self._check = TableCheck()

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
        self._check(self.name, self.rules, rules)

    def __repr__(self) -> str:
        return printable(f"<Model {self.name} for {self.rules}, after {self.header.steps:,} steps>")


def load_model(
    path: Path, sample: bool = False, trust_code: bool = False, network: object = None
) -> Model:
    """`network` is an instance of the user's class. A copy of it is given the weights."""
    header, weights = read_model(path)
    if network is None:
        require_trust(path, header, trust_code)

    own = None
    if header.network.is_own or network is not None:
        from ..nn.building import stored_network

        own = stored_network(path, header, weights, copy.deepcopy(network))
        header.network = own.config
    try:
        policy = WeightsPolicy(describe(header.rules), header.network, header.options, weights, own)
    except MisfitError:
        raise misfit(path, header) from None
    return Model(str(path), header, policy, digest(weights), sample)
