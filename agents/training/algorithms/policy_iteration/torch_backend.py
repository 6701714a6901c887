"""Policy iteration's gradients by autograd, for any network on any device."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from tablanette_env.envs.episodes import Episodes
from tablanette_env.jit.arrays import Array

from ....arena.objectives import MATCH_WINS
from ....nn.batch import Batch
from ....nn.networks import Network
from .checks import objective_of
from .critic import AllSeeingCritic, CriticInputs
from .networks import belief_of
from .rollouts import PairedRollouts, Samples
from .seated_games import SeatedGames
from .settings import Minibatch, PolicyIterationSettings


class TorchBackend:
    """It plays all of an iteration's deals at once, as large batches are what make torch fast."""

    def __init__(
        self,
        network: Network,
        critic: AllSeeingCritic,
        episodes: Episodes,
        settings: PolicyIterationSettings,
        self_play: bool,
    ) -> None:
        self._network = network
        self._critic = critic
        self._episodes = episodes
        self._settings = settings
        self._self_play = self_play

    def gradients(self, seed: int, temperature: float) -> Iterator[Minibatch]:
        """Add each minibatch's gradient to the parameters', for the caller to step and clear."""
        network = self._network
        objective = objective_of(self._episodes)
        rollouts = PairedRollouts(
            network.eval(),
            self._critic,
            network.options._replace(belief=belief_of(network)),
            self._settings,
            temperature,
            np.random.default_rng(seed),
            objective,
        )
        table: SeatedGames | None = self._first_deals(seed)
        while table is not None:
            yield from self._learn(rollouts.collect(table))
            table = table.next_deals() if objective == MATCH_WINS else None

    def _first_deals(self, seed: int) -> SeatedGames:
        episodes = self._episodes
        if not self._self_play:
            return SeatedGames.dealt_by(episodes, seed)
        threads = episodes.games.threads.count
        return SeatedGames.for_self_play(episodes.rules, len(episodes.all), seed, threads)

    def _learn(self, samples: Samples) -> Iterator[Minibatch]:
        network = self._network
        size = len(samples.steps)
        decisions = Batch.of(network.game, samples.decisions, network.field_scale.device)
        for deals in np.array_split(np.arange(size), max(1, size // self._settings.batch_deals)):
            pairs = np.flatnonzero(np.isin(samples.pairs.game, deals))
            positions = np.flatnonzero(np.isin(samples.position_games, deals))
            errors = {"value_loss": self._value_errors(samples, positions)}
            if len(pairs):
                errors["policy_loss"] = self._policy_errors(samples, decisions, pairs)
            sums = {name: each.square().sum() / 2 for name, each in errors.items()}
            (torch.stack(list(sums.values())).sum() / len(deals)).backward()
            losses = {name: total.item() / len(errors[name]) for name, total in sums.items()}
            steps = int(samples.steps[deals].sum())
            margin = float(samples.margins[deals].mean())
            yield Minibatch(steps, len(positions), len(deals), margin, losses)

    def _policy_errors(self, samples: Samples, decisions: Batch, picked: Array) -> Tensor:
        """Of the differences between Q-values, as estimates of the advantages."""
        pairs = samples.pairs
        device = decisions.inputs.device
        rows, row_of_pair = np.unique(pairs.decision[picked], return_inverse=True)
        batch = decisions.pick(torch.from_numpy(rows).to(device))
        q_values = self._network.train().scores_alone(batch)
        self._network.eval()
        columns = (
            row_of_pair,
            pairs.taken[picked],
            pairs.alternative[picked],
            samples.advantages[picked],
        )
        row, taken, alternative, advantages = (torch.from_numpy(c).to(device) for c in columns)
        firsts = batch.starts[row]
        return q_values[firsts + taken] - q_values[firsts + alternative] - advantages

    def _value_errors(self, samples: Samples, picked: Array) -> Tensor:
        values = self._critic(CriticInputs(*(part[picked] for part in samples.positions)))
        errors: Tensor = values - torch.from_numpy(samples.returns[picked]).to(values.device)
        return errors - errors.mean(dim=1, keepdim=True)  # what all sides share is in no margin
