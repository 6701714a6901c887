"""A deal as an OpenSpiel state. Chance deals one card at a time, by its kind."""

import functools
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from ...engine import kernels
from ...engine.dealing import deal_batches, next_batch_size
from ...engine.matches import margin_of
from ...game.cards import CARD, Card, card_numbers, from_set
from ...game.deal import Deal
from ...game.descriptions import GameDescription, describe, workspace_of
from ...game.record import FIRST, cards_to_draw
from ...game.rules import blank_game
from ...jit.arrays import Array
from ...observations.arrays import why_illegal
from .chance import chances
from .log import DEALT_TO, OPENING, redraw, spell

_CHANCE = int(pyspiel.PlayerId.CHANCE)
_TERMINAL = int(pyspiel.PlayerId.TERMINAL)


class State(pyspiel.State):
    """With a `deal`, it begins in the middle of that, with the hands as its first events."""

    def __init__(self, game: Any, deal: Deal | None = None) -> None:
        super().__init__(game)
        self._game = describe(game.rules)
        self.games: Array = (blank_game(game.rules) if deal is None else deal._games).copy()
        self.log = b"" if deal is None else _hands_as_log(deal)
        self.is_open = deal is not None
        self._has_past = deal is not None
        self._undealt = _pack_of(self._game)  # the cards that chance may deal
        self._drawn = b""  # those that it has dealt, for the opening or the batch that is under way
        self._receivers = b""  # who gets each card of that batch
        self._player = _CHANCE
        self._legal = 0
        if deal is not None:
            self._after(*kernels.turn_of(self.games))
        elif not self._game.opening_size:
            self._try_to_open()

    def current_player(self) -> int:
        return self._player

    def is_terminal(self) -> bool:
        return self._player == _TERMINAL

    def returns(self) -> list[float]:
        """Each seat's side's margin."""
        record = self.games.view(np.recarray)[0]
        seats = range(record.players)
        if not self.is_terminal():
            return [0.0 for _ in seats]
        return [float(margin_of(record, seat % record.sides)) for seat in seats]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self._player != _CHANCE:
            raise pyspiel.SpielError("This is no chance node.")
        return chances(self.get_game().rules, self._undealt, None if self.is_open else self._drawn)

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "State":
        """A state that `player` cannot tell from this one. The unseen cards are drawn uniformly."""
        if self._has_past:
            raise pyspiel.SpielError("This state began in mid-deal. Use view.sample_deal instead.")
        game = self.games[0]
        if not 0 <= player < game["players"]:
            raise pyspiel.SpielError(f"There is no player {player}.")
        is_last_batch = self.is_open and game["stock_size"] == 0
        dealer = int(game["dealer"]) if is_last_batch else None
        buried = [self._game.kind_of[card] for card in from_set(game["buried"])]
        state = State(self.get_game())
        for action in redraw(
            self._game, self.log, player, dealer, buried, random.Random(sampler())
        ):
            state.apply_action(action)
        return state

    def _legal_actions(self, player: int) -> list[int]:
        legal = self._legal if player == self._player else 0
        return [action for action in range(legal.bit_length()) if legal >> action & 1]

    def _apply_action(self, action: int) -> None:
        if self._player == _CHANCE:
            self._deal(action)
        elif action >= 0 and self._legal >> action & 1:
            self.log += bytes((self._player, action))
            self._after(*self._game.kernels.direct[kernels.apply_one_action](self.games, action))
        else:
            raise pyspiel.SpielError(why_illegal(self.games, 0, action))

    def _action_to_string(self, player: int, action: int) -> str:
        return (
            f"deal {self._game.kinds[action]}" if player == _CHANCE else self._game.actions[action]
        )

    def __str__(self) -> str:
        return spell(self._game, self.log, viewer=None)

    def _after(self, seat: int, legal: int) -> None:
        self._player = seat
        self._legal = legal
        if legal:
            return
        record = self.games.view(np.recarray)[0]
        self._player = _CHANCE if record.stock_size else _TERMINAL
        # Buried cards lie at the stock's end, and reach the dealer by no chance.
        stock = bytes(cards_to_draw(record))
        self._undealt = stock[: max(0, len(stock) - int(record.buried).bit_count())]
        seats = [(record.dealer + place) % record.players for place in range(1, record.players + 1)]
        receivers = [DEALT_TO + seat for seat in seats for _ in range(next_batch_size(record))]
        self._receivers = bytes(receivers[: len(self._undealt)])

    def _deal(self, kind: int) -> None:
        kind_of = self._game.kind_of
        place = next((n for n, c in enumerate(self._undealt) if kind_of[CARD[c]] == kind), None)
        if place is None or not (self.is_open or kind in dict(self.chance_outcomes())):
            raise pyspiel.SpielError(f"Chance cannot deal {kind}. See chance_outcomes().")
        self.log += bytes((self._receivers[len(self._drawn)] if self.is_open else OPENING, kind))
        self._drawn += self._undealt[place : place + 1]
        self._undealt = self._undealt[:place] + self._undealt[place + 1 :]
        if self.is_open and len(self._drawn) == len(self._receivers):
            self._hand_out()
        elif not self.is_open and len(self._drawn) >= self._game.opening_size:
            self._try_to_open()

    def _try_to_open(self) -> None:
        """The engine says whether these are the cards on show, as it may bury or show some."""
        drawn = self._drawn
        undealt = self._undealt
        for cards in drawn + undealt, drawn[:-1] + undealt + drawn[-1:]:
            games = self.games.copy()
            decks = np.frombuffer(cards, np.uint8)[None].copy()
            kernels.open_deals(games, FIRST, decks, True, False, workspace_of(games))
            if games["opening"][0] | games["buried"][0] == sum(1 << card for card in drawn):
                self.games = games
                self.is_open = True
                self._drawn = b""
                self._after(*kernels.turn_of(games))
                return

    def _hand_out(self) -> None:
        first = self.games["stock"].shape[1] - self.games["stock_size"][0]
        cards = (self._drawn + self._undealt)[: self.games["stock_size"][0]]
        self.games["stock"][0, first : first + len(cards)] = np.frombuffer(cards, np.uint8)
        deal_batches(self.games, FIRST)
        self._drawn = b""
        self._after(*kernels.turn_of(self.games))


@functools.cache
def _pack_of(game: GameDescription) -> bytes:
    return card_numbers(map(Card, game.pack)).tobytes()


def _hands_as_log(deal: Deal) -> bytes:
    hands = [sorted(map(deal.rules.kind_of, deal.hand(seat))) for seat in range(deal.rules.players)]
    return b"".join(bytes((DEALT_TO + seat, k)) for seat, kinds in enumerate(hands) for k in kinds)
