"""Which network, and how large: the `network` section of a config, and of a model file."""

import itertools
from typing import Annotated, Literal, Self

import pydantic
from pydantic import BeforeValidator, Field

from ..io.own_code import names_code
from ..io.schema import AnyCase, Real, Section, Whole, in_lower_case

# The champion's layers, as model files name them. There a Q-value is a rating.
POLICY_LAYERS = ("state", "context", "move", "joint", "deep", "rating")
BELIEF_LAYERS = ("clue", "clue_deep", "clue_out")
VALUE_LAYERS = ("value", "value_deep", "value_out")
ENDING = "ending_"  # before the name of a policy layer, for the last batch's own
IS_LAST_BATCH = 146  # the feature of the lookahead's "position" that is 1 once the stock is empty
OPTIMIZERS = ("adam", "soap")

OptimizerName = Annotated[Literal["adam", "soap"], AnyCase]
Width = Annotated[Whole, Field(ge=64, le=1024, multiple_of=64)]


class Widths(Section):
    """Of the champion's hidden layers."""

    state: Width = 128
    move: Width = 192
    deep: Width = 64
    belief: Width = 128
    value: Width = 192
    # The last batch has a Q-network of its own, this many times as wide. With 0 it has none.
    ending: Annotated[Whole, Field(ge=0, le=4)] = 0

    def has_room_for(self, other: "Widths") -> bool:
        return all(width >= getattr(other, name) for name, width in self)


def champion_shapes(widths: Widths) -> dict[str, tuple[int, int]]:
    """Each layer's inputs and outputs, by its name."""
    shapes = _q_network(widths.state, widths.move, widths.deep)
    shapes |= _chain(BELIEF_LAYERS, 192, widths.belief, 64, 30)  # two log-weights for each kind
    shapes |= _chain(VALUE_LAYERS, 192, widths.value, 64, 3)  # a score for each side
    if scale := widths.ending:
        ending = _q_network(scale * widths.state, scale * widths.move, scale * widths.deep)
        shapes |= {ENDING + name: shape for name, shape in ending.items()}
    return shapes


def _q_network(state: int, move: int, deep: int) -> dict[str, tuple[int, int]]:
    context = _chain(POLICY_LAYERS[:2], 192, state, move)
    return context | _chain(POLICY_LAYERS[2:], 128, move, deep, deep, 1)


def _chain(names: tuple[str, ...], *sizes: int) -> dict[str, tuple[int, int]]:
    return dict(zip(names, itertools.pairwise(sizes), strict=True))


def _network_kind(value: object) -> object:
    if isinstance(value, str) and names_code(value.strip()):
        return value.strip()
    if in_lower_case(value) not in ("scorer", "mlp", "champion"):
        raise ValueError("Input should be scorer, mlp, champion or your own module:Class")
    return in_lower_case(value)


class NetworkConfig(Section):
    kind: Annotated[str, BeforeValidator(_network_kind)] = "scorer"
    width: int = Field(128, ge=1, le=2048)
    layers: int = Field(2, ge=1, le=8)
    action_width: int = Field(64, ge=1, le=2048)  # of the scorer's layers that run per action
    options: dict[str, pydantic.JsonValue] = {}  # a user's network's arguments, or `Widths`
    temperature: Real = Field(1.0, gt=0, le=100)  # its scores, divided by this, are logits

    @property
    def is_own(self) -> bool:
        return names_code(self.kind)

    @property
    def widths(self) -> Widths:
        """Of the champion's network."""
        return Widths.model_validate(self.options)

    @pydantic.model_validator(mode="after")
    def _options_have_a_use(self) -> Self:
        if self.kind == "champion":
            try:
                Widths.model_validate(self.options)
            except pydantic.ValidationError:
                raise ValueError(
                    "the champion's options are state, move, deep, belief and value, each a "
                    "multiple of 64 up to 1,024, and ending, from 0 to 4."
                ) from None
        elif self.options and not self.is_own:
            raise ValueError(f"options are for a network of your own, not for the {self.kind}.")
        return self
