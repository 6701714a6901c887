"""The base of algorithms that train a config's `network` in its `env`: PPO, and users' own."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import gymnasium
import numpy as np

import tablanette_env
from tablanette_env import Agent, Games, Rules, TablanetteError
from tablanette_env.envs import ENV_VERSION
from tablanette_env.envs.episodes import Episodes
from tablanette_env.envs.self_play import POOL, SELF
from tablanette_env.errors import true_or_false
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed
from tablanette_env.observations.arrays import Observation, ObservationOptions
from tablanette_env.observations.sparse import from_dense

from ..io.tensor_file import MisfitError, Tensors, under_prefix, with_prefix
from ..nn.model_file import ModelHeader, as_tensor, learned_decks_in, save_model
from ..players.policy import from_policy
from ..players.recurrent import policy_of
from .algorithm import BaseAlgorithm
from .config.algorithm_config import AlgorithmConfig, EnvConfig
from .config.init_model import read_init
from .config.resolved_config import ResolvedConfig
from .config.run_config import RunConfig
from .opponent_pool import OpponentPool
from .run_setup import (
    belief_of,
    decks_of_init,
    env_options,
    load_init,
    new_network,
    require_new_validation_decks,
)
from .runs.progress_file import RATING, estimate_cells
from .runs.run_folder import CheckpointHeader, RunFolder

if TYPE_CHECKING:
    import torch

    from ..nn.networks import Weighted
    from .collector import Collector

OWN_GAMES = "games of its own"  # what an algorithm that makes no environment trained against
_OF_THE_ENVIRONMENT = ("opponent", "partner", "seat", "episode", "reward")


class Algorithm(BaseAlgorithm):
    """Subclass this for an algorithm of your own: give it a `Config`, `setup` and `update`.

    The trainer adds validation, logs, curves, model files and resuming. A checkpoint has the
    network, the optimizer, the counts, the collector's games, the pool, and NumPy's and torch's
    global generators, which are seeded.

    Extend `state` and `restore` to checkpoint more, such as a replay buffer. The saved agent plays
    the legal action with the network's highest output, be that a logit or a Q-value.

    Without a collector, play in `make_env`, or in a `te.Games` of your own with `observe` and
    `forward`. Divide their rewards by `config.reward_scale`. A checkpoint lacks such games, so for
    an exact resume reset them in each update, with a seed from NumPy's global generator.

    Attributes:
        config: The checked settings, an instance of `Config`.
        network: The torch module that `config.network` describes, on `device`.
        optimizer: Set it in `setup`, and its moments and learning rates are saved and restored.
        steps: The actions taken so far. Without a collector, `update` adds to this, and to
            `moves` and `deals`.
        progress: The share of the run that is done, for schedules.
    """

    Config: ClassVar[type[RunConfig]] = AlgorithmConfig
    optimizer: torch.optim.Optimizer | None = None
    # Whether it is known to play in the config's `env`. A user's algorithm is, once it makes one.
    plays_in_env = False
    learns_q_values: ClassVar[bool] = False

    def __init__(self, run: ResolvedConfig, folder: RunFolder) -> None:
        from ..nn.devices import choose_device, seed_globals

        super().__init__(run, folder)
        self._game, self.device = (
            describe(self.config.full_rules),
            choose_device(self.config.device),
        )
        self.network = new_network(run).to(self.device)
        self.learned_decks = frozenset[int]()  # the keys of those whose play it imitates
        self._observes_with_belief = False
        self._modules = {"network": self.network, **self._other_modules()}
        seed_globals(derive_seed(self.config.seed, "learner") % (1 << 32), self.device)
        self._rated_pool = None
        if pool := self.config.kept_pool:
            self._rated_pool = OpponentPool(self.config, pool, folder.pool, self.agent)
        self._collector: Collector | None = None
        self._is_set_up = False
        self.setup()
        self._is_set_up = True
        if self.network.memory_size and self._collector is None:
            raise TablanetteError(
                f"method {self.config.method} has no collector, and so cannot train a recurrent "
                "network. Use ppo or dmc, or in an algorithm of your own self.make_collector."
            )

    def setup(self) -> None:
        """Make the optimizer, and whatever else `update` needs."""

    def make_collector(self, num_envs: int, *, stagger: bool = True) -> Collector:
        """The games that the config describes, with `self`, `pool` or any agent at the other seats.

        Call it once, in `setup`. It counts `steps`, `moves` and `deals`, and is in the checkpoint.
        With `stagger`, the games begin at random points of their episodes.
        """
        from .collector import Collector

        if self._collector is not None or self._is_set_up:
            raise TablanetteError("Call self.make_collector once, in setup, and keep the result.")
        self.plays_in_env = True
        stagger = true_or_false("stagger", stagger)
        self._collector = Collector(
            self._run, self.network, self._rated_pool, num_envs, stagger, self._shows_hidden_cards
        )
        return self._collector

    def make_env(self, num_envs: int) -> gymnasium.vector.VectorEnv:
        """The batched environment that the config describes. An illegal action in it raises."""
        if self.config.is_self_play:
            raise TablanetteError(
                f"method {self.config.method} has no self-play in make_env. Name an opponent, or "
                "play with self.make_collector."
            )
        self.plays_in_env = True
        name = f"{self.config.full_rules.game.title()}-v{ENV_VERSION}"
        return gymnasium.make_vec(name, num_envs, **env_options(self._run, num_envs))

    def observe(self, games: Games, where: Array | None = None) -> tuple[Observation, Array]:
        """As `games.observe`, for the seats to move, with the config's options and its belief."""
        self._observes_with_belief = True
        return games.observe_with(self._observation_options, where)

    @functools.cached_property
    def _observation_options(self) -> ObservationOptions:
        return self.config.env.options._replace(belief=belief_of(self._run))

    def forward(self, observations: Observation, masks: Array) -> tuple[torch.Tensor, torch.Tensor]:
        """(games, actions) logits, with illegal actions masked, and (games,) values."""
        from ..nn.batch import MASKED, Batch

        seen = from_dense(self._game, observations, masks, self.config.env.options)
        batch = Batch.of(self._game, seen, self.device)
        logits, values = self.network(batch)
        return batch.by_action(logits, MASKED), values

    @classmethod
    def check(cls, run: ResolvedConfig, is_new: bool) -> None:
        config = run.config
        if POOL in config.names_at(*config.agent_keys) and config.kept_pool is None:
            raise TablanetteError(
                f"method {config.method} keeps no pool. Name self, or an agent. An algorithm of "
                "your own gets one from a Config that derives from agents.SelfPlayConfig."
            )
        Episodes(config.game, 1, **env_options(run, 1))
        if is_new and config.init is not None:
            require_new_validation_decks(config, decks_of_init(run), f"init, {config.init},")
        if is_new and run.config.network.is_own:
            from ..nn.devices import own_globals

            with own_globals(1):
                load_init(network := new_network(run), run)
            if cls._needs_values(run.config) and not network.has_values:
                raise TablanetteError(
                    f"method {run.config.method} needs values, and {run.config.network.kind} "
                    "returns scores alone. Return (scores, values), with a value for each game."
                )

    @classmethod
    def _needs_values(cls, config: Any) -> bool:
        return False

    @classmethod
    def settings_of_init(cls, init: str, rules: Rules) -> dict[str, Any]:
        settings = read_init(init, rules).settings
        if cls.learns_q_values:  # on a scale of their own
            del settings["network"]["temperature"]
        return settings

    def begin(self) -> dict[str, float]:
        load_init(self.network, self._run)
        self.learned_decks |= decks_of_init(self._run)
        metrics = self._take_snapshot()
        if self._collector:
            self._collector.begin()
        return metrics

    def run_update(self) -> dict[str, float]:
        metrics = self.update()
        return self._count_collected() | metrics if isinstance(metrics, dict) else metrics

    def on_update_end(self) -> dict[str, float]:
        is_due = self._rated_pool and (self._rated_pool.is_due(self.steps) or self.progress >= 1)
        return self._take_snapshot() if is_due else {}

    def before_checkpoint(self) -> list[tuple[int, str]]:
        return self._rated_pool.write_files(self.save_model) if self._rated_pool else []

    def after_checkpoint(self) -> None:
        if self._rated_pool:
            from .runs.curve import draw_ratings  # it loads Matplotlib

            self._rated_pool.remove_other_files()
            ratings = self._rated_pool.ratings()
            ratings.save(self._folder.ratings)
            draw_ratings(self._folder, ratings)

    @property
    def trained_against(self) -> str:
        is_known = self.plays_in_env or self.config.is_self_play
        return self._run.trained_against if is_known else OWN_GAMES

    def require_settings_used(self) -> None:
        if self.plays_in_env:
            return
        config = self.config
        default = EnvConfig()
        for key in _OF_THE_ENVIRONMENT:
            if getattr(config.env, key) not in (getattr(default, key), SELF):
                raise TablanetteError(
                    f"method {config.method} never calls self.make_collector or self.make_env, so "
                    f"env.{key} does nothing. Drop it, or play with one of those."
                )
        if self._observation_options.belief and not self._observes_with_belief:
            raise TablanetteError(
                f"The model plays under a belief, from env.belief or init, and method "
                f"{config.method} trains without it. Call self.observe(games), in place of "
                "games.observe."
            )

    def weights(self) -> Tensors:
        return self.network.weights()

    def agent(self, weights: Tensors, sample: bool = False) -> Agent:
        env = self.config.env
        policy = policy_of(self._game, self.config.model_network, env.options, weights)
        return from_policy(
            policy, previews=env.previews, sample=sample or self.config.sample, seed=0
        )

    def save_model(self, path: Path, steps: int, weights: Tensors) -> None:
        network = self.config.model_network
        reference = None
        if network.is_own:
            from ..nn.building import rebuild_network
            from ..nn.reference import reference_of

            rebuilt = rebuild_network(network, self.config.env.options, self._game, weights)
            reference = reference_of(rebuilt, self.config.full_rules)
        header = ModelHeader(
            package_version=tablanette_env.__version__,
            env_version=ENV_VERSION,
            rules=self.config.full_rules,
            previews=self.config.env.previews,
            lookahead=self.config.env.lookahead,
            history=self.config.env.history,
            network=network,
            steps=steps,
            trained_against=self.trained_against,
            sample=self.config.sample,
            reference=reference,
            learned_decks=self.learned_decks,
        )
        save_model(path, header, weights)

    def state(self) -> Tensors:
        """Named NumPy arrays for the checkpoint. Extend it, and `restore`, to keep more."""
        from ..nn.devices import generator_states

        state = generator_states(self.device) | as_tensor(self.learned_decks)
        if self.plays_in_env and not type(self).plays_in_env:
            state["plays_in_env"] = np.array(True)
        state |= with_prefix("pool", self._rated_pool.state() if self._rated_pool else {})
        state |= self._collector.state() if self._collector else {}
        for name, module in self._modules.items():
            state |= with_prefix(name, module.weights())
        for name, weights, optimizer in self._optimized():
            moments = optimizer.state.get(weights, {}).items()
            state |= with_prefix(name, {key: each.cpu().numpy() for key, each in moments})
        for number, group in enumerate(self.optimizer.param_groups if self.optimizer else ()):
            state[f"learning_rate/{number}"] = np.array(float(group["lr"]))
        return state

    def restore(self, header: CheckpointHeader, state: Tensors) -> None:
        """Go on from what `state` gave. `header` has the counts."""
        import torch

        from ..nn.devices import restore_generators

        if self._rated_pool:
            self._rated_pool.restore(header.pool, under_prefix("pool", state))
        if self._collector:
            self._collector.restore(header.steps, state)
        for name, module in self._modules.items():
            try:
                module.set_weights(under_prefix(name, state))
            except MisfitError:
                raise TablanetteError(
                    f"The checkpoint's weights do not fit {self.config.network.kind}. Put that "
                    "class back as it was when the run began."
                ) from None
        for name, weights, optimizer in self._optimized():
            if moments := under_prefix(name, state):
                tensors = {k: torch.tensor(v, device=weights.device) for k, v in moments.items()}
                optimizer.state[weights] = tensors
        for number, group in enumerate(self.optimizer.param_groups if self.optimizer else ()):
            group["lr"] = float(state.get(f"learning_rate/{number}", group["lr"]))
        self.steps = header.steps
        self.moves = header.moves
        self.deals = header.deals
        self.learned_decks |= learned_decks_in(state)
        self.plays_in_env |= "plays_in_env" in state
        restore_generators(state, self.device)

    def _count_collected(self) -> dict[str, float]:
        """At an update's end, so that `progress` stands still in it. Returns the margin."""
        if not self._collector:
            return {}
        self.steps, self.moves, self.deals = self._collector.counts
        return self._collector.take_margin()

    def _take_snapshot(self) -> dict[str, float]:
        """Returns its rating."""
        if not self._rated_pool:
            return {}
        self._rated_pool.add(self.steps, self.weights())
        newest = self._rated_pool.ratings().ratings[-1]
        return estimate_cells(RATING, newest.rating, newest.rating_ci)

    @property
    def _shows_hidden_cards(self) -> bool:
        """Whether the collector's observations have them, for a critic."""
        return False

    def _other_modules(self) -> dict[str, Weighted]:
        """Those that train beside the network, and are no part of the model."""
        return {}

    def _optimized(self) -> Iterator[tuple[str, torch.Tensor, torch.optim.Optimizer]]:
        """Each parameter, with the prefix under which a checkpoint has its moments."""
        if self.optimizer is None:
            return
        names = {
            weights: ("adam" if module is self.network else f"{name}_adam") + f"/{key}"
            for name, module in self._modules.items()
            for key, weights in module.named_parameters()
        }
        optimized = (each for group in self.optimizer.param_groups for each in group["params"])
        for number, weights in enumerate(optimized):
            yield names.get(weights, f"other_adam/{number}"), weights, self.optimizer
