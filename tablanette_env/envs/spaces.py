"""The Gymnasium spaces, built from a game's description."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ..dense import lookahead_shape
from ..descriptions import GameDescription
from ..features import LOOKAHEAD_BOUNDS
from ..flat import flat_size
from ..observations import ObservationOptions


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


def action_space(game: GameDescription) -> spaces.Discrete:
    return spaces.Discrete(len(game.actions))
