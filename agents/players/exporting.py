"""Exports an agent's network to ONNX."""

from __future__ import annotations

import contextlib
import copy
import io
import json
import logging
import os
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from tablanette_env import Agent, Games, Rules, TablanetteError
from tablanette_env.envs.episodes import is_float32
from tablanette_env.game.descriptions import describe
from tablanette_env.game.rules import as_stored, read_game, read_rules
from tablanette_env.observations.arrays import ObservationOptions, as_floats
from tablanette_env.system.extras import needs_extra

from ..io.files import user_path, write_atomically
from ..nn.batch import MASKED
from ..nn.belief import belief_in
from ..nn.building import build_network
from ..nn.config import NetworkConfig
from ..nn.dense import Dense, DensePolicy
from ..search.endgame import WithEndgame
from .identity import training_of
from .loading import AgentLike, check_rules, load
from .network_policy import WeightsPolicy
from .policy import PolicyAgent
from .sb3 import StockPolicy
from .whole_moves import WholeMoveAgent

FLAT_INPUT = "observation"


class _Graph(nn.Module):
    def __init__(self, policy: nn.Module, keys: list[str]) -> None:
        super().__init__()
        self.policy = policy
        self._keys = keys

    def forward(self, *inputs: Tensor) -> Tensor:
        observations = dict(zip(self._keys, inputs, strict=False))
        logits = self.policy(observations.get(FLAT_INPUT, observations), inputs[-1])
        return torch.where(inputs[-1], logits.float(), MASKED)


def export(
    agent: AgentLike,
    path: str | os.PathLike[str],
    *,
    game: str | None = None,
    players: int | None = None,
    rules: Rules | None = None,
    dtype: str | None = None,
) -> dict[str, Any]:
    """Write the network of `agent` to an .onnx file, for batches of any size.

    Its inputs are the observation's keys, in the environment's types, and "mask". A flat
    observation is "observation". Its output "logits" is (batch, actions) float32, with illegal ones
    at -1e8. `game` and `players` choose among the shipped champions, or `rules` names the whole
    table. `dtype="float32"` is for an environment with that option, and is the default for a model
    that learned in one. Returns the file's metadata: the rules, and the observations' options.
    """
    file = user_path(path)
    if file.suffix.lower() != ".onnx" or file.is_dir() or not file.parent.is_dir():
        raise TablanetteError(f"Export to a file named .onnx in an existing folder, not {file}.")
    with needs_extra("onnx", "onnxscript"):
        import onnxscript  # noqa: F401

    loaded = load(agent, seed=0)
    rules = _rules_of(loaded, game, players) if rules is None else read_rules(rules)
    check_rules(loaded, rules)
    policy, options = _network_of(loaded, rules, agent if isinstance(agent, str) else repr(loaded))
    seen, masks = Games(rules, 5, seed=0).observe_with(options)
    takes_floats = (is_float32(dtype) or _learned_from_floats(loaded)) and not options.flat
    seen = as_floats(seen) if takes_floats else seen
    inputs = (seen if isinstance(seen, dict) else {FLAT_INPUT: seen}) | {"mask": masks}
    program = _trace(_Graph(policy, list(inputs)[:-1]).cpu().eval(), inputs)

    metadata = {"rules": as_stored(rules), **options._asdict()}
    metadata["belief"] = options.belief is not None
    if takes_floats:
        metadata["dtype"] = "float32"
    program.model.metadata_props.update({k: json.dumps(v) for k, v in metadata.items()})
    write_atomically(file, program.model_proto.SerializeToString())
    return metadata


def _stock_policy(agent: Agent) -> StockPolicy | None:
    policy = getattr(agent, "policy", None)
    return policy if isinstance(policy, StockPolicy) else None


def _learned_from_floats(agent: Agent) -> bool:
    if stock := _stock_policy(agent):
        return stock.takes_floats
    return getattr(training_of(agent), "dtype", None) == "float32"


def _rules_of(agent: Agent, game: str | None, players: int | None) -> Rules:
    header = training_of(agent)
    rules = header.rules if header else Rules.preset()
    if stock := _stock_policy(agent):
        if stock.rules is None and game is None:
            raise TablanetteError(
                f"{stock.__name__} does not say which game it is for. Give --game and --players "
                "(in Python, game= and players=)."
            )
        rules = stock.rules or rules
    table = (
        Rules.preset(rules.name, players or rules.players)
        if game is None or read_game(game) == rules.name
        else Rules.preset(game, players)
    )
    return rules if (table.name, table.players) == (rules.name, rules.players) else table


def _network_of(agent: Agent, rules: Rules, name: str) -> tuple[nn.Module, ObservationOptions]:
    """A copy, from observations and masks to logits, and what it observes."""
    game = describe(rules)
    if type(agent) is WholeMoveAgent:
        model = agent.model_for(rules)
        widths = model.widths
        weights = model.weights_for_lookahead()
        believes = agent.options["belief"] and model.believes
        options = ObservationOptions(False, True, belief=belief_in(weights) if believes else None)
        config = NetworkConfig(kind="champion", options=widths.model_dump())
        with torch.random.fork_rng(devices=[]):
            network = build_network(config, options, game)
        network.set_weights(network.weights() | weights)  # a champion has no scales or `baseline`
        return Dense(network, options, game), options
    if isinstance(agent, PolicyAgent) and agent.memory_size:
        raise TablanetteError(
            f"{name} is recurrent, and the exported graph has no input for a memory. Export a "
            "stateless model, such as a clone of this one."
        )
    if isinstance(agent, PolicyAgent):
        policy = agent.policy
        options = agent.observation_options
        if isinstance(policy, WeightsPolicy):
            return Dense(policy.torch_network(), options, game), options
        if isinstance(policy, DensePolicy):
            policy(*Games(rules, 2, seed=0).observe_with(options))  # sizes any lazy layers
            return copy.deepcopy(policy.dense), options
        if isinstance(policy, StockPolicy):
            return _Stock(policy), options
    if isinstance(agent, WholeMoveAgent | WithEndgame):
        inner = getattr(agent, "inner", agent)
        if isinstance(inner, WholeMoveAgent | PolicyAgent):
            raise TablanetteError(
                f"{name} searches, and ONNX holds a network alone. Export champion-net, or a model "
                "without search=true and endgame=true."
            )
    raise TablanetteError(
        f"{name} has no network to export. Name a run, a model file, champion-net or a "
        "MaskablePPO, or in Python give agents.from_policy a torch module."
    )


class _Stock(nn.Module):
    """A `MaskablePPO`'s actor, without its distribution, whose checks cannot be traced."""

    def __init__(self, stock: StockPolicy) -> None:
        super().__init__()
        if stock._normalize is not None:
            raise TablanetteError(
                f"{stock.__name__} learned under VecNormalize, which is not exported. Train it "
                "with flat=True instead, which needs none."
            )
        self.policy = copy.deepcopy(stock._policy, {id(stock._policy.action_dist): None})

    def forward(self, observations: Any, masks: Tensor) -> Tensor:
        from stable_baselines3.common.preprocessing import preprocess_obs

        own = self.policy
        floats = preprocess_obs(observations, own.observation_space, own.normalize_images)
        return own.action_net(own.mlp_extractor.forward_actor(own.pi_features_extractor(floats)))


def _trace(graph: _Graph, inputs: dict[str, Any]) -> Any:
    """In silence: the exporter remarks on every step, and prints whole graphs when it fails."""
    batch = {0: torch.export.Dim("batch")}
    disabled = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            return torch.onnx.export(
                graph,
                tuple(map(torch.tensor, inputs.values())),
                input_names=list(inputs),
                output_names=["logits"],
                dynamic_shapes=(tuple(batch for _ in inputs),),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise TablanetteError(
            f"torch cannot export this network: {cause} Its forward must not branch on a tensor's "
            "values, and must write len(tensor) as tensor.shape[0]."
        ) from error
    finally:
        logging.disable(disabled)
