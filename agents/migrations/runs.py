"""Checkpoints of version 1, and the folders of runs of `method: champion`."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from tablanette_env import Rules
from tablanette_env.game.descriptions import describe

from ..io.folders import EARLIER
from ..io.plain_yaml import read_yaml_file
from ..io.tensor_file import Tensors, under_prefix, with_prefix
from .champion_method import is_of_champion
from .configs import convert_config, rules_of
from .models import champion_network_weights

_OF_A_RUN = ("checkpoint.safetensors", "model.safetensors", "best/model.safetensors", "config.yaml")
_NEWER_FIELDS = (
    *("game.show_bottom", "game.shown", "game.shown_due"),
    *("game.pack", "game.opening_size", "game.deal_length", "game.undealt"),
)


def convert_checkpoint(header: dict[str, Any], tensors: Tensors) -> tuple[dict[str, Any], Tensors]:
    config = header["config"]
    header = header | {"config": convert_config(config, is_stored=True)}
    if header["version"] == 1:
        header["fingerprint"] = _opponents_in(header.get("opponent_hashes", {}), config)
        header["has_whole_fingerprint"] = False
    if is_of_champion(config):
        tensors = _state_of_policy_iteration(config, tensors)
    return header, tensors


def convert_episodes(stored: Tensors, fresh: Tensors) -> Tensors:
    """A snapshot of episodes, with the fields and the places for moves that `fresh` has.

    In an earlier checkpoint's games, each newer field has the value that it starts with.
    """
    episodes = {name: fresh[name] for name in _NEWER_FIELDS if name in fresh} | stored
    for name in "game.stock", "game.played", "game.captured":
        spare = fresh[name].shape[1] - stored[name].shape[1]
        padding = (spare, 0) if name == "game.stock" else (0, spare)
        episodes[name] = np.pad(stored[name], [(0, 0), padding])
    return episodes


def may_write_over(run: Path, is_finished: bool) -> bool:
    """Whether a resumed run may save its files anew.

    Policy iteration keeps no opponent model. So a finished run of `method: champion` stays as it
    is, and one that goes on has its files copied first.
    """
    if not is_of_champion(read_yaml_file(run / "config.yaml")):
        return True
    if is_finished:
        return False
    kept = run / EARLIER / "method-champion"
    if not (kept / "config.yaml").exists():
        (kept / "best").mkdir(parents=True, exist_ok=True)
        for name in (name for name in _OF_A_RUN if (run / name).exists()):
            shutil.copyfile(run / name, kept / name)
    return True


def _opponents_in(hashes: dict[str, str], config: dict[str, Any]) -> dict[str, str]:
    """All that version 1 had of a fingerprint, but for a belief: the network holds a copy."""
    env = dict(config.get("env", {}))
    belief = env.pop("belief", None)
    plays_too = belief is not None and repr(belief) in repr(config | {"env": env, "init": None})
    kept = (name for name in hashes if name != belief or plays_too)
    return {f"the model {name}": hashes[name] for name in kept}


def _state_of_policy_iteration(config: dict[str, Any], tensors: Tensors) -> Tensors:
    """The weights. The optimiser starts afresh, and so warms up again."""
    rules = rules_of(config)
    _, key, position, *_ = np.random.RandomState(0).get_state()
    state = {"counts": np.zeros(2, np.int64), "numpy_generator": np.append(key, position)}
    for prefix in ("network", "best"):
        state |= with_prefix(prefix, _network(under_prefix(prefix, tensors), rules))
    return state


def _network(weights: Tensors, rules: Rules) -> Tensors:
    game = describe(rules)
    layers = champion_network_weights(weights)
    layers["baseline"] = np.zeros((layers["state"].shape[1] + 1, 1), np.float32)
    # Every network stores these scales, and this one reads neither.
    layers["field_scale"] = np.ones(game.input_size, np.float32)
    layers["row_scale"] = np.ones(sum(each.length for each in game.preview_columns), np.float32)
    return layers
