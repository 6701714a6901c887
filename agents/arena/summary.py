"""Turns a tournament's stored blocks into its pairings, its ladder and its findings."""

import collections
import dataclasses
from typing import Any

import numpy as np

from tablanette_env import Rules
from tablanette_env.jit.arrays import Array

from ..players.identity import identify
from ..players.loading import load
from ..stats.intervals import loss_interval, share_interval
from ..stats.nash import nash_averages
from ..stats.ratings import find_cycles, fit_ratings
from .blocks import Block
from .checkpoints import find_forgetting
from .entrants import Entrant
from .faults import Fault, explain
from .outcomes import Outcomes, deck_margins, estimate
from .pairings import Pair, Pairing, PlayedPairing
from .standings import Failure, Standing
from .store import Store

_MEANS = (  # of an entrant's pairings
    *("margin", "deals_won", "matches_won", "card_points", "sweep_points", "cards_bonus"),
    *("by_seat", "by_batch", "sweeps", "sweeps_given", "last_batch_loss", "seconds_per_move"),
)


def summarise(
    rules: Rules,
    entrants: list[Entrant],
    blocks: list[Block],
    store: Store,
    faults: dict[Pair, list[Fault]],
    runs: list[range],
) -> dict[str, Any]:
    """A `Tournament`'s fields. Only one pairing's deals are in memory at a time."""
    names = [entrant.name for entrant in entrants]
    by_pair = collections.defaultdict(list)
    for block in blocks:
        by_pair[block.agent, block.opponent].append(block)
    pairings = {}
    margins = {}
    outcomes = []
    ladder = []
    for a, name in enumerate(names):
        field = _AgainstTheField(rules.sides)
        for b in (other for other in range(len(names)) if other != a):
            if culprits := [f.entrant for pair in ((a, b), (b, a)) for f in faults.get(pair, ())]:
                forfeits = culprits.count(a), culprits.count(b)
                pairings[a, b] = Pairing(name, names[b], False, *forfeits)
            else:
                is_swapped = (a, b) not in by_pair
                stored = by_pair[(b, a) if is_swapped else (a, b)]
                played = PlayedPairing(rules, ((k, store.read_back(k)) for k in stored), is_swapped)
                pairings[a, b] = played.pairing(name, names[b])
                field.add(played)
                if not is_swapped:
                    margins[a, b] = deck_margins(played.tallies)
                    outcomes.append(Outcomes.of(name, names[b], played.tallies))
            field.pairings.append(pairings[a, b])
        ladder.append(field.standing(name))

    counter = identify(load("counter")).key
    anchor = next((n for n, entrant in enumerate(entrants) if entrant.key == counter), None)
    ratings = fit_ratings(len(entrants), margins, anchor)
    for number, found in enumerate(_nash_fields(entrants, margins, ladder)):
        rating, interval = ratings[number] or (None, None)
        found |= {"rating": rating, "rating_ci": interval}
        ladder[number] = dataclasses.replace(ladder[number], **found)
    ladder.sort(key=lambda standing: (standing.rating is None, -(standing.rating or 0)))

    ahead = {pair for pair, p in pairings.items() if p.margin_ci and p.margin_ci[0] > 0}
    beats = {(a, b) for a, b in ahead if (b, a) not in ahead}
    examples = {f.entrant: f for each in faults.values() for f in reversed(each)}
    return {
        "anchor": None if anchor is None or ratings[anchor] is None else names[anchor],
        "ladder": ladder,
        "results": list(pairings.values()),
        "cycles": [tuple(names[n] for n in cycle) for cycle in find_cycles(len(entrants), beats)],
        "failures": [Failure(names[n], f.problem, explain(f)) for n, f in sorted(examples.items())],
        "forgetting": find_forgetting(runs, pairings),
        "outcomes": outcomes,
    }


class _AgainstTheField:
    """One entrant's figures on each deck, summed over its opponents, who all share the decks."""

    def __init__(self, sides: int) -> None:
        self._sides = sides
        self.pairings: list[Pairing] = []
        self._sums: dict[str, Any] = collections.defaultdict(int)
        self._lost: Any = 0
        self._solved: Any = 0

    def add(self, played: PlayedPairing) -> None:
        for name, values in played.figures():
            self._sums[name] += values.mean(axis=1, keepdims=True)
        self._lost, self._solved = self._lost + played.lost, self._solved + played.solved

    def standing(self, name: str) -> Standing:
        """With no rating yet."""
        own = self.pairings
        fields = dict[str, Any]()
        valid = [pairing for pairing in own if pairing.valid]
        for figure, sums in self._sums.items():
            fields |= estimate(figure, sums / len(valid))
        for figure in _MEANS:
            values = [value for p in own if (value := getattr(p, figure)) is not None]
            fields[figure] = np.mean(values, axis=0).tolist() if values else None
        if valid:
            fields["last_batch_loss_ci"] = loss_interval(self._lost, self._solved)
        if fields["matches_won"] is not None:
            units = min(self._decided(p) for p in valid if p.matches_won is not None)
            fields["matches_won_ci"] = share_interval(fields["matches_won"], units)
        fields["matches_abandoned"] = sum(pairing.matches_abandoned for pairing in own)
        return Standing(name, None, None, sum(pairing.forfeits for pairing in own), **fields)

    def _decided(self, pairing: Pairing) -> float:
        """Its matches less the abandoned ones, where all the sides of one count as one."""
        return pairing.matches - pairing.matches_abandoned / self._sides


def _nash_fields(
    entrants: list[Entrant], margins: dict[Pair, Array], ladder: list[Standing]
) -> list[dict[str, Any]]:
    """Among those that never forfeited. Entrants known to play alike count once, and share."""
    firsts: dict[int, int] = {}
    for number, entrant in enumerate(entrants):
        if not ladder[number].forfeits:
            firsts[number] = next(
                (n for n in firsts if entrant.key and entrants[n].key == entrant.key), number
            )
    places = {number: place for place, number in enumerate(dict.fromkeys(firsts.values()))}
    among = {(places[a], places[b]): m for (a, b), m in margins.items() if {a, b} <= places.keys()}
    fields: list[dict[str, Any]] = [{} for _ in entrants]
    averages = nash_averages(len(places), among) if len(firsts) > 1 else []
    for number, first in firsts.items() if averages else ():
        weight, interval, *average = averages[places[first]]
        alike = list(firsts.values()).count(first)
        fields[number] = dict(zip(("nash_average", "nash_average_ci"), average, strict=True))
        fields[number]["nash_weight"] = weight / alike
        fields[number]["nash_weight_ci"] = interval and (interval[0] / alike, interval[1] / alike)
    return fields
