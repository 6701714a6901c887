"""Any torch network as a module from the environment's observations and masks to logits."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from tablanette_env import Rules, TablanetteError
from tablanette_env.game.descriptions import GameDescription, describe
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import ObservationOptions

from .batch import MASKED, Batch
from .config import NetworkConfig
from .networks import Network
from .own import OwnNetwork, RowNetwork


class Dense(nn.Module):
    """`module` is one of our networks, or has either contract of `OwnNetwork`. It is not copied."""

    def __init__(self, module: nn.Module, options: ObservationOptions, game: GameDescription):
        super().__init__()
        if isinstance(module, RowNetwork):
            module = OwnNetwork(module, NetworkConfig(), options, game).to(device_of(module))
        if isinstance(module, Network):
            if options.flat:
                raise TablanetteError("This network reads the dict of observations. Drop flat.")
            options = module.options
        self.module = module
        self.options = options

    def forward(self, observations: Any, masks: Tensor) -> Tensor:
        """The observations are a dict of tensors, or one flat tensor, of any type."""
        module = self.module
        temperature = 1.0
        if isinstance(module, OwnNetwork) and not isinstance(module.own, RowNetwork):
            temperature = module.config.temperature
            module = module.own
        if isinstance(module, Network):
            batch = Batch.from_observations(module.game, observations, masks)
            return batch.by_action(module(batch)[0], MASKED)
        output = module(_each(observations, Tensor.float), masks)
        return (output[0] if isinstance(output, tuple | list) else output) / temperature


class ArrayPolicy:
    """A module that itself goes from arrays to logits, in evaluation mode."""

    def __init__(self, module: nn.Module) -> None:
        self._module = module
        self.__name__ = type(module).__name__

    @property
    def version(self) -> Any:
        return getattr(self._module, "version", None)

    @torch.no_grad()
    def __call__(self, observations: Any, masks: Array) -> Tensor:
        with evaluating(self._module):
            return self._module(observations, masks)


class DensePolicy(ArrayPolicy):
    """`Dense` on arrays, wherever the module is now, and in evaluation mode."""

    def __init__(self, module: nn.Module, options: ObservationOptions, game: GameDescription):
        super().__init__(module)
        self.dense = Dense(module, options, game)

    def check_rules(self, rules: Rules) -> None:
        own = self.dense.module.game if isinstance(self.dense.module, Network) else None
        if own is not None and (
            own.actions != rules.actions or not set(own.fields) <= set(describe(rules).fields)
        ):
            raise TablanetteError(
                f"{self.__name__} was set up for {own.title}, and cannot play {rules}. Give "
                "from_policy the rules that it was made for."
            )

    @torch.no_grad()
    def __call__(self, observations: Any, masks: Array) -> Tensor:
        device = device_of(self._module)
        tensors = _each(observations, lambda values: torch.tensor(values, device=device))
        with evaluating(self.dense.to(device)):
            return self.dense(tensors, torch.tensor(masks, device=device))


def device_of(module: nn.Module) -> torch.device:
    return next((each.device for each in module.parameters()), torch.device("cpu"))


@contextlib.contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Each of its parts gets its own mode back."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, mode in modes:
            part.training = mode


def _each(observations: Any, change: Any) -> Any:
    if isinstance(observations, dict):
        return {key: change(values) for key, values in observations.items()}
    return change(observations)
