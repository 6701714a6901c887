"""Which game is played, by how many, and under which house rules."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .cards import NUMBER, Card, CardNames, from_set, read_cards, to_set
from .descriptions import GAMES, describe
from .engine.tablic import cardsets, kernels
from .engine.tablic.previews import preview_move
from .engine.tablic.scoring import card_points, is_sweeping_jack
from .engine.tablic.state import GAME, LAST_TABLA_RULES
from .engine.tablic.workspace import workspace
from .errors import (
    CardError,
    TablanetteError,
    one_of,
    positive_number,
    require_known,
    shown,
    true_or_false,
    whole_number,
)
from .jit.arrays import Array
from .moves import Move
from .printing import printable

HOUSE_RULES = ("last_tabla", "must_capture", "two_of_clubs", "leftovers", "target")


@dataclasses.dataclass(frozen=True, repr=False)
class Rules:
    """An immutable rule set. Make one with `Rules.preset`."""

    game: str
    players: int
    last_tabla: str
    must_capture: bool
    two_of_clubs: int
    leftovers: str
    target: float

    def __post_init__(self) -> None:
        checked = {
            "game": read_game(self.game),
            "players": whole_number("players", self.players, 2, 4),
            "last_tabla": one_of("last_tabla", self.last_tabla, LAST_TABLA_RULES),
            "must_capture": true_or_false("must_capture", self.must_capture),
            "two_of_clubs": whole_number("two_of_clubs", self.two_of_clubs, 1, 2),
            "leftovers": one_of("leftovers", self.leftovers, ("last_capturer", "dealer")),
            "target": positive_number("target", self.target),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def preset(cls, /, game: str = "tablic", players: int = 2, **house_rules: Any) -> "Rules":
        """The rules of "tablic" or "tablanette", with any house rules as keywords."""
        require_known("house rule", house_rules, HOUSE_RULES)
        defaults = describe(read_game(game)).house_rules
        return cls(game, players, **{**defaults, **house_rules})

    @property
    def sides(self) -> int:
        """How many sides score. Four players are two partnerships; a seat's is `seat % sides`."""
        return 3 if self.players == 3 else 2

    @property
    def house_rules(self) -> dict[str, Any]:
        """The options that differ from the game's defaults."""
        defaults = describe(self.game).house_rules
        chosen = {name: getattr(self, name) for name in HOUSE_RULES}
        return {name: value for name, value in chosen.items() if value != defaults[name]}

    def values(self, card: str) -> tuple[int, ...]:
        """What a card can count as in a sum: (1, 11) for an ace, and () for Tablanette's jack."""
        kind = Card(card).kind
        if is_sweeping_jack(_record_of(self), kind):
            return ()
        return (*[1] * (kind == cardsets.ACE), int(cardsets.VALUES[kind]))

    def points(self, cards: CardNames) -> int:
        """The card points of one card, or of several together."""
        held = cardsets.counts_of(to_set(read_cards(cards, "the cards")))
        return int(card_points(_record_of(self), held))

    def sweep_bonus(self, card: str, table: CardNames) -> int:
        """What `card` scores for taking the whole table, or 0 if it cannot."""
        played, cards = _card_and_table(card, table)
        games = blank_game(self).copy()
        games["to_move"], games["table"] = 0, to_set(cards)
        games["hands"][0, 0] = to_set([played])
        return int(
            preview_move(games, NUMBER[played], to_set(cards), workspace())[2] if cards else 0
        )

    def captures(self, card: str, table: CardNames) -> Iterator[tuple[Card, ...]]:
        """Each distinct capture that `card` has on `table`, lazily: there can be millions.

        Captures that differ only in suits that score alike are one, shown with the lowest suits.
        """
        played, cards = _card_and_table(card, table)
        return _lazy_captures(self, played.kind, to_set(cards))

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.house_rules.items())
        return f"Rules.preset({self.game!r}, players={self.players}{options})"

    def __str__(self) -> str:
        return printable(title_of(self))


def title_of(rules: Rules) -> str:
    """For pages and pictures, where `str(rules)` is for the terminal."""
    options = "".join(f", {name}={value}" for name, value in rules.house_rules.items())
    return f"{describe(rules.game).title}, {rules.players} players{options}"


def read_game(name: object) -> str:
    if isinstance(name, str):
        name = name.lower().replace("ć", "c").replace("\u0301", "")
    return one_of("game", name, GAMES)


def read_rules(rules: object) -> Rules:
    if not isinstance(rules, Rules):
        raise TablanetteError(f'Expected rules such as Rules.preset("tablic"), not {shown(rules)}.')
    return rules


def batch_sizes(rules: Rules) -> tuple[int, ...]:
    """The cards that each player gets in each batch of a deal."""
    return describe(rules.game).batch_sizes[rules.players]


@functools.lru_cache(maxsize=64)
def blank_game(rules: Rules) -> Array:
    """(1,) GAME that holds these rules and no cards. It is shared: copy it before use."""
    games = np.zeros(1, GAME)
    games["is_tablanette"] = rules.game == "tablanette"
    games["players"] = rules.players
    games["sides"] = rules.sides
    games["batch_size"] = batch_sizes(rules)[0]
    games["last_tabla"] = LAST_TABLA_RULES.index(rules.last_tabla)
    games["must_capture"] = rules.must_capture
    games["two_of_clubs"] = rules.two_of_clubs
    games["leftovers_to_dealer"] = rules.leftovers == "dealer"
    games["target"] = rules.target
    return games


def first_captures(rules: Rules, kind: int, table: cardsets.Cards, limit: int) -> Array:
    """Up to `limit` captures, as int64 `Counts`. Time and memory follow the number found."""
    room = min(limit, 64)
    while True:
        captures = np.empty(room, dtype=np.int64)
        slots = np.zeros(1 << (2 * room).bit_length(), dtype=np.int64)
        found = kernels.find_captures(
            blank_game(rules), kind, cardsets.counts_of(table), captures, slots, workspace()
        )
        if found < room or room == limit:
            return captures[:found]
        room = min(limit, 8 * room)


def real_cards(table: cardsets.Cards, capture: cardsets.Counts) -> tuple[Card, ...]:
    return from_set(cardsets.lowest_cards(table, int(capture)))


def _card_and_table(card: str, table: CardNames) -> tuple[Card, tuple[Card, ...]]:
    played, cards = Card(card), read_cards(table, "the table")
    if played in cards:
        raise CardError(f"{played} is both played and on the table. Remove it from the table.")
    return played, cards


@functools.lru_cache(maxsize=64)
def _record_of(rules: Rules) -> Any:
    return blank_game(rules).view(np.recarray)[0]


def can_join(rules: Rules, move: Move, table: Sequence[Card], limit: int) -> list[Card]:
    """The table cards with which a capture can go on. Past `limit` captures, none is ruled out."""
    captures: Any = first_captures(rules, move.card.kind, to_set(table), limit)
    rest = {
        c: cardsets.counts_of(to_set([*move.captured, c])) for c in table if c not in move.captured
    }
    return [c for c in rest if len(captures) == limit or np.any(cardsets.fits(rest[c], captures))]


def _lazy_captures(rules: Rules, kind: int, table: cardsets.Cards) -> Iterator[tuple[Card, ...]]:
    given, limit = 0, 64
    while True:
        captures = first_captures(rules, kind, table, limit)
        for capture in captures[given:]:
            yield real_cards(table, capture)
        if len(captures) < limit:
            return
        given, limit = limit, 4 * limit
