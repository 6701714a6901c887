"""Cross-play of partners: how well each of several agents does beside each of the others."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from tablanette_env import Rules, TablanetteError
from tablanette_env.system.printing import printable

from ..arena.entrants import choose_rules, describe_agent, load_entrant, name_entrants
from ..arena.evaluation import afresh, evaluate, fresh_copy
from ..arena.outcomes import deck_margins
from ..arena.results import Evaluation, labels_of
from ..io.text import STAR_NOTE, aligned, counted, interval_notes, plus_minus, starred
from ..players.groups import Team, map_players
from ..players.identity import default_name
from ..players.loading import AgentLike, load
from ..stats.intervals import Interval, mean_interval

MAX_PARTNERS = 32


@dataclasses.dataclass(frozen=True, repr=False)
class CrossPlay(Evaluation):
    """What `cross_play` found. Its `results` are the matrix, row by row. Printing gives that."""

    partners: list[str]
    with_itself: float  # the mean margin on the diagonal
    with_itself_ci: Interval | None
    with_others: float
    with_others_ci: Interval | None
    gap: float  # the first less the second, paired deck by deck
    gap_ci: Interval | None
    _kind = "cross-play"

    def __repr__(self) -> str:
        first = self.results[0]
        cells = iter(self.results)
        rows = [
            {"": row}
            | {
                f"{name} ": starred((r := next(cells)).margin, r.margin_ci)
                for name in self.partners
            }
            for row in self.partners
        ]
        lines = [
            f"Partnerships against {labels_of(self.agents)[first.opponent]} in {self.rules}",
            f"{counted(first.deals, f'{self.decks} deck')} of seed {self.seed}, each played from "
            "each side. The row plays before its partner, the column.",
            "",
            *aligned(rows),
            "",
            f"With itself as the partner: {plus_minus(self.with_itself, self.with_itself_ci)}. "
            f"With another: {plus_minus(self.with_others, self.with_others_ci)}. "
            f"The gap: {starred(self.gap, self.gap_ci)}".rstrip(),
            STAR_NOTE,
        ]
        means = self.with_itself_ci, self.with_others_ci, self.gap_ci
        lines += interval_notes([*means, *(cell.margin_ci for cell in self.results)])
        return printable("\n".join(lines))


def cross_play(
    partners: Sequence[AgentLike],
    opponent: AgentLike = "counter",
    *,
    game: str | None = None,
    rules: Rules | Mapping[str, Any] | None = None,
    deals: int = 1000,
    seed: int = 0,
    decks: str = "test",
    progress: bool = False,
) -> CrossPlay:
    """Seat each agent with each as its partner, at a table of four, against one `opponent`.

    All the partnerships play the same decks. The other arguments are as in `evaluate`.
    """
    is_list = isinstance(partners, Sequence) and not isinstance(partners, str)
    if not is_list or not 2 <= len(partners) <= MAX_PARTNERS:
        raise TablanetteError(f"Cross-play needs a list of 2 to {MAX_PARTNERS} partners.")
    *agents, other = loaded = [load_entrant(spec) for spec in (*partners, opponent)]
    chosen = choose_rules(loaded, game, None if isinstance(rules, Rules) else 4, rules)
    if chosen.players != 4 or any(isinstance(agent, Team) for agent in agents):
        raise TablanetteError("Cross-play seats single agents as partners, at a table of four.")
    names = name_entrants(partners, agents, distinct=True)
    name = default_name(opponent, other)
    records = dict(zip(names, map(describe_agent, agents), strict=True))
    label_of = labels_of({name: describe_agent(other)} | records)
    labels = [label_of[each] for each in names]

    played = []
    margins = np.zeros((2, 1))
    pairs = list(itertools.product(range(len(agents)), repeat=2))
    teams = {(a, b): f"{labels[a]}+{labels[b]}" for a, b in pairs}
    if name in teams.values() or (name in names and partners[names.index(name)] != opponent):
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        opponent = other = load(other, name=next(n for n in numbered if n not in names))
    for a, b in tqdm(pairs, unit="team", leave=False, disable=None if progress else True):
        team = map_players(fresh_copy, Team([agents[a], agents[b]], teams[a, b]))
        met = [afresh(opponent, other)]
        played.append(
            each := evaluate(team, met, rules=chosen, deals=deals, seed=seed, decks=decks)
        )
        assert each.outcomes
        margins = margins + np.outer(
            [a == b, a != b], deck_margins(each.outcomes[0].tallies(chosen))
        )

    same = margins[0] / len(agents)
    mixed = margins[1] / (len(pairs) - len(agents))
    means: dict[str, Any] = {}
    for name, values in ("with_itself", same), ("with_others", mixed), ("gap", same - mixed):
        means |= {name: float(values.mean()), f"{name}_ci": mean_interval(values)}
    joined: dict[str, Any] = {
        "agents": {name: agent for each in played for name, agent in each.agents.items()}
    }
    for field in ("results", "timing", "outcomes"):
        joined[field] = [getattr(each, field)[0] for each in played]
    return CrossPlay(**vars(played[0]) | joined, partners=labels, **means)
