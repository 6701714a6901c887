"""Keeps a model from being measured on decks whose play it has learned by heart."""

from collections.abc import Mapping

from tablanette_env import Agent, Deal, Rules, TablanetteError

from ..io.deck_keys import deck_key
from ..nn.model_file import ModelHeader
from ..players.groups import players_in
from ..players.identity import training_of
from .mirror import first_seed

USE_TRAINING_DECKS = "For records to learn from, give the tournament --decks training."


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
    """Whether any of the first `deals` decks of this set is among `keys`."""
    first = first_seed(seed, decks, False)
    return bool(keys) and any(deck_key(Deal(rules, first + n)) in keys for n in range(deals))
