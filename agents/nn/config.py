"""Which network, and how large: the `network` section of a config, and of a model file."""

from typing import Annotated, Self

import pydantic
from pydantic import BeforeValidator, Field

from ..io.own_code import names_code
from ..io.schema import Section, in_lower_case


def _network_kind(value: object) -> object:
    if isinstance(value, str) and names_code(value.strip()):
        return value.strip()
    if in_lower_case(value) not in ("scorer", "mlp"):
        raise ValueError("Input should be scorer, mlp or your own module:Class")
    return in_lower_case(value)


class NetworkConfig(Section):
    kind: Annotated[str, BeforeValidator(_network_kind)] = "scorer"
    width: int = Field(128, ge=1, le=2048)
    layers: int = Field(2, ge=1, le=8)
    action_width: int = Field(64, ge=1, le=2048)  # of the scorer's layers that run per action
    options: dict[str, pydantic.JsonValue] = {}  # the arguments of a user's own network

    @property
    def is_own(self) -> bool:
        return names_code(self.kind)

    @pydantic.model_validator(mode="after")
    def _options_have_a_use(self) -> Self:
        if self.options and not self.is_own:
            raise ValueError(f"options are for a network of your own, not for the {self.kind}.")
        return self
