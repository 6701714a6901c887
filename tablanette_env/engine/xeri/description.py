"""Xeri, as it describes itself."""

from collections.abc import Sequence
from typing import Any

from ..cards import RANKS, SUITS
from ..cardsets import KIND_NAMES, KINDS
from ..description import GameDescription, Kernels, RolloutWeights, SearchTuning
from ..replies import memo_of
from ..workspace import workspace_for
from .env import ACTION_NAMES, FIELDS, PREVIEW_COLUMNS
from .state import DEAL_LENGTH, GAME, HAND_SIZE

_MEMO = memo_of(KINDS, 1024)  # Piles seldom come again, and their replies are quick to work out.


def _objection(game: Any, card: str, captured: Sequence[str], table: Sequence[str]) -> str:
    if card[:-1] in ("J", table[-1][:-1]):
        return f"{card} has to take the whole pile ({' '.join(table)})"
    return f"only a jack, or a card of the rank of the top card, {table[-1]}, takes the pile"


XERI: GameDescription = GameDescription(
    name="xeri",
    title="Xeri",
    path=f"{__name__}:XERI",
    house_rules={"leftovers": "last_capturer", "target": 151},
    fixed_rules={
        "last_tabla": "counts",
        "must_capture": True,
        "two_of_clubs": 1,
        "show_bottom": False,
        "batch": None,
    },
    pack=tuple(rank + suit for rank in RANKS for suit in SUITS),
    kinds=KIND_NAMES,
    values=dict.fromkeys(RANKS, ()),
    batch_sizes={2: (6, 6, 6, 6), 4: (6, 6)},
    deal_length=DEAL_LENGTH,
    history_length=DEAL_LENGTH,
    actions=ACTION_NAMES,
    max_legal_actions=HAND_SIZE,
    fields=FIELDS,
    preview_columns=PREVIEW_COLUMNS,
    highest_score=25 + 280,  # for the cards, and for a xeri with every pair of the pack
    forfeit_penalty=400,
    reward_scale=15.0,
    record=GAME,
    own_rules={},
    kernels=Kernels.using(workspace_for(GAME, KINDS, FIELDS, PREVIEW_COLUMNS, _MEMO)),
    objection=_objection,
    redeal="its fourth card, the top of the pile, is a jack or has the rank of the third",
    has_pile=True,
    search=SearchTuning(RolloutWeights(spent=1.0, jack=0.5), exploration_unit=10.0),
)
DESCRIPTIONS = (XERI,)
