"""The layout of actions and observations, declared once. Spaces and the docs follow from it.

It belongs to version 0 of the environments: a change here is a new version beside the old.
"""

import functools
from typing import Any, cast

import numpy as np

from ..description import Column, Field
from ..seats import MAX_SEATS, MAX_SIDES
from .cardsets import HIGHEST_VALUE, KIND_NAMES, KINDS, PACK_SIZE
from .state import DEAL_LENGTH

# The actions. Each of the first three is followed by one action per kind.
TRAIL, CAPTURE, TAKE, DONE = 0, KINDS, 2 * KINDS, 3 * KINDS
ACTIONS = DONE + 1
ACTION_NAMES = (
    *(f"{verb} {kind}" for verb in ("trail", "capture with", "take") for kind in KIND_NAMES),
    "done",
)

BYTE_LIMIT = 255
TOTALS_LIMIT = 4.0


FIELDS = (
    Field("hand", KINDS, np.uint8, 4, "Own cards, by kind, less the card being played"),
    Field("table", KINDS, np.uint8, 4, "Table cards, by kind, less those being taken"),
    Field("seen", KINDS, np.uint8, 4, "Cards in any pile, by kind", 4),
    Field("playing", KINDS, np.uint8, 1, "The kind whose capture is being built"),
    Field("taking", KINDS, np.uint8, 4, "The cards that it has taken so far, by kind"),
    Field("open_sums", HIGHEST_VALUE, np.uint8, 1, "The sums that its unfinished group can have"),
    Field("piles", MAX_SIDES, np.uint8, PACK_SIZE, "Cards in the pile, by side", 26),
    Field("points", MAX_SIDES, np.uint8, 23, "Card points, by side", 11),
    Field("sweeps", MAX_SIDES, np.int16, 400, "Points from sweeps, by side", 20),
    Field("last_capturer", MAX_SIDES, np.uint8, 1, "The side that captured last"),
    Field("sweep_at_stake", 1, np.uint8, 1, "That capture is a sweep, void unless another follows"),
    Field("buried_jacks", 1, np.uint8, 4, "Buried jacks that the dealer is yet to play"),
    Field("hand_sizes", MAX_SEATS, np.uint8, 6, "Cards in the hand, by seat", 6),
    Field("stock", 1, np.uint8, DEAL_LENGTH, "Cards in the stock", 36),
    Field("seat", MAX_SEATS, np.uint8, 1, "Own place in this deal's order, the leader first"),
    Field("totals", MAX_SIDES, np.float32, TOTALS_LIMIT, "Match total / target, by side"),
)

OBSERVATION = np.dtype([(field.name, field.dtype, (field.length,)) for field in FIELDS], align=True)


@functools.lru_cache(maxsize=1024)
def batch_of_observations(rows: int) -> np.dtype:
    """A record of `rows` OBSERVATIONs, laid out field by field, so that each is contiguous."""
    names, places = [field.name for field in FIELDS], cast(Any, OBSERVATION.fields)
    formats = [(field.dtype, (rows, field.length)) for field in FIELDS]
    offsets = [rows * places[name][1] for name in names]
    return np.dtype({"names": names, "formats": formats, "offsets": offsets}, align=True)


PREVIEW_COLUMNS = (
    Column("kind", 1, 1, "1 + the kind played; 0 in the row of a masked action", KINDS),
    Column("table", KINDS, 1, "The table afterwards, by kind"),
    Column("points", 1, 1, "Card points that go to the pile", 2),
    Column("cards", 1, 1, "Cards that go to the pile", 4),
    Column("sweep", 1, 1, "The sweep's bonus; 0 without one"),
    Column("points_left", 1, 1, "Card points left on the table", 3),
    Column("reply_gain", 1, 20, "Expected gain of the next seat's best reply, less its bonus", 20),
    Column("reply_bonus", 1, 4, "Expected sweep bonus of that reply", 4),
    Column("capture_risk", 1, BYTE_LIMIT, "Chance that the next seat can capture", 255),
    Column("sweep_risk", 1, BYTE_LIMIT, "Chance that the next seat can sweep for a bonus", 128),
    Column("follow_up", 1, 5, "The best gain that the rest of the hand has on that table", 10),
)

PREVIEW = np.dtype(
    [(c.name, np.uint8, (c.length,) if c.length > 1 else ()) for c in PREVIEW_COLUMNS]
)

# A row for each move of the deal so far, the first move first. The other rows are 0.
HISTORY_COLUMNS = (
    Column("kind", 1, 1, "1 + the kind played", KINDS),
    Column("seat", MAX_SEATS, 1, "Who played it, counted from the observer's seat"),
    Column("taken", KINDS, 1, "The table cards that it captured, by kind"),
    Column("table", KINDS, 1, "The table before it, by kind"),
)

HISTORY = np.dtype(
    [(c.name, np.uint8, (c.length,) if c.length > 1 else ()) for c in HISTORY_COLUMNS]
)
