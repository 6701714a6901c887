"""What a tournament and a comparison both check and prepare before any play."""

from collections.abc import Sequence

from tqdm import tqdm

from tablanette_env import TablanetteError
from tablanette_env.errors import positive_number, true_or_false, whole_number
from tablanette_env.jit.threads import usable_cores

from ..players.loading import AgentLike, load
from .blocks import Block, Setting, play_block
from .entrants import Entrant, choose_rules, enter, name_entrants, warm_up
from .mirror import read_decks

DEFAULT_TIME_LIMIT = 10.0  # seconds for one move of a user's agent
MAX_JOBS = 1024


def set_up(
    specs: Sequence[AgentLike],
    game: str | None,
    players: int | None,
    rules: object,
    seed: int,
    decks: str,
    keep_going: bool,
    time_limit: float,
) -> tuple[Setting, list[Entrant]]:
    seed = whole_number("seed", seed, 0)
    decks = read_decks(decks)
    keep_going = true_or_false("keep_going", keep_going)
    time_limit = min(positive_number("time_limit", time_limit), 86_400)
    loaded = [load(spec, seed=0) for spec in specs]
    names = name_entrants(specs, loaded)
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise TablanetteError(f"{repeated} is entered twice. Enter it once.")
    chosen = choose_rules(loaded, game, players, rules)
    setting = Setting(chosen, seed, decks, keep_going, time_limit)
    # Once here, so that the workers find everything compiled
    for agent in loaded:
        warm_up(agent, chosen)
    play_block(setting, Block(0, 1, first=0, decks=1), load("greedy"), load("greedy"))
    field = [enter(*entry) for entry in zip(names, specs, loaded, strict=True)]
    return setting, field


def read_jobs(jobs: int | None) -> int:
    return usable_cores() if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS)


def progress_bar(decks: int, visible: bool) -> tqdm:
    """It shows only on a terminal."""
    return tqdm(total=decks, unit=" decks", leave=False, disable=None if visible else True)
