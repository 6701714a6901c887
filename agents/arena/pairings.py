"""Adds up a pairing's blocks, and says where its margin comes from."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from tablanette_env import Rules
from tablanette_env.jit.arrays import Array

from ..io.results import optional
from ..io.tensor_file import Tensors
from ..stats.intervals import Interval, loss_interval, match_record
from .blocks import SOLVED_DECKS, Block
from .outcomes import deal_figures, estimate, from_the_other_side, lead, tally_names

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
    deals_won_ci: Interval | None = optional()
    card_points_ci: Interval | None = optional()
    sweep_points_ci: Interval | None = optional()
    cards_bonus_ci: Interval | None = optional()
    by_seat_ci: list[Interval | None] | None = optional()
    by_batch_ci: list[Interval | None] | None = optional()
    sweeps_ci: Interval | None = optional()
    sweeps_given_ci: Interval | None = optional()
    last_batch_loss_ci: Interval | None = optional()


def block_tallies(rules: Rules, arrays: Tensors) -> Array:
    """A block's deals, as `outcomes` describes them."""
    return _by_deck(np.stack([arrays[name] for name in tally_names(rules)], axis=-1))


def _by_deck(by_game: Array) -> Array:
    sides = by_game.shape[1]
    return by_game.reshape(-1, sides, *by_game.shape[1:])


class PlayedPairing:
    """A pairing's blocks put together. With `is_swapped`, their opponent is the agent."""

    def __init__(
        self, rules: Rules, blocks: Iterable[tuple[Block, Tensors]], is_swapped: bool
    ) -> None:
        self._rules = rules
        own = int(is_swapped)
        self._seconds = self._moves = 0.0
        self._matches = self._matches_won = self._abandoned = 0
        parts = []
        for block, arrays in blocks:
            self._seconds += float(arrays["seconds"][own])
            self._moves += float(arrays["moves"][own])
            if block.whole_match:
                self._matches += block.decks
                self._matches_won += int(arrays["won"][:, own].sum())
                self._abandoned += int((~arrays["won"].any(axis=1)).sum())
            else:
                by_batch = _by_deck(arrays["by_batch"][..., : len(rules.batch_sizes)])
                parts.append((block_tallies(rules, arrays), by_batch, _by_deck(arrays["lost"])))
        joined = map(np.concatenate, zip(*parts, strict=True))
        self.tallies, self._by_batch, lost = map(from_the_other_side, joined) if own else joined
        lost = lost[:SOLVED_DECKS, :, 0]
        self.solved, self.lost = (lost >= 0).sum(axis=1), lost.clip(0).sum(axis=1)  # by deck

    def figures(self) -> Iterator[tuple[str, Array]]:
        """As `estimate` takes them."""
        for name, values in deal_figures(self._rules, self.tallies):
            if name == "margin":
                yield "by_seat", values[:, None]
            if name not in ("points", "opponent_points"):
                yield "sweeps_given" if name == "opponent_sweeps" else name, values
        yield "by_batch", lead(self._by_batch)

    def pairing(self, agent: str, opponent: str) -> Pairing:
        fields = match_record(self._matches, self._rules.sides, self._matches_won, self._abandoned)
        for name, values in self.figures():
            fields |= estimate(name, values)
        solved = int(self.solved.sum())
        return Pairing(
            agent,
            opponent,
            valid=True,
            deals=len(self.tallies),
            solved_deals=solved,
            last_batch_loss=float(self.lost.sum()) / solved if solved else None,
            last_batch_loss_ci=loss_interval(self.lost, self.solved),
            seconds_per_move=self._seconds / self._moves,
            **fields,
        )
