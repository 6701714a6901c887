"""A deal as far as it has been played, and how its players are named."""

import dataclasses
from collections.abc import Iterator, Sequence

from agents import Record
from agents.players.names import short_names
from tablanette_env import Deal, Move, View

YOU = 0
YOUR_NAME = "You"
_LONGEST_PATH = 1000  # characters; the work of shortening one grows with the square of its length


@dataclasses.dataclass(frozen=True)
class PlayedDeal:
    start: Deal  # never played on
    moves: tuple[Move, ...]
    names: tuple[str, ...]  # by seat, as on the command line
    scores: tuple[int, ...] | None  # None until it is over
    versions: tuple[str | None, ...] = ()  # by seat, where it is known which version played

    @classmethod
    def of_record(cls, record: Record) -> "PlayedDeal":
        return cls(record.replay(0), record.moves, record.seats, record.scores)

    @property
    def person(self) -> int | None:
        """The seat that no agent had."""
        return self.names.index(YOUR_NAME) if YOUR_NAME in self.names else None

    def version(self, seat: int) -> str | None:
        return self.versions[seat] if self.versions else None

    def positions(self) -> Iterator[tuple[View, Move]]:
        """Each move, with the view from which it was chosen."""
        deal = self.start.copy()
        for move in self.moves:
            yield deal.view(deal.to_move or 0), move
            deal.play(move)


def seat_names(names: Sequence[str]) -> list[str]:
    """Paths are shortened, and agents of one name are numbered."""
    short = short_names(name for name in names if len(name) <= _LONGEST_PATH)
    names = [short.get(name) or name for name in names]
    return [
        f"{name} {names[: seat + 1].count(name)}" if names.count(name) > 1 else name
        for seat, name in enumerate(names)
    ]


def side_names(names: Sequence[str], sides: int) -> list[str]:
    """Partners of one name are "champion 1 & 3"."""
    seats = seat_names(names)
    for seat in range(sides, len(names)):
        if names[seat] == names[seat - sides]:
            seats[seat] = seats[seat].rpartition(" ")[2]
    return [" & ".join(seats[side::sides]) for side in range(sides)]
