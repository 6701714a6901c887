"""Tablić and Tablanette, as they describe themselves."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

from ..cards import RANKS, SUITS, only
from ..cardsets import ALL_CARDS, KIND_NAMES, KINDS, card_number
from ..description import GameDescription, Kernels, RolloutWeights, SearchTuning
from ..layout import with_larger_sweeps
from . import bots, observation  # noqa: F401  (they implement the shared engine's functions)
from .layout import ACTION_NAMES, FIELDS, FIELDS_WITH_BOTTOM, PREVIEW_COLUMNS
from .lookahead import observation as lookahead  # noqa: F401
from .lookahead.features import MOVE_FEATURES, STATE_FEATURES
from .state import DEAL_LENGTH, GAME, OPENING_SIZE
from .values import VALUES
from .workspace import workspace, workspace_with_bottom

_VALUES: dict[str, tuple[int, ...]] = {r: (int(VALUES[n]),) for n, r in enumerate(RANKS)}
_VALUES["A"] = 1, 11
_PACK = tuple(rank + suit for rank in RANKS for suit in SUITS)
_HOUSE_RULES = {
    "last_tabla": "last_capture",
    "must_capture": False,
    "two_of_clubs": 1,
    "leftovers": "last_capturer",
    "target": 101,
    "show_bottom": False,
}
_FULL_DEAL = {"pack": _PACK, "opening": OPENING_SIZE, "batch": None, "batches": None}


def _objection(game: Any, card: str, captured: Sequence[str], table: Sequence[str]) -> str:
    if not captured:
        return f"under must_capture, {card} has to capture, or another card must be played"
    if game["is_tablanette"] and card[:-1] == "J":
        return f"a jack takes the whole table ({' '.join(table)}) or nothing"
    if game["is_tablanette"] and any(other[:-1] == "J" for other in captured):
        return "only a jack can take a jack"
    value = " or ".join(map(str, _VALUES[card[:-1]]))
    return f"those cards do not divide into groups that each sum to {value}"


TABLIC: GameDescription = GameDescription(
    name="tablic",
    title="Tablić",
    path=f"{__name__}:TABLIC",
    house_rules=_HOUSE_RULES | _FULL_DEAL,
    fixed_rules={},
    pack=_PACK,
    kinds=KIND_NAMES,
    values=_VALUES,
    batch_sizes={2: (6, 6, 6, 6), 3: (6, 6, 4), 4: (6, 6)},
    deal_length=DEAL_LENGTH,
    history_length=DEAL_LENGTH,
    actions=ACTION_NAMES,
    max_legal_actions=KINDS + 1,  # every kind may be taken, or the capture is done
    fields=FIELDS,
    preview_columns=PREVIEW_COLUMNS,
    highest_score=26 + 26,  # for the cards, and for tablas, which take two cards or more
    forfeit_penalty=100,
    reward_scale=5.0,
    record=GAME,
    own_rules={"pack": ALL_CARDS, "opening_size": OPENING_SIZE, "deal_length": DEAL_LENGTH},
    kernels=Kernels.using(workspace),
    objection=_objection,
    has_belief=True,
    search=SearchTuning(RolloutWeights(follow_up=0.4, temperature=0.4)),
    lookahead_sizes=(MOVE_FEATURES, STATE_FEATURES),
)
TABLANETTE: GameDescription = dataclasses.replace(
    TABLIC,
    name="tablanette",
    title="Tablanette",
    path=f"{__name__}:TABLANETTE",
    house_rules={**_HOUSE_RULES, "last_tabla": "counts", "target": 251},
    fixed_rules={"opening": OPENING_SIZE, "batch": None},
    values=_VALUES | {"J": ()},
    batch_sizes={**TABLIC.batch_sizes, 3: (4, 4, 4, 4)},
    preview_columns=with_larger_sweeps(PREVIEW_COLUMNS, 8),
    highest_score=26 + 368,  # tablanettes cannot exceed the values of the whole pack
    forfeit_penalty=400,
    reward_scale=20.0,
    search=SearchTuning(RolloutWeights(follow_up=0.07, spent=0.6, jack=4.0), exploration_unit=20.0),
    own_rules={**TABLIC.own_rules, "is_tablanette": True},
)

_KERNELS_WITH_BOTTOM = Kernels.using(workspace_with_bottom)
TABLIC_WITH_BOTTOM, TABLANETTE_WITH_BOTTOM = (
    dataclasses.replace(
        game,
        path=f"{game.path}_WITH_BOTTOM",
        house_rules={**game.house_rules, "show_bottom": True},
        fields=FIELDS_WITH_BOTTOM,
        own_rules={**game.own_rules, "show_bottom": True},
        kernels=_KERNELS_WITH_BOTTOM,
    )
    for game in (TABLIC, TABLANETTE)
)
DESCRIPTIONS = TABLIC, TABLANETTE, TABLIC_WITH_BOTTOM, TABLANETTE_WITH_BOTTOM


@functools.cache
def shortened(
    game: GameDescription, pack: tuple[str, ...], opening: int, batches: tuple[int, ...]
) -> GameDescription:
    """The game for two, with this pack, this many opening cards and batches of these sizes."""
    length = 2 * sum(batches)
    undealt = len(pack) - opening - length
    cards = sum(only(card_number(name[:-1], name[-1])) for name in pack)
    own = {"pack": cards, "opening_size": opening, "deal_length": length, "undealt": undealt}
    return dataclasses.replace(
        game,
        path=f"{__name__}:shortened",
        made_from=(game, pack, opening, batches),
        pack=pack,
        batch_sizes={2: batches},
        deal_length=length,
        undealt=undealt,
        own_rules={**game.own_rules, **own},
    )
