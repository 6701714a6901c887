"""Makes what a run's config describes: its environment's options, its belief and its network."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tablanette_env import Games, TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.envs.rewards import try_reward
from tablanette_env.envs.self_play import SELF, SelfPlayEpisodes
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.seeds import derive_seed
from tablanette_env.observations.sparse import observe
from tablanette_env.system.memory import require_memory

from ..arena.learned_decks import USE_TRAINING_DECKS, has_any
from ..io.own_code import import_attribute, names_code
from ..io.tensor_file import MisfitError, under_prefix
from ..nn.belief import LearnedBelief, belief_in
from ..nn.model_file import misfit
from ..nn.packed_champion import initial_weights, widened
from ..players.loading import load_belief
from .config.algorithm_config import AlgorithmConfig
from .config.init_model import InitModel, read_init
from .config.resolved_config import ResolvedConfig
from .config.run_config import RunConfig
from .runs.run_folder import RunFolder

if TYPE_CHECKING:
    from ..nn.networks import Network

ROLLOUT_BYTES = 2000  # of a step that is held between updates
_EXTRA_BYTES = {"lookahead": 6000, "history": 3500}


def make_episodes(run: ResolvedConfig, size: int) -> Episodes:
    """In self-play they have room for any pool."""
    config = run.config
    options = env_options(run, size)
    if not config.is_self_play:
        return Episodes(config.game, size, **options)
    pool = config.kept_pool
    return SelfPlayEpisodes(config.game, size, pool.size if pool else 0, **options)


def require_room_for_rollout(config: AlgorithmConfig, steps: int, settings: str) -> None:
    each = ROLLOUT_BYTES + sum(n * getattr(config.env, key) for key, n in _EXTRA_BYTES.items())
    require_memory(steps * each, f"A rollout of {steps:,} steps", f"Lower {settings}.")


def env_options(run: ResolvedConfig, games: int) -> dict[str, Any]:
    config = run.config
    env = run.config.env
    reward: Any = run.objects.get(env.reward, env.reward)
    if names_code(env.reward) and not callable(reward := import_attribute(env.reward)):
        raise TablanetteError(f"env.reward names {env.reward}, which is not a function.")
    if callable(reward):
        try_reward(reward, config.full_rules, games)
    run.require_one_seat(env.partner, "env.partner")
    is_own_partner = env.partner is None and config.is_self_play and config.players == 4
    return {
        "players": config.players,
        "opponent": run.agents(env.opponent),
        "partner": run.agents(SELF if is_own_partner else env.partner),
        **env.model_dump(include={"seat", "episode", "previews", "lookahead", "history"}),
        "belief": belief_of(run),
        "reward": reward,
        "strict": True,
        "threads": config.thread_count,
        **config.full_rules.house_rules,
    }


def belief_of(run: ResolvedConfig) -> LearnedBelief | None:
    """The belief under which the run observes: the one that it names, or else that of `init`.

    The network holds a copy, so a resumed run needs neither of them.
    """
    config = run.config
    if not config.env.lookahead:
        return None
    if run.resumed is not None and (checkpoint := RunFolder(run.resumed).read_checkpoint()):
        return belief_in(under_prefix("network", checkpoint[1]))
    if config.env.belief is not None:
        return load_belief(run.agent(config.env.belief), config.full_rules)
    return None if config.init is None else belief_in(_read_init(run).weights)


def require_new_validation_decks(config: RunConfig, learned: frozenset[int], source: str) -> None:
    if has_any(learned, config.full_rules, config.seed, "validation", config.validation.deals):
        raise TablanetteError(
            f"{source} has deals of this run's validation decks, on which the model would look "
            f"stronger than it is. Choose another seed. {USE_TRAINING_DECKS}"
        )


def decks_of_init(run: ResolvedConfig) -> frozenset[int]:
    header = None if run.config.init is None else _read_init(run).header
    return frozenset() if header is None else header.learned_decks


def _read_init(run: ResolvedConfig) -> InitModel:
    """A champion's network gets the config's widths."""
    config = run.config
    init = read_init(config.init, config.full_rules)
    if config.network.kind != "champion":
        return init
    widths = config.network.widths
    fresh = initial_weights(widths, derive_seed(config.seed, "weights"))
    fresh["baseline"] = np.zeros((widths.state + 1, 1), np.float32)
    return init._replace(weights=init.weights | widened(init.weights, fresh))


def new_network(run: ResolvedConfig) -> "Network":
    """It has been tried on a few games."""
    import torch

    from ..nn.building import build_network
    from ..nn.reference import require_stateless

    config = run.config
    torch.default_generator.manual_seed(derive_seed(config.seed, "weights"))
    network = build_network(config.network, config.env.options, describe(config.full_rules))
    network.set_episode(config.env.episode)
    if belief := belief_of(run):
        network.set_belief(belief.weights)
    games = Games(config.full_rules, 3, seed=0)
    network.eval().run(observe(games, games.indices, config.env.options))
    if config.network.is_own:
        require_stateless(network)
    return network


def load_init(network: "Network", run: ResolvedConfig) -> None:
    from ..nn.reference import require_as_saved

    if (init := run.config.init) is None:
        return
    _, weights, header = _read_init(run)
    if belief := belief_of(run):
        weights |= belief.weights
    if header is None or network.config.kind == "champion":
        network.set_weights(network.weights() | weights)
        return
    try:
        network.set_weights(weights)
    except MisfitError:
        raise misfit(Path(init), header) from None
    require_as_saved(network, header, init)
    network.set_episode(run.config.env.episode)
