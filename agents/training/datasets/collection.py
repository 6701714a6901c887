"""`collect`: an agent's decisions on training decks, as arrays for supervised learning."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from tqdm import tqdm

from tablanette_env import Games, Rules
from tablanette_env.envs.self_play import SELF
from tablanette_env.errors import whole_number
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.threads import MAX_THREADS, Threads
from tablanette_env.observations.arrays import read_options
from tablanette_env.observations.dense import Observed
from tablanette_env.system.memory import require_memory

from ...arena.entrants import choose_rules, name_entrants, warm_up
from ...arena.evaluation import culprit_among
from ...arena.faults import reporting_faults
from ...players.loading import AgentLike, load
from .demonstrations import Demonstrations, Demonstrator
from .trajectories import Trajectories, expected_steps

_LABEL_BYTES = 100  # of a step's mask and labels
_FLAT = ""  # the one key of a flat observation


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A row for each action that the agent took, by deal and then in the order of play.

    Attributes:
        rules: Those of the deals.
        observations: As the environment gives them: a dict of arrays, or with `flat` one array.
        masks: (rows, 46) bool.
        actions: (rows,) int64. A move has the actions that `Turn.actions` gives.
        returns: (rows,) float32: the margin that the agent's side made in the rest of the deal.
        deals: (rows,) int64: the number of the row's deal. Split a data set by these.
        seats: (rows,) int64: who was to move. Seat 0 leads.
    """

    rules: Rules
    observations: Observed
    masks: Array
    actions: Array
    returns: Array
    deals: Array
    seats: Array

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self):,} actions in {self.deals[-1] + 1:,} deals of {self.rules}>"


def collect(
    agent: AgentLike,
    opponent: AgentLike = "counter",
    *,
    deals: int = 1000,
    game: str | None = None,
    players: int | None = None,
    rules: Rules | Mapping[str, Any] | None = None,
    seed: int = 0,
    previews: bool = True,
    lookahead: bool = False,
    history: bool = False,
    flat: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> Dataset:
    """What `agent` saw and did in `deals` deals against `opponent`, on training decks.

    The agent takes each side in turn, or every seat if `opponent` is "self". The table is chosen
    as in `evaluate`, and the observation's options are the environments'. Slow agents play in
    `jobs` processes, by default one for each core, with the same result.

    A seat has about 26 rows in a deal. A data set that would not fit in memory is refused before
    any play.
    """
    deals = whole_number("deals", deals, 1)
    seed = whole_number("seed", seed, 0)
    jobs = Threads(None).count if jobs is None else whole_number("jobs", jobs, 1, MAX_THREADS)
    options = read_options(previews, lookahead, history, flat)
    is_alone = isinstance(opponent, str) and opponent.strip().lower() == SELF
    specs = [agent] if is_alone else [agent, opponent]
    entrants = [load(spec, seed=0) for spec in specs]
    names = name_entrants(specs, entrants)
    chosen = choose_rules(entrants, game, players, rules)

    sample, sample_masks = Games(chosen, 1, seed=0).observe_with(options)
    step_bytes = _LABEL_BYTES + sum(part.nbytes for part in _by_key(sample).values())
    fix = "Ask for fewer deals or observation options, or collect in parts, each with its own seed."
    needed = expected_steps(chosen, deals, is_alone) * step_bytes
    require_memory(needed, f"A data set of {deals:,} deals", fix)
    for entrant in entrants:
        warm_up(entrant, chosen)

    demonstrator = Demonstrator(chosen, entrants[0], None if is_alone else entrants[1], seed)
    blocks = []
    with (
        contextlib.closing(Demonstrations(demonstrator, deals, jobs)) as demonstrations,
        reporting_faults(culprit_among(names[0], entrants[0], names[-1])),
        tqdm(total=deals, unit="deal", leave=False, disable=None if progress else True) as bar,
    ):
        for block in demonstrations.blocks(0, deals):
            blocks.append(block)
            bar.update(len(block.decks))
    played = Trajectories.join(blocks)

    size = int(played.kept.sum())
    seen = {key: np.empty((size, *v.shape[1:]), v.dtype) for key, v in _by_key(sample).items()}
    masks = np.empty((size, sample_masks.shape[1]), np.bool_)

    def look(games: Games, rows: slice) -> None:
        observations, masks[rows] = games.observe_with(options)
        for key, values in _by_key(observations).items():
            seen[key][rows] = values

    actions, returns, seats, _ = played.replay(chosen, look)
    numbers = played.kept.nonzero()[0]
    return Dataset(chosen, seen.get(_FLAT, seen), masks, actions, returns, numbers, seats)


def _by_key(observations: Observed) -> dict[str, Array]:
    return observations if isinstance(observations, dict) else {_FLAT: observations}
