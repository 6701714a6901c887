"""Which game is played, by how many, and under which house rules."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..engine import family
from ..engine.cards import Cards
from ..engine.cardsets import Counts
from ..engine.one_game import find_captures, preview_move
from ..engine.scoring import card_points
from ..engine.state import LAST_TABLA_RULES
from ..errors import (
    CardError,
    TablanetteError,
    one_of,
    positive_number,
    require_known,
    shown,
    true_or_false,
    whole_number,
)
from ..jit.arrays import Array
from ..system.printing import printable
from .cards import (
    NUMBER,
    PACK,
    Card,
    CardNames,
    card_numbers,
    from_set,
    in_order,
    read_cards,
    require_in_pack,
    to_set,
)
from .descriptions import GAMES, describe, workspace_of
from .moves import Move
from .short_games import FULL_GAME, SHORT_GAMES, SHORT_RULES, read_short_rules

# Of all games together
HOUSE_RULES = (
    "last_tabla",
    "must_capture",
    "two_of_clubs",
    "leftovers",
    "target",
    "show_bottom",
    *SHORT_RULES,
)
GAME_NAMES = (*GAMES, *SHORT_GAMES)
_SINCE_FORMAT_1 = ("show_bottom", *SHORT_RULES)
_READERS: dict[str, Callable[[str, Any], Any]] = {
    "last_tabla": functools.partial(one_of, choices=LAST_TABLA_RULES),
    "must_capture": true_or_false,
    "two_of_clubs": functools.partial(whole_number, low=1, high=2),
    "leftovers": functools.partial(one_of, choices=("last_capturer", "dealer")),
    "target": positive_number,
    "show_bottom": true_or_false,
    "batch": functools.partial(whole_number, low=9, high=10),
}


@dataclasses.dataclass(frozen=True, repr=False)
class Rules:
    """An immutable rule set. Make one with `Rules.preset`.

    A field that is no house rule of its game has the one value that the game gives it.
    """

    game: str
    players: int
    last_tabla: str
    must_capture: bool
    two_of_clubs: int
    leftovers: str
    target: float
    show_bottom: bool = False
    batch: int | None = None
    # It is given as any card names, and is then a tuple of the game's cards, by rank and suit.
    pack: Any = dataclasses.field(default=None, hash=False)
    opening: int | None = None
    batches: int | None = None

    def __post_init__(self) -> None:
        game = GAMES[one_of("game", read_game(self.game), GAMES)]
        players = _read_players(game.name, self.players)
        checked = {"game": game.name, "players": players}
        if game.name == FULL_GAME:
            checked |= read_short_rules(players, self.pack, self.opening, self.batch, self.batches)
        for name in (name for name in game.house_rules if name not in checked):
            checked[name] = _READERS[name](name, getattr(self, name))
        fixed = {n: v for n, v in _fixed_rules(game.name).items() if n not in checked}
        _refuse_foreign(game.name, [n for n, v in fixed.items() if not self._may_be(n, v)])
        for name, value in (checked | fixed).items():
            object.__setattr__(self, name, value)
        if self.show_bottom and self.undealt:
            raise TablanetteError(
                "show_bottom shows the dealer's last card at the bottom of the pack, but in this "
                f"game the pack's last {self.undealt} of {len(self.pack)} cards are never dealt. "
                "Drop it, or deal every card."
            )

    def _may_be(self, name: str, value: Any) -> bool:
        given = getattr(self, name)
        if given is None and name in SHORT_RULES:
            return True
        if name == "pack" and given is not value:
            given = in_order(read_cards(given, "the house rule pack"))
        return bool(given == value)

    @classmethod
    def preset(
        cls, /, game: str = "tablic", players: int | None = None, **house_rules: Any
    ) -> "Rules":
        """The rules of "tablic", "tablanette", "xeri", "scopa" or "scopone".

        There are two players unless given, or four in Scopone. Any house rules are keywords.
        "tablic-tiny", "tablic-small" and "tablic-medium" are short games: Tablić with house rules.
        """
        if (game := read_game(game)) in SHORT_GAMES:
            return cls.preset(FULL_GAME, players, **{**SHORT_GAMES[game], **house_rules})
        own = GAMES[game]
        require_known("house rule", house_rules.keys() - HOUSE_RULES, own.house_rules)
        players = min(own.batch_sizes) if players is None else players
        return cls(game, players, **{**own.fixed_rules, **own.house_rules, **house_rules})

    @property
    def sides(self) -> int:
        """How many sides score. Four players are two partnerships; a seat's is `seat % sides`."""
        return 3 if self.players == 3 else 2

    @property
    def house_rules(self) -> dict[str, Any]:
        """The options that differ from the game's defaults. A pack is one string of names."""
        defaults = GAMES[self.game].house_rules
        own = {n: getattr(self, n) for n, value in defaults.items() if getattr(self, n) != value}
        return own | {"pack": " ".join(self.pack)} if "pack" in own else own

    @functools.cached_property
    def is_short(self) -> bool:
        """Whether it is Tablić with any of `pack`, `opening`, `batch` and `batches`."""
        return self.game == FULL_GAME and not self.house_rules.keys().isdisjoint(SHORT_RULES)

    @property
    def name(self) -> str:
        """That of a short game that has one, such as "tablic-small", and otherwise `game`."""
        own = {name: getattr(self, name) for name in SHORT_RULES}
        return next((name for name, rules in SHORT_GAMES.items() if rules == own), self.game)

    @property
    def opening_size(self) -> int:
        """How many cards are laid on the table at the start."""
        return describe(self).opening_size

    @property
    def batch_sizes(self) -> tuple[int, ...]:
        """The cards that each player gets in each batch of a deal."""
        return describe(self).batch_sizes[self.players]

    @property
    def undealt(self) -> int:
        """How many cards of the pack are never dealt. Nobody sees them, and nobody scores them."""
        return describe(self).undealt

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of the places in its observations. Cards that play alike are of one kind."""
        return describe(self).kinds

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of its environment's actions."""
        return describe(self).actions

    def kind_of(self, card: str) -> int:
        """The card's index in `kinds`."""
        return describe(self).kind_of[read_game_cards(self, [card], "the card")[0]]

    def values(self, card: str) -> tuple[int, ...]:
        """What a card can count as in a sum: (1, 11) for Tablić's ace, and () if it is in none."""
        return describe(self).values[read_game_cards(self, [card], "the card")[0].rank]

    def points(self, cards: CardNames) -> int:
        """The card points of one card, or of several together. In Scopa, only the 7♦ has any."""
        game = record_of(self)
        held = to_set(read_game_cards(self, cards, "the cards"))
        return int(card_points(game, family.counts_of(game, held)))

    def sweep_bonus(self, card: str, table: CardNames) -> int:
        """What `card` scores for taking the whole table, or 0 if it cannot."""
        played, games = _card_and_table(self, card, table)
        games["to_move"] = 0
        games["hands"][0, 0] = to_set([played])
        games["stock_size"] = 2 * self.players  # or it would be the deal's last sweep
        cards = games["table"].item()
        return preview_move(games, 0, NUMBER[played], cards, workspace_of(games))[2]

    def captures(self, card: str, table: CardNames) -> Iterator[tuple[Card, ...]]:
        """Each distinct capture that `card` has on `table`, lazily: there can be millions.

        Captures that differ only in suits that score alike are one, shown with the lowest suits.
        In Xeri, the table's last card is the top of the pile.
        """
        played, games = _card_and_table(self, card, table)
        return lazy_captures(games, describe(self).kind_of[played])

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in beyond_name(self).items())
        return f"Rules.preset({self.name!r}, players={self.players}{options})"

    def __str__(self) -> str:
        return printable(title_of(self))


def title_of(rules: Rules) -> str:
    """For pages and pictures, where `str(rules)` is for the terminal."""
    options = "".join(f", {name}={value}" for name, value in beyond_name(rules).items())
    return f"{game_title(rules.name)}, {rules.players} players{options}"


def game_title(name: str) -> str:
    """As in "Tablić" or "Tablić-small"."""
    game, hyphen, size = name.partition("-")
    return GAMES[game].title + hyphen + size


def beyond_name(rules: Rules) -> dict[str, Any]:
    """The house rules that `rules.name` does not already say."""
    said = SHORT_GAMES.get(rules.name, {})
    return {name: value for name, value in rules.house_rules.items() if name not in said}


def full_game(rules: Rules) -> Rules:
    """The same rules, but for those that make a short game."""
    defaults: dict[str, Any] = dict.fromkeys(SHORT_RULES)
    return dataclasses.replace(rules, **defaults) if rules.is_short else rules


def read_game(name: object) -> str:
    """One of GAME_NAMES."""
    if isinstance(name, str):
        name = name.lower().replace("ć", "c").replace("\u0301", "")
    return one_of("game", name, GAME_NAMES)


@functools.cache
def _fixed_rules(game: str) -> dict[str, Any]:
    """The values of the fields that are no house rules of this game."""
    own = GAMES[game]
    pack = PACK if own.pack == PACK else tuple(map(Card, own.pack))
    return {"pack": pack, "opening": None, "batches": None, **own.fixed_rules}


def _read_players(game: str, players: object) -> int:
    number = whole_number("players", players, 2, 4)
    allowed = GAMES[game].batch_sizes
    if number not in allowed:
        raise TablanetteError(
            f"{GAMES[game].title} is for {' or '.join(map(str, allowed))} players, not {number}."
        )
    return number


def _refuse_foreign(game: str, names: list[str]) -> None:
    for name in names:
        owners = " and ".join(each.title for each in GAMES.values() if name in each.house_rules)
        raise TablanetteError(
            printable(
                f"{name} is a house rule of {owners}, and not of {GAMES[game].title}, which has: "
                f"{', '.join(GAMES[game].house_rules)}. Drop it."
            )
        )


def as_stored(rules: Rules) -> dict[str, Any]:
    """For files and hashes. Rules that came after format 1 are left out where they are not used."""
    names = (field.name for field in dataclasses.fields(rules))
    stored = {name: getattr(rules, name) for name in names if name not in _SINCE_FORMAT_1}
    stored |= {
        name: getattr(rules, name) for name in ("show_bottom", "batch") if getattr(rules, name)
    }
    return stored | rules.house_rules


def read_game_cards(rules: Rules, names: CardNames, what: str) -> tuple[Card, ...]:
    require_in_pack(cards := read_cards(names, what), describe(rules).pack)
    return cards


def read_deck(rules: Rules, names: CardNames) -> Array:
    """A whole deck as uint8 card numbers."""
    cards = read_game_cards(rules, names, "the deck")
    game = describe(rules)
    if len(cards) < len(game.pack):
        missing = [card for card in game.pack if card not in cards]
        more = " and more" if len(missing) > 8 else ""
        raise CardError(
            f"A deck needs all {len(game.pack)} cards, and this one has {len(cards)}. "
            f"Add {' '.join(missing[:8])}{more}."
        )
    if family.needs_redeal(record_of(rules), (deck := card_numbers(cards)).tolist()):
        raise CardError(
            f"In {game.title} the deck that begins {' '.join(cards[:4])} needs a redeal: "
            f"{game.redeal}. Change those cards."
        )
    return deck


def read_rules(rules: object) -> Rules:
    if not isinstance(rules, Rules):
        raise TablanetteError(f'Expected rules such as Rules.preset("tablic"), not {shown(rules)}.')
    return rules


@functools.lru_cache(maxsize=64)
def blank_game(rules: Rules) -> Array:
    """(1,) record that holds these rules and no cards. It is shared: copy it before use."""
    games = np.zeros(1, describe(rules).record)
    for name in ("players", "sides", "must_capture", "two_of_clubs", "target"):
        games[name] = getattr(rules, name)
    for name, value in describe(rules).own_rules.items():
        games[name] = value
    games["batch_size"] = rules.batch_sizes[0]
    games["last_tabla"] = LAST_TABLA_RULES.index(rules.last_tabla)
    games["leftovers_to_dealer"] = rules.leftovers == "dealer"
    return games


def copy_of(games: Array) -> Array:
    return np.ndarray(len(games), games.dtype, bytearray(games.tobytes()))  # faster than by field


def with_table(rules: Rules, table: Sequence[Card]) -> Array:
    """(1,) record with these cards as its opening table, and no others."""
    games = copy_of(blank_game(rules))
    games["table"] = games["opening"] = to_set(table)
    if describe(rules).has_pile:
        games["opening_order"][0, : len(table)] = card_numbers(table)
    return games


def first_captures(games: Array, kind: int, limit: int) -> Array:
    """Up to `limit` on the first game's table, as `Counts`. Time and memory follow their number."""
    room = min(limit, 64)
    while True:
        captures = np.empty(room, dtype=np.int64)
        slots = np.zeros(1 << (2 * room).bit_length(), dtype=np.int64)
        found = find_captures(games, kind, captures, slots, workspace_of(games))
        if found < room or room == limit:
            return captures[:found]
        room = min(limit, 8 * room)


def real_cards(games: Array, table: Cards, capture: Counts) -> tuple[Card, ...]:
    return from_set(family.lowest_cards(games, table, int(capture)))


def _card_and_table(rules: Rules, card: str, table: CardNames) -> tuple[Card, Array]:
    (played,) = read_game_cards(rules, [card], "the card")
    cards = read_game_cards(rules, table, "the table")
    if played in cards:
        raise CardError(f"{played} is both played and on the table. Remove it from the table.")
    return played, with_table(rules, cards)


@functools.lru_cache(maxsize=64)
def record_of(rules: Rules) -> Any:
    return blank_game(rules).view(np.recarray)[0]


def can_join(rules: Rules, move: Move, table: Sequence[Card], limit: int) -> list[Card]:
    """The table cards with which a capture can go on. Past `limit` captures, none is ruled out."""
    games = with_table(rules, table)
    captures: Any = first_captures(games, rules.kind_of(move.card), limit)
    others = (card for card in table if card not in move.captured)
    parts = {card: family.counts_of(games, to_set([*move.captured, card])) for card in others}
    is_cut = len(captures) == limit
    return [c for c, part in parts.items() if is_cut or np.any(family.fits(games, part, captures))]


def lazy_captures(games: Array, kind: int) -> Iterator[tuple[Card, ...]]:
    given = 0
    limit = 64
    table = int(games["table"][0])
    while True:
        captures = first_captures(games, kind, limit)
        for capture in captures[given:]:
            yield real_cards(games, table, capture)
        if len(captures) < limit:
            return
        given = limit
        limit = 4 * limit
