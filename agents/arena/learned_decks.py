"""Keeps a model from being measured on decks whose play it has learned by heart."""

import hashlib
from collections.abc import Mapping

from tablanette_env import Agent, Deal, Rules, TablanetteError

from ..nn.model_file import ModelHeader
from ..players.groups import players_in
from ..players.identity import training_of
from .mirror import first_seed

USE_TRAINING_DECKS = "For records to learn from, give the tournament --decks training."


def deck_key(deal: Deal) -> int:
    """Of a deal before its first move. Model files hold these, so it may never change.

    A record lists each hand in the order of play, so it goes by the cards of the first batch.
    """
    piles = deal.table, *map(deal.hand, range(deal.rules.players))
    text = ",".join(" ".join(sorted(cards)) for cards in piles)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest(), "little")


def require_new_decks(
    entrants: Mapping[str, Agent], rules: Rules, seed: int, decks: str, deals: int
) -> None:
    for name, entrant in entrants.items():
        for header in map(training_of, players_in(entrant)):
            learned = header.learned_decks if isinstance(header, ModelHeader) else frozenset()
            if has_any(learned, rules, seed, decks, deals):
                raise TablanetteError(
                    f"{name} learned from the {decks} decks of seed {seed}, and would look "
                    f"stronger on them than it is. Choose another --seed. {USE_TRAINING_DECKS}"
                )


def has_any(keys: frozenset[int], rules: Rules, seed: int, decks: str, deals: int) -> bool:
    """Whether any of the first `deals` decks of this set is among `keys`."""
    first = first_seed(seed, decks, False)
    return bool(keys) and any(deck_key(Deal(rules, first + n)) in keys for n in range(deals))
