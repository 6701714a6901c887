"""The batched core: many games under one set of rules, with no learner and no opponent."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..engine import kernels
from ..engine.dealing import deal_batches, next_batch_size
from ..engine.matches import judge_matches
from ..engine.seats import NOBODY
from ..engine.state import NO_KIND
from ..errors import (
    CardError,
    IllegalMoveError,
    TablanetteError,
    shown,
    true_or_false,
    whole_number,
)
from ..game.cards import CARD, CardNames, card_numbers, from_set, read_cards, spelled
from ..game.deal import Deal, View, take_view
from ..game.descriptions import describe, workspace_of
from ..game.moves import Move
from ..game.record import NO_DECKS, cards_to_draw, play_move
from ..game.rules import Rules, blank_game, read_rules
from ..jit.arrays import Array
from ..jit.seeds import derive_seed, read_seed
from ..jit.threads import ONE_THREAD, Threads
from ..observations import sparse
from ..observations.arrays import (
    ObservationOptions,
    read_actions,
    read_options,
    take_actions,
    why_illegal,
)
from ..observations.dense import Observed, added_bytes, observe_dense
from ..observations.sparse import SparseObservation
from .arguments import (
    Seeds,
    Where,
    one_each,
    read_decks,
    read_size,
    read_where,
    spread_seeds,
    with_belief,
)

BYTES_PER_GAME = 4096  # its records, and its observations from two steps


class Tally(NamedTuple):
    """What each side has taken. Every field is (games, sides) int64."""

    card_points: Array
    cards: Array
    sweeps: Array
    sweep_points: Array
    cards_bonus: Array  # the points for the most cards

    @property
    def points(self) -> Array:
        points: Array = self.card_points + self.sweep_points + self.cards_bonus
        return points


class Games:
    """A batch of `size` independent matches, stepped in compiled code, with no learner or opponent.

    Game i has the decks of seed `seed + i`. Methods act on the games picked by `where`, and their
    other arguments and results have one entry for each of those. A call that raises has changed
    nothing. With `auto_batch=False` every batch, the first too, waits for `deal_batch`.
    Large batches use up to `threads` cores, by default all, with the same results.
    """

    def __init__(
        self,
        rules: Rules,
        size: int = 1,
        seed: Seeds = None,
        *,
        auto_batch: bool = True,
        threads: int | None = None,
    ) -> None:
        self._rules = read_rules(rules)
        self._auto_batch = true_or_false("auto_batch", auto_batch)
        self.threads = Threads(threads)
        size = read_size(size, BYTES_PER_GAME)
        self._games = np.repeat(blank_game(rules), size)
        self.indices = np.arange(size, dtype=np.int64)
        seeds = spread_seeds(read_seed(None) if seed is None else seed, self.indices) or []
        self._restart(self.indices, [read_seed(each) for each in seeds], NO_DECKS)

    @classmethod
    def from_deals(cls, deals: Sequence[Deal]) -> Games:
        """Copies of deals under one set of rules, such as those from `View.sample_deal`."""
        if not deals or not all(isinstance(d, Deal) and d.rules == deals[0].rules for d in deals):
            raise TablanetteError("Give a list of one or more deals with the same rules.")
        games = cls(deals[0].rules, len(deals), seed=0)
        for index, deal in enumerate(deals):
            games._games[index] = deal._games[0]
        return games

    @classmethod
    def concatenate(cls, batches: Sequence[Games]) -> Games:
        """Copies of the games of several batches under one set of rules, in one batch."""
        is_list = isinstance(batches, Sequence) and all(isinstance(b, Games) for b in batches)
        if not is_list or len({(batch.rules, batch._auto_batch) for batch in batches}) != 1:
            raise TablanetteError(
                "Give a list of one or more Games with the same rules and the same auto_batch."
            )
        read_size(sum(map(len, batches)), BYTES_PER_GAME)
        parts = [batch._games.view(np.uint8) for batch in batches]  # far faster than by field
        return batches[0]._around(np.concatenate(parts).view(batches[0]._games.dtype))

    # Searching

    def fork(self, indices: ArrayLike) -> Games:
        """Copies of the games with these numbers, which may repeat, or of those that bools pick.

        A copy has its original's hidden cards and random stream, so the same actions have the
        same results in both. A search that must not cheat calls `determinize` on the copies.
        """
        picked = np.asarray(indices)
        if picked.dtype == np.bool_:
            picked = read_where(picked, self.indices)
        is_list = picked.ndim == 1 and len(picked) and picked.dtype.kind in "iu"
        if not is_list or picked.min() < 0 or picked.max() >= len(self):
            raise TablanetteError(
                f"fork takes game numbers from 0 to {len(self) - 1}, not {shown(indices)}."
            )
        if len(picked) > len(self):
            read_size(len(picked), BYTES_PER_GAME)
        rows = self._games.view(np.uint8).reshape(len(self), -1)  # far faster than by field
        return self._around(rows[picked].view(self._games.dtype)[:, 0])

    def determinize(
        self, seats: ArrayLike | None = None, where: Where = None, seed: int | None = None
    ) -> None:
        """Deal afresh, uniformly, all that these seats, or else the seats to move, have not seen.

        That is the other hands, the stock and the decks of later deals. Each game gets its own
        shuffle, which depends on `seed`, its number and its seat's view alone.
        """
        picked = read_where(where, self.indices)
        key = derive_seed(read_seed(seed), "determinizations")
        kernels.determinize(
            self._games, picked, self._seats(seats, picked), key, workspace_of(self._games)
        )

    # Dealing

    def reset(
        self, seed: Seeds = None, where: Where = None, decks: Sequence[CardNames] | None = None
    ) -> None:
        """Begin new matches. Without a seed, each game goes on to the next decks of its stream.

        A number seeds game i with `seed + i`, and a list gives each picked game its own.
        """
        picked = read_where(where, self.indices)
        self._restart(
            picked, spread_seeds(seed, picked), read_decks(self.rules, decks, len(picked))
        )

    def deal(self, where: Where = None, decks: Sequence[CardNames] | None = None) -> None:
        """Begin the next deal of matches whose deal is over, shuffled or from the given decks."""
        picked = read_where(where, self.indices)
        ready = self.deal_over & ~self.match_over
        self._require(ready, picked, "is in the middle of a deal, or its match is over")
        self._open(picked, read_decks(self.rules, decks, len(picked)), new_match=False)

    def deal_batch(self, where: Where = None, cards: Sequence[CardNames] | None = None) -> None:
        """Deal a batch in games that wait for one, from the top of the stock or the given cards.

        A game's cards are the leader's whole hand, then the next seat's, and so on. In a short game
        they may be any that have not been dealt.
        """
        picked = read_where(where, self.indices)
        self._require((self.to_move == NOBODY) & ~self.deal_over, picked, "awaits no batch")
        if cards is not None:
            batches = one_each(cards, len(picked), "batch")
            stocks = [self._stack(index, b) for index, b in zip(picked, batches, strict=True)]
            self._games["stock"][picked] = np.reshape(stocks, (-1, self._games["stock"].shape[1]))
        deal_batches(self._games, picked)

    # Playing

    def step(self, actions: ArrayLike, where: Where = None) -> Array:
        """Apply an action for the seat to move. Returns (m,) bool: True where a move was made."""
        picked = read_where(where, self.indices)
        chosen = read_actions(actions, len(picked))
        made = take_actions(self._games, picked, chosen, self._auto_batch, self.threads)
        if isinstance(made, int):
            index = picked[made]
            raise IllegalMoveError(f"Game {index}: {why_illegal(self._games, index, chosen[made])}")
        return made

    def play(self, moves: Sequence[Move], where: Where = None) -> None:
        """Make a whole move for the seat to move, in place of any capture that it was building."""
        picked = read_where(where, self.indices)
        played = self._games[picked]
        for row, move in enumerate(one_each(moves, len(picked), "move")):
            try:
                play_move(played, row, move, self._auto_batch)
            except IllegalMoveError as error:
                raise IllegalMoveError(f"Game {picked[row]}: {error}") from None
        self._games[picked] = played

    # Looking

    def observe(
        self,
        seats: ArrayLike | None = None,
        where: Where = None,
        previews: bool = True,
        *,
        lookahead: bool = False,
        history: bool = False,
        flat: bool = False,
        belief: object = None,
    ) -> tuple[Observed, Array]:
        """Observations and (m, actions) bool masks, for the given seats or else the seats to move.

        A seat that is not to move has an empty mask. Where nobody is to move, seat 0 is shown.
        The options are the environments'. `belief` is a loaded model, under whose belief network
        the lookahead is then computed.
        """
        options = with_belief(read_options(previews, lookahead, history, flat), belief, self._rules)
        return self.observe_with(options, where, seats)

    def observe_sparse(
        self,
        where: Where = None,
        previews: bool = True,
        *,
        lookahead: bool = False,
        history: bool = False,
        belief: object = None,
    ) -> SparseObservation:
        """What `observe` gives for the seats to move, with entries for the legal actions alone.

        With the lookahead, that is under a tenth of the bytes. Every game needs a seat to move.
        """
        options = read_options(previews, lookahead, history, flat=False)
        options = with_belief(options, belief, self._rules)
        picked = read_where(where, self.indices)
        self._require(self._games["to_move"] != NOBODY, picked, "has nobody to move")
        if len(picked) and lookahead:
            game = describe(self._rules)
            read_size(len(picked), BYTES_PER_GAME + added_bytes(game, options) // 8)
        return sparse.observe(self, picked, options)

    def view(self, index: int, seat: int) -> View:
        """All that a seat of one game may know."""
        return take_view(self.rules, self._games, self._index(index), seat)

    def deal_with_hidden_cards(self, index: int) -> Deal:
        """A copy of one game's deal, which shows every hand."""
        index = self._index(index)
        games = self._games[index : index + 1].copy()
        games["playing"] = NO_KIND
        games["taking"] = 0
        games["open_sums"] = 0
        deal_batches(games, self.indices[:1])
        return Deal.from_state(self.rules, games)

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def to_move(self) -> Array:
        """(size,) int64: the seat to move, or -1 if the deal is over or waits for a batch."""
        return self._games["to_move"].copy()

    @property
    def deal_over(self) -> Array:
        """(size,) bool."""
        over: Array = (self._games["to_move"] == NOBODY) & (self._games["stock_size"] == 0)
        return over

    @property
    def deal_number(self) -> Array:
        """(size,) int64: which deal of its match each game is in, from 0."""
        return self._games["deal_number"].copy()

    @property
    def moves_made(self) -> Array:
        """(size,) int64: the cards played so far in the current deal."""
        return self._games["moves_made"].copy()

    @property
    def scores(self) -> Array:
        """(size, sides) int64: the points of the current deal, so far."""
        return self.tally().points

    @property
    def totals(self) -> Array:
        """(size, sides) int64: the points of the match's finished deals."""
        return self._games["totals"][:, : self.rules.sides].copy()

    @property
    def match_over(self) -> Array:
        """(size,) bool."""
        return self._verdicts()[0]

    @property
    def winner(self) -> Array:
        """(size,) int64: the side that has won the match, or -1."""
        return self._verdicts()[1]

    def tally(self, whole_match: bool = False) -> Tally:
        """Where the points come from, in the current deal or in the match so far."""
        tally = self._games["match_tally" if whole_match else "tally"][..., : self.rules.sides]
        return Tally(*tally.swapaxes(0, 1).astype(np.int64, order="C"))

    def copy(self) -> Games:
        return copy.deepcopy(self)

    __copy__ = copy

    # For compiled code. The layout of a state is the engine's, and may change in any release.

    @property
    def state_with_hidden_cards(self) -> Array:
        """(games,) records of the engine, and no copy."""
        return self._games

    @classmethod
    def from_state(
        cls, rules: Rules, state: Array, auto_batch: bool = False, threads: Threads = ONE_THREAD
    ) -> Games:
        """A batch around these very records, such as a view's `state`."""
        games = object.__new__(cls)
        games._rules = rules
        games._auto_batch = auto_batch
        games.threads = threads
        return games._around(state)

    def __len__(self) -> int:
        return len(self._games)

    def __repr__(self) -> str:
        return f"<Games: {len(self)} of {self.rules}; deal over in {self.deal_over.sum()}>"

    def observe_with(
        self, options: ObservationOptions, where: Where = None, seats: ArrayLike | None = None
    ) -> tuple[Observed, Array]:
        """As `observe`, under an agent's `observation_options`, which may hold its belief."""
        game = describe(self._rules)
        picked = read_where(where, self.indices)
        if len(picked) and not options.is_plain:
            read_size(len(picked), BYTES_PER_GAME + 2 * added_bytes(game, options))
        chosen = self._seats(seats, picked)
        return observe_dense(game, self._games, picked, chosen, options, self.threads)

    def _restart(self, picked: Array, seeds: list[int | None] | None, decks: Array) -> None:
        self._games["match_number"][picked] += 1
        for index, seed in zip(picked, seeds, strict=True) if seeds else ():
            if seed is not None:
                self._games["deck_key"][index] = derive_seed(seed, "decks")
                self._games["match_number"][index] = 0
        self._open(picked, decks, new_match=True)

    def _open(self, picked: Array, decks: Array, new_match: bool) -> None:
        kernels.open_deals(
            self._games, picked, decks, new_match, self._auto_batch, workspace_of(self._games)
        )

    def _stack(self, index: int, batch: CardNames) -> Array:
        """The game's `stock` field, with the cards of `batch` on top."""
        game = self._games.view(np.recarray)[index]
        dealt = len(game.stock) - game.stock_size
        stock = [CARD[number] for number in cards_to_draw(game)]
        cards = read_cards(batch, "the batch")
        needed = next_batch_size(game) * self.rules.players
        if len(cards) != needed or not set(cards) <= set(stock):
            raise CardError(f"Game {index}: the batch must be {needed} cards from the stock.")
        stacked = [*cards, *(card for card in stock if card not in cards)][: game.stock_size]
        buried = from_set(game.buried)
        if not set(buried) <= set(stacked[-game.batch_size :]):
            raise CardError(f"Game {index}: {spelled(buried)} must go to the dealer's last batch.")
        return np.concatenate([game.stock[:dealt], card_numbers(stacked)])

    def _verdicts(self) -> tuple[Array, Array]:
        over = np.empty(len(self), dtype=np.bool_)
        winners = np.empty(len(self), dtype=np.int64)
        judge_matches(self._games, over, winners)
        return over, winners

    def _seats(self, seats: ArrayLike | None, picked: Array) -> Array:
        chosen = np.maximum(self.to_move[picked], 0) if seats is None else np.asarray(seats)
        if (
            chosen.shape not in ((), picked.shape)
            or chosen.dtype.kind not in "iu"
            or ((chosen < 0) | (chosen >= self.rules.players)).any()
        ):
            raise TablanetteError(
                f"seats must be one seat from 0 to {self.rules.players - 1}, or one for each "
                f"game, not {shown(seats)}."
            )
        return np.full(len(picked), chosen, np.int64)

    def _around(self, records: Array) -> Games:
        games = object.__new__(type(self))
        vars(games).update(
            vars(self), _games=records, indices=np.arange(len(records), dtype=np.int64)
        )
        return games

    def _index(self, index: object) -> int:
        return whole_number("The game's number", index, 0, len(self) - 1)

    @staticmethod
    def _require(ready: Array, picked: Array, complaint: str) -> None:
        if not ready[picked].all():
            raise TablanetteError(f"Game {picked[~ready[picked]][0]} {complaint}. Leave it out.")
