"""A batch of episodes, each with one learner against seated agents.

The single environment, the vector environment and the SB3 one all wrap this, so they cannot differ.
"""

import contextlib
import math
import numbers
from typing import Any

import numpy as np

from ..batch.arguments import Seeds, read_size, spread_seeds
from ..batch.games import Games
from ..batch.lineup import Lineup
from ..engine import episodes as engine
from ..engine.episodes import ALL_LEGAL
from ..engine.seating import NO_BOT
from ..errors import (
    IllegalMoveError,
    TablanetteError,
    one_of,
    require_known,
    shown,
    true_or_false,
    unknown,
    whole_number,
)
from ..game.deal import View
from ..game.descriptions import GAMES, describe
from ..game.record import NO_DECKS
from ..game.rules import HOUSE_RULES, Rules, read_deck
from ..jit.arrays import Array
from ..jit.compiler import without_dispatch
from ..jit.seeds import derive_seed, read_seed
from ..jit.sharing import SHARE
from ..jit.threads import ONE_THREAD, Threads
from ..observations.arrays import (
    ObservationBuffer,
    as_floats,
    least_games,
    read_options,
    why_illegal,
)
from ..observations.dense import Observed, added_bytes, extend, observe_dense
from .forfeits import ForfeitWarning
from .opponents import Opponents
from .rewards import RewardFunction, lowest_return, own_rewards
from .spaces import action_space, mark_rules, observation_space

OPTIONS = (
    *("players", "opponent", "partner", "seat", "episode", "reward", "strict", "forfeit_return"),
    *("previews", "lookahead", "history", "flat", "dtype", "threads", "max_episode_steps"),
    *HOUSE_RULES,
)
RESTART_ENDED = engine.RESTART_ENDED
_RESET_OPTIONS = ("deck", "seat")
# At a peak, by whether there are previews. Half is the bounds of Gymnasium's batched spaces.
BYTES_PER_EPISODE = {False: 7000, True: 15_000}
_PREVIEW_BYTES = (
    25  # in the game for which those were measured. Other sizes grow much as this does.
)
_COPIES = 7  # of what the other options add to an observation, at that peak
_BELIEF_ERROR = (
    "belief is an option of agents.make_vec_env alone, and changes only the lookahead. Give it "
    "there, without lookahead=False."
)


class Episodes:
    """The keywords are the environments' options, which docs/environment.md describes."""

    def __init__(
        self,
        game: str,
        size: int,
        *,
        players: int | None = None,
        opponent: Any = "greedy",
        partner: Any = None,
        seat: int | str | None = None,
        episode: str = "deal",
        previews: bool = True,
        lookahead: bool = False,
        history: bool = False,
        flat: bool = False,
        belief: Any = None,
        reward: str | RewardFunction = "margin",
        strict: bool = False,
        forfeit_return: float | None = None,
        threads: int | None = None,
        dtype: Any = None,
        max_episode_steps: int | None = None,
        **house_rules: Any,
    ) -> None:
        foreign = set(HOUSE_RULES) - GAMES[Rules.preset(game).game].house_rules.keys()
        known = [name for name in (*OPTIONS, "render_mode") if name not in foreign]
        require_known("option", house_rules.keys() - foreign, known)
        self.as_floats = is_float32(dtype) and not flat  # which is floats already
        self.forfeit_warning = ForfeitWarning(is_wanted=forfeit_return is None)
        self.rules = Rules.preset(game, players, **house_rules)
        self.game = describe(self.rules)
        self._no_buffer = ObservationBuffer.empty(self.game, 0, previews=False)
        self.options = read_options(previews, lookahead, history, flat)._replace(belief=belief)
        if belief is not None and not (lookahead and callable(belief)):
            raise TablanetteError(_BELIEF_ERROR)
        self.previews, self.is_plain = self.options.previews, self.options.is_plain
        self._strict = true_or_false("strict", strict)
        self._seat = self._read_seat(seat)
        self.whole_match = one_of("episode", episode, ("deal", "match")) == "match"
        self._own_reward = reward if callable(reward) else None
        self._reward = engine.OWN_REWARD
        if not callable(reward):
            self._reward = engine.REWARD_NAMES.index(one_of("reward", reward, engine.REWARD_NAMES))
        self.forfeit_return = self._read_forfeit_return(forfeit_return)
        self._opponents = Opponents(self.rules, opponent, partner)

        threads = Threads(threads).count
        plain = BYTES_PER_EPISODE[self.previews] * (4 if self.as_floats else 1)
        plain = plain * self.game.preview_size // _PREVIEW_BYTES
        size = read_size(
            size, plain + _COPIES * added_bytes(self.game, self.options, self.as_floats)
        )
        self.games = Games(self.rules, size, threads=threads)
        self.lineup = self._line_up(self._opponents)
        self._partner = partner
        self.lineup.keys[:] = np.random.default_rng(read_seed(None)).integers(1 << 62, size=size)
        self.all = self.games.indices
        self.results = np.zeros(size, engine.RESULT)  # of the latest step
        self._records = np.zeros(size, engine.EPISODE)
        self._reported = np.zeros_like(self.games._games["match_tally"])  # to `_own_reward`
        self._unready = np.ones(size, dtype=np.bool_)  # never reset, or cut short by an error
        self._ready = False

        setup = self._seat, self._reward, self.forfeit_return, self.whole_match, False
        self._setup = np.array([(*setup, _read_step_limit(max_episode_steps))], engine.SETUP)
        self._least = least_games(self.previews)
        self._tell_engine_of_opponents()

    def set_opponent(self, opponent: Any) -> None:
        """Seat others at once, as the `opponent` option would have. The games go on."""
        opponents = Opponents(self.rules, opponent, self._partner)
        old = self.lineup
        lineup = self._line_up(opponents)
        begun = self.all[~self._unready]
        lineup.keys[:] = old.keys
        for seat in range(self.rules.players):
            where = begun[self._records["seat"][begun] == seat]
            seating = opponents.seating, lineup.seated, lineup.keys
            engine.begin_episodes(self.games._games, self._records.copy(), where, seat, *seating)
        old.release_agents()
        lineup.begin_deal(begun)
        lineup.rng[:] = old.rng  # or the seats would draw this deal's numbers again
        self._opponents = opponents
        self.lineup = lineup
        self._tell_engine_of_opponents()

    def reset(
        self, where: Array, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> None:
        """Begin an episode in these games, and play up to the learner's first turn."""
        if self._is_compiled and self._ready and where is self.all and seed is None and not options:
            self._run(engine.RESTART_ALL, self.all)
            return
        options = options or {}
        for name in options:
            if name not in _RESET_OPTIONS:
                raise TablanetteError(unknown("reset option", name, _RESET_OPTIONS))
        seeds = spread_seeds(seed, where)
        seat = self._read_seat(options["seat"]) if "seat" in options else self._seat
        deck = options.get("deck")
        decks = NO_DECKS if deck is None else np.tile(read_deck(self.rules, deck), (len(where), 1))

        self._unready[where] = True
        self._ready = False
        lineup = self.lineup
        self.games._restart(where, seeds, decks)
        for index, own_seed in zip(where, seeds, strict=True) if seeds else ():
            if own_seed is not None:
                lineup.keys[index] = derive_seed(own_seed, "opponents")
        seating = self._seating, lineup.seated, lineup.keys
        engine.begin_episodes(self.games._games, self._records, where, seat, *seating)
        self._reported[where] = 0
        lineup.begin_deal(where)
        lineup.advance()
        self._unready[where] = False
        self._ready = not self._unready.any()

    def step(self, actions: Array, then: int = 0, into: ObservationBuffer | None = None) -> None:
        """Step the running episodes with (size,) int64 actions, and fill `results`.

        `then` may have the engine's RESTART_WAITING or RESTART_ENDED. Any `into` is
        filled as by `observe`.
        """
        if not self._ready:
            raise TablanetteError("Call reset() before the first step, and after an agent's error.")
        if self._strict:
            self._require_legal(actions)
        if self._is_compiled:
            self._run(engine.ACT | engine.SETTLE | then, actions, into)
            return

        waiting = self.ended if then & engine.RESTART_WAITING else self.all[:0]
        self._ready = False  # until the user's agents and reward function have all returned
        self._run(engine.ACT, actions)
        self.lineup.advance()
        self._run(engine.SETTLE, actions)
        if self._own_reward is not None:
            self._pay_own_reward(self._own_reward)
        self._ready = True
        if len(due := self.ended if then & engine.RESTART_ENDED else waiting):
            self.reset(due)
        if into is not None:
            self.observe(into)

    def spaces(self) -> tuple[Any, Any]:
        """Of one game's observations and actions."""
        observations = observation_space(self.game, self.options, self.as_floats)
        mark_rules(observations, self.rules)
        return observations, action_space(self.game)

    def new_buffer(self) -> ObservationBuffer:
        return ObservationBuffer.empty(self.game, len(self.all), self.previews)

    def observe(self, into: ObservationBuffer) -> ObservationBuffer:
        """What the learners see. An ended episode's mask allows only the last action."""
        self._run(0, self.all, into)
        return into

    def observations(self, buffer: ObservationBuffer) -> Observed:
        """In the form that the options ask for. No game may have moved since it was filled."""
        if self.is_plain:
            observations = buffer.observations(self.game)
        else:
            games = self.games
            seats = self.seats
            observations = extend(
                buffer, self.game, games._games, self.all, seats, self.options, games.threads
            )
        return as_floats(observations) if self.as_floats else observations

    def observe_again(self, observations: Observed, masks: Array, where: Array) -> None:
        """Bring the rows of episodes that have restarted up to date."""
        games = self.games
        seats = self._records["seat"][where]
        fresh, masks[where] = observe_dense(
            self.game, games._games, where, seats, self.options, games.threads
        )
        if self.options.flat:
            observations[where] = fresh
        else:
            for key, rows in fresh.items():
                observations[key][where] = rows

    @property
    def seats(self) -> Array:
        """(size,) int64: where each learner sits."""
        return self._records["seat"].copy()

    @property
    def has_step_limit(self) -> bool:
        return bool(self._setup["max_steps"][0])

    @property
    def pays_margin(self) -> bool:
        """Whether an episode's rewards add up to its margin."""
        return self._reward in [engine.REWARD_NAMES.index(n) for n in ("margin", "final_margin")]

    @property
    def pays_wins(self) -> bool:
        return self._reward == engine.WIN

    @property
    def ended(self) -> Array:
        """The games whose episode is over, and which have not been reset."""
        return self._records["status"].nonzero()[0]

    @property
    def moves(self) -> int:
        """How many moves the learners have made, in all episodes."""
        return int(self._records["moves"].sum())

    def outcome(self, index: int) -> dict[str, Any]:
        """What `info` says of an episode that the latest step ended, before it restarts."""
        result: Any = self.results.item(index)  # a RESULT as a tuple, which is cheapest
        _, action, *_, forfeited, has_outcome, margin, scores, deals = result
        outcome = {"margin": margin, "scores": scores[: self.rules.sides].copy(), "deals": deals}
        if forfeited:
            outcome["forfeit"] = why_illegal(self.games._games, index, action)
            self.forfeit_warning.note_forfeit(self.forfeit_return)
        return outcome if has_outcome else {}

    def close(self) -> None:
        self.lineup.release_agents()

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
        self.lineup.remind_agents()
        self._unready[:] = False
        self._ready = True

    def _arrays(self) -> dict[str, Array]:
        arrays = {"reported": self._reported} | self.lineup.memories.arrays()
        arrays |= {
            "seated": self.lineup.seated,
            "keys": self.lineup.keys,
            "luck": self.lineup.rng,  # as checkpoints name it
        }
        for prefix, records in (("game", self.games._games), ("episode", self._records)):
            arrays |= {f"{prefix}.{name}": records[name] for name in records.dtype.names or ()}
        return arrays

    def _line_up(self, opponents: Opponents) -> Lineup:
        lineup = Lineup(self.games, opponents.agents, self.whole_match)
        for number, seats in enumerate(opponents.most_seats):
            lineup.prepare_copies(number, seats)
        return lineup

    def _tell_engine_of_opponents(self) -> None:
        self._seating = self._opponents.seating
        self._setup["deals_on"] = self.whole_match and not self.lineup.asks_singly
        # With bots alone, and a built-in reward, a step is one call of the engine.
        self._is_compiled = NO_BOT not in self._seating["bot"] and self._own_reward is None

    def _state(self) -> tuple[Array, ...]:
        """The first arguments of the kernel that runs episodes."""
        lineup = self.lineup
        records = self.games._games, self._records, self.results, self._setup
        return *records, self._seating, lineup.seated, lineup.keys, lineup.rng

    def _run(self, parts: int, actions: Array, into: ObservationBuffer | None = None) -> None:
        arguments = (*self._state(), parts, actions, *(into or self._no_buffer))
        run = self.game.kernels.run_episodes
        workspace = self.game.kernels.workspace
        # Restarts alone touch few games, and are not worth waking a thread for.
        threads = ONE_THREAD if parts == engine.RESTART_ENDED else self.games.threads
        threads.run(without_dispatch(run), arguments, len(actions), workspace, SHARE, self._least)

    def _require_legal(self, actions: Array) -> None:
        games = self.games._games
        if (index := self.game.kernels.first_illegal(games, self._records, actions)) != ALL_LEGAL:
            game = f"Game {index}: " if len(games) > 1 else ""
            raise IllegalMoveError(game + why_illegal(games, index, actions[index]))

    def _pay_own_reward(self, function: RewardFunction) -> None:
        records = self._records
        results = self.results
        tally = self.games._games["match_tally"]
        gained = (tally - self._reported)[..., : self.rules.sides].astype(np.int64)
        done = results["has_outcome"].copy()
        rewards = own_rewards(function, gained, records["seat"] % self.rules.sides, done)
        rewards[(records["stepped"] == 0) | results["forfeited"]] = 0.0
        self._reported[...] = tally
        records["paid"] += rewards
        results["reward"] += rewards

    def _read_seat(self, seat: object) -> int:
        if seat is None or (isinstance(seat, str) and seat == "random"):
            return engine.ANY_SEAT
        return whole_number("seat", seat, 0, self.rules.players - 1)

    def _read_forfeit_return(self, value: object) -> float:
        if value is None:
            return lowest_return(self.rules, self._reward, self.whole_match)
        if isinstance(value, numbers.Real) and math.isfinite(value):
            return float(value)
        raise TablanetteError(f"forfeit_return must be a finite number, not {shown(value)}.")


def is_float32(dtype: Any) -> bool:
    with contextlib.suppress(TypeError, ValueError):
        if dtype is None or np.dtype(dtype) == np.float32:
            return dtype is not None
    raise TablanetteError(f'dtype must be "float32", or None for integers, not {shown(dtype)}.')


def _read_step_limit(steps: Any) -> int:
    """None and -1 are Gymnasium's ways to say that there is none."""
    if steps is None or (isinstance(steps, numbers.Integral) and steps == -1):
        return 0
    return whole_number("max_episode_steps", steps, 1, 1 << 62)
