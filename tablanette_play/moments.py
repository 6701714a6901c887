"""The moments of a deal that fit what a player has said, and what to ask to tell them apart."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tablanette_env import Rules, TablanetteError
from tablanette_env.game.descriptions import describe


class Moment(NamedTuple):
    """One at which the player is to move."""

    stock: int
    place: int  # the player's in each round, from 1. The dealer's is the last.
    hands: tuple[int, ...]  # the sizes of the others', the next player's first
    captured: int  # cards, by all sides


_FLAGS: dict[str, Callable[[Moment], int]] = {
    "--stock": lambda moment: moment.stock,
    "--place": lambda moment: moment.place,
    "--opponent-cards": lambda moment: moment.hands[0],
}


def moments(rules: Rules, held: int, table: int) -> Iterator[Moment]:
    """Those with a hand and a table of these sizes, the earliest first."""
    sizes = rules.batch_sizes
    for number, size in enumerate(sizes):
        stock = rules.players * sum(sizes[number + 1 :])
        for place in range(1, rules.players + 1):
            hands = (held,) * (rules.players - place) + (held - 1,) * (place - 1)
            captured = len(rules.pack) - table - held - sum(hands) - stock - rules.undealt
            if held <= size and _can_be(rules, captured, table):
                yield Moment(stock, place, hands, captured)


def _can_be(rules: Rules, captured: int, table: int) -> bool:
    """A capture takes a move, and the card played with one more, or with the whole pile."""
    game = describe(rules)
    moves = captured + table - game.opening_size
    fewest = 1 + (game.opening_size if game.has_pile else 1)
    return captured == 0 or (captured >= fewest and moves > 0)


def matching(found: list[Moment], flag: str, given: int | None) -> list[Moment]:
    """Those that agree with a flag, if it was given."""
    kept = [moment for moment in found if given in (None, _FLAGS[flag](moment))]
    if not kept:
        raise TablanetteError(f"With these cards, {flag} is {_choices(found, flag)}, not {given}.")
    return kept


def question(found: Sequence[Moment]) -> str:
    meanings = {
        "--stock": "the cards still to be dealt",
        "--place": "yours in each round, where 1 leads and the dealer is last",
    }
    missing = [
        f"{flag} ({_choices(found, flag)}: {meaning})"
        for flag, meaning in meanings.items()
        if len(set(map(_FLAGS[flag], found))) > 1
    ]
    return (
        f"These cards fit {len(found)} moments of a deal, and the best move depends on which it "
        f"is. Give {' and '.join(missing)}. Or give --seen every captured card, or the word "
        '"none".'
    )


def _choices(found: Sequence[Moment], flag: str) -> str:
    return " or ".join(map(str, sorted(set(map(_FLAGS[flag], found)))))
