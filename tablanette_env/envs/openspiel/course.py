"""The course of a deal in which chance deals one card at a time, by its kind."""

import functools

import numpy as np
import pyspiel

from ...engine import kernels
from ...engine.dealing import deal_batches
from ...game.cards import NUMBER, Card
from ...game.deal import Deal
from ...game.descriptions import GameDescription, describe
from ...game.record import FIRST, cards_to_draw
from ...game.rules import Rules, blank_game, copy_of
from ...jit.arrays import Array
from ...observations.arrays import why_illegal
from .chance import chances
from .log import DEALT_TO, OPENING

CHANCE = int(pyspiel.PlayerId.CHANCE)
TERMINAL = int(pyspiel.PlayerId.TERMINAL)


class Course:
    """With a `deal`, it begins in the middle of that, with the hands as its first events.

    OpenSpiel clones a state by a deep copy of each attribute, so a state has only this one.
    """

    def __init__(self, rules: Rules, deal: Deal | None = None) -> None:
        self.rules = rules
        self.game = describe(rules)
        self.games: Array = copy_of(blank_game(rules) if deal is None else deal._games)
        self.log = b"" if deal is None else _hands_as_log(deal)
        self.is_open = deal is not None
        self.has_past = deal is not None
        self.player = CHANCE
        self.legal = 0  # a bit set of the player's actions
        self._kind_by_number = _kind_by_number(self.game)
        self._undealt = bytes(NUMBER[card] for card in rules.pack)  # what chance may deal
        self._drawn = b""  # what it has dealt, of the opening or the batch that is under way
        self._receivers = b""  # who gets each card of that batch
        if deal is not None:
            record = self.games.view(np.recarray)[0]
            self._undealt = bytes(n for n in cards_to_draw(record) if not record.buried >> n & 1)
            self._find_turn()
        elif not self.game.opening_size:
            self._try_to_open()

    def __deepcopy__(self, _: object = None) -> "Course":
        """Only the record is ever changed in place."""
        copy = object.__new__(Course)
        copy.__dict__ = self.__dict__ | {"games": copy_of(self.games)}
        return copy

    copy = __deepcopy__

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self.player != CHANCE:
            raise pyspiel.SpielError("This is no chance node.")
        return chances(self.rules, self._undealt, None if self.is_open else self._drawn)

    def apply(self, action: int) -> None:
        if self.player == CHANCE:
            self._deal(action)
        elif action >= 0 and self.legal >> action & 1:
            self.log += bytes((self.player, action))
            apply_one_action = self.game.kernels.direct[kernels.apply_one_action]
            self.player, self.legal = apply_one_action(self.games, action)
            if not self.legal:
                self._end_batch()
        else:
            raise pyspiel.SpielError(why_illegal(self.games, 0, action))

    def _find_turn(self) -> None:
        self.player, self.legal = self.game.kernels.direct[kernels.turn_of](self.games)
        if not self.legal:
            self._end_batch()

    def _end_batch(self) -> None:
        self.player = CHANCE if (stock := self.games["stock_size"].item()) else TERMINAL
        players = self.rules.players
        leader = self.games["dealer"].item() + 1
        size = min(stock // players, self.games["batch_size"].item())
        hands = [bytes([DEALT_TO + (leader + place) % players] * size) for place in range(players)]
        # Buried cards lie at the stock's end, and reach the dealer by no chance.
        self._receivers = b"".join(hands)[: max(0, stock - self.games["buried"].item().bit_count())]

    def _deal(self, kind: int) -> None:
        undealt = self._undealt
        is_kind = 0 <= kind < len(self.game.kinds)
        place = undealt.translate(self._kind_by_number).find(kind) if is_kind else -1
        may_be_barred = self.game.redeal and not self.is_open
        if place < 0 or (may_be_barred and kind not in dict(self.chance_outcomes())):
            raise pyspiel.SpielError(f"Chance cannot deal {kind}. See chance_outcomes().")
        self.log += bytes((self._receivers[len(self._drawn)] if self.is_open else OPENING, kind))
        self._drawn += undealt[place : place + 1]
        self._undealt = undealt[:place] + undealt[place + 1 :]
        if self.is_open and len(self._drawn) == len(self._receivers):
            self._hand_out()
        elif not self.is_open and len(self._drawn) >= self.game.opening_size:
            self._try_to_open()

    def _try_to_open(self) -> None:
        """The engine says whether these are the cards on show, as it may bury or show some."""
        drawn = self._drawn
        undealt = self._undealt
        for cards in drawn + undealt, drawn[:-1] + undealt + drawn[-1:]:
            games = copy_of(self.games)
            decks = np.frombuffer(cards, np.uint8)[None].copy()
            kernels.open_deals(games, FIRST, decks, True, False, self.game.kernels.workspace())
            if games["opening"][0] | games["buried"][0] == sum(1 << card for card in drawn):
                self.games = games
                self.is_open = True
                self._drawn = b""
                self._find_turn()
                return

    def _hand_out(self) -> None:
        size = self.games["stock_size"].item()
        cards = (self._drawn + self._undealt)[: size - self.games["buried"].item().bit_count()]
        self.games["stock"][0, -size:].data[: len(cards)] = cards
        self.game.kernels.direct[deal_batches](self.games, FIRST)
        self._drawn = b""
        self._find_turn()


@functools.cache
def _kind_by_number(game: GameDescription) -> bytes:
    """A table for `bytes.translate`."""
    numbers = bytes(NUMBER[Card(name)] for name in game.kind_of)
    return bytes.maketrans(numbers, bytes(game.kind_of.values()))


def _hands_as_log(deal: Deal) -> bytes:
    hands = [sorted(map(deal.rules.kind_of, deal.hand(seat))) for seat in range(deal.rules.players)]
    return b"".join(bytes((DEALT_TO + seat, k)) for seat, kinds in enumerate(hands) for k in kinds)
