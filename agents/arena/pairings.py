"""Adds up a pairing's blocks, and says where its margin comes from."""

import collections
import dataclasses

import numpy as np

from tablanette_env import Rules
from tablanette_env.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.rules import batch_sizes

from ..io.tensor_file import Tensors
from ..stats.intervals import Interval, match_record, mean_interval
from .blocks import Block

Pair = tuple[int, int]  # the agent and the opponent, as indices into the entrants


@dataclasses.dataclass(frozen=True)
class Pairing:
    """`agent` against `opponent`. Metrics are per deal, and are None if the pairing is invalid.

    `card_points`, `sweep_points` and `cards_bonus` are margins that sum to `margin`. So do
    `by_batch` and `cards_bonus`, and `by_seat` averages to it.
    """

    agent: str
    opponent: str
    valid: bool
    forfeits: int = 0  # the agent's
    opponent_forfeits: int = 0
    deals: int = 0  # decks, each played once from each side
    margin: float | None = None
    margin_ci: Interval | None = None
    deals_won: float | None = None
    matches: int = 0
    matches_won: float | None = None
    matches_won_ci: Interval | None = None
    card_points: float | None = None
    sweep_points: float | None = None
    cards_bonus: float | None = None
    by_seat: list[float] | None = None  # by the agent's side; side 0 leads
    by_batch: list[float] | None = None
    sweeps: float | None = None
    sweeps_given: float | None = None  # scored by each other side
    solved_deals: int = 0
    last_batch_loss: float | None = None  # against the solver, in those deals
    seconds_per_move: float | None = None
    matches_abandoned: int = 0  # they are not in `matches_won`


def deck_margins(arrays: Tensors) -> Array:
    """(decks,) float64: the agent's mean margin on each deck of a block."""
    sides = arrays["points"].shape[1]
    return _margin(arrays["points"]).reshape(-1, sides).mean(axis=1)


def _margin(by_side: Array) -> Array:
    return by_side[:, 0] - by_side[:, 1:].mean(axis=1)


def swap_sides(rules: Rules, arrays: Tensors) -> Tensors:
    """A block between two sides, as if the opponent had been the agent."""
    parts = describe(rules.game).score_parts
    names = arrays.keys() & {"won", "points", "sweeps", "by_batch", "lost", *parts}
    swapped = {name: arrays[name][np.arange(len(arrays[name])) ^ 1, ::-1] for name in names}
    return swapped | {name: arrays[name][::-1] for name in ("seconds", "moves")}


class PairingTotals:
    """One pairing's sums. They are of halves and whole numbers, so their order cannot matter."""

    def __init__(self, rules: Rules, deals: int, matches: int) -> None:
        self._rules, self._matches = rules, matches
        self._parts = describe(rules.game).score_parts
        self.margins = np.zeros(deals)
        self._sums: dict[str, Array] = collections.defaultdict(lambda: np.zeros(()))

    def add(self, block: Block, arrays: Tensors) -> None:
        sums = {"seconds": arrays["seconds"][0], "moves": arrays["moves"][0]}
        if block.whole_match:
            sums["matches_won"] = arrays["won"][:, 0].sum()
            sums["abandoned"] = (~arrays["won"].any(axis=1)).sum()
        else:
            self.margins[block.first : block.first + block.decks] = deck_margins(arrays)
            points, lost = arrays["points"], arrays["lost"][:, 0]
            sums |= {name: _margin(arrays[name]).sum(axis=0) for name in (*self._parts, "by_batch")}
            sums |= {
                "by_seat": _margin(points).reshape(-1, self._rules.sides).sum(axis=0),
                "deals_won": (points[:, 0] > points[:, 1:].max(axis=1)).sum(),
                "sweeps": arrays["sweeps"][:, 0].sum(),
                "sweeps_given": arrays["sweeps"][:, 1:].mean(axis=1).sum(),
                "solved": (lost >= 0).sum(),
                "lost": lost[lost >= 0].sum(),
            }
        for name, value in sums.items():
            self._sums[name] = self._sums[name] + value

    def pairing(self, agent: str, opponent: str) -> Pairing:
        rules, sums, decks = self._rules, self._sums, len(self.margins)
        games, solved = decks * rules.sides, int(sums["solved"])
        batches = len(batch_sizes(rules))
        names = (*self._parts, "deals_won", "sweeps", "sweeps_given")
        per_deal: dict = {name: float(sums[name]) / games for name in names}
        return Pairing(
            agent,
            opponent,
            valid=True,
            deals=decks,
            margin=float(self.margins.mean()),
            margin_ci=mean_interval(self.margins),
            **match_record(
                self._matches, rules.sides, int(sums["matches_won"]), int(sums["abandoned"])
            ),
            by_seat=(sums["by_seat"] / decks).tolist(),
            by_batch=(sums["by_batch"][:batches] / games).tolist(),
            solved_deals=solved,
            last_batch_loss=float(sums["lost"]) / solved if solved else None,
            seconds_per_move=float(sums["seconds"] / sums["moves"]),
            **per_deal,
        )
