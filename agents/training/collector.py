"""The collector: plays a run's games, and gives the trajectory of each of the learner's seats."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tablanette_env.batch.memories import Recalled
from tablanette_env.errors import TablanetteError, shown, whole_number
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed
from tablanette_env.observations.sparse import SparseObservation

from ..io.tensor_file import Tensors, under_prefix, with_prefix
from ..migrations.runs import convert_episodes
from ..nn.batch import MASKED, Batch
from ..nn.dense import evaluating
from ..nn.networks import Network
from .config.resolved_config import ResolvedConfig
from .envs.rollout import Rollout
from .envs.rollout_buffer import PolicyOutput, RolloutBuffer
from .envs.sequences import Sequences
from .envs.training_env import TrainingVecEnv
from .opponent_pool import OpponentPool
from .run_setup import make_episodes, require_room_for_rollout

Behaviour = Callable[[Tensor], Tensor]


class Actor(NamedTuple):
    """How an algorithm plays a step in every game."""

    keep: Callable[[SparseObservation], Any]  # the observation, as the other two take it
    decide: Callable[[Any], PolicyOutput]
    value: Callable[[Any], Array]  # (games,): it completes the returns where a rollout stops


class _Decision(NamedTuple):
    kept: Any
    recalled: Recalled | None  # the memory as it was before this step
    output: PolicyOutput
    actions: Array


class Collector:
    """`Algorithm.make_collector` makes one. Its games go on from one rollout to the next."""

    def __init__(
        self,
        run: ResolvedConfig,
        network: Network,
        pool: OpponentPool | None,
        num_envs: int,
        stagger: bool,
        show_hidden_cards: bool,
    ) -> None:
        self._config = run.config
        self._network = network
        self._pool = pool
        self._staggers = stagger
        self.episodes = make_episodes(run, num_envs)
        self.episodes.lineup.memories.make_room(network.memory_size)
        self.env = TrainingVecEnv(self.episodes, run.config.reward_scale, show_hidden_cards)
        self._steps = 0
        self._ended_deals = 0  # when the margin was last taken
        self._has_begun = False

    def collect(
        self,
        n_steps: int,
        *,
        gamma: float = 1.0,
        gae_lambda: float = 1.0,
        behaviour: Behaviour | None = None,
    ) -> Rollout:
        """Take `n_steps` steps in every game, with actions drawn from the network's softmax.

        `gamma` and `gae_lambda` apply once for each of a seat's own steps. To explore in another
        way, give a `behaviour` from (games, actions) masked logits to probabilities.
        """
        n_steps = whole_number("n_steps", n_steps, 2, 1 << 40)
        for name, value in (("gamma", gamma), ("gae_lambda", gae_lambda)):
            if not 0 <= value <= 1:
                raise TablanetteError(f"{name} must be from 0 to 1, not {shown(value)}.")
        require_room_for_rollout(
            self._config, n_steps * self.env.num_envs, "n_steps, or the collector's num_envs"
        )
        with evaluating(self._network):
            buffer = self.roll_out(self._sampler(behaviour), n_steps, gamma, gae_lambda)
        return Rollout.of(buffer)

    def roll_out(
        self, actor: Actor, n_steps: int, gamma: float, gae_lambda: float
    ) -> RolloutBuffer:
        if not self._has_begun:
            raise TablanetteError("The games begin after setup. Collect in update.")
        self._seat_the_pool()
        env = self.env
        steps = []
        recalled = []
        for _ in range(n_steps):
            decision = self._decide(actor)
            steps.append((decision.kept, decision.output, env.play(decision.actions)))
            recalled += [decision.recalled] if decision.recalled else []
        last_values = actor.value(self._recall(actor.keep(env.observe()))[0])
        self._steps += n_steps * env.num_envs
        buffer = RolloutBuffer(steps, env.movers, last_values, gamma, gae_lambda)
        if recalled:
            buffer.sequences = Sequences(recalled, buffer.seats)
        return buffer

    def begin(self) -> None:
        self._seat_the_pool()
        self.episodes.reset(self.episodes.all, derive_seed(self._config.seed, "training"))
        self._has_begun = True
        if self._staggers:
            with evaluating(self._network):
                self.stagger(self._sampler(None))

    def stagger(self, actor: Actor) -> None:
        """Bring each game to a random point of its episode, by the actor's own play."""
        self.env.stagger(lambda: self._decide(actor).actions)
        self.take_margin()

    @property
    def counts(self) -> tuple[int, int, int]:
        """The learner's steps, moves and deals."""
        under_way = int(self.episodes.games.deal_number.sum())
        return self._steps, self.episodes.moves, self.env.deals + under_way

    def take_margin(self) -> dict[str, float]:
        """That of the episodes that have ended since the last call, if there are any."""
        env = self.env
        deals = env.deals - self._ended_deals
        metrics = {"train_margin": env.margin / deals} if deals > 0 else {}
        env.margin = 0.0
        self._ended_deals = env.deals
        return metrics

    def state(self) -> Tensors:
        episodes = with_prefix("episodes", self.episodes.snapshot())
        return episodes | {"deals": np.array(self.env.deals)}

    def restore(self, steps: int, state: Tensors) -> None:
        stored = under_prefix("episodes", state)
        self.episodes.restore(convert_episodes(stored, self.episodes.snapshot()))
        self.env.deals = self._ended_deals = int(state["deals"])
        self._steps = steps
        self._has_begun = True

    def _decide(self, actor: Actor) -> _Decision:
        episodes = self.episodes
        seen = self.env.observe()
        kept, recalled = self._recall(actor.keep(seen))
        if recalled:
            states = kept.memory.cpu().numpy()
            episodes.lineup.memories.keep(episodes.games, episodes.all, recalled, states)
        output = actor.decide(kept)
        return _Decision(kept, recalled, output, seen.actions[seen.starts[:-1] + output.places])

    def _recall(self, kept: Any) -> tuple[Any, Recalled | None]:
        """Give a recurrent network's batch its memory, which the lineup has for every seat."""
        network = self._network
        if not network.memory_size:
            return kept, None
        episodes = self.episodes
        recalled = episodes.lineup.memories.recall(
            episodes.games, episodes.all, network.memory_size, network.lasts_a_match
        )
        with torch.no_grad():
            return network.with_memory(kept, recalled.states, recalled.is_due), recalled

    def _seat_the_pool(self) -> None:
        if self._pool:
            self._pool.seat(self.episodes)

    def _sampler(self, behaviour: Behaviour | None) -> Actor:
        @torch.no_grad()
        def decide(batch: Batch) -> PolicyOutput:
            logits, values = self._network(batch)
            if behaviour is not None:
                logits = _logits_of(behaviour, batch, logits)
            return draw(batch, logits, values, np.random.random_sample(batch.size))

        @torch.no_grad()
        def value(batch: Batch) -> Array:
            return self._network(batch)[1].cpu().numpy()

        return Actor(self._network.batch_of, decide, value)


def draw(batch: Batch, logits: Tensor, values: Tensor, uniforms: Array) -> PolicyOutput:
    """Sample each game's action. NumPy's `uniforms` are the same on every device."""
    padded = batch.by_place(logits)
    drawn = torch.from_numpy(_rounded_down(uniforms)).to(logits.device)[:, None]
    passed = (padded.softmax(dim=1).cumsum(dim=1) <= drawn).sum(dim=1)
    places = torch.minimum(passed, batch.starts.diff() - 1)  # rounding may leave a sum below 1
    log_probs = padded.log_softmax(dim=1).gather(1, places[:, None])[:, 0]
    return PolicyOutput(*(part.cpu().numpy() for part in (places, log_probs, values)))


def _logits_of(behaviour: Behaviour, batch: Batch, logits: Tensor) -> Tensor:
    """(entries,). Whatever chance it gives to illegal actions is dropped."""
    by_action = batch.by_action(logits, MASKED)
    chances = behaviour(by_action)
    if isinstance(chances, Tensor) and chances.shape == by_action.shape:
        legal = chances[batch.owners, batch.actions].float()
        sums = batch.by_action(legal, 0).sum(dim=1)
        if (legal >= 0).all() and (sums > 0).all() and sums.isfinite().all():
            return legal.log().clamp(min=MASKED)
    raise TablanetteError(
        f"behaviour must return probabilities, as a tensor of shape {tuple(by_action.shape)}, "
        "with a chance for some legal action in every game."
    )


def _rounded_down(uniforms: Array) -> Array:
    """To float32, as MPS has no float64. Each compares with any float32 as the original does."""
    nearest = uniforms.astype(np.float32)
    return np.where(nearest > uniforms, np.nextafter(nearest, np.float32(0)), nearest)
