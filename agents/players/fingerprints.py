"""The fingerprint of an agent: its weights, and the user's code and files that it plays by."""

import contextlib
import os
from pathlib import Path
from typing import Any

from tablanette_env import Agent, TablanetteError
from tablanette_env.batch.instances import separate_instance

from ..io.fingerprint import (
    Fingerprint,
    code_in,
    hash_of_file,
    of_code,
    of_loaded_data,
    of_object,
    of_options,
)
from ..io.numbers import read_switch
from ..io.tensor_file import digest
from ..nn.model_file import ModelHeader, read_model
from ..search.endgame import without_endgame
from .groups import players_in
from .identity import NAME, identify, training_of
from .loading import AgentLike, load
from .sb3 import is_sb3_file
from .specs import Spec, single_specs
from .table_check import ANY_TABLE

MODEL = "the model "  # begins the name of a part for weights
_OURS = ("agents.", "tablanette_env.")


def fingerprint_of(name: str, spec: AgentLike, agent: Agent) -> Fingerprint:
    """`agent` was loaded from `spec`."""
    if isinstance(spec, str | os.PathLike):
        text = os.fspath(spec)
        found = _of_text(text) | _of_own_networks(agent)
        has_code = any(each.kind == "code" for each in single_specs(text))
        return found | of_loaded_data(text, agent, _key_of_ours) if has_code else found
    return of_agent(name, agent)


def of_description(text: str) -> Fingerprint:
    """It makes the agents that are the user's code, to see what they load."""
    loaded: Fingerprint = {}
    for spec in filter(lambda each: each.kind == "code", single_specs(text)):
        first = _of_data(spec)
        # Arrays that differ each time were drawn at random, and are no sign of a change.
        if first and first == _of_data(spec):
            loaded |= first
    return _of_text(text) | loaded


def _of_data(spec: Spec) -> Fingerprint:
    name = spec.name + "".join(f",{key}={value}" for key, value in spec.options.items())
    return of_loaded_data(name, load(spec.name, seed=0, **spec.options), _key_of_ours)


def _key_of_ours(held: Any) -> str | None:
    """A built-in player or a model has arrays to work in, too."""
    if not type(held).__module__.startswith(_OURS) or not hasattr(type(held), "choose"):
        return None
    identity = identify(held)
    return identity.key if identity.kind in ("bot", "built-in", "model") else None


def _of_text(text: str) -> Fingerprint:
    """It runs none of the user's code."""
    found: Fingerprint = {}
    for spec in single_specs(text):
        if spec.kind == "code":
            found |= of_code(spec.name) | of_options(spec.options)
        elif spec.kind == "model":
            found |= _of_model(spec) | _of_seating(str(Path(spec.name).resolve()), spec.options)
        elif spec.name.startswith("champion"):
            found[MODEL + spec.name] = str(identify(load(spec.name)).weights_sha256)
    return found


def of_agent(name: str, agent: Agent) -> Fingerprint:
    """Of an object that was passed in."""
    found = _of_own_networks(agent)
    for label, player in named_players(name, agent).items():
        identity = identify(player)
        if identity.weights_sha256:
            found[MODEL + label] = identity.weights_sha256
            found |= _of_seating(label, identity.options)
        if identity.kind == "own":
            parts = of_object(label, _before_a_deal(without_endgame(player)))
            found |= code_in(parts) if identity.weights_sha256 else parts
    return found


def named_players(name: str, agent: Agent) -> dict[str, Agent]:
    players = enumerate(players_in(agent), 1)
    return {name if each is agent else f"{number} of {name}": each for number, each in players}


def _of_model(spec: Spec) -> Fingerprint:
    path = Path(spec.name).resolve()
    if is_sb3_file(path):
        found = {MODEL + str(path): hash_of_file(path)}
        belief = spec.options.get("belief")
        found |= of_description(belief) if isinstance(belief, str) else {}
        return found | of_options(spec.options.get("vecnormalize"))
    header, weights = read_model(path)
    found = {MODEL + str(path): digest(weights)}
    if not header.whole_moves and read_switch(spec.options.get("sample", header.sample)):
        temperature = header.network.temperature
        found |= {f"the temperature of {path}": str(temperature)} if temperature != 1 else {}
    return found | _of_network(header)


def _of_seating(name: str, options: dict[str, Any]) -> Fingerprint:
    is_asked = read_switch(options.get(ANY_TABLE)) is True
    return {f"the option {ANY_TABLE} of {name}": "true"} if is_asked else {}


def _of_own_networks(agent: Agent) -> Fingerprint:
    found: Fingerprint = {}
    for player in players_in(agent):
        found |= _of_network(training_of(player))
    return found


def _of_network(header: ModelHeader | None) -> Fingerprint:
    if header is None or not header.network.is_own:
        return {}
    return of_code(header.network.kind) | of_options(header.network.options)


def _before_a_deal(agent: Agent) -> Agent:
    """A copy that has been reset, or its random generator would make it look new each time."""
    with contextlib.suppress(TablanetteError):
        agent = separate_instance(agent)
        getattr(agent, "__dict__", {}).pop(NAME, None)
        if hasattr(agent, "reset"):
            agent.reset(0)
    return agent
