"""Advice on a position from a real table, of which the player may remember only a part."""

import collections
import dataclasses
import itertools
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np

from agents import AgentError
from agents.io.files import stamp
from agents.io.text import counted
from agents.players.analysis import DETERMINIZATIONS, action_values
from agents.players.champion.match_value import margins
from agents.players.champion.model import ChampionModel
from tablanette_env import Agent, Card, Deal, Move, Rules, TablanetteError, View
from tablanette_env.cards import require_in_pack
from tablanette_env.descriptions import describe
from tablanette_env.rules import as_stored, batch_sizes

from .families import words_for
from .formatting import pretty
from .hints import RatedMove, rate_move
from .parsing import CardName, read_names, words_of

FORMAT_VERSION = 1
_SAMPLES = 32  # of which unseen cards have been captured and forgotten


@dataclasses.dataclass(frozen=True)
class Advice:
    rules: Rules
    hand: list[Card]
    table: list[Card]
    seen: list[Card]
    assumptions: list[str]
    judge: str
    moves: list[RatedMove]  # the best first; a value is the margin of the points still to be won
    agent_move: Move | None

    def to_dict(self) -> dict[str, Any]:
        move = self.agent_move and {
            "card": self.agent_move.card,
            "captured": self.agent_move.captured,
        }
        plain = dataclasses.asdict(self) | {"rules": as_stored(self.rules), "agent_move": move}
        return stamp("advice", FORMAT_VERSION) | plain


class Position:
    """What the player has said, and the plainest reading of all the rest."""

    def __init__(
        self, rules: Rules, typed: dict[str, str], opponent_cards: int | None, stock: int | None
    ) -> None:
        """`typed` has the text of --hand, --table, --seen and --bottom, by flag, in that order."""
        self.rules, self.assumptions = rules, list[str]()
        self.hand, self.table, self.seen, self._bottom = named = self._read(typed)
        self.unseen = [card for card in rules.pack if card not in {*itertools.chain(*named)}]
        self._sizes, self._dealer = self._seating(opponent_cards)
        self._stock = self._stock_size(stock)
        self.forgotten = len(self.unseen + self._bottom) - sum(self._sizes) - self._stock
        if len(self._bottom) > 1 or (self._bottom and not self._stock and self._dealer == 0):
            raise TablanetteError("--bottom is one card, in the stock or in another's hand.")
        if self.forgotten:
            self.assumptions.append(
                f"{counted(self.forgotten, 'more card')} than --seen names must have been "
                "captured. Values are means over guesses at which."
            )
        if self.forgotten or self.seen:
            self.assumptions.append("The sides have captured equally many cards, and nobody last.")
        if self.table and describe(rules).has_pile:
            self.assumptions.append(
                f"The top of the pile is the {pretty(self.table[-1:])}, named last."
            )
        if rules.show_bottom and not self._bottom:
            self.assumptions.append("Nobody knows the bottom card. To name it, give --bottom.")
        self.assumptions.append("The other players' earlier moves tell nothing of their hands.")

    def view(self, seed: int) -> View:
        """With one sample of the forgotten cards. The player has seat 0."""
        cards = [self.unseen[n] for n in np.random.default_rng(seed).permutation(len(self.unseen))]
        place = self._stock - 1 if self._stock else self.forgotten  # the last card to be dealt
        cards[place:place] = self._bottom
        hands = [self.hand, *([cards.pop() for _ in range(size)] for size in self._sizes)]
        stock, captured = cards[: self._stock], self.seen + cards[self._stock :]
        piles = [
            captured[(side + seed) % self.rules.sides :: self.rules.sides]
            for side in range(self.rules.sides)
        ]
        deal = Deal.from_position(
            self.rules,
            hands,
            self.table,
            stock=stock,
            piles=piles,
            dealer=self._dealer,
            bottom=next(iter(self._bottom), None),
        )
        return deal.view(0)

    def _read(self, texts: dict[str, str]) -> list[list[Card]]:
        named = {flag: read_names(words_of(text)) for flag, text in texts.items()}
        everything = [name for names in named.values() for name in names]
        require_in_pack([n.card or n.rank for n in everything], self.rules.pack)
        for rank, copies in collections.Counter(name.rank for name in everything).items():
            if copies > 4:
                raise TablanetteError(f"That makes {copies} cards of rank {rank}. The pack has 4.")
        for name in everything:
            if name.card and everything.count(name) > 1:
                places = " and ".join(
                    flag for flag in named for each in named[flag] if each == name
                )
                raise TablanetteError(f"The {name} is named twice, in {places}. Drop one.")
        free = [card for card in self.rules.pack if CardName(card.rank, card) not in everything]
        prizes = words_for(self.rules).prizes
        free.sort(key=lambda card: (self.rules.points([card]), len(prizes([card]))))  # plain first
        given = []

        def suited(name: CardName) -> Card:
            if name.card is None:
                given.append(
                    next(card for card in free if card.rank == name.rank and card not in given)
                )
            return name.card or given[-1]

        cards = [[suited(name) for name in names] for names in named.values()]
        if given:
            self.assumptions.append(f"The cards named without a suit are {pretty(given)}.")
        return cards

    def _seating(self, opponent_cards: int | None) -> tuple[list[int], int]:
        """The other seats' cards, and the dealer."""
        held, others, most = len(self.hand), self.rules.players - 1, batch_sizes(self.rules)[0]
        if not 1 <= held <= most:
            raise TablanetteError(f"--hand has {counted(held, 'card')}. It must have 1 to {most}.")
        if opponent_cards is None:
            self.assumptions.append(
                f"The next player holds {counted(held, 'card')}, as you do. If you are the dealer, "
                f"give --opponent-cards {held - 1}."
            )
        elif opponent_cards not in (held, held - 1):
            raise TablanetteError(
                f"While you hold {counted(held, 'card')}, the next player holds {held}, or "
                f"{held - 1} if you are the dealer; not {opponent_cards}. Check --opponent-cards."
            )
        if opponent_cards == held - 1:
            return [held - 1] * others, 0
        if others > 1:
            self.assumptions.append("You play first in each round.")
        return [held] * others, others

    def _stock_size(self, stock: int | None) -> int:
        sizes, room = batch_sizes(self.rules), len(self.unseen + self._bottom) - sum(self._sizes)
        stocks = {self.rules.players * sum(sizes[n + 1 :]): size for n, size in enumerate(sizes)}
        possible = [
            each for each, size in stocks.items() if each <= room and len(self.hand) <= size
        ]
        possible = [each for each in possible if self._can_be(each, len(self.seen) + room - each)]
        if not possible:
            raise TablanetteError(
                f"Only {counted(len(self.unseen), 'card')} would be unseen, which fits no moment "
                "of a deal. Check --seen: it is the captured cards alone."
            )
        if stock is None:
            self.assumptions.append(f"The stock has {possible[0]} cards, the most that it can.")
        elif stock not in possible:
            raise TablanetteError(
                f"With these cards, --stock is {' or '.join(map(str, possible))}, not {stock}."
            )
        return possible[0] if stock is None else stock

    def _can_be(self, stock: int, captured: int) -> bool:
        """A capture takes a move, and two cards at least."""
        moves = describe(self.rules).deal_length - stock - len(self.hand) - sum(self._sizes)
        return captured == 0 or (captured > 1 and moves > 0)


def advise(position: Position, model: ChampionModel | None, agent: Agent | None) -> Advice:
    samples = _SAMPLES if position.forgotten else position.rules.sides
    views = [position.view(seed) for seed in range(samples)]
    values: dict[Move, float] = collections.defaultdict(float)
    for key, view in enumerate(views):
        judge, each = action_values(
            view, model, samples=4 * DETERMINIZATIONS // len(views), key=key
        )
        for move, value in each.items():
            values[move] += (value - float(margins(np.array(view.scores), 0))) / len(views)
    ranked = sorted(values.items(), key=lambda pair: -pair[1])
    return Advice(
        position.rules,
        position.hand,
        position.table,
        position.seen,
        position.assumptions,
        judge,
        [rate_move(views[0], move, value, position.unseen) for move, value in ranked],
        None if agent is None else _usual_choice(agent, views),
    )


def _usual_choice(agent: Agent, views: Sequence[View]) -> Move:
    moves = collections.Counter[Move]()
    for view in views:
        try:
            moves[agent.choose(view)] += 1
        except (Exception, SystemExit) as error:
            details = "".join(traceback.format_exception(error))
            problem = f"The agent raised {type(error).__name__} in {view!r}."
            raise AgentError(f"{problem}\n\n{details}", view) from None
    return moves.most_common(1)[0][0]
