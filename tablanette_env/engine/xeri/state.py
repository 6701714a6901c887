"""The record of one game of Xeri."""

import numpy as np

from ..cardsets import PACK_SIZE
from ..state import game_record

HAND_SIZE = 6
OPENING_SIZE = 4
DEAL_LENGTH = PACK_SIZE - OPENING_SIZE

# The opening pile's cards, from the bottom. A position may begin with a pile of any size.
GAME = game_record(DEAL_LENGTH, [("opening_order", np.uint8, (PACK_SIZE + 5,))])
