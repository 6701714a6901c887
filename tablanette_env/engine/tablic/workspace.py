"""The scratch memory that this family's kernels need beside the shared."""

from typing import Any, TypeAlias

import numpy as np

from ..cardsets import KINDS, PACK_SIZE
from ..seats import MAX_SEATS
from ..workspace import workspace_for
from .groups import MOST_GROUPS
from .layout import ACTIONS, FIELDS, FIELDS_WITH_BOTTOM, PREVIEW_COLUMNS
from .state import GAME, LARGEST_HAND

Scratch: TypeAlias = Any
MEMO_SIZE = 1 << 17

# What each kind of card can do with one table. It fills a cache line.
REPLIES = np.dtype(
    [
        ("key", np.int64),  # the table and the rules
        ("ranking", np.int64),  # 1 + each kind that can capture, in four bits, the best one lowest
        ("sweepers", np.int64),  # a filter for the kinds that sweep for a bonus
        ("table_worth", np.int64),
        ("gains", np.uint16, (KINDS + 1,)),  # of each kind's richest capture, with its bonus
    ]
)

# For the chances of what the other seats hold. A `Scratch` is any record with these fields.
HAND_CHANCES = [
    ("holds", np.float64, (MAX_SEATS, KINDS)),  # the chance of a kind, by seat after the mover
    ("extras", np.float64, (MAX_SEATS, KINDS)),  # the expected copies beyond the first
    ("terms", np.float64, (KINDS, 5)),
    ("products", np.float64, (KINDS + 1, LARGEST_HAND + 1)),
    ("rest", np.float64, (LARGEST_HAND + 1,)),
]

_OWN = [
    ("memo", REPLIES, (MEMO_SIZE,)),
    ("groups", np.int64, (MOST_GROUPS,)),
    ("kinds_from", np.int64, (MOST_GROUPS,)),  # a filter for the kinds in groups[i:]
    ("chosen", np.int64, (PACK_SIZE,)),  # a stack of indices into `groups`
    ("steps", np.int64),  # spent by the current search for the richest capture
    ("latest_key", np.int64),  # of the table whose replies were worked out last
    ("latest_captures", np.int64, (KINDS,)),
    ("taken_by", np.int64, (KINDS,)),  # each kind's reply, while the lookahead follows them
    ("replies", np.int32, (KINDS + 1,)),
    *HAND_CHANCES,
]
workspace = workspace_for(GAME, ACTIONS, FIELDS, PREVIEW_COLUMNS, _OWN)
workspace_with_bottom = workspace_for(GAME, ACTIONS, FIELDS_WITH_BOTTOM, PREVIEW_COLUMNS, _OWN)
