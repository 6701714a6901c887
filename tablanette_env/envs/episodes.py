"""A batch of episodes, each with one learner against seated agents.

The single environment, the vector environment and the SB3 one all wrap this, so they cannot differ.
"""

import math
import numbers
from typing import Any

import numpy as np

from ..cards import read_deck
from ..engine import episodes as engine
from ..engine.actions import DONE
from ..engine.kernels import ALL_LEGAL
from ..engine.state import MAX_SEATS, NOBODY, Array
from ..errors import (
    IllegalMoveError,
    TablanetteError,
    one_of,
    shown,
    true_or_false,
    unknown,
    whole_number,
)
from ..games import Games, Seeds, spread_seeds
from ..lineup import Lineup
from ..observations import Observation, observe, why_illegal
from ..record import NO_DECKS
from ..rules import HOUSE_RULES, Rules
from ..seeds import derive_seed, read_seed
from ..view import View
from .opponents import Opponents
from .rewards import RewardFunction, lowest_return, own_rewards

_OPTIONS = (
    *("players", "opponent", "partner", "seat", "episode", "previews", "reward", "strict"),
    *("forfeit_return", "threads", "render_mode", *HOUSE_RULES),
)
_RESET_OPTIONS = ("deck", "seat")
# Where in a deal's streams the learner's seat and the mix are drawn: clear of the shuffle's
# words in the stream for decks, and of the seats' seeds in the stream for opponents.
_SEAT_WORD, _MIX_WORD = 64, MAX_SEATS


class Episodes:
    """The keywords are the environments' options, which docs/environment.md describes."""

    def __init__(
        self,
        game: str,
        size: int,
        *,
        players: int = 2,
        opponent: Any = "greedy",
        partner: Any = None,
        seat: int | str | None = None,
        episode: str = "deal",
        previews: bool = True,
        reward: str | RewardFunction = "margin",
        strict: bool = False,
        forfeit_return: float | None = None,
        threads: int | None = None,
        **house_rules: Any,
    ) -> None:
        for name in house_rules:
            if name not in HOUSE_RULES:
                raise TablanetteError(unknown("option", name, _OPTIONS))
        self.rules = Rules.preset(game, players, **house_rules)
        self.previews = true_or_false("previews", previews)
        self._strict = true_or_false("strict", strict)
        self._seat = self._read_seat(seat)
        self._whole_match = one_of("episode", episode, ("deal", "match")) == "match"
        self._own_reward = reward if callable(reward) else None
        self._reward = engine.OWN_REWARD
        if not callable(reward):
            self._reward = engine.REWARD_NAMES.index(one_of("reward", reward, engine.REWARD_NAMES))
        self.forfeit_return = self._read_forfeit_return(forfeit_return)
        self._opponents = Opponents(self.rules, opponent, partner)

        self.games = Games(self.rules, size, threads=threads)
        self._lineup = Lineup(self.games, self._opponents.agents, self._whole_match)
        self._lineup.keys[:] = [read_seed(None) for _ in range(size)]
        for number, seats in enumerate(self._opponents.most_seats):
            self._lineup.prepare_copies(number, seats)
        self.all = self.games._all
        self._records = np.zeros(size, engine.EPISODE)
        self._reported = np.zeros_like(self.games._games["match_tally"])  # to `_own_reward`
        self._forfeits: dict[int, str] = {}
        self._unready = np.ones(size, dtype=np.bool_)  # never reset, or cut short by an error
        self._ready = False

    def reset(
        self, where: Array, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> None:
        """Begin an episode in these games, and play up to the learner's first turn."""
        options = options or {}
        for name in options:
            if name not in _RESET_OPTIONS:
                raise TablanetteError(unknown("reset option", name, _RESET_OPTIONS))
        seeds = spread_seeds(seed, where)
        seat = self._read_seat(options.get("seat", self._seat))
        deck = options.get("deck")
        decks = NO_DECKS if deck is None else np.tile(read_deck(deck), (len(where), 1))

        self._unready[where], self._ready = True, False
        self.games._restart(where, seeds, decks)
        for index, own_seed in zip(where, seeds, strict=True) if seeds else ():
            if own_seed is not None:
                self._lineup.keys[index] = derive_seed(own_seed, "opponents")
        self._seat_everybody(where, seat)
        self._lineup.begin_deal(where)
        self._lineup.advance()
        self._unready[where] = False
        self._ready = not self._unready.any()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array]:
        """Step the running episodes with (size,) int64 actions. Ended ones ignore theirs.

        Returns rewards, terminated and truncated, and the games whose episode has just ended.
        """
        if not self._ready:
            raise TablanetteError("Call reset() before the first step, and after an agent's error.")
        games, records, size = self.games._games, self._records, len(self.all)
        illegal = engine.apply_learner_actions(games, records, actions, self._strict)
        if illegal != ALL_LEGAL:
            game = f"Game {illegal}: " if size > 1 else ""
            raise IllegalMoveError(game + why_illegal(games, illegal, actions[illegal]))

        self._ready = False  # until the user's agents and reward function have all returned
        self._lineup.advance()
        rewards = np.zeros(size)
        terminated, truncated = np.zeros(size, dtype=np.bool_), np.zeros(size, dtype=np.bool_)
        scheme = self._whole_match, self._reward, self.forfeit_return
        ended = self.all[:0]
        if engine.settle(games, records, *scheme, rewards, terminated, truncated):
            ended = self.all[terminated | truncated]
            for index in ended[records["status"][ended] == engine.FORFEITED].tolist():
                self._forfeits[index] = why_illegal(games, index, actions[index])
        if self._own_reward is not None:
            rewards += self._pay_own_reward(self._own_reward, terminated | truncated)
        self._ready = True
        return rewards, terminated, truncated, ended

    def observe(self, where: Array) -> tuple[Observation, Array]:
        """The learners' observations and masks. An ended episode's mask allows only `done`."""
        records = self._records
        observations, masks = observe(
            self.games._games, where, records["seat"][where], self.previews
        )
        ended = records["status"][where].nonzero()[0]
        if len(ended):
            masks[ended] = False
            masks[ended, DONE] = True
        return observations, masks

    @property
    def seats(self) -> Array:
        """(size,) int64: where each learner sits."""
        return self._records["seat"].copy()

    @property
    def ended(self) -> Array:
        """The games whose episode is over, and which have not been reset."""
        return self._records["status"].nonzero()[0]

    @property
    def moves(self) -> int:
        """How many moves the learners have made, in all episodes."""
        return int(self._records["moves"].sum())

    @property
    def moves_by_game(self) -> Array:
        return self._records["moves"].copy()

    def outcomes(self, where: Array) -> dict[str, Array]:
        """What `info` says of these ended episodes, with a row for each."""
        games, records = self.games._games, self._records[where]
        forfeits = np.full(len(where), None, dtype=object)
        for row in np.flatnonzero(records["status"] == engine.FORFEITED):
            forfeits[row] = self._forfeits[where[row]]
        return {
            "margin": records["margin"],
            "scores": games["totals"][where, : self.rules.sides],
            "deals": games["deal_number"][where] + (games["to_move"][where] == NOBODY),
            "forfeit": forfeits,
        }

    def returns_and_lengths(self, where: Array) -> tuple[Array, Array]:
        return self._records["paid"][where], self._records["steps"][where]

    def view(self, index: int) -> View:
        return self.games.view(index, int(self._records["seat"][index]))

    def snapshot(self) -> dict[str, Array]:
        """Everything that the episodes' future depends on, as plain named arrays."""
        return {name: np.array(values, order="C") for name, values in self._arrays().items()}

    def restore(self, snapshot: dict[str, Array]) -> None:
        """Go on from a snapshot of running episodes with the same options."""
        for name, values in self._arrays().items():
            values[...] = snapshot[name]
        self._lineup.remind_agents()
        self._unready[:], self._ready = False, True

    def _arrays(self) -> dict[str, Array]:
        arrays = {"reported": self._reported}
        arrays |= {name: getattr(self._lineup, name) for name in ("seated", "keys", "luck")}
        for prefix, records in (("game", self.games._games), ("episode", self._records)):
            arrays |= {f"{prefix}.{name}": records[name] for name in records.dtype.names or ()}
        return arrays

    def _seat_everybody(self, where: Array, seat: int | None) -> None:
        lineup, players = self._lineup, self.rules.players
        if seat is None:
            keys = self.games._games["deck_key"].copy()
            seats = lineup.draw(where, keys, _SEAT_WORD, 1)[:, 0] % players
        else:
            seats = np.full(len(where), seat)
        words = lineup.draw(where, lineup.keys, _MIX_WORD, players - 1)
        lineup.seated[where] = self._opponents.seat(seats, words)
        fresh = np.zeros(len(where), engine.EPISODE)
        fresh["seat"], fresh["moves"] = seats, self._records["moves"][where]
        self._records[where] = fresh
        self._reported[where] = 0

    def _pay_own_reward(self, function: RewardFunction, done: Array) -> Array:
        records, tally = self._records, self.games._games["match_tally"]
        gained = (tally - self._reported)[..., : self.rules.sides].astype(np.int64)
        rewards = own_rewards(function, gained, records["seat"] % self.rules.sides, done)
        rewards[(records["stepped"] == 0) | (records["status"] == engine.FORFEITED)] = 0.0
        self._reported[...] = tally
        records["paid"] += rewards
        return rewards

    def _read_seat(self, seat: object) -> int | None:
        if seat is None or (isinstance(seat, str) and seat == "random"):
            return None
        return whole_number("seat", seat, 0, self.rules.players - 1)

    def _read_forfeit_return(self, value: object) -> float:
        if value is None:
            return lowest_return(self.rules, self._reward, self._whole_match)
        if isinstance(value, numbers.Real) and math.isfinite(value):
            return float(value)
        raise TablanetteError(f"forfeit_return must be a finite number, not {shown(value)}.")


def outcome_of(outcomes: dict[str, Array], row: int) -> dict[str, Any]:
    """One episode's part of `Episodes.outcomes`, as the single environment's `info` has it."""
    outcome = {
        "margin": float(outcomes["margin"][row]),
        "scores": outcomes["scores"][row],
        "deals": int(outcomes["deals"][row]),
    }
    if outcomes["forfeit"][row] is not None:
        outcome["forfeit"] = outcomes["forfeit"][row]
    return outcome
