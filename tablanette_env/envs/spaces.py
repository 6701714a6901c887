"""The Gymnasium spaces, built from a game's description."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ..game.descriptions import GameDescription
from ..game.rules import Rules, as_stored
from ..observations.arrays import ObservationOptions
from ..observations.dense import lookahead_shape
from ..observations.features import LOOKAHEAD_BOUNDS
from ..observations.flat import flat_size

RULES_MARK = "tablanette_rules"  # stored in users' SB3 models


def observation_space(
    game: GameDescription, options: ObservationOptions, as_floats: bool = False
) -> Any:
    if options.flat:
        return spaces.Box(0, 1, (flat_size(game, options),), np.float32)
    parts: dict[str, Any] = {f.name: (0, f.high, (f.length,), f.dtype) for f in game.fields}
    if options.previews:
        parts["previews"] = 0, 255, (len(game.actions), game.preview_size), np.uint8
    if options.lookahead:
        parts["lookahead"] = *LOOKAHEAD_BOUNDS, lookahead_shape(game), np.float32
    if options.history:
        parts["history"] = 0, len(game.kinds), game.history_shape, np.uint8
    return spaces.Dict(
        {
            key: spaces.Box(low, high, shape, np.float32 if as_floats else dtype)
            for key, (low, high, shape, dtype) in parts.items()
        }
    )


def mark_rules(space: Any, rules: Rules) -> None:
    """An SB3 model saves its space, so the mark is plain data that names no class of ours."""
    setattr(space, RULES_MARK, as_stored(rules))


def marked_rules(space: Any) -> Rules | None:
    stored = getattr(space, RULES_MARK, None)
    return None if stored is None else Rules(**stored)


def action_space(game: GameDescription) -> spaces.Discrete:
    return spaces.Discrete(len(game.actions))
