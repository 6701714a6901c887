"""The layout of actions and observations, declared once. Spaces and the docs follow from it.

It belongs to version 0 of the environments: a change here is a new version beside the old.
"""

from typing import NamedTuple

import numpy as np

from .cardsets import HIGHEST_VALUE, KINDS, PACK_SIZE
from .state import DEAL_LENGTH, MAX_SEATS, MAX_SIDES

# The actions. Each of the first three is followed by one action per kind.
TRAIL, CAPTURE, TAKE, DONE = 0, KINDS, 2 * KINDS, 3 * KINDS
ACTIONS = DONE + 1

BYTE_LIMIT = 255
TOTALS_LIMIT = 4.0


class Field(NamedTuple):
    name: str
    length: int
    dtype: type
    high: float
    meaning: str


FIELDS = (
    Field("hand", KINDS, np.uint8, 4, "Own cards, by kind, less the card being played"),
    Field("table", KINDS, np.uint8, 4, "Table cards, by kind, less those being taken"),
    Field("seen", KINDS, np.uint8, 4, "Cards in any pile, by kind"),
    Field("playing", KINDS, np.uint8, 1, "The kind whose capture is being built"),
    Field("taking", KINDS, np.uint8, 4, "The cards that it has taken so far, by kind"),
    Field("open_sums", HIGHEST_VALUE, np.uint8, 1, "The sums that its unfinished group can have"),
    Field("piles", MAX_SIDES, np.uint8, PACK_SIZE, "Cards in the pile, by side"),
    Field("points", MAX_SIDES, np.uint8, 23, "Card points, by side"),
    Field("sweeps", MAX_SIDES, np.int16, 400, "Points from sweeps, by side"),
    Field("last_capturer", MAX_SIDES, np.uint8, 1, "The side that captured last"),
    Field("sweep_at_stake", 1, np.uint8, 1, "That capture is a sweep, void unless another follows"),
    Field("buried_jacks", 1, np.uint8, 4, "Buried jacks that the dealer is yet to play"),
    Field("hand_sizes", MAX_SEATS, np.uint8, 6, "Cards in the hand, by seat"),
    Field("stock", 1, np.uint8, DEAL_LENGTH, "Cards in the stock"),
    Field("seat", MAX_SEATS, np.uint8, 1, "Own place in this deal's order, the leader first"),
    Field("totals", MAX_SIDES, np.float32, TOTALS_LIMIT, "Match total / target, by side"),
)

OBSERVATION = np.dtype([(field.name, field.dtype, (field.length,)) for field in FIELDS], align=True)


class Column(NamedTuple):
    name: str
    length: int
    per_unit: int  # the stored byte is the quantity times this, rounded, and at most BYTE_LIMIT
    meaning: str


PREVIEW_COLUMNS = (
    Column("kind", 1, 1, "1 + the kind played; 0 in the row of a masked action"),
    Column("table", KINDS, 1, "The table afterwards, by kind"),
    Column("points", 1, 1, "Card points that go to the pile"),
    Column("cards", 1, 1, "Cards that go to the pile"),
    Column("sweep", 1, 1, "The sweep's bonus; 0 without one"),
    Column("points_left", 1, 1, "Card points left on the table"),
    Column("reply_gain", 1, 20, "Expected gain of the next seat's best reply, less its bonus"),
    Column("reply_bonus", 1, 4, "Expected sweep bonus of that reply"),
    Column("capture_risk", 1, BYTE_LIMIT, "Chance that the next seat can capture"),
    Column("sweep_risk", 1, BYTE_LIMIT, "Chance that the next seat can sweep for a bonus"),
    Column("follow_up", 1, 5, "The best gain that the rest of the hand has on that table"),
)

PREVIEW = np.dtype(
    [(c.name, np.uint8, (c.length,) if c.length > 1 else ()) for c in PREVIEW_COLUMNS]
)
PREVIEWS_SHAPE = (ACTIONS, PREVIEW.itemsize)
