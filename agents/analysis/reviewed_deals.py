"""The deals that a review looks at: newly played, or read from records."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from tablanette_env import Agent, Rules, TablanetteError
from tablanette_env.errors import shown

from ..arena.evaluation import culprit_among
from ..arena.faults import reporting_faults
from ..arena.mirror import MirroredGames
from ..arena.records import Record, line_of, read_record, read_records
from ..io.deck_keys import deck_key
from ..players.names import short_names


class ReviewedDeal(NamedTuple):
    deck: int  # deals of one deck are not independent
    record: Record
    seats: list[int]  # the agent's


def played_deals(
    rules: Rules, entrants: list[Agent], names: list[str], decks: int, seed: int
) -> Iterator[ReviewedDeal]:
    mirror = MirroredGames(rules, entrants[0], entrants[1], seed, whole_match=False)
    for numbers, lineup in mirror.rounds(0, decks):
        with reporting_faults(culprit_among(names[0], entrants[0], names[1])):
            lineup.advance()
        for index, number in enumerate(numbers.tolist()):
            deck, side = divmod(number, rules.sides)
            seats = list(range(side, rules.players, rules.sides))
            seated = [names[seat not in seats] for seat in range(rules.players)]
            line = line_of(lineup.games.deal_with_hidden_cards(index), seated)
            yield ReviewedDeal(deck, read_record(line.encode()), seats)


def recorded_deals(
    path: str | os.PathLike[str], name: str, decks: int, limit: int
) -> list[ReviewedDeal]:
    """Those of the first `decks` decks in which a seat has this name, or this short name."""
    found = list[ReviewedDeal]()
    numbers = dict[object, int]()
    seen = dict[str, str]()
    for record in read_records(path):
        seen |= short_names(set(record.seats) - seen.keys())
        seats = [n for n, each in enumerate(record.seats) if name in (each, seen[each])]
        if not seats:
            continue
        if (deck := numbers.setdefault(deck_key(record.replay(0)), len(numbers))) < decks:
            found.append(ReviewedDeal(deck, record, seats))
        if len(found) > limit:
            raise TablanetteError(f"A review takes up to {limit:,} deals. Ask for fewer decks.")
    if not found:
        players = f"Its players are: {shown(', '.join(seen))}." if seen else "It has no records."
        raise TablanetteError(f"Nobody in {path} is called {shown(name)}. {players}")
    if len({each.record.seats[seat] for each in found for seat in each.seats}) > 1:
        raise TablanetteError(f"Several players in {path} are called {name}. Give the whole name.")
    if len({each.record.rules for each in found}) > 1:
        raise TablanetteError(
            f"{name} plays under several sets of rules in {path}. Split the file."
        )
    return found
