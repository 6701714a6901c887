"""The record that holds one game: its rules, the deal in play and the match around it."""

from typing import Any

import numpy as np

from .matches import EVENTS
from .seats import MAX_SEATS, MAX_SIDES

NO_KIND = -1
MAX_HAND, MAX_KINDS = 10, 40  # in any game
LAST_TABLA_RULES = ("last_capture", "last_card", "counts")
LAST_CAPTURE_VOID = LAST_TABLA_RULES.index("last_capture")
LAST_CARD_VOID = LAST_TABLA_RULES.index("last_card")


def game_record(moves: int, own: list[Any]) -> np.dtype:
    """For deals of up to so many moves. A family's `own` fields begin with one of a single byte.

    Ordered so that there is no padding: two records are equal exactly when their bytes are.
    """
    fields = [
        # The rules
        ("players", np.int8),
        ("sides", np.int8),
        ("batch_size", np.int8),
        ("last_tabla", np.int8),  # an index into LAST_TABLA_RULES
        ("must_capture", np.bool_),
        ("two_of_clubs", np.int8),
        ("leftovers_to_dealer", np.bool_),
        *own,
        ("target", np.float64),
        # Where the cards are, as `Cards`
        ("hands", np.int64, (MAX_SEATS,)),
        ("table", np.int64),
        ("seen", np.int64),  # out of play
        ("piles", np.int64, (MAX_SIDES,)),
        ("stock_size", np.int64),
        # The course of the deal
        ("to_move", np.int64),  # NOBODY when the deal is over or waits for a batch
        ("dealer", np.int64),
        ("last_capturer", np.int64),  # a seat, or NOBODY
        ("last_sweep", np.int64),  # the bonus that the latest capture scored
        ("moves_made", np.int64),
        # The capture being built. Its cards stay in `hands` and `table` until it is made.
        ("playing", np.int64),  # a kind, or NO_KIND
        ("taking", np.int64),  # `Counts`
        ("open_sums", np.int64),  # bit s: the unfinished group can be read as summing to s
        # What each side has taken, by EVENTS
        ("tally", np.int32, (len(EVENTS), MAX_SIDES)),
        ("match_tally", np.int32, (len(EVENTS), MAX_SIDES)),
        # The match
        ("totals", np.int64, (MAX_SIDES,)),  # the scores of finished deals
        ("deal_number", np.int64),
        ("match_number", np.int64),  # matches begun since the game was seeded, from 0
        ("deck_key", np.int64),
        # The stock is the last `stock_size` cards here, in the order in which they will be dealt
        ("stock", np.uint8, (moves,)),
        # The log
        ("played", np.uint8, (moves,)),
        ("opening", np.int64),  # `Cards`
        ("buried", np.int64),  # `Cards` that all know to be at the stock's end, for the dealer
        ("shown", np.int64),  # the one among those that was shown at the bottom, and not put there
        ("captured", np.int64, (moves,)),  # `Cards`
    ]
    return np.dtype(fields, align=True)
