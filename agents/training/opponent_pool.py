"""Self-play's pool of opponents: a run's past selves, rated against each other and the bots."""

import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tablanette_env import Agent, TablanetteError
from tablanette_env.batch.bots import Bot
from tablanette_env.envs.episodes import Episodes
from tablanette_env.envs.self_play import SelfPlayEpisodes
from tablanette_env.jit.arrays import Array

from ..arena.mirror import first_seed, play_mirrored
from ..arena.outcomes import deck_margins
from ..io.files import UNFINISHED
from ..io.tensor_file import Tensors, digest
from ..nn.model_file import read_model
from ..stats.ratings import fit_ratings
from .config.algorithm_config import PoolConfig
from .config.run_config import RunConfig
from .runs.pool_ratings import BOTS, PoolRatings, make_ratings

_LEAST_SHARE = 0.05  # so that even a snapshot that wins no deck is met now and then
_SNAPSHOT_FILE = re.compile(rf"\d+\.safetensors({re.escape(UNFINISHED)})?")


class Snapshot(NamedTuple):
    steps: int
    weights: Tensors
    sha256: str
    sampling: Agent  # as it plays in training
    greedy: Agent  # as it is rated, and as `agents.load` gives it

    @property
    def name(self) -> str:
        return str(self.steps)


class OpponentPool:
    """A snapshot keeps its place in `snapshots` until a newer one takes it."""

    def __init__(
        self, config: RunConfig, settings: PoolConfig, folder: Path, agent: Callable[..., Agent]
    ) -> None:
        """`agent(weights, sample)` makes a snapshot's player."""
        self._config = config
        self._settings = settings
        self._folder = folder
        self._agent = agent
        self.snapshots: list[Snapshot] = []
        self._margins: dict[tuple[str, str], Array] = {}  # (decks,) for the first over the second
        self._bots = {name: Bot(name, seed=0) for name in BOTS}

    @property
    def newest(self) -> Snapshot:
        return max(self.snapshots, key=lambda snapshot: snapshot.steps)

    def add(self, steps: int, weights: Tensors) -> None:
        """Take a snapshot, and play it against all the others."""
        new = self._snapshot(steps, weights)
        if (place := self._place_to_free(steps)) is None:
            self.snapshots.append(new)
        else:
            self.snapshots[place] = new
        entrants = self._entrants()
        rules = self._config.full_rules
        pairings = itertools.permutations if rules.sides == 3 else itertools.combinations
        seed = first_seed(self._config.seed, "validation", False)
        decks = self._settings.deals
        known = self._margins
        self._margins = {}
        for pair in pairings(entrants, 2):
            if pair not in known:
                played = play_mirrored(rules, entrants[pair[0]], entrants[pair[1]], decks, seed)
                known[pair] = deck_margins(played.tallies).astype(np.float32)
            self._margins[pair] = known[pair]

    def is_due(self, steps: int) -> bool:
        """Whether a snapshot is."""
        every = self._settings.every
        return steps // every > self.newest.steps // every

    def seat(self, episodes: Episodes) -> None:
        """One draw serves all the episodes that begin until the next, so that they share batches.

        It is from NumPy's global generator.
        """
        if isinstance(episodes, SelfPlayEpisodes):
            agents = [snapshot.sampling for snapshot in self.snapshots]
            episodes.set_pool(agents, np.random.choice(len(agents), p=self.chances()))

    def chances(self) -> Array:
        """(snapshots,) of being drawn. A hard one has the square of its share of decks won."""
        weights = np.ones(len(self.snapshots))
        for place, snapshot in enumerate(self.snapshots):
            if self._settings.draw == "hard":
                margins = self._margins.get((snapshot.name, self.newest.name), np.zeros(1))
                weights[place] = max((1 + np.sign(margins).mean()) / 2, _LEAST_SHARE) ** 2
        return weights / weights.sum()

    def ratings(self) -> PoolRatings:
        names = list(self._entrants())
        numbered = {(names.index(a), names.index(b)): m for (a, b), m in self._margins.items()}
        ratings = fit_ratings(len(names), numbered, anchor=names.index("counter"))
        rules = self._config.full_rules
        deals = self._settings.deals
        return make_ratings(rules, deals, dict(zip(names, ratings, strict=True)), self._margins)

    # Storing. Files are written before the checkpoint that lists them, and removed after it.

    def state(self) -> Tensors:
        return {"/".join(pair): margins for pair, margins in self._margins.items()}

    def restore(self, listing: list[tuple[int, str]], state: Tensors) -> None:
        for steps, sha256 in listing:
            if (weights := self._read(steps, sha256)) is None:
                raise TablanetteError(
                    f"The snapshot {self._path(steps)} is missing, damaged, unreadable or another "
                    "run's, so this run cannot go on. Its checkpoint and models are intact. Put "
                    f"the file back, or start a new run with init={self._folder.parent}."
                )
            self.snapshots.append(self._snapshot(steps, weights))
        for pair in itertools.permutations(self._entrants(), 2):
            if (key := "/".join(pair)) in state:
                self._margins[pair] = state[key]

    def write_files(self, save: Callable[[Path, int, Tensors], None]) -> list[tuple[int, str]]:
        """Returns the listing. A file that was damaged while the run went on is written again."""
        self._folder.mkdir(exist_ok=True)
        for snapshot in self.snapshots:
            if self._read(snapshot.steps, snapshot.sha256) is None:
                save(self._path(snapshot.steps), snapshot.steps, snapshot.weights)
        return [(snapshot.steps, snapshot.sha256) for snapshot in self.snapshots]

    def remove_other_files(self) -> None:
        kept = {self._path(snapshot.steps) for snapshot in self.snapshots}
        for path in set(self._folder.iterdir()) - kept:
            if _SNAPSHOT_FILE.fullmatch(path.name):
                path.unlink()

    def _place_to_free(self, steps: int) -> int | None:
        """That of the snapshot whose loss leaves the smallest gap, so the rest span the run."""
        held = [snapshot.steps for snapshot in self.snapshots]
        if held == [0] and self._config.init is None:
            return 0  # an untrained network is an opponent only while there is no other
        if len(held) < self._settings.size:
            return None
        ages = [0, *sorted(held), steps]
        return held.index(ages[1 + int(np.argmin(np.subtract(ages[2:], ages[:-2])))])

    def _entrants(self) -> dict[str, Agent]:
        by_age = sorted(self.snapshots, key=lambda snapshot: snapshot.steps)
        return self._bots | {snapshot.name: snapshot.greedy for snapshot in by_age}

    def _snapshot(self, steps: int, weights: Tensors) -> Snapshot:
        agents = self._agent(weights, True), self._agent(weights, False)
        return Snapshot(steps, weights, digest(weights), *agents)

    def _path(self, steps: int) -> Path:
        return self._folder / f"{steps}.safetensors"

    def _read(self, steps: int, sha256: str) -> Tensors | None:
        try:
            weights = read_model(self._path(steps))[1]
        except TablanetteError:
            return None
        return weights if digest(weights) == sha256 else None
