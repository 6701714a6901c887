"""PPO on our environment, an update at a time, with a state that can be saved whole."""

import functools
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from stable_baselines3.common.logger import Logger

from tablanette_env import Games, TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.seeds import derive_seed

from .compiled.update import LOSSES
from .compiled_ppo import CompiledPPO
from .config import Config
from .devices import choose_device, generator_states, restore_generators, seed_globals
from .models import misfit, read_model
from .networks import HiddenCardsCritic, Network, build_network
from .packed import PackedScorer
from .ppo import BatchedPPO
from .sb3_policy import NetworkPolicy
from .sight import look
from .tables import Tables
from .tensor_file import MisfitError, Tensors, under_prefix, with_prefix
from .torch_ppo import TorchPPO

# The settings of `PPOConfig` that are `MaskablePPO`'s own arguments, and have no schedule
PLAIN_SETTINGS = {
    *("n_steps", "batch_size", "n_epochs", "gamma", "gae_lambda"),
    *("clip_range", "vf_coef", "max_grad_norm"),
}


def first_network(config: Config, is_new: bool) -> Network:
    """The network that a run begins with. It has been tried on a few games."""
    torch.default_generator.manual_seed(derive_seed(config.seed, "weights"))
    network = build_network(config.network, config.env.previews, config.game)
    if is_new and config.init is not None:
        header, weights = read_model(Path(config.init))
        try:
            network.set_weights(weights)
        except MisfitError:
            raise misfit(Path(config.init), header) from None
    games = Games(config.full_rules, 3, seed=0)
    network.eval().run(look(games, games._all, config.env.previews))
    return network


def _algorithm(config: Config, device: torch.device) -> Callable[..., BatchedPPO]:
    if config.network.kind != "scorer" or device.type != "cpu":
        return TorchPPO
    critic_width = config.critic.width if config.critic.all_seeing else 0
    packed = PackedScorer(config.network, config.env.previews, critic_width)
    return functools.partial(CompiledPPO, packed=packed)


class Learner:
    """Use it inside `own_globals`. Unless it `is_new`, `restore` must follow."""

    def __init__(self, config: Config, episodes: Episodes, is_new: bool = True) -> None:
        self._config = config
        self._episodes = episodes
        self._env = Tables(episodes, config.reward_scale, config.critic.all_seeing)
        self.network = first_network(config, is_new)
        critic = HiddenCardsCritic(config.critic.width) if config.critic.all_seeing else None
        self._modules = {"network": self.network} | ({"critic": critic} if critic else {})
        self._learning_rate = config.ppo.learning_rate
        device = choose_device(config.device)
        seed_globals(derive_seed(config.seed, "learner") % (1 << 32), device)
        self._ppo = _algorithm(config, device)(
            NetworkPolicy,
            self._env,
            learning_rate=lambda _: self._learning_rate,
            policy_kwargs={"network": self.network, "hidden_critic": critic},
            device=device,
            **config.ppo.model_dump(include=PLAIN_SETTINGS),
        )
        self._ppo.set_logger(Logger(None, []))

    def begin(self) -> None:
        """Deal the first games."""
        self._episodes.reset(self._episodes.all, derive_seed(self._config.seed, "training"))

    @property
    def steps(self) -> int:
        return self._ppo.num_timesteps

    @property
    def counts(self) -> dict[str, int]:
        """The learner's steps and whole moves, and the deals played to their end."""
        deals = self._env.deals + int(self._episodes.games.deal_number.sum())
        return {"steps": self.steps, "moves": self._episodes.moves, "deals": deals}

    @property
    def done(self) -> float:
        """The share of the run's length that lies behind."""
        unit, amount = self._config.length
        return self.counts[unit] / amount

    def update(self) -> dict[str, float]:
        """Collect one rollout and learn from it. Returns figures for the logs."""
        ppo, env, settings = self._ppo, self._env, self._config.ppo
        self._learning_rate, ppo.ent_coef = settings.scheduled(self.done)
        env.margin, deals_before = 0.0, env.deals
        ppo.learn(settings.rollout, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        ppo.policy.set_training_mode(False)
        logged = ppo.logger.name_to_value
        figures = {name: float(logged[f"train/{name}"]) for name in (*LOSSES, "explained_variance")}
        weights = (each.detach().cpu().numpy() for each in ppo.policy.parameters())
        is_sound = all(math.isfinite(figures[name]) for name in LOSSES)
        if not (is_sound and all(np.isfinite(each).all() for each in weights)):
            raise TablanetteError(
                f"The loss or the weights turned NaN by step {self.steps:,}. The last checkpoint "
                "is intact. Start a run with a lower ppo.learning_rate or a higher "
                "env.reward_scale."
            )
        figures |= {"learning_rate": self._learning_rate, "ent_coef": ppo.ent_coef}
        if env.deals > deals_before:
            figures["train_margin"] = env.margin / (env.deals - deals_before)
        return figures

    def state(self) -> Tensors:
        """Between updates, everything that the rest of the run depends on."""
        state = {"steps": np.array(self.steps), "deals": np.array(self._env.deals)}
        state |= generator_states(self._ppo.device)
        state |= with_prefix("episodes", self._episodes.snapshot())
        for name, module in self._modules.items():
            state |= with_prefix(name, module.weights())
        for name, weights in self._parameters():
            moments = self._ppo.policy.optimizer.state.get(weights, {})
            state |= with_prefix(name, {k: v.cpu().numpy() for k, v in moments.items()})
        return state

    def restore(self, state: Tensors) -> None:
        for name, module in self._modules.items():
            try:
                module.set_weights(under_prefix(name, state))
            except MisfitError:
                raise TablanetteError(
                    f"The checkpoint's weights do not fit {self._config.network.kind}. Put that "
                    "class back as it was when the run began."
                ) from None
        for name, weights in self._parameters():
            if moments := under_prefix(name, state):
                tensors = {k: torch.tensor(v, device=weights.device) for k, v in moments.items()}
                self._ppo.policy.optimizer.state[weights] = tensors
        self._episodes.restore(under_prefix("episodes", state))
        self._ppo.num_timesteps, self._env.deals = int(state["steps"]), int(state["deals"])
        restore_generators(state, self._ppo.device)

    def _parameters(self) -> Iterator[tuple[str, torch.Tensor]]:
        """Each with the prefix under which a checkpoint has its Adam moments."""
        for name, module in self._modules.items():
            prefix = "adam" if module is self.network else f"{name}_adam"
            yield from ((f"{prefix}/{key}", weights) for key, weights in module.named_parameters())
