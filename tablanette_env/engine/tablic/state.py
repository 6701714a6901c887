"""The record of one game of Tablić or Tablanette."""

import numpy as np

from ..cardsets import PACK_SIZE
from ..state import game_record

LARGEST_HAND = 6
OPENING_SIZE = 4
DEAL_LENGTH = PACK_SIZE - OPENING_SIZE  # cards dealt to hands, and so moves in a deal

GAME = game_record(
    DEAL_LENGTH,
    [
        ("is_tablanette", np.bool_),
        ("show_bottom", np.int64),
        ("jacks_due", np.int64),  # buried jacks, less the jacks played from the dealer's last batch
        ("shown_due", np.int64),  # `Counts`: likewise, for the kind of the shown card
    ],
)
