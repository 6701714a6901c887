"""The record of one game of Scopa or Scopone."""

import numpy as np

from ..state import game_record

PACK_SIZE = 40
GAME = game_record(PACK_SIZE, [("opening_size", np.int8)])
