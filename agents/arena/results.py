"""The results of an evaluation: as objects, as a table, and as a JSON file."""

import dataclasses
from typing import Any

from tablanette_env import Rules
from tablanette_env.game.match import MAX_DEALS
from tablanette_env.system.printing import printable

from ..io.results import StoredResult, optional
from ..io.text import aligned, counted, duration, interval_notes, plus_minus, share, shown_as, span
from ..players.names import is_built_in, short_names
from ..stats.intervals import Interval
from .outcomes import Outcomes, deal_frame

ABANDONED_NOTE = (
    f"A match that nobody has won after {MAX_DEALS:,} deals is abandoned, and is not in the share "
    "won. Lower the target."
)
_PARTS = {
    "leader_margin": "margin of whoever leads",
    "card_points": "margin in card points",
    "sweep_points": "margin in sweep points",
    "cards_bonus": "margin in the bonus for cards",
    "points": "points",
    "opponent_points": "opponent's points",
    "sweeps": "sweeps",
    "opponent_sweeps": "opponent's sweeps",
}


@dataclasses.dataclass(frozen=True)
class Result:
    """One pairing. Points and sweeps are per deal, and the intervals are 95% ones.

    `card_points`, `sweep_points` and `cards_bonus` are margins that sum to `margin`, and `by_seat`
    averages to it.
    """

    agent: str
    opponent: str
    deals: int  # decks, each played once from each side
    margin: float
    margin_ci: Interval | None  # None if too few decks differ, as is any other interval
    deals_won: float  # the share in which the agent alone had the highest score
    points: float
    opponent_points: float
    sweeps: float
    opponent_sweeps: float
    matches: int = 0
    matches_won: float | None = None  # of those that were decided; None if none was
    matches_won_ci: Interval | None = None
    matches_abandoned: int = 0  # of the `matches` times sides that were played
    deals_won_ci: Interval | None = optional()
    points_ci: Interval | None = optional()
    opponent_points_ci: Interval | None = optional()
    sweeps_ci: Interval | None = optional()
    opponent_sweeps_ci: Interval | None = optional()
    by_seat: list[float] | None = optional()  # the margin from each side; side 0 leads
    by_seat_ci: list[Interval | None] | None = optional()
    leader_margin: float | None = optional()  # of the side that leads, whoever has it
    leader_margin_ci: Interval | None = optional()
    card_points: float | None = optional()
    card_points_ci: Interval | None = optional()
    sweep_points: float | None = optional()
    sweep_points_ci: Interval | None = optional()
    cards_bonus: float | None = optional()
    cards_bonus_ci: Interval | None = optional()
    deal_wins: float | None = optional()  # the share won, less the mean of the other sides'
    deal_wins_ci: Interval | None = optional()
    match_wins: float | None = optional()  # likewise, of all the matches
    match_wins_ci: Interval | None = optional()

    def by(self, objective: str) -> tuple[float, Interval | None]:
        """The figure that "margin", "deal_wins" or "match_wins" names, and its interval."""
        return getattr(self, objective), getattr(self, f"{objective}_ci")


@dataclasses.dataclass(frozen=True)
class Timing:
    """Wall time per move. It is kept apart from the results, which a seed fixes exactly."""

    agent: str
    opponent: str
    seconds_per_move: float
    opponent_seconds_per_move: float


@dataclasses.dataclass(frozen=True, repr=False)
class Evaluation(StoredResult):
    """What `evaluate` found. Printing it gives the table."""

    package_version: str
    rules: Rules
    seed: int
    decks: str
    agents: dict[str, dict[str, Any]]
    results: list[Result]
    timing: list[Timing]
    _: dataclasses.KW_ONLY
    outcomes: list[Outcomes] | None = optional()
    _kind = "evaluation"

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each deal: its deck, seat, margin and score parts."""
        return deal_frame(self.outcomes, self.rules, ((r.agent, r.opponent) for r in self.results))

    def __repr__(self) -> str:
        first = self.results[0]
        labels = labels_of(self.agents)
        trained = self.agents[first.agent].get("trained_against")
        decks = counted(first.deals, f"{self.decks} deck")
        heading = [
            labels[first.agent]
            + f" (trained against {trained})" * bool(trained)
            + f" in {self.rules}",
            f"{decks} of seed {self.seed}, each played from each side",
        ]
        if first.matches:
            heading[-1] += f"; {counted(first.matches, 'match')} to {self.rules.target} likewise"
        if self.rules.players > 2:
            heading += ["Each opponent has a table of its own:"]
            heading += [f"  {self._who_sat(result, labels)}" for result in self.results]
        timed = zip(self.results, self.timing, strict=True)
        rows = [_cells(labels[result.opponent], result, timing) for result, timing in timed]
        legend = "Figures are per deal, with 95% intervals. Times are agent : opponent."
        if any(result.matches_abandoned for result in self.results):
            legend += f"\n{ABANDONED_NOTE}"
            for row, result in zip(rows, self.results, strict=True):
                row["abandoned"] = f"{result.matches_abandoned:,}"
        parts = aligned(_part_rows(self.results, labels))
        notes = [legend, *interval_notes(ci for each in self.results for ci in _intervals(each))]
        return printable("\n".join([*heading, "", *aligned(rows), "", *parts, "", *notes]))

    def _who_sat(self, result: Result, labels: dict[str, str]) -> str:
        def two_of(name: str) -> str:
            is_team = self.agents[name]["kind"] == "team"
            return f"the team {labels[name]}" if is_team else f"two copies of {labels[name]}"

        own = f"{labels[result.agent]} alone" if self.rules.players == 3 else two_of(result.agent)
        return f"{own}, against {two_of(result.opponent)}"


def labels_of(agents: dict[str, dict[str, Any]]) -> dict[str, str]:
    """What tables and figures call the agents of a result."""
    chosen = [name for name, each in agents.items() if "description" in each]
    labels = short_names(agents, chosen)
    for name, each in agents.items():
        if each["kind"] == "own" and name not in chosen and is_built_in(name):
            labels[name] = f"{name} (own)"
    return labels


def seat_names(sides: int) -> list[str]:
    return ["leading", "dealing"] if sides == 2 else ["leading", "second", "dealing"]


def _intervals(result: Result) -> list[Interval | None]:
    """Those that are printed. A file without `by_seat` has none for the parts of the score."""
    if result.by_seat is None:
        return [result.margin_ci]
    parts = (getattr(result, f"{name}_ci") for name in _PARTS)
    return [result.margin_ci, *(result.by_seat_ci or [None]), *parts]


def _cells(label: str, result: Result, timing: Timing) -> dict[str, str]:
    times = timing.seconds_per_move, timing.opponent_seconds_per_move
    cells = {
        "opponent": label,
        "margin": shown_as("+.2f", result.margin, result.margin_ci),
        "95% interval": span(result.margin_ci),
        "deals won": share(result.deals_won, result.deals_won_ci),
        "time per move": " : ".join(map(duration, times)),
    }
    if result.matches:
        cells["matches won"] = share(result.matches_won, result.matches_won_ci)
    return cells


def _part_rows(results: list[Result], labels: dict[str, str]) -> list[dict[str, str]]:
    columns = {labels[result.opponent]: _parts(result) for result in results}
    return [
        {"": figure} | {label: parts[figure] for label, parts in columns.items()}
        for figure in _parts(results[0])
    ]


def _parts(result: Result) -> dict[str, str]:
    seats = result.by_seat or []
    parts = {}
    for number, margin in enumerate(seats):
        interval = result.by_seat_ci[number] if result.by_seat_ci else None
        parts[f"margin when {seat_names(len(seats))[number]}"] = plus_minus(margin, interval)
    for name, title in _PARTS.items():
        if (value := getattr(result, name)) is not None:
            sign = "+" * title.startswith("margin")
            parts[title] = plus_minus(value, getattr(result, f"{name}_ci"), sign)
    return parts
