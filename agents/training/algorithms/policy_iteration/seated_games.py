"""Games together with who sits at them, so that a fork meets the same opponents and luck."""

from collections.abc import Sequence

import numpy as np

from tablanette_env import Agent, Games, Rules
from tablanette_env.batch.lineup import Lineup
from tablanette_env.envs.episodes import Episodes
from tablanette_env.jit.arrays import Array


class SeatedGames:
    """It is always the learner's turn, until a deal is over."""

    def __init__(self, games: Games, agents: Sequence[Agent], seated: Array, rng: Array) -> None:
        self.games = games
        self._lineup = Lineup(games, agents, whole_match=False)
        self._lineup.seated[:] = seated
        self._lineup.rng[:] = rng

    @classmethod
    def for_self_play(cls, rules: Rules, size: int, seed: int, threads: int) -> "SeatedGames":
        games = Games(rules, size, seed, threads=threads)
        empty = Lineup(games, [], whole_match=False)
        return cls(games, [], empty.seated, empty.rng)

    @classmethod
    def dealt_by(cls, episodes: Episodes, seed: int) -> "SeatedGames":
        """New episodes, with the seats and opponents that the environment's options give."""
        episodes.reset(episodes.all, seed)
        lineup = episodes.lineup
        return cls(episodes.games.fork(episodes.all), lineup.agents, lineup.seated, lineup.rng)

    @classmethod
    def concatenate(cls, parts: Sequence["SeatedGames"]) -> "SeatedGames":
        lineups = [part._lineup for part in parts]
        games = Games.concatenate([part.games for part in parts])
        seated, rng = (
            np.concatenate([getattr(each, n) for each in lineups]) for n in ("seated", "rng")
        )
        return cls(games, lineups[0].agents, seated, rng)

    def fork(self, indices: Array) -> "SeatedGames":
        lineup = self._lineup
        games = self.games.fork(indices)
        return SeatedGames(games, lineup.agents, lineup.seated[indices], lineup.rng[indices])

    def next_deals(self) -> "SeatedGames | None":
        """Those of the matches that go on, if any do."""
        if not len(going_on := np.flatnonzero(~self.games.match_over)):
            return None
        table = self.fork(going_on)
        table.games.deal()
        table._lineup.advance()
        return table

    def step(self, actions: Array, where: Array) -> Array:
        """As `Games.step`, and then the opponents reply."""
        made = self.games.step(actions, where)
        self._lineup.advance()
        return np.asarray(made)
