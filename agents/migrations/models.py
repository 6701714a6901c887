"""Reads a model file of any release, and gives its header and weights as today's files have them.

Model format 1 had no lookahead, history or temperature, and format 2 no reference scores or learned
decks. Their defaults mean those formats. `method: champion` wrote a format of its own.
"""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
import pydantic
import safetensors

from tablanette_env import Games
from tablanette_env.game.cards import CARD

from ..io.deck_keys import deck_key
from ..io.run_files import MODEL_FILE, config_of_run, folder_of_run
from ..io.tensor_file import Tensors, damaged, is_of_kind, read_tensors
from .configs import rules_of

Header = dict[str, Any]

_LEARN_Q_VALUES = ("dmc", "policy_iteration")
_COLDEST = 1e-3  # stands for a temperature of 0
_HOTTEST = 100.0
_CHAMPION = "champion"
_CHAMPION_MOVE_INPUTS = 114  # the rows after these, but for the bias, were never read or trained
# Each type's prior probability, and the weights of its terms
_CHAMPION_OPPONENT_TYPES = {
    "the network itself": (0.05, 20.0, 0.0, 0.0, 0.0),
    "close to it": (0.12, 5.0, 0.0, 0.0, 0.0),
    "searching": (0.35, 0.0, 4.6, 0.0, 0.0),
    "searching loosely": (0.12, 0.0, 2.7, 0.0, 0.0),
    "loose": (0.08, 2.0, 0.0, 0.5, -0.5),
    "cautious": (0.08, 0.0, 3.0, 1.5, -1.5),
    "mostly counting": (0.06, 0.7, 0.0, 4.0, -3.2),
    "only counting": (0.05, 0.0, 0.0, 30.0, -24.0),
    "greedy": (0.06, 0.0, 0.0, 12.0, 0.0),
    "random": (0.03, 0.0, 0.0, 0.0, 0.0),
}


def holds_a_model(file: Path) -> bool:
    """By its stamp alone."""
    return is_of_kind(file, "model") or is_of_kind(file, _CHAMPION)


def read_stored_model(file: Path, version: int) -> tuple[Header, Tensors]:
    """`version` is today's. The weights stay as they are, since results know a model by them."""
    if is_of_kind(file, _CHAMPION):
        stored, tensors = read_tensors(file, _CHAMPION, 1, pydantic.RootModel[Header])
        try:
            return _from_champion(stored.root), tensors
        except (KeyError, TypeError, ValueError):
            raise damaged(file, "model") from None
    stored, tensors = read_tensors(file, "model", version, pydantic.RootModel[Header])
    if stored.root["version"] < 3:
        return _with_temperature_of_run(stored.root, file), tensors | _decks_of_run(file)
    return stored.root, tensors


def champion_network_weights(stored: Tensors) -> Tensors:
    """What `method: champion` trained, for today's `champion` network to go on from.

    The layers keep their names. The opponent model is left out, and the playout's inputs, which
    those weights never read, get weights of 0. The network's `baseline` and scales are not there.
    """
    weights = {name: values.copy() for name, values in stored.items() if "/" not in name}
    weights["move"][_CHAMPION_MOVE_INPUTS:-1] = 0
    return weights


def _from_champion(stored: Header) -> Header:
    kept = {name: stored[name] for name in ("package_version", "rules", "steps", "trained_against")}
    return kept | {
        "env_version": 0,
        "previews": False,
        "lookahead": True,
        "network": {
            "kind": "champion",
            "options": stored["widths"],
            "temperature": _as_temperature(stored["temperature"]),
        },
        "whole_moves": True,
        "reads_playouts": False,
        "believes": stored["believes"],
        "search": {
            "scores": stored["scores"],
            "critic_within_batches": stored["has_critic"],
            "opponent_types": _CHAMPION_OPPONENT_TYPES,
            "valued_per_work": None,
        },
    }


def _with_temperature_of_run(header: Header, file: Path) -> Header:
    """Before format 3, only a run's config had the temperature at which Q-values were sampled."""
    network = header.get("network")
    is_of_run = file.name == MODEL_FILE or file.stem.isdecimal()
    if not is_of_run or not isinstance(network, dict) or network.get("temperature", 1) != 1:
        return header
    config = config_of_run(file)
    section = config.get(config["method"]) if config.get("method") in _LEARN_Q_VALUES else None
    temperature = section.get("final_temperature") if isinstance(section, dict) else None
    if not isinstance(temperature, int | float):
        return header
    return header | {"network": network | {"temperature": _as_temperature(temperature)}}


def _decks_of_run(file: Path) -> Tensors:
    """Before format 3, only its run's checkpoint had the recorded deals that a clone learned."""
    config = config_of_run(file)
    checkpoint = folder_of_run(file) / "checkpoint.safetensors"
    if not config.get("records"):
        return {}
    with contextlib.suppress(OSError, safetensors.SafetensorError):
        with safetensors.safe_open(checkpoint, framework="np") as stored:
            decks = stored.get_tensor("played/decks").tolist()
        games = Games(rules_of(config), len(decks), seed=0)
        games.reset(decks=[[CARD[number] for number in deck] for deck in decks])
        keys = [deck_key(games.deal_with_hidden_cards(n)) for n in range(len(games))]
        return {"training/decks": np.array(keys, np.int64)}
    return {}


def _as_temperature(stored: float) -> float:
    return min(max(_COLDEST, float(stored)), _HOTTEST)
