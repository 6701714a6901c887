"""Keeps a model from being measured on decks whose play it has learned by heart."""

import contextlib
import hashlib
from collections.abc import Mapping
from pathlib import Path

import safetensors
from tablanette_env.cards import CARD

from tablanette_env import Agent, Deal, Games, Rules, TablanetteError

from ..nn.model_file import ModelHeader, config_of_run, folder_of_run, model_file
from ..players.groups import players_in
from ..players.identity import identify, training_of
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
        for learned in map(decks_learned_by, players_in(entrant)):
            if has_any(learned, rules, seed, decks, deals):
                raise TablanetteError(
                    f"{name} learned from the {decks} decks of seed {seed}, and would look "
                    f"stronger on them than it is. Choose another --seed. {USE_TRAINING_DECKS}"
                )


def decks_learned_by(player: Agent) -> frozenset[int]:
    """A model file before version 3 does not list them, but its run's checkpoint has the deals."""
    if not isinstance(header := training_of(player), ModelHeader):
        return frozenset()
    if header.version >= 3:
        return header.learned_decks
    model = model_file(Path(identify(player).source))
    if not config_of_run(model).get("records"):
        return frozenset()
    checkpoint = folder_of_run(model) / "checkpoint.safetensors"
    with contextlib.suppress(OSError, safetensors.SafetensorError):
        with safetensors.safe_open(checkpoint, framework="np") as file:
            decks = file.get_tensor("played/decks").tolist()
        games = Games(header.rules, len(decks), seed=0)
        games.reset(decks=[[CARD[number] for number in deck] for deck in decks])
        return frozenset(deck_key(games.deal_with_hidden_cards(n)) for n in range(len(games)))
    return frozenset()


def has_any(keys: frozenset[int], rules: Rules, seed: int, decks: str, deals: int) -> bool:
    """Whether any of the first `deals` decks of this set is among `keys`."""
    first = first_seed(seed, decks, False)
    return bool(keys) and any(deck_key(Deal(rules, first + n)) in keys for n in range(deals))
