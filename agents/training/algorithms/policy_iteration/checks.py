"""What policy iteration refuses, and why. It loads no torch, so that a mistake is found at once."""

from tablanette_env import TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.system.memory import require_memory

from ....nn.config import NetworkConfig
from .settings import PolicyIterationSettings

_BYTES_PER_DEAL = 1 << 20  # in the torch backend at a peak, with every alternative rolled out


def check_episodes(episodes: Episodes, self_play: bool) -> None:
    if episodes.whole_match or episodes.has_step_limit or not episodes.pays_margin:
        raise TablanetteError(
            "Policy iteration learns the margin of a whole deal. Drop the environment's episode, "
            "reward and max_episode_steps options."
        )
    if episodes.options.flat:
        raise TablanetteError("Policy iteration reads observations by key. Drop flat=True.")
    if episodes.lineup.asks_singly and not self_play:
        raise TablanetteError(
            "Policy iteration forks its opponents too, so each must act on batches, as the "
            "heuristic bots and trained models do. Change the opponent, or use self-play."
        )


def is_compiled(
    settings: PolicyIterationSettings, network: NetworkConfig, episodes: Episodes, self_play: bool
) -> bool:
    """Whether the rollouts are compiled. It raises if no backend can do what is asked."""
    if settings.solver and episodes.rules.players != 2:
        raise TablanetteError(
            f"The solver is for two players, and this is {episodes.rules}. Set solver=false."
        )
    if episodes.rules.undealt and (settings.solver or settings.endings):
        raise TablanetteError(
            "The solver and endings are for a last batch with no secrets, but in "
            f"{episodes.rules}, some cards are never dealt. Set solver=false and endings=0."
        )
    has_belief = episodes.game.has_belief  # without one, `learn_belief` and `endings` do not apply
    if settings.compiled and network.kind == "champion" and self_play and has_belief:
        return True
    if settings.solver or (has_belief and (settings.learn_belief or settings.endings)):
        raise TablanetteError(
            "Each of learn_belief, endings and solver needs the compiled rollouts: the champion's "
            "network, in self-play of Tablić or Tablanette. Set learn_belief=false, endings=0 and "
            "solver=false. The environment can borrow a belief, such as that of champion-net."
        )
    deals = len(episodes.all)
    require_memory(deals * _BYTES_PER_DEAL, f"{deals:,} deals at once", "Use fewer envs.")
    return False
