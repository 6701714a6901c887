"""What an agent's own network makes of a view: each move's probability, and its values."""

import dataclasses
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tablanette_env import Agent, Move, Turn, View
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.threads import ONE_THREAD

from ..io.run_files import config_of_run
from ..nn.model_file import model_file
from ..search.endgame import without_endgame
from .groups import Team
from .models import ModelAgent
from .network_policy import WeightsPolicy
from .policy import PolicyAgent
from .sb3 import StockPolicy
from .whole_moves import WholeMoveAgent

BEAM_WIDTH = 32  # unfinished captures that are followed, after each action


@dataclasses.dataclass(frozen=True)
class MoveProbabilities:
    """On a crowded table the least likely moves are left out, so they sum to less than 1."""

    probabilities: dict[Move, float]  # as it would draw them with sample=true
    advantages: dict[Move, float] | None  # of a Q-network: a move's Q-value, less the best one's
    value: float | None  # of a value head: the return that it expects from here on
    in_points: bool  # whether those two are in points of margin, or in the network's own unit


class _Outputs(NamedTuple):
    """What a model's training made of its network's outputs."""

    has_q_values: bool
    has_value: bool
    points: float | None  # of margin, in one of its units


class _Path(NamedTuple):
    actions: tuple[int, ...]
    probability: float
    advantage: float  # in logits, summed over the actions


def move_probabilities(agent: Agent, view: View) -> MoveProbabilities | None:
    """None for an agent that has only `choose`. A search's are those of the network under it."""
    core = without_endgame(agent)
    if isinstance(core, Team) and view.rules.players == 4:
        return move_probabilities(core.partner_at(view), view)
    if isinstance(core, WholeMoveAgent):
        return _of_whole_moves(core, view)
    if not isinstance(core, PolicyAgent):
        return None
    paths = _beam_search(core, view)
    outputs = _outputs_of(core, view)
    scale = outputs.points or 1.0
    advantages = None
    if isinstance(core, ModelAgent) and outputs.has_q_values:
        per_logit = scale * core.header.network.temperature
        advantages = {move: per_logit * path.advantage for move, path in paths.items()}
    value = _value(core, view) if outputs.has_value else None
    return MoveProbabilities(
        {move: path.probability for move, path in paths.items()},
        advantages,
        None if value is None or not math.isfinite(value) else scale * value,
        outputs.points is not None,
    )


def _of_whole_moves(agent: WholeMoveAgent, view: View) -> MoveProbabilities:
    (advantages,) = agent.move_values([view])
    network = agent.model_for(view.rules).header.network
    temperature = network.temperature * describe(view.rules).q_unit
    weights = np.exp(np.array(list(advantages.values())) / temperature)
    probabilities = dict(zip(advantages, (weights / weights.sum()).tolist(), strict=True))
    return MoveProbabilities(probabilities, advantages, None, True)


def _beam_search(agent: PolicyAgent, view: View) -> dict[Move, _Path]:
    """A capture takes several actions, often in any order. The orders' probabilities add up."""
    moves: dict[Move, _Path] = {}
    beam = [_Path((), 1.0, 0.0)]
    options = agent.observation_options
    while beam:
        unfinished: dict[bytes, _Path] = {}
        for path in beam:
            observations, masks = _after(view, path.actions)[0].observe_with(options)
            logits = agent._legal_logits(agent.policy(observations, masks.copy()), masks)[0]
            logits -= logits.max()
            chances = np.exp(logits) / np.exp(logits).sum()
            for action in np.flatnonzero(masks[0]).tolist():
                longer = _Path(
                    (*path.actions, action),
                    path.probability * float(chances[action]),
                    path.advantage + float(logits[action]),
                )
                turn, move = _after(view, longer.actions)
                if move is None:
                    _merge(unfinished, turn.state.tobytes(), longer)
                else:
                    _merge(moves, move, longer)
        # The path of the most probable actions, which is the one that it plays, always stays.
        beam = sorted(unfinished.values(), key=lambda p: (p.advantage < 0, -p.probability))
        del beam[BEAM_WIDTH:]
    return moves


def _after(view: View, actions: tuple[int, ...]) -> tuple[Turn, Move | None]:
    turn = Turn(view)
    made = [turn.step(action) for action in actions]
    return turn, made[-1] if made else None


def _merge(paths: dict[Any, _Path], key: Any, path: _Path) -> None:
    if (known := paths.get(key)) is not None:
        best = max(known.advantage, path.advantage)
        path = _Path(path.actions, known.probability + path.probability, best)
    paths[key] = path


def _outputs_of(agent: PolicyAgent, view: View) -> _Outputs:
    """A model file does not say how it was trained, but the config of its run does."""
    if not isinstance(agent, ModelAgent):
        return _Outputs(False, True, None)
    config = config_of_run(model_file(Path(agent.name)))
    method = config.get("method", "ppo")
    env = config.get("env")
    if not isinstance(env, dict) or method not in ("ppo", "clone", "dmc", "policy_iteration"):
        has_logits = agent.header.network.temperature == 1  # a Q-network needs another
        return _Outputs(not has_logits, has_logits, None)
    if method == "policy_iteration":
        return _Outputs(True, False, describe(view.rules).q_unit)
    scale = env.get("reward_scale") or describe(view.rules).reward_scale
    is_margin = env.get("reward", "margin") == "margin" and isinstance(scale, int | float)
    return _Outputs(method == "dmc", True, scale if is_margin else None)


def _value(agent: PolicyAgent, view: View) -> float | None:
    policy = agent.policy
    options = agent.observation_options
    observations: Any
    observations, masks = Turn(view).observe_with(options)
    if isinstance(policy, WeightsPolicy):
        seen = policy.sparse(observations, masks)
        _, *values = policy._score(seen, ONE_THREAD)
        return float(values[0][0]) if values else None
    if isinstance(policy, StockPolicy):
        return policy.value(observations)
    return None
