"""What a model's file tells a search that is guided by that model."""

from typing import Annotated

import pydantic
from pydantic import Field

from ..io.schema import Section
from .compiled.positions import TERMS, TYPES

# A type's prior probability, and then the weight of each term in its logits
OpponentType = Annotated[tuple[float, ...], Field(min_length=1 + TERMS, max_length=1 + TERMS)]
OpponentTypes = Annotated[dict[str, OpponentType], Field(min_length=TYPES, max_length=TYPES)]


class DealScores(Section):
    """How a deal's scores fall in self-play. Match play needs them."""

    mean: float = Field(gt=0)  # of a side's points
    spread: float = Field(gt=0)  # of one side's lead over another


class SearchSettings(Section):
    """With None for the scores or the types, the search takes its usual ones."""

    scores: DealScores | None = None
    opponent_types: OpponentTypes | None = None
    critic_within_batches: bool = True  # if not, it has values only for a batch's end
    # The most legal moves that the Q-network may value for each unit of work, or None for any
    valued_per_work: pydantic.PositiveInt | None = 5
    # For a shipped champion in a game with no critic: whether its network weighs the hidden hands
    # and plays the rollouts, as a user's always does. If not, those of `search` serve.
    own_play: bool = False
