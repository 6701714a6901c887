"""Makes the Stable-Baselines3 vector environment. Torch is loaded only when that is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tablanette_env.envs import ENV_VERSION
from tablanette_env.envs.episodes import Episodes
from tablanette_env.errors import TablanetteError, unknown
from tablanette_env.game.descriptions import GAMES
from tablanette_env.game.rules import HOUSE_RULES, Rules

from ...players.loading import AgentLike, load_belief

if TYPE_CHECKING:
    from .vec_env import BatchedVecEnv

_IDS = {f"{game.title()}-v{ENV_VERSION}": game for game in GAMES}


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    render_mode: str | None = None,
    *,
    belief: AgentLike | None = None,
    **options: Any,
) -> BatchedVecEnv:
    """A natively batched SB3 `VecEnv` for any of the environments, such as "Tablic-v0".

    `options` are those of `gymnasium.make`. Game i is seeded with `seed + i` at the first reset.
    `belief` names a champion, and turns on `lookahead` under that champion's belief about the
    other hands. `set_opponent` on the result replaces the other seats while a model trains.

    It takes effect at once, in the deals under way too, and copies a model as it is at the call.
    """
    name = str(env_id).removeprefix("tablanette_env:")
    if name not in _IDS:
        raise TablanetteError(unknown("environment", name, _IDS))
    if belief is not None:
        house_rules = {key: value for key, value in options.items() if key in HOUSE_RULES}
        rules = Rules.preset(_IDS[name], options.get("players"), **house_rules)
        options = {"lookahead": True, "belief": load_belief(belief, rules)} | options
    episodes = Episodes(_IDS[name], n_envs, **options)

    from .vec_env import BatchedVecEnv

    env = BatchedVecEnv(episodes, render_mode, **options)
    if seed is not None:
        env.seed(seed)
    return env
