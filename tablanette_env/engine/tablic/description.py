"""Tablić and Tablanette, as they describe themselves."""

import dataclasses

from ..cards import RANKS, SUITS
from ..description import GameDescription, Kernels
from . import review, sparse, stepping
from .bots import BOT_NAMES
from .cardsets import KIND_NAMES, KINDS
from .history import observe_history
from .layout import ACTION_NAMES, FIELDS, HISTORY_COLUMNS, PREVIEW_COLUMNS
from .lookahead.features import MOVE_FEATURES, STATE_FEATURES
from .lookahead.observation import observe_lookahead
from .state import DEAL_LENGTH, GAME
from .workspace import workspace

TABLIC: GameDescription = GameDescription(
    name="tablic",
    title="Tablić",
    house_rules={
        "last_tabla": "last_capture",
        "must_capture": False,
        "two_of_clubs": 1,
        "leftovers": "last_capturer",
        "target": 101,
    },
    pack=tuple(rank + suit for rank in RANKS for suit in SUITS),
    kinds=KIND_NAMES,
    batch_sizes={2: (6, 6, 6, 6), 3: (6, 6, 4), 4: (6, 6)},
    deal_length=DEAL_LENGTH,
    actions=ACTION_NAMES,
    max_legal_actions=KINDS + 1,  # every kind may be taken, or the capture is done
    fields=FIELDS,
    preview_columns=PREVIEW_COLUMNS,
    history_columns=HISTORY_COLUMNS,
    lookahead_sizes=(MOVE_FEATURES, STATE_FEATURES),
    score_parts=("card_points", "sweep_points", "cards_bonus"),
    highest_score=26 + 26,  # for the cards, and for tablas, which take two cards or more
    forfeit_penalty=100,
    reward_scale=5.0,
    bots=BOT_NAMES,
    record=GAME,
    kernels=Kernels(
        workspace,
        stepping.run,
        stepping.run_alone,
        stepping.first_illegal,
        sparse.list_actions,
        sparse.observe_sparse,
        observe_lookahead,
        observe_history,
        sparse.reveal_hidden_hands,
        review.review_deals,
    ),
)
TABLANETTE: GameDescription = dataclasses.replace(
    TABLIC,
    name="tablanette",
    title="Tablanette",
    house_rules={**TABLIC.house_rules, "last_tabla": "counts", "target": 251},
    batch_sizes={**TABLIC.batch_sizes, 3: (4, 4, 4, 4)},
    preview_columns=tuple(  # a tablanette is worth tens of points
        c._replace(scale=8 * c.scale) if c.name in ("sweep", "reply_bonus", "follow_up") else c
        for c in PREVIEW_COLUMNS
    ),
    highest_score=26 + 368,  # tablanettes cannot exceed the values of the whole pack
    forfeit_penalty=400,
    reward_scale=20.0,
)
