"""Tries a user's network on a few fixed positions: is it stateless, and is it as it was?"""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tablanette_env import Games, Rules, TablanetteError
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.sparse import observe

from .dense import evaluating
from .model_file import GIVE_AN_INSTANCE, ModelHeader, Reference
from .networks import Network

_POSITIONS = 8
_TOLERANCE = 0.005  # of the largest score. Rounding on another device stays below that.


@functools.cache
def reference_games(rules: Rules) -> Games:
    """From the first half of a deal. Model files depend on these, so they never change."""
    games = Games(rules, _POSITIONS, seed=0)
    for step in range(4 * (_POSITIONS - 1)):
        where = np.arange(1 + step // 4, _POSITIONS)
        games.step(games.observe(where=where)[1].cumsum(axis=1).argmax(axis=1), where)
    return games


def reference_of(network: Network, rules: Rules) -> Reference:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # for a network that draws noise
        scores = _scores(network, reference_games(rules), np.arange(_POSITIONS))
    return Reference(version=version_of(network), scores=np.nan_to_num(scores).tolist())


def version_of(network: Network) -> str | None:
    version = getattr(getattr(network, "own", None), "version", None)
    return None if version is None else str(version)


def is_higher(version: str | None, saved: str | None) -> bool:
    """By the numbers in them, so "v1.10" is above "v1.9". Any version is above none."""
    if version is None or saved is None:
        return version is not None
    return _numbers_in(version) > _numbers_in(saved)


def _numbers_in(version: str) -> list[int]:
    numbers = [int(digits) for digits in re.findall(r"\d+", version)]
    while numbers and not numbers[-1]:  # 1.0 is 1
        numbers.pop()
    return numbers


def is_alike(first: Any, second: Any) -> bool:
    if np.shape(first) != np.shape(second):
        return False
    finite = np.abs(np.asarray(first)[np.isfinite(first)])
    tolerance = _TOLERANCE * finite.max(initial=0) + 1e-6
    return np.allclose(first, second, rtol=0, atol=tolerance, equal_nan=True)


def require_as_saved(network: Network, header: ModelHeader, path: Path | str) -> None:
    """A class whose `version` has been raised since may play otherwise."""
    saved = header.reference
    if saved is None or is_higher(version_of(network), saved.version):
        return
    if not is_alike(saved.scores, reference_of(network, header.rules).scores):
        raise TablanetteError(
            f"{network.config.kind} gives other outputs with the weights of {path} than it did "
            "when they were saved. Put that class back as it was or, if the change is meant, give "
            f"it a higher version attribute. {GIVE_AN_INSTANCE}"
        )


def require_stateless(network: Network) -> None:
    games = reference_games(Rules.preset(network.game.name))
    name = type(getattr(network, "own", network)).__name__
    require_no_memory(name, functools.partial(_scores, network, games))


def require_no_memory(name: str, scores_in: Callable[[Array], Array]) -> None:
    """`scores_in(where)` gives the legal actions' scores in those of the `reference_games`.

    The games of a batch change from call to call, so whatever carries over would mix them.
    """
    with torch.random.fork_rng(devices=[]):
        start = torch.get_rng_state()
        whole = scores_in(np.arange(_POSITIONS))
        is_noisy = not torch.equal(start, torch.get_rng_state())
        torch.set_rng_state(start)
        if not is_alike(whole, scores_in(np.arange(_POSITIONS))):
            problem = (
                "gives other outputs when it is asked again, so it keeps a state between calls"
            )
        elif is_noisy or is_alike(whole[: len(part := scores_in(np.arange(3)))], part):
            return
        else:
            problem = "gives a game other outputs in another batch"
    raise TablanetteError(
        f"{name} {problem}. That would mix up the games, which take turns in a batch. Let each "
        "game's outputs depend on its own observation alone: history=True shows the deal so far, "
        "and an agents.RecurrentNetwork is given a memory for each game and seat."
    )


def _scores(network: Network, games: Games, where: Array) -> Array:
    """Before the temperature, and under the uniform belief."""
    seen = observe(games, where, network.options, network.game)
    with evaluating(network):
        return network.run(seen)[0] * network.config.temperature
