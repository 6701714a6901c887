"""A position from a real table, of which the player may remember only a part."""

import collections
import itertools
from collections.abc import Iterator

import numpy as np

from agents.io.text import counted
from tablanette_env import Card, Deal, Rules, TablanetteError, View
from tablanette_env.game.cards import require_in_pack
from tablanette_env.game.descriptions import describe

from .card_names import CardName, read_names, words_of
from .families import words_for
from .formatting import pretty
from .moments import Moment, matching, moments


class Position:
    """What the player has said, and the `moments` that fit it, the earliest first."""

    def __init__(
        self,
        rules: Rules,
        typed: dict[str, str],
        opponent_cards: int | None = None,
        stock: int | None = None,
        place: int | None = None,
    ) -> None:
        """`typed` has the text of --hand, --table, --seen and --bottom, by flag, in that order."""
        self.rules = rules
        self._suited: list[Card] = []  # the cards that were named without a suit
        self.hand, self.table, self.seen, self._bottom = named = self._read(typed)
        self.unseen = [card for card in rules.pack if card not in {*itertools.chain(*named)}]
        found = self._fitting_moments()
        found = matching(found, "--stock", stock)
        found = matching(found, "--place", place)
        found = matching(found, "--opponent-cards", opponent_cards)
        # With no --seen, a later batch can look just like the first.
        has_counted = bool(typed["--seen"]) and self.forgotten(found[0]) == 0
        self._is_complete = has_counted and len(found) > 1
        self.moments = found[:1] if self._is_complete else found

    def forgotten(self, moment: Moment) -> int:
        """How many captured cards --seen does not name."""
        return moment.captured - len(self.seen)

    def view(self, moment: Moment, seed: int) -> View:
        """With one sample of the forgotten cards. The player has seat 0."""
        cards = [self.unseen[n] for n in np.random.default_rng(seed).permutation(len(self.unseen))]
        dealer = self.rules.players - moment.place
        # The shown card ends the stock, or in the last batch the dealer's hand.
        end = sum(moment.hands) + moment.stock if moment.stock else sum(moment.hands[:dealer])
        cards[end - 1 : end - 1] = self._bottom
        rest = iter(cards)
        *hands, stock = (list(itertools.islice(rest, n)) for n in (*moment.hands, moment.stock))
        undealt = list(itertools.islice(rest, self.rules.undealt))
        captured = [*self.seen, *rest]
        sides = self.rules.sides
        deal = Deal.from_position(
            self.rules,
            [self.hand, *hands],
            self.table,
            stock=stock,
            piles=[captured[(side + seed) % sides :: sides] for side in range(sides)],
            dealer=dealer,
            bottom=next(iter(self._bottom), None),
            undealt=undealt,
        )
        return deal.view(0)

    def assumptions(self, moment: Moment) -> Iterator[str]:
        if self._suited:
            yield f"The cards named without a suit are {pretty(self._suited)}."
        if self._is_complete:
            yield "You have named every captured card. If not, give --stock and --place."
        yield (
            f"The stock has {counted(moment.stock, 'card')}, and your place in each round is "
            f"{moment.place} of {self.rules.players}. The next player holds "
            f"{counted(moment.hands[0], 'card')}."
        )
        if self.rules.undealt:
            yield f"Of the unseen cards, {self.rules.undealt} will never be dealt."
        if len(self.moments) > 1:
            yield (
                f"That is the earliest of {len(self.moments)} moments that fit, and the top move "
                "is good at each. For the values at another, give --stock and --place."
            )
        if forgotten := self.forgotten(moment):
            yield (
                f"{counted(forgotten, 'more card')} than --seen names must have been captured. "
                "Values are means over guesses at which."
            )
        if moment.captured:
            yield "The sides have captured equally many cards, and nobody last."
        if self.table and describe(self.rules).has_pile:
            yield f"The top of the pile is the {pretty(self.table[-1:])}, named last."
        if self.rules.show_bottom and not self._bottom:
            yield "Nobody knows the bottom card. To name it, give --bottom."
        yield "The other players' earlier moves tell nothing of their hands."

    def _fitting_moments(self) -> list[Moment]:
        held = len(self.hand)
        most = self.rules.batch_sizes[0]
        if not 1 <= held <= most:
            raise TablanetteError(f"--hand has {counted(held, 'card')}. It must have 1 to {most}.")
        found = [m for m in moments(self.rules, held, len(self.table)) if self.forgotten(m) >= 0]
        if not found:
            raise TablanetteError(
                f"{counted(held, 'card')} in hand, with {len(self.table)} on the table and "
                f"{len(self.seen)} captured, fits no moment of a deal. Check --players, and "
                "--seen: it is the captured cards alone."
            )
        if self._bottom:
            found = [m for m in found if m.stock or m.place < self.rules.players]
        if len(self._bottom) > 1 or not found:
            raise TablanetteError("--bottom is one card, in the stock or in another's hand.")
        return found

    def _read(self, texts: dict[str, str]) -> list[list[Card]]:
        named = {flag: read_names(words_of(text), self.rules) for flag, text in texts.items()}
        everything = [name for names in named.values() for name in names]
        require_in_pack((name.card or name.rank for name in everything), self.rules.pack)
        in_pack = collections.Counter(card.rank for card in self.rules.pack)
        for rank, copies in collections.Counter(name.rank for name in everything).items():
            if copies > in_pack[rank]:
                raise TablanetteError(
                    f"That makes {copies} cards of rank {rank}. The pack has {in_pack[rank]}."
                )
        for name in everything:
            if name.card and everything.count(name) > 1:
                places = " and ".join(flag for flag in named if name in named[flag])
                ace = " For an ace of any suit, type A." * (name.card == "AS")
                raise TablanetteError(f"The {name} is named twice, in {places}. Drop one.{ace}")
        free = [card for card in self.rules.pack if CardName(card.rank, card) not in everything]
        prizes = words_for(self.rules).prizes
        free.sort(key=lambda card: (self.rules.points([card]), len(prizes([card]))))  # plain first
        given = self._suited

        def suited(name: CardName) -> Card:
            if name.card is None:
                given.append(
                    next(card for card in free if card.rank == name.rank and card not in given)
                )
            return name.card or given[-1]

        return [[suited(name) for name in names] for names in named.values()]
