"""The base of algorithms that train a config's `network` in its `env`: PPO, and users' own."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import gymnasium
import numpy as np
import pydantic
from pydantic import Field

import tablanette_env
from tablanette_env import Agent, Games, Rules, TablanetteError
from tablanette_env.descriptions import describe
from tablanette_env.envs import ENV_VERSION
from tablanette_env.envs.episodes import Episodes
from tablanette_env.envs.rewards import try_reward
from tablanette_env.envs.self_play import SELF
from tablanette_env.jit.arrays import Array
from tablanette_env.observations import Observation, ObservationOptions
from tablanette_env.seeds import derive_seed
from tablanette_env.sparse import from_dense, observe

from ..io.own_code import import_attribute, names_code
from ..io.schema import AnyCase, Real, Section
from ..io.tensor_file import MisfitError, Tensors, under_prefix, with_prefix
from ..nn.config import NetworkConfig
from ..nn.model_file import ModelHeader, misfit, save_model
from ..players.champion.belief import LearnedBelief, belief_in
from ..players.champion.weights import initial_weights, widened
from ..players.loading import load_belief
from ..players.network_policy import WeightsPolicy
from ..players.policy import from_policy
from .algorithm import BaseAlgorithm
from .config import RunConfig
from .init_model import InitModel, read_init
from .resolved_config import ResolvedConfig
from .run_folder import CheckpointHeader, RunFolder

if TYPE_CHECKING:
    import torch

    from ..nn.networks import Network, Weighted

Seat = str | dict[str, Real]  # an agent as `agents.load` takes it, or a mix with weights


class EnvConfig(Section):
    opponent: Seat | list[Seat] = "counter"
    partner: Seat | None = None
    seat: Annotated[Literal["random", 0, 1, 2, 3], AnyCase] = "random"
    episode: Annotated[Literal["deal", "match"], AnyCase] = "deal"
    previews: bool = True
    lookahead: bool = False
    history: bool = False
    belief: str | None = None  # a champion or a model, whose belief network `lookahead` uses
    reward: str = "margin"  # "margin", "final_margin", "win", or "module:function"
    reward_scale: Real | None = Field(None, gt=0)  # None: by game for a margin, and otherwise 1

    @property
    def options(self) -> ObservationOptions:
        return ObservationOptions(self.previews, self.lookahead, self.history)


class AlgorithmConfig(RunConfig):
    """The common settings, with `env` and `network`. A subclass adds pydantic fields."""

    agent_keys = ("env.opponent", "env.partner")
    code_keys = ("env.reward", "network.kind")
    copied_keys = ("env.belief",)

    env: EnvConfig = EnvConfig()
    network: NetworkConfig = NetworkConfig()

    @pydantic.model_validator(mode="after")
    def _observes_enough(self) -> Self:
        if not self.env.lookahead and (self.env.belief or self.network.kind == "champion"):
            key = "env.belief" if self.env.belief else "network.kind=champion"
            raise ValueError(f"{key} needs the lookahead features. Add: env.lookahead=true")
        return self

    @property
    def reward_scale(self) -> float:
        """Dividing rewards by this brings a deal's return near 1."""
        is_margin = self.env.reward.lower() in ("margin", "final_margin")
        return self.env.reward_scale or (
            describe(self.full_rules).reward_scale if is_margin else 1.0
        )


class Algorithm(BaseAlgorithm):
    """Subclass this for an algorithm of your own: give it a `Config`, `setup` and `update`.

    The trainer adds validation, logs, curves, model files and resuming. A checkpoint has the
    network, the optimizer, the counts, and NumPy's and torch's global generators, which are seeded.

    Attributes:
        config: The checked settings, an instance of `Config`.
        network: The torch module that `config.network` describes, on `device`.
        optimizer: Set it in `setup`, and its moments and learning rates are saved and restored.
        steps: The actions taken so far. `update` adds to this, and to `moves` and `deals`.
        progress: The share of the run that is done, for schedules.
    """

    Config: ClassVar[type[RunConfig]] = AlgorithmConfig
    optimizer: "torch.optim.Optimizer | None" = None

    def __init__(self, run: ResolvedConfig, folder: RunFolder) -> None:
        from ..nn.devices import choose_device, seed_globals

        super().__init__(run, folder)
        self._game, self.device = (
            describe(self.config.full_rules),
            choose_device(self.config.device),
        )
        self.network = _new_network(run).to(self.device)
        self._modules = {"network": self.network, **self._other_modules()}
        seed_globals(derive_seed(self.config.seed, "learner") % (1 << 32), self.device)
        self.setup()

    def setup(self) -> None:
        """Make the optimizer, and whatever else `update` needs."""

    def make_env(self, num_envs: int) -> "gymnasium.vector.VectorEnv":
        """The batched environment that the config describes. An illegal action in it raises."""
        if self.config.is_self_play:
            raise TablanetteError(
                f"method {self.config.method} has no self-play. Name an opponent."
            )
        name = f"{self.config.game.title()}-v{ENV_VERSION}"
        return gymnasium.make_vec(name, num_envs, **env_options(self._run, num_envs))

    def forward(
        self, observations: Observation, masks: Array
    ) -> "tuple[torch.Tensor, torch.Tensor]":
        """(games, actions) logits, with illegal actions masked, and (games,) values."""
        from ..nn.batch import MASKED, Batch

        seen = from_dense(self._game, observations, masks, self.config.env.options)
        batch = Batch.of(self._game, seen, self.device)
        logits, values = self.network(batch)
        return batch.by_action(logits, MASKED), values

    @classmethod
    def check(cls, run: ResolvedConfig, is_new: bool) -> None:
        Episodes(run.config.game, 1, **env_options(run, 1))
        if is_new and run.config.network.is_own:
            from ..nn.devices import own_globals

            with own_globals(1):
                _load_init(network := _new_network(run), run)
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
        return read_init(init, rules).settings

    def begin(self) -> dict[str, float]:
        _load_init(self.network, self._run)
        return {}

    def weights(self) -> Tensors:
        return self.network.weights()

    def agent(self, weights: Tensors, sample: bool = False) -> Agent:
        env = self.config.env
        policy = WeightsPolicy(self._game, self.config.network, env.options, weights)
        return from_policy(policy, previews=env.previews, sample=sample, seed=0)

    def save_model(self, path: Path, steps: int, weights: Tensors) -> None:
        header = ModelHeader(
            package_version=tablanette_env.__version__,
            env_version=ENV_VERSION,
            rules=self.config.full_rules,
            previews=self.config.env.previews,
            lookahead=self.config.env.lookahead,
            history=self.config.env.history,
            network=self.config.network,
            steps=steps,
            trained_against=self._run.trained_against,
        )
        save_model(path, header, weights)

    def state(self) -> Tensors:
        """Named NumPy arrays for the checkpoint. Extend it, and `restore`, to keep more."""
        from ..nn.devices import generator_states

        state = generator_states(self.device)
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
        self.steps, self.moves, self.deals = header.steps, header.moves, header.deals
        restore_generators(state, self.device)

    def _other_modules(self) -> "dict[str, Weighted]":
        """Those that train beside the network, and are no part of the model."""
        return {}

    def _optimized(self) -> "Iterator[tuple[str, torch.Tensor, torch.optim.Optimizer]]":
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


def env_options(run: ResolvedConfig, games: int) -> dict[str, Any]:
    config, env = run.config, run.config.env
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


def _read_init(run: ResolvedConfig) -> InitModel:
    """A champion's network gets the config's widths."""
    config = run.config
    init = read_init(run.as_meant(config.init), config.full_rules)
    if config.network.kind != "champion":
        return init
    widths = config.network.widths
    fresh = initial_weights(widths, derive_seed(config.seed, "weights"))
    fresh["baseline"] = np.zeros((widths.state + 1, 1), np.float32)
    return init._replace(weights=init.weights | widened(init.weights, fresh))


def _new_network(run: ResolvedConfig) -> "Network":
    """It has been tried on a few games."""
    import torch

    from ..nn.building import build_network

    config = run.config
    torch.default_generator.manual_seed(derive_seed(config.seed, "weights"))
    network = build_network(config.network, config.env.options, describe(config.full_rules))
    if belief := belief_of(run):
        network.set_belief(belief.weights)
    games = Games(config.full_rules, 3, seed=0)
    network.eval().run(observe(games, games._all, config.env.options))
    return network


def _load_init(network: "Network", run: ResolvedConfig) -> None:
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
