"""The layout of actions and observations, declared once. Spaces and the docs follow from it.

It belongs to version 0 of the environments: a change here is a new version beside the old.
"""

import numpy as np

from ..cardsets import KIND_NAMES, KINDS, PACK_SIZE
from ..layout import Field, preview_columns, seat_fields, side_fields
from ..scoring import FIFTHS
from .state import DEAL_LENGTH, LARGEST_HAND
from .values import HIGHEST_VALUE

# The actions. Each of the first three is followed by one action per kind.
TRAIL = 0
CAPTURE = KINDS
TAKE = 2 * KINDS
DONE = 3 * KINDS
ACTIONS = DONE + 1
ACTION_NAMES = (
    *(f"{verb} {kind}" for verb in ("trail", "capture with", "take") for kind in KIND_NAMES),
    "done",
)

FIELDS = (
    Field("hand", KINDS, np.uint8, 4, "Own cards, by kind, less the card being played"),
    Field("table", KINDS, np.uint8, 4, "Table cards, by kind, less those being taken"),
    Field("seen", KINDS, np.uint8, 4, "Cards in any pile, by kind", 4),
    Field("playing", KINDS, np.uint8, 1, "The kind whose capture is being built"),
    Field("taking", KINDS, np.uint8, 4, "The cards that it has taken so far, by kind"),
    Field("open_sums", HIGHEST_VALUE, np.uint8, 1, "The sums that its unfinished group can have"),
    *side_fields(PACK_SIZE, 23, (400, 20)),
    Field("sweep_at_stake", 1, np.uint8, 1, "That capture is a sweep, void unless another follows"),
    Field("buried_jacks", 1, np.uint8, 4, "Buried jacks that the dealer is yet to play"),
    *seat_fields(LARGEST_HAND, DEAL_LENGTH),
)
_BOTTOM = Field("bottom", KINDS, np.uint8, 1, "The shown card's kind, while the dealer has it due")
FIELDS_WITH_BOTTOM = (*FIELDS[:-4], _BOTTOM, *FIELDS[-4:])
PREVIEW_COLUMNS = preview_columns(KINDS, FIFTHS)
