"""What policy iteration refuses, and why. It loads no torch, so that a mistake is found at once."""

from tablanette_env import TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.memory import require_memory

from .settings import PolicyIterationSettings

_BYTES_PER_DEAL = 1 << 20  # in the torch backend at a peak, with every alternative rolled out


def check_episodes(episodes: Episodes, self_play: bool) -> None:
    if episodes._whole_match or episodes.has_step_limit or not episodes.pays_margin:
        raise TablanetteError(
            "Policy iteration learns the margin of a whole deal. Drop the environment's episode, "
            "reward and max_episode_steps options."
        )
    if episodes.options.flat:
        raise TablanetteError("Policy iteration reads observations by key. Drop flat=True.")
    if episodes._lineup.asks_singly and not self_play:
        raise TablanetteError(
            "Policy iteration forks its opponents too, so each must act on batches, as the "
            "heuristic bots and trained models do. Change the opponent, or use self-play."
        )


def is_compiled(
    settings: PolicyIterationSettings, champion_on_cpu: bool, self_play: bool, deals: int
) -> bool:
    """Whether the compiled backend applies. It raises if neither can do what is asked."""
    if settings.compiled and champion_on_cpu and self_play:
        return True
    if settings.learn_belief or settings.endings:
        raise TablanetteError(
            "Each of learn_belief and endings needs the compiled backend: the champion's network, "
            "in self-play, on the CPU. Set learn_belief=false and endings=0. The environment can "
            "borrow a belief, such as that of champion-net."
        )
    require_memory(deals * _BYTES_PER_DEAL, f"{deals:,} deals at once", "Use fewer envs.")
    return False
