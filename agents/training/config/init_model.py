"""Reads the model that `init` names: a run, a model file, or a champion."""

from pathlib import Path
from typing import Any, NamedTuple

from tablanette_env import Rules
from tablanette_env.errors import TablanetteError, shown
from tablanette_env.game.descriptions import describe

from ...io.tensor_file import Tensors
from ...nn.config import BELIEF_LAYERS, history_rows
from ...nn.model_file import ModelHeader, read_model
from ...players.loading import load
from ...players.specs import parse_spec, resolve_agent
from ...players.whole_moves import WholeMoveAgent
from ...search.endgame import without_endgame

_CHAMPION_TEMPERATURE = 0.1  # a Q-value is in points, and the best moves lie tenths apart


class InitModel(NamedTuple):
    settings: dict[str, Any]  # by dotted key: `init` in one spelling, its network, what it observes
    weights: Tensors
    header: ModelHeader | None  # None for a champion, whose file lacks some of the torch network


def read_init(init: str, rules: Rules) -> InitModel:
    """It runs no code."""
    kind, name = parse_spec(init)[:2]
    if kind == "model":
        header, weights = read_model(Path(name))
        if header.tabular:
            raise TablanetteError(
                f"init is {shown(init)}, which is a table of probabilities and has no network. To "
                "start from its play, clone it first."
            )
        if not header.whole_moves:
            return _of_network(Path(name), header, weights, rules)
    return _of_whole_moves(init, kind, rules)


def _of_network(path: Path, header: ModelHeader, weights: Tensors, rules: Rules) -> InitModel:
    own = describe(header.rules)
    game = describe(rules)
    is_alike = own.fields == game.fields or header.network.kind == "champion"
    if header.history and header.network.kind in ("scorer", "mlp"):
        is_alike &= history_rows(own) == history_rows(game)
    if own.record != game.record or not is_alike:
        raise TablanetteError(
            f"init names a model of {header.rules}, whose observations are not those of "
            f"{rules}. Set game={header.rules.name}, and that model's house rules."
        )
    if own.fields != game.fields:  # which the champion's network does not read
        del weights["field_scale"]
    observed = header.model_dump(include={"previews", "lookahead", "history"})
    settings: dict[str, Any] = {"network": header.network.model_dump(), "env": observed}
    return InitModel(settings | {"init": str(path.resolve())}, weights, header)


def _of_whole_moves(init: str, kind: str, rules: Rules) -> InitModel:
    agent = None if kind == "code" else without_endgame(load(init))
    if not isinstance(agent, WholeMoveAgent):
        raise TablanetteError(
            f"init is {shown(init)}, which has no weights. Name a run, a model file or "
            "champion-net. To learn from any other agent, clone it first."
        )
    model = agent.model or agent.model_for(rules)
    if describe(model.header.rules).record != describe(rules).record:
        agent.check_rules(rules)  # which raises
    weights = model.weights_for_lookahead()
    widths = model.widths.model_dump()
    if not (model.believes and agent.options["belief"]):
        weights[BELIEF_LAYERS[-1]] = 0 * weights[BELIEF_LAYERS[-1]]
    settings = {
        "init": resolve_agent("init", init, trusted=False),
        "network": {"kind": "champion", "options": widths, "temperature": _CHAMPION_TEMPERATURE},
        "env": {"previews": False, "lookahead": True, "history": False},
    }
    return InitModel(settings, weights, None)
