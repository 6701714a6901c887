"""Who sits where when two entrants meet, either of which may be a team or a mix."""

import numpy as np

from tablanette_env import Agent, Rules
from tablanette_env.batch.instances import separate_instance
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed

from ..players.groups import Mix, Team, players_in

AGENT = 0
OPPONENT = 1


class Seating:
    """A place is one of an entrant's seats, wherever its side is: the agent's places come first.

    Partners take their places in the order of play. At a table of three, the first opponent plays
    after the agent, and the second before it.
    """

    def __init__(self, rules: Rules, agent: Agent, opponent: Agent) -> None:
        self.players: list[Agent] = []
        self.owners: list[int] = []  # AGENT or OPPONENT, for each player
        self._places: list[tuple[list[int], Array]] = []  # who may be drawn, and summed chances
        own = rules.players // rules.sides
        self._enter(AGENT, agent, own)
        self._enter(OPPONENT, opponent, rules.players - own)

        side, seat = np.indices((rules.sides, rules.players))
        after = (seat - side) % rules.sides
        self._place_at = after * own + seat // rules.sides  # by the agent's side, and the seat

    def most_seats(self, player: int) -> int:
        """That it can have in one game."""
        return sum(player in numbers for numbers, _ in self._places)

    def seated(self, deck_seeds: list[int], sides: Array) -> Array:
        """(games, seats): an index into `players`. All the games of a deck draw alike."""
        by_place = np.empty((len(sides), len(self._places)), np.int64)
        for place, (numbers, below) in enumerate(self._places):
            if len(numbers) == 1:
                by_place[:, place] = numbers[0]
                continue
            draws = np.array([derive_seed(seed, f"mix {place}") for seed in deck_seeds]) / 2**62
            by_place[:, place] = np.take(numbers, np.searchsorted(below[:-1], draws, "right"))
        return np.take_along_axis(by_place, self._place_at[sides], axis=1)

    def _enter(self, owner: int, entrant: Agent, seats: int) -> None:
        taken = {id(player) for player in self.players}
        numbers = {}
        for player in players_in(entrant):
            if id(player) not in numbers:
                numbers[id(player)] = len(self.players)
                is_shared = id(player) in taken and not acts_on_batches(player)
                self.players.append(separate_instance(player) if is_shared else player)
                self.owners.append(owner)
        for place in entrant.members if isinstance(entrant, Team) else [entrant] * seats:
            below = np.cumsum(place.shares if isinstance(place, Mix) else [1.0])
            self._places.append(([numbers[id(player)] for player in players_in(place)], below))
