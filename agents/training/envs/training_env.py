"""The games that a run trains on, stepped without `info` dicts or unused previews."""

from collections.abc import Callable

import numpy as np

from tablanette_env.envs.episodes import RESTART_ENDED, Episodes
from tablanette_env.envs.self_play import SelfPlayEpisodes
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.sparse import SparseObservation, observe, with_hidden_cards

from .rollout_buffer import StepResult
from .vec_env import BatchedVecEnv


class TrainingVecEnv(BatchedVecEnv):
    """To SB3 it is a `VecEnv`, but a `Collector` uses `observe` and `play`."""

    def __init__(self, episodes: Episodes, reward_scale: float, show_hidden_cards: bool) -> None:
        super().__init__(episodes)
        self._reward_scale = reward_scale
        self._show_hidden_cards = show_hidden_cards
        self.deals = 0  # in ended episodes
        self.margin = 0.0  # the sum over those

    @property
    def movers(self) -> Array:
        """(games,) int64: the column of the rewards that belongs to the seat to move."""
        if isinstance(self.episodes, SelfPlayEpisodes):
            return self.episodes.games.to_move
        return np.zeros(self.num_envs, dtype=np.int64)

    def observe(self) -> SparseObservation:
        games = self.episodes.games
        everywhere = self.episodes.all
        seen = observe(games, everywhere, self.episodes.options)
        return with_hidden_cards(seen, games, everywhere) if self._show_hidden_cards else seen

    def stagger(self, choose: Callable[[], Array]) -> None:
        """Leave each game at a random step of its first episode. None of that play is counted.

        Deals are all about as long, so games that began together would stay in step, and each
        rollout would hold one part of a deal. It draws from NumPy's global generator.
        """
        kept = self.episodes.snapshot()
        is_first = np.ones(self.num_envs, np.bool_)
        steps = 1
        while is_first.mean() > 0.5:
            is_first &= ~self.play(choose()).ended
            steps += 1
            replaced = is_first & (np.random.random_sample(self.num_envs) < 1 / steps)
            for name, values in self.episodes.snapshot().items():
                rows = (slice(None), replaced) if name == "seat.reported" else replaced
                kept[name][rows] = values[rows]
        kept["episode.moves"][:] = 0
        self.episodes.restore(kept)
        self.deals = -int(self.episodes.games.deal_number.sum())

    def play(self, actions: Array) -> StepResult:
        """An abandoned match ends like any other, as nothing can be scored after it."""
        episodes = self.episodes
        seats = self.movers
        episodes.step(actions, RESTART_ENDED)
        results = episodes.results
        self.deals += int(results["deals"].sum())
        self.margin += float(results["margin"].sum())
        rewards = (
            episodes.rewards
            if isinstance(episodes, SelfPlayEpisodes)
            else results["reward"][:, None]
        )
        ended = results["terminated"] | results["truncated"]
        return StepResult(seats, rewards / self._reward_scale, results["moved"].copy(), ended)
