"""Scopa and Scopone, as they describe themselves."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from ..description import GameDescription, Kernels, RolloutWeights, SearchTuning
from ..replies import memo_of
from ..workspace import workspace_for
from .cardsets import KIND_NAMES, RANKS
from .env import ACTION_NAMES, FIELDS, PREVIEW_COLUMNS
from .scoring import card_point_parts
from .state import GAME, PACK_SIZE

_VALUES = {rank: (value,) for value, rank in enumerate(RANKS, 1)}
_MEMO = memo_of(PACK_SIZE, 1 << 15)


def _objection(game: Any, card: str, captured: Sequence[str], table: Sequence[str]) -> str:
    if equals := [other for other in table if other[:-1] == card[:-1]]:
        return f"{card} has to take one card of its own value: {' or '.join(equals)}"
    (value,) = _VALUES[card[:-1]]
    if not captured:
        return f"{card} has to capture, as some table cards sum to {value}"
    return f"a capture is one group that sums to {value}, and those cards are not"


SCOPA: GameDescription = GameDescription(
    name="scopa",
    title="Scopa",
    path=f"{__name__}:SCOPA",
    house_rules={"leftovers": "last_capturer", "target": 11},
    fixed_rules={
        "last_tabla": "last_card",
        "must_capture": True,
        "two_of_clubs": 0,
        "show_bottom": False,
        "batch": None,
    },
    pack=KIND_NAMES,
    kinds=KIND_NAMES,
    values=_VALUES,
    batch_sizes={2: (3,) * 6, 3: (3,) * 4, 4: (3,) * 3},
    deal_length=PACK_SIZE - 4,
    history_length=PACK_SIZE,
    actions=ACTION_NAMES,
    max_legal_actions=12,  # the table's cards of the nine lower values
    fields=FIELDS,
    preview_columns=PREVIEW_COLUMNS,
    highest_score=4 + 20,  # a scopa takes two cards or more
    forfeit_penalty=50,
    reward_scale=2.5,
    record=GAME,
    own_rules={"opening_size": 4},
    kernels=Kernels.using(workspace_for(GAME, PACK_SIZE, FIELDS, PREVIEW_COLUMNS, _MEMO)),
    objection=_objection,
    redeal="three or four of its first four cards, the opening table, are kings",
    most_repeats=3,  # A card takes its equal, so only the opening cards can share a rank.
    card_point_parts=card_point_parts,
    search=SearchTuning(
        RolloutWeights(reply=1.2, follow_up=0.6, temperature=0.15),
        exploration_unit=1.5,
        prior_samples=40,
    ),
)
SCOPONE: GameDescription = dataclasses.replace(
    SCOPA,
    name="scopone",
    title="Scopone",
    path=f"{__name__}:SCOPONE",
    house_rules={**SCOPA.house_rules, "batch": 9},
    fixed_rules={name: value for name, value in SCOPA.fixed_rules.items() if name != "batch"},
    batch_sizes={4: (9,)},
    search=SearchTuning(RolloutWeights(reply=1.2, temperature=0.15), exploration_unit=2.0),
)
SCOPONE_OF_TEN: GameDescription = dataclasses.replace(
    SCOPONE,
    path=f"{__name__}:SCOPONE_OF_TEN",
    house_rules={**SCOPONE.house_rules, "batch": 10},
    batch_sizes={4: (10,)},
    deal_length=PACK_SIZE,
    own_rules={"opening_size": 0},
)
DESCRIPTIONS = SCOPA, SCOPONE, SCOPONE_OF_TEN
