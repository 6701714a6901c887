"""What happened on each deck of a pairing: its figures, its stored form, and its rows in pandas.

Tallies are (decks, seats, sides, parts) int16. The second axis is the side that the agent had, of
which 0 leads. The third has the agent's side first, and then the others in their order of play.
The parts are those of `tally_names`.
"""

import base64
import binascii
import dataclasses
import math
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tablanette_env import Rules, TablanetteError
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.system.memory import require_memory

from ..io.tables import import_pandas
from ..stats.intervals import mean_interval, share_interval

Pair = tuple[str, str]  # an agent and its opponent
_STORED = np.dtype("<i2")


@dataclasses.dataclass(frozen=True)
class Outcomes:
    """A pairing's tallies, deflated and in Base64. The decks vary fastest, which packs best."""

    agent: str
    opponent: str
    deals: int
    data: str = dataclasses.field(repr=False)

    @classmethod
    def of(cls, agent: str, opponent: str, tallies: Array) -> "Outcomes":
        packed = zlib.compress(tallies.astype(_STORED, copy=False).tobytes("F"), 1)
        return cls(agent, opponent, len(tallies), base64.b64encode(packed).decode())

    def tallies(self, rules: Rules) -> Array:
        shape = empty_tallies(rules, 0).shape[1:]
        size = max(1, self.deals * math.prod(shape) * _STORED.itemsize)
        require_memory(size, f"The outcomes of {self.deals:,} decks", "Are they damaged?")
        try:
            inflating = zlib.decompressobj()
            raw = inflating.decompress(base64.b64decode(self.data, validate=True), size + 1)
        except (binascii.Error, ValueError, zlib.error):
            raw = b""
        if len(raw) != size or not inflating.eof:
            raise TablanetteError(
                f"The outcomes of {self.agent} against {self.opponent} are damaged. Evaluate again."
            )
        return np.frombuffer(raw, _STORED).reshape((self.deals, *shape), order="F")


def tally_names(rules: Rules) -> tuple[str, ...]:
    """All but the last add up to a side's points."""
    return *describe(rules).score_parts, "sweeps"


def empty_tallies(rules: Rules, decks: int) -> Array:
    return np.zeros((decks, rules.sides, rules.sides, len(tally_names(rules))), np.int16)


def from_the_other_side(by_side: Array) -> Array:
    """Of two sides: (decks, seats, sides, ...) as if the opponent had been the agent."""
    return by_side[:, ::-1, ::-1]


def lead(by_side: Array) -> Array:
    """(decks, seats, ...): the agent's figure less the mean of the other sides'."""
    return by_side[:, :, 0] - by_side[:, :, 1:].mean(axis=2)


def points_in(tallies: Array) -> Array:
    return tallies[..., :-1].sum(axis=-1, dtype=np.int16)


def leader_margins(tallies: Array) -> Array:
    """(decks, seats): the margin of the side that led, whoever had it."""
    points = points_in(tallies)
    by_side = [np.roll(points[:, seat], seat, axis=1) for seat in range(points.shape[1])]
    return lead(np.stack(by_side, axis=1))


def deck_margins(tallies: Array) -> Array:
    """(decks,) float64: the agent's mean margin on each deck, which is the statistical unit."""
    return lead(points_in(tallies)).mean(axis=1)


def deal_winners(tallies: Array) -> Array:
    """(decks, seats, sides) bool: whether a side alone had the highest score."""
    points = points_in(tallies)
    is_highest = points == points.max(axis=2, keepdims=True)
    return is_highest & (is_highest.sum(axis=2, keepdims=True) == 1)


def deal_figures(rules: Rules, tallies: Array) -> Iterator[tuple[str, Array]]:
    """Each figure's name, and its (decks, seats) values. Score parts are margins."""
    points = points_in(tallies)
    yield "margin", lead(points)
    yield "deals_won", deal_winners(tallies)[:, :, 0]
    for name, by_side in ("points", points), ("sweeps", tallies[..., -1]):
        yield name, by_side[:, :, 0]
        yield f"opponent_{name}", by_side[:, :, 1:].mean(axis=2)
    for number, name in enumerate(tally_names(rules)[:-1]):
        yield name, lead(tallies[..., number])


def estimate(name: str, values: Array) -> dict[str, Any]:
    """A result's fields for a figure and its interval, from (decks, samples) values.

    A name such as `by_seat` has a list of figures, along a third axis.
    """
    if name.startswith("by_"):
        parts = [estimate("part", values[:, :, n]) for n in range(values.shape[2])]
        intervals = [part["part_ci"] for part in parts]
        means = [part["part"] for part in parts]
        return {name: means, f"{name}_ci": intervals if any(intervals) else None}
    by_deck = values.mean(axis=1, dtype=np.float64)
    mean = float(by_deck.mean() if name == "margin" else values.mean(dtype=np.float64))
    is_share = name == "deals_won"
    interval = share_interval(mean, len(values)) if is_share else mean_interval(by_deck)
    return {name: mean, f"{name}_ci": interval}


def tallies_of(outcomes: list[Outcomes] | None, rules: Rules, pair: Pair) -> Array:
    """With two sides, a tournament stores one direction of each pairing."""
    if outcomes is None:
        raise TablanetteError(
            "These results were stored without each deck's outcome. Give their command again: a "
            "tournament then reuses its stored games."
        )
    stored = {(each.agent, each.opponent): each for each in outcomes}
    if pair in stored:
        return stored[pair].tallies(rules)
    if rules.sides == 2 and pair[::-1] in stored:
        return from_the_other_side(stored[pair[::-1]].tallies(rules))
    raise TablanetteError(f"The outcomes of {' against '.join(pair)} are missing. Evaluate again.")


def deal_frame(outcomes: list[Outcomes] | None, rules: Rules, pairs: Iterable[Pair]) -> Any:
    """A `DataFrame` with a row for each deal of these pairings."""
    pandas = import_pandas()
    pairs = list(dict.fromkeys(pairs))
    frames = []
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    for pair in pairs:
        tallies = tallies_of(outcomes, rules, pair)
        deck, seat = np.divmod(np.arange(len(tallies) * rules.sides, dtype=np.int32), rules.sides)
        columns = {
            role: pandas.Categorical.from_codes(np.full(len(deck), names.index(name)), names)
            for role, name in zip(("agent", "opponent"), pair, strict=True)
        }
        columns |= {"deck": deck, "seat": seat.astype(np.int8)}
        for name, values in deal_figures(rules, tallies):
            columns["won" if name == "deals_won" else name] = values.ravel()
        frames.append(pandas.DataFrame(columns))
    return pandas.concat(frames, ignore_index=True) if frames else pandas.DataFrame()
