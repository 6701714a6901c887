"""What policy iteration refuses, and why. It loads no torch, so that a mistake is found at once."""

from tablanette_env import TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.system.memory import require_memory

from ....arena.objectives import DEAL_WINS, MARGIN, MATCH_WINS
from ....nn.config import NetworkConfig
from .settings import PolicyIterationSettings

_BYTES_PER_DEAL = 1 << 20  # in the torch backend at a peak, with every alternative rolled out


def objective_of(episodes: Episodes) -> str:
    if episodes.pays_margin:
        return MARGIN
    return MATCH_WINS if episodes.whole_match else DEAL_WINS


def check_episodes(episodes: Episodes, self_play: bool) -> None:
    is_margin_of_a_deal = episodes.pays_margin and not episodes.whole_match
    if episodes.has_step_limit or not (is_margin_of_a_deal or episodes.pays_wins):
        raise TablanetteError(
            "Policy iteration learns the margin of a whole deal, or with the reward win to win a "
            "deal or a match. Drop the environment's other episode, reward and max_episode_steps "
            "options."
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
    has_kernels = network.kind == "champion" and self_play and has_belief and episodes.pays_margin
    if settings.compiled and has_kernels:
        if settings.kl_coef:
            raise TablanetteError(
                "kl_coef does nothing in the compiled rollouts, where each gradient step has games "
                "of the newest policy. Drop it, or set compiled=false."
            )
        return True
    if settings.solver or (has_belief and (settings.learn_belief or settings.endings)):
        raise TablanetteError(
            "The settings ask for learn_belief, endings or solver, and each of those needs the "
            "compiled rollouts: the champion's network, in self-play of Tablić or Tablanette for "
            "the margin. Set learn_belief=false, endings=0 and solver=false. The environment can "
            "borrow a belief, such as that of champion-net."
        )
    deals = len(episodes.all)
    require_memory(deals * _BYTES_PER_DEAL, f"{deals:,} deals at once", "Use fewer envs.")
    return False
