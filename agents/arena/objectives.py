"""What an agent is judged by: its margin in points, or its net wins of deals or of matches.

Net wins are a side's share won, less the mean of the other sides'. So like a margin they are 0
between equals. Each objective is the name of a field of `Result`.
"""

from tablanette_env.errors import one_of

MARGIN = "margin"
DEAL_WINS = "deal_wins"
MATCH_WINS = "match_wins"
UNITS = {
    MARGIN: "points per deal",
    DEAL_WINS: "net wins per deal",
    MATCH_WINS: "net wins per match",
}


def read_objective(objective: object) -> str:
    return one_of("objective", objective, tuple(UNITS))


def as_stored_objective(objective: str) -> str | None:
    """A result leaves the default out."""
    return None if objective == MARGIN else objective


def matches_for(objective: str | None, decks: int) -> int:
    """The whole matches that an evaluation on so many decks must play too."""
    return decks if objective == MATCH_WINS else 0


def figure_format(objective: str | None) -> str:
    return "+.2f" if objective in (None, MARGIN) else "+.3f"
