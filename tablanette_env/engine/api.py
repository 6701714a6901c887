"""The one door into the engine, for compiled players and the kernels that train them.

All other code asks `tablanette_env.descriptions`. import-linter holds both to that.
"""

from .cards import Cards, only
from .dealing import deal_batch, deal_batch_if_due, next_batch_size, shuffle
from .matches import CARDS, deal_is_over, score
from .seats import MAX_SEATS, MAX_SIDES, NOBODY, Game, next_seat, side_of
from .tablic.actions import legal_actions
from .tablic.captures import list_captures, richest_capture
from .tablic.cardsets import (
    ACE,
    ALL_CARDS,
    JACK,
    KINDS,
    PACK,
    PACK_SIZE,
    VALUES,
    Counts,
    count,
    counts_of,
    every,
    first_kind,
    kind_bits,
    kind_of,
    kinds_in,
    lowest_card,
    one,
    size,
    table_after,
)
from .tablic.dealing import lay_out_unseen, open_deal, unseen_cards
from .tablic.layout import CAPTURE, TRAIL
from .tablic.lookahead import hand_probabilities, inputs
from .tablic.lookahead.features import encode_move, encode_state
from .tablic.lookahead.hand_probabilities import (
    hidden_size,
    log_loss,
    measure_log_loss,
    weigh_hands,
    weigh_seats,
)
from .tablic.lookahead.inputs import best_kind, cards_in_play, encode_counts, replies_to, split_gain
from .tablic.play import make_move, make_move_of_kinds
from .tablic.replies import (
    NextHand,
    best_gain,
    cached_replies,
    drawn_from,
    fetch_ahead,
    gain,
    next_hand,
    sum_replies,
)
from .tablic.scoring import (
    FIFTHS,
    POINTS_FOR_CARDS,
    TABLANETTE_MAJORITY,
    card_points,
    is_sweeping_jack,
    sweep_bonus,
    worth,
)
from .tablic.state import DEAL_LENGTH, GAME, LARGEST_HAND, NO_KIND
from .tablic.workspace import CAPTURES_WEIGHED, HAND_CHANCES, Work, workspace
