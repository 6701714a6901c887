"""The fingerprint of an agent: its weights, and the user's code and files that it plays by."""

import contextlib
import os
from pathlib import Path

from tablanette_env import Agent, TablanetteError
from tablanette_env.batch.instances import separate_instance

from ..io.fingerprint import Fingerprint, code_in, hash_of_file, of_code, of_object, of_options
from ..io.numbers import read_switch
from ..io.tensor_file import digest
from ..nn.model_file import ModelHeader, read_model
from ..search.endgame import without_endgame
from .groups import players_in
from .identity import NAME, identify, training_of
from .loading import AgentLike, load
from .sb3 import is_sb3_file
from .specs import Spec, single_specs

MODEL = "the model "  # begins the name of a part for weights


def fingerprint_of(name: str, spec: AgentLike, agent: Agent) -> Fingerprint:
    """`agent` was loaded from `spec`."""
    if isinstance(spec, str | os.PathLike):
        return of_description(os.fspath(spec)) | _of_own_networks(agent)
    return of_agent(name, agent)


def of_description(text: str) -> Fingerprint:
    """It runs none of the user's code."""
    found: Fingerprint = {}
    for spec in single_specs(text):
        if spec.kind == "code":
            found |= of_code(spec.name) | of_options(spec.options)
        elif spec.kind == "model":
            found |= _of_model(spec)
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
    if not header.whole_moves and read_switch(spec.options.get("sample")):
        temperature = header.network.temperature
        found |= {f"the temperature of {path}": str(temperature)} if temperature != 1 else {}
    return found | _of_network(header)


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
