"""Which network, and how large: the `network` section of a config, and of a model file."""

import itertools
from typing import Annotated, Literal, Self

import pydantic
from pydantic import BeforeValidator, Field

from tablanette_env.game.descriptions import GameDescription

from ..io.own_code import names_code
from ..io.schema import AnyCase, Real, Section, Whole, in_lower_case

BELIEF_LAYERS = ("clue", "clue_deep", "clue_out")  # as model files name them
VALUE_LAYERS = ("value", "value_deep", "value_out")
OPTIMIZERS = ("adam", "soap")
REMEMBERS_MATCH = "remembers_match"  # a weight of recurrent networks alone, which is 0 or 1
NEEDS_MEMORY = (
    "A recurrent network needs its memory, which an observation alone does not give. Play it as an "
    "agent, and train it by PPO, by DMC, or with the collector of agents.Algorithm."
)
_COLDEST = 1e-3  # stands for a temperature of 0

OptimizerName = Annotated[Literal["adam", "soap"], AnyCase]
Width = Annotated[Whole, Field(ge=64, le=1024, multiple_of=64)]


class Widths(Section):
    """Of the champion's hidden layers."""

    state: Width = 128
    move: Width = 192
    deep: Width = 64
    belief: Width = 128
    value: Width = 192

    def has_room_for(self, other: "Widths") -> bool:
        return all(getattr(self, name) >= getattr(other, name) for name in Widths.model_fields)


class RecurrentOptions(Section):
    memory: Annotated[Whole, Field(ge=1, le=2048)] = 64  # the size of the hidden state


def champion_shapes(widths: Widths) -> dict[str, tuple[int, int]]:
    """Each layer's inputs and outputs, by its name in model files, where a Q-value is a rating."""
    chains = {
        ("state", "context"): (192, widths.state, widths.move),
        ("move", "joint", "deep", "rating"): (128, widths.move, widths.deep, widths.deep, 1),
        BELIEF_LAYERS: (192, widths.belief, 64, 30),  # two log-weights for each kind
        VALUE_LAYERS: (192, widths.value, 64, 3),  # a score for each side
    }
    return {
        name: shape
        for names, sizes in chains.items()
        for name, shape in zip(names, itertools.pairwise(sizes), strict=True)
    }


def history_rows(game: GameDescription) -> int:
    """Those that the scorer and the MLP read. A short game never fills the rest."""
    return min(game.deal_length, game.history_length) if game.made_from else game.history_length


def _network_kind(value: object) -> object:
    if isinstance(value, str) and names_code(value.strip()):
        return value.strip()
    if in_lower_case(value) not in ("scorer", "recurrent", "mlp", "champion"):
        raise ValueError(
            "Input should be scorer, recurrent, mlp, champion or your own module:Class"
        )
    return in_lower_case(value)


class NetworkConfig(Section):
    kind: Annotated[str, BeforeValidator(_network_kind)] = "scorer"
    width: int = Field(128, ge=1, le=2048)
    layers: int = Field(2, ge=1, le=8)
    action_width: int = Field(64, ge=1, le=2048)  # of the scorer's layers that run per action
    options: dict[str, pydantic.JsonValue] = {}  # a user's network's arguments, or a built-in's
    temperature: Real = Field(1.0, gt=0, le=100)  # its scores, divided by this, are logits

    @property
    def is_own(self) -> bool:
        return names_code(self.kind)

    @property
    def widths(self) -> Widths:
        """Of the champion's network."""
        return Widths.model_validate(self.options)

    def for_q_values(self, temperature: float) -> Self:
        """Its scores are Q-values that were sampled at `temperature`. One that was set stays."""
        if self.temperature != 1:
            return self
        return self.model_copy(update={"temperature": max(float(temperature), _COLDEST)})

    @pydantic.model_validator(mode="after")
    def _options_have_a_use(self) -> Self:
        if self.kind == "champion":
            try:
                Widths.model_validate(self.options)
            except pydantic.ValidationError:
                raise ValueError(
                    "the champion's options are state, move, deep, belief and value, each a "
                    "multiple of 64 up to 1,024."
                ) from None
        elif self.kind == "recurrent":
            try:
                RecurrentOptions.model_validate(self.options)
            except pydantic.ValidationError:
                raise ValueError(
                    "the recurrent network's one option is memory, a size from 1 to 2,048."
                ) from None
        elif self.options and not self.is_own:
            raise ValueError(f"options are for a network of your own, not for the {self.kind}.")
        return self
