"""The Gymnasium spaces, built from a game's description."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ..descriptions import GameDescription


def observation_space(game: GameDescription, previews: bool, as_floats: bool = False) -> Any:
    parts: dict[str, Any] = {f.name: (f.high, (f.length,), f.dtype) for f in game.fields}
    if previews:
        parts["previews"] = 255, (len(game.actions), game.preview_size), np.uint8
    return spaces.Dict(
        {
            key: spaces.Box(0, high, shape, np.float32 if as_floats else dtype)
            for key, (high, shape, dtype) in parts.items()
        }
    )


def action_space(game: GameDescription) -> spaces.Discrete:
    return spaces.Discrete(len(game.actions))
