"""Scratch memory for kernels, which cannot allocate. Nothing in it affects a result."""

from typing import Any, TypeAlias

import numpy as np

from ...jit.arrays import aligned_zeros, per_thread
from ...jit.sharing import SHARE
from ..seats import MAX_SEATS
from .cardsets import KINDS, PACK_SIZE
from .groups import MOST_GROUPS
from .layout import batch_of_observations
from .state import LARGEST_HAND

Work: TypeAlias = Any  # one WORKSPACE record
Scratch: TypeAlias = Any

CAPTURES_WEIGHED = 1024  # the most captures of one card that a bot compares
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

# One of a share of games. `actions` is a bit set, and its moves in "moves" end at `listed`.
TURN = np.dtype(
    [("game", np.uint64), *((name, np.int64) for name in ("seat", "bot", "actions", "listed"))]
)

# For the chances of what the other seats hold. A `Scratch` is any record with these fields.
HAND_CHANCES = [
    ("holds", np.float64, (MAX_SEATS, KINDS)),  # the chance of a kind, by seat after the mover
    ("extras", np.float64, (MAX_SEATS, KINDS)),  # the expected copies beyond the first
    ("terms", np.float64, (KINDS, 5)),
    ("products", np.float64, (KINDS + 1, LARGEST_HAND + 1)),
    ("rest", np.float64, (LARGEST_HAND + 1,)),
]

WORKSPACE = np.dtype(
    [
        ("memo", REPLIES, (MEMO_SIZE,)),
        ("groups", np.int64, (MOST_GROUPS,)),
        ("kinds_from", np.int64, (MOST_GROUPS,)),  # a filter for the kinds in groups[i:]
        ("chosen", np.int64, (PACK_SIZE,)),  # a stack of indices into `groups`
        ("steps", np.int64),  # spent by the current search for the richest capture
        ("captures", np.int64, (CAPTURES_WEIGHED + 1,)),
        ("slots", np.int64, (4 * CAPTURES_WEIGHED,)),  # a hash set, all zero between uses
        ("replies", np.int32, (KINDS + 1,)),
        (
            "moves",
            [("row", np.int64), ("kind", np.int64), ("taken", np.int64)],
            (SHARE * (KINDS + 1),),
        ),
        ("turns", TURN, (SHARE,)),
        *HAND_CHANCES,
        ("observations", batch_of_observations(SHARE)),
        ("deck", np.uint8, (PACK_SIZE,)),
    ],
    align=True,
)


workspace = per_thread(lambda: aligned_zeros(1, WORKSPACE))  # this thread's (1,) WORKSPACE
