"""The record of one game of Tablić or Tablanette."""

import numpy as np

from ..cardsets import PACK_SIZE
from ..state import game_record

LARGEST_HAND = 6
OPENING_SIZE = 4
DEAL_LENGTH = PACK_SIZE - OPENING_SIZE  # cards dealt to hands, and so moves, under the usual rules
LONGEST_DEAL = PACK_SIZE  # with no opening table

# The cards that are never dealt are listed nowhere. They are those of the pack that are left over.
GAME = game_record(
    LONGEST_DEAL,
    [
        ("is_tablanette", np.bool_),
        ("pack", np.int64),  # `Cards`
        ("opening_size", np.int16),
        ("deal_length", np.int16),
        ("undealt", np.int16),  # how many cards are never dealt
        ("show_bottom", np.int16),
        ("jacks_due", np.int64),  # buried jacks, less the jacks played from the dealer's last batch
        ("shown_due", np.int64),  # `Counts`: likewise, for the kind of the shown card
    ],
)
