"""Short games: the house rules that cut two-player Tablić down, and the games that have names."""

from collections.abc import Mapping
from typing import Any

from ..engine.cardsets import PACK_SIZE
from ..engine.tablic.state import DEAL_LENGTH, LARGEST_HAND, OPENING_SIZE
from ..errors import TablanetteError, whole_number
from ..system.printing import printable
from .cards import PACK, Card, CardNames, in_order, read_cards

FULL_GAME = "tablic"
SHORT_RULES = ("pack", "opening", "batch", "batches")
_PLAYERS = 2
_FULL_DEAL = {"pack": PACK, "opening": OPENING_SIZE, "batch": None, "batches": None}
_FULL_BATCHES = DEAL_LENGTH // (_PLAYERS * LARGEST_HAND)


def _one_batch(ranks: str, opening: int, batch: int) -> dict[str, Any]:
    pack = in_order(Card(rank + suit) for rank in ranks.split() for suit in "HS")
    return {"pack": pack, "opening": opening, "batch": batch, "batches": 1}


SHORT_GAMES: Mapping[str, Mapping[str, Any]] = {
    "tablic-tiny": _one_batch("A 2 3 Q", opening=1, batch=2),
    "tablic-small": _one_batch("A 2 3 J Q", opening=1, batch=3),
    "tablic-medium": _one_batch("A 2 3 10 J Q K", opening=2, batch=3),
}


def read_short_rules(
    players: int, pack: CardNames | None, opening: object, batch: object, batches: object
) -> dict[str, Any]:
    """Tablić's, checked. One that says what the full game does anyway becomes its default."""
    rules: dict[str, Any] = dict(_FULL_DEAL)
    if pack is not None and pack is not PACK:
        rules["pack"] = in_order(read_cards(pack, "the house rule pack"))
    if opening is not None:
        rules["opening"] = whole_number("opening", opening, 0, PACK_SIZE - _PLAYERS)
    if batch is not None and whole_number("batch", batch, 1, LARGEST_HAND) != LARGEST_HAND:
        rules["batch"] = whole_number("batch", batch, 1)
    if batches is not None:
        rules["batches"] = whole_number("batches", batches, 1, PACK_SIZE // _PLAYERS)
    if players == _PLAYERS and rules == _FULL_DEAL | {"batches": _FULL_BATCHES}:
        return dict(_FULL_DEAL)
    changed = [name for name in SHORT_RULES if rules[name] != _FULL_DEAL[name]]
    if changed and players != _PLAYERS:
        raise TablanetteError(
            printable(
                f"Short games are for two-player Tablić, not for {players} players. Give "
                f"players=2, or play the full game, without {', '.join(changed)}."
            )
        )
    _require_enough_cards(len(rules["pack"]), rules["opening"], rules["batch"], rules["batches"])
    return rules


def batch_sizes(cards: int, batch: int | None, batches: int | None) -> tuple[int, ...]:
    """Of a stock of so many cards. Where it is dealt out, its last batch may be smaller."""
    batch = batch or LARGEST_HAND
    if batches:
        return (batch,) * batches
    whole, rest = divmod(cards // _PLAYERS, batch)
    return (batch,) * whole + (rest,) * (rest > 0)


def _require_enough_cards(cards: int, opening: int, batch: int | None, batches: int | None) -> None:
    batch = batch or LARGEST_HAND
    needed = opening + _PLAYERS * batch * (batches or 1)
    if cards < needed:
        dealt = f"{batches} batches" if batches and batches > 1 else "a batch"
        raise TablanetteError(
            f"The pack has too few cards: {cards}, where an opening table of {opening} and {dealt} "
            f"of {batch} for each of two players need {needed}. Add cards to pack, or lower "
            "opening, batch or batches."
        )
