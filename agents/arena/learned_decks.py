"""Keeps a model from being measured on decks whose play it has learned by heart."""

import math
from collections.abc import Mapping

from tablanette_env import Agent, Deal, Rules, TablanetteError

from ..io.deck_keys import deck_key
from ..nn.model_file import ModelHeader
from ..players.groups import players_in
from ..players.identity import training_of
from .mirror import first_seed

USE_TRAINING_DECKS = "For records to learn from, give the tournament --decks training."
_LEAST_CHANCE = 0.001  # of a shared deal, above which one is taken for a coincidence


def require_new_decks(
    entrants: Mapping[str, Agent], rules: Rules, seed: int, decks: str, deals: int
) -> None:
    for name, entrant in entrants.items():
        for learned in map(decks_learned_by, players_in(entrant)):
            if has_any(learned, rules, seed, decks, deals):
                raise TablanetteError(
                    f"{name} learned from the {decks} decks of seed {seed}, and would look "
                    f"stronger on them than it is. Choose another --seed. {USE_TRAINING_DECKS}"
                )


def decks_learned_by(player: Agent) -> frozenset[int]:
    header = training_of(player)
    return header.learned_decks if isinstance(header, ModelHeader) else frozenset()


def has_any(keys: frozenset[int], rules: Rules, seed: int, decks: str, deals: int) -> bool:
    """Whether any of the first `deals` decks of this set is among `keys`.

    A short game may have so few deals that any two sets share some. No seed would then avoid them.
    """
    if rules.is_short and len(keys) * deals > _LEAST_CHANCE * _different_keys(rules):
        return False
    first = first_seed(seed, decks, False)
    return bool(keys) and any(deck_key(Deal(rules, first + n)) in keys for n in range(deals))


def _different_keys(rules: Rules) -> int:
    hand = rules.batch_sizes[0]
    stock = len(rules.pack) - rules.opening_size
    openings = math.comb(len(rules.pack), rules.opening_size)
    return openings * math.comb(stock, hand) * math.comb(stock - hand, hand)
