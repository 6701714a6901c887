"""Refuses the arguments of `PolicyIteration` that it cannot use, or that would do nothing."""

from collections.abc import Collection

from tablanette_env import TablanetteError
from tablanette_env.envs.episodes import Episodes

from ....nn.belief import LearnedBelief
from ....nn.networks import Network
from ...envs.lookahead_array import is_same_belief
from ...envs.vec_env import BatchedVecEnv
from .checks import check_episodes, is_compiled
from .settings import PolicyIterationSettings


def episodes_of(env: object, self_play: bool) -> Episodes:
    if not isinstance(env, BatchedVecEnv):
        raise TablanetteError(
            f"PolicyIteration rolls out forks of the games, which would bypass a "
            f"{type(env).__name__}. Give it what agents.make_vec_env returns, with no wrapper."
        )
    check_episodes(env.episodes, self_play)
    return env.episodes


def require_own_belief(
    own: LearnedBelief | None, episodes: Episodes, settings: PolicyIterationSettings
) -> None:
    """Of a model that goes on in another environment. A belief that it learns may have moved on."""
    given = episodes.options.belief
    if given is None or settings.learn_belief:
        return
    if not is_same_belief(given, own):
        raise TablanetteError(
            "This model goes on as it learned, and the environment has another belief. Drop the "
            "environment's belief, or start from a copy: PolicyIteration(agents.load(model), env)."
        )


def refuse_idle_settings(
    given: Collection[str],
    settings: PolicyIterationSettings,
    network: Network,
    episodes: Episodes,
    self_play: bool,
    has_own_rates: bool,
) -> None:
    """`given` are the names of those that the user gave."""
    game = episodes.game
    reasons = {}
    if not game.has_belief:
        for name in ("learn_belief", "endings"):
            if getattr(settings, name):
                reasons[name] = f"in {game.title}, which has no compiled rollouts"
    elif network.config.kind == "champion":
        reasons["critic_width"] = "for the champion's network, which brings its own critic"
    if settings.compiled and not is_compiled(settings, network.config, episodes, self_play):
        reasons["compiled"] = "but for the champion's network, in self-play of Tablić or Tablanette"
    if has_own_rates:
        reasons["final_learning_rate"] = "where learning_rate is a function"
    for name in given:
        if name in reasons:
            raise TablanetteError(f"{name} does nothing {reasons[name]}. Drop it.")
