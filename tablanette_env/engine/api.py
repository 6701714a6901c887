"""The one door into the engine, for compiled players and the kernels that train them.

All other code asks `tablanette_env.game.descriptions`. import-linter holds both to that.

`family`, and what takes a game from outside `tablic`, serve every game. The rest is for the
champion, and so for Tablić and Tablanette alone.
"""

from . import family
from .bots import RANDOM, WORST, bot_value
from .cards import Cards, only
from .cardsets import (
    ACE,
    JACK,
    KINDS,
    PACK_SIZE,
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
from .dealing import deal_batch, deal_batch_if_due, next_batch_size
from .description import RolloutWeights
from .matches import CARDS, deal_is_over, score
from .opening import is_fully_observed, lay_out_unseen, moves_in_batch, open_deal, unseen_cards
from .play import make_move, make_move_of_kinds
from .replies import (
    NextHand,
    best_gain,
    cached_replies,
    drawn_from,
    fetch_ahead,
    next_hand,
    sum_replies,
)
from .scoring import (
    FIFTHS,
    POINTS_FOR_CARDS,
    card_points,
    gain,
    gain_unit,
    points_in_hand,
    points_to_come,
    sweep_bonus,
    worth,
)
from .seating import draw_uniforms
from .seats import MAX_SEATS, MAX_SIDES, NOBODY, Game, next_seat, side_of
from .state import MAX_HAND, MAX_KINDS, NO_KIND
from .tablic.actions import legal_actions
from .tablic.captures import list_captures, richest_capture
from .tablic.layout import CAPTURE, TRAIL
from .tablic.lookahead import hand_probabilities, inputs
from .tablic.lookahead.features import PLAYOUT, encode_move, encode_state
from .tablic.lookahead.hand_probabilities import (
    hidden_size,
    log_loss,
    measure_log_loss,
    weigh_hands,
    weigh_seats,
)
from .tablic.lookahead.inputs import best_kind, cards_in_play, encode_counts, replies_to, split_gain
from .tablic.lookahead.playout import encode_playout
from .tablic.scoring import TABLANETTE_MAJORITY, is_sweeping_jack
from .tablic.state import DEAL_LENGTH, GAME, LARGEST_HAND, LONGEST_DEAL
from .tablic.values import VALUES
from .tablic.workspace import HAND_CHANCES, workspace
from .whole_moves import MOVE, list_moves, room_for
from .workspace import CAPTURES_WEIGHED, Work
