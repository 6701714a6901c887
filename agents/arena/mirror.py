"""Plays mirrored (duplicate) deals: two entrants meet on each deck once from each side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tablanette_env import Agent, Games, Rules
from tablanette_env.batch.lineup import Lineup, acts_on_batches
from tablanette_env.errors import one_of
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed

from .outcomes import empty_tallies, tally_names
from .seating import Seating

AT_ONCE = 1024  # games in play together, which bounds memory however many decks there are


def read_decks(decks: object) -> str:
    return one_of("set of decks", decks, ("test", "validation", "training"))


def first_seed(seed: int, decks: str, whole_match: bool) -> int:
    """The seed of deck 0. Each set of decks has its own, and so have its matches."""
    return derive_seed(seed, f"{decks} matches" if whole_match else decks)


class MirroredGames:
    """Game n is the deck of `Deal(rules, seed + n // sides)`, with the agent on side `n % sides`.

    A game's play depends on its number alone, and not on which others are played with it.
    """

    def __init__(
        self, rules: Rules, agent: Agent, opponent: Agent, seed: int, whole_match: bool
    ) -> None:
        self._seating = Seating(rules, agent, opponent)
        self._rules = rules
        self._seed = seed
        self._whole_match = whole_match
        self._lineup: Lineup | None = None
        self.seconds, self.moves = np.zeros(2), np.zeros(2)  # by entrant, in finished rounds

    def rounds(self, first_deck: int, decks: int) -> Iterator[tuple[Array, Lineup]]:
        """The numbers of the games to play together, and their lineup for the caller to advance."""
        sides = self._rules.sides
        at_once = self._games_at_once()
        end = (first_deck + decks) * sides
        deal_length = describe(self._rules).deal_length
        for first in range(first_deck * sides, end, at_once):
            numbers = np.arange(first, min(first + at_once, end))
            lineup = self._deal(numbers)
            yield numbers, lineup
            deals = lineup.games.deal_number.sum() + len(lineup.games)
            self.moves += deals * deal_length * np.array([1, sides - 1]) / sides
            self.seconds += np.bincount(self._seating.owners, lineup.seconds)
            lineup.seconds = [0.0] * len(lineup.agents)

    def _deal(self, numbers: Array) -> Lineup:
        rules = self._rules
        lineup = self._lineup
        if lineup is None or len(lineup.games) != len(numbers):
            games = Games(rules, len(numbers), seed=0)
            lineup = self._lineup = Lineup(games, self._seating.players, self._whole_match)
            for player in range(len(lineup.agents)):
                lineup.prepare_copies(player, self._seating.most_seats(player))
        decks, sides = np.divmod(numbers, rules.sides)
        deck_seeds = [self._seed + deck for deck in decks.tolist()]
        lineup.games.reset(deck_seeds)
        lineup.seated[:] = self._seating.seated(deck_seeds, sides)
        lineup.keys[:] = derive_seed(self._seed, "agents") + numbers
        lineup.begin_deal(np.arange(len(numbers)))
        return lineup

    def _games_at_once(self) -> int:
        """An agent that is asked game by game gains nothing from more, and needs a copy for each.

        It gets one game for each side, so that no copy sees a deck from two sides.
        """
        return AT_ONCE if all(map(acts_on_batches, self._seating.players)) else self._rules.sides


class MirroredResults(NamedTuple):
    seconds_per_move: list[float]  # the agent's and the opponent's
    tallies: Array  # as `outcomes` describes them; all 0 for matches
    match_winners: Array  # (decks, seats, sides) bool, in that order too; all False for deals


def play_mirrored(
    rules: Rules, agent: Agent, opponent: Agent, decks: int, seed: int, whole_match: bool = False
) -> MirroredResults:
    """Play decks 0 to `decks` - 1 in this process."""
    mirror = MirroredGames(rules, agent, opponent, seed, whole_match)
    tallies = empty_tallies(rules, decks)
    winners = np.zeros(tallies.shape[:3], np.bool_)
    for numbers, lineup in mirror.rounds(0, decks):
        lineup.advance()
        (deck, own) = np.divmod(numbers, rules.sides)
        games = lineup.games
        order = (own[:, None] + np.arange(rules.sides)) % rules.sides
        if whole_match:
            winners[deck, own] = games.winner[:, None] == order
        else:
            tally = games.tally()
            parts = np.stack([getattr(tally, name) for name in tally_names(rules)], axis=-1)
            tallies[deck, own] = parts[np.arange(len(games))[:, None], order]
    return MirroredResults((mirror.seconds / mirror.moves).tolist(), tallies, winners)
