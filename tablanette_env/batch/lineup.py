"""Seats agents at a batch of games and plays their moves, each in the fastest way it allows."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..engine import kernels, seating
from ..engine.bots import BOT_NAMES, make_bot_moves
from ..engine.seating import DRAW_BITS, NO_BOT, VACANT
from ..engine.state import NO_KIND
from ..errors import IllegalMoveError
from ..game.deal import View, take_view
from ..game.descriptions import kernels_of, workspace_of
from ..game.moves import Move
from ..game.record import FIRST, NO_DECKS, logged_move, play_move
from ..jit.arrays import Array
from .agent import Agent, BatchAgent, CompiledAgent, DelegatingAgent
from .bots import Bot
from .games import Games
from .instances import separate_instance, share
from .memories import Memories


def acts_on_batches(agent: Agent) -> bool:
    """Whether `agent` is a bot or a network whose `choose` has not been replaced."""
    choose = getattr(agent.choose, "__func__", None)
    if choose is DelegatingAgent.choose:
        return acts_on_batches(agent.inner)  # type: ignore[attr-defined]
    return choose in (Bot.choose, BatchAgent.choose, CompiledAgent.choose)


def engine_bot(agent: Agent) -> int:
    """The bot that the engine may play in place of `agent`, or NO_BOT."""
    if isinstance(agent, Bot) and acts_on_batches(agent):
        return BOT_NAMES.index(agent.name)
    return NO_BOT


class AgentCall(NamedTuple):
    """The call in which an agent raised. `failed_call` finds it on the exception."""

    agent: Agent  # as it was given to the lineup
    views: Iterable[View]  # one; several if it acts on batches; none if its `reset` raised
    seed: int | None  # of its `reset`

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # an exception that goes to another process leaves it behind


def failed_call(error: BaseException) -> AgentCall | None:
    return getattr(error, "_tablanette_call", None)


def note_call(error: BaseException, call: AgentCall) -> None:
    vars(error)["_tablanette_call"] = call


class Lineup:
    """Fill `seated` and `keys`, call `begin_deal` for each new deal, and then `advance`."""

    def __init__(self, games: Games, agents: Sequence[Agent], whole_match: bool) -> None:
        self.games = games
        self.agents = list(agents)
        self.whole_match = whole_match
        shape = (len(games), games.rules.players)
        self.seated = np.full(shape, VACANT, dtype=np.int64)  # an index into `agents`
        self.keys = np.zeros(len(games), dtype=np.int64)  # of each game's stream for its agents
        self.rng = np.zeros(shape, dtype=np.int64)
        self.memories = Memories(*shape)
        self.seconds = [0.0] * len(agents)  # spent by each agent on its moves

        self.asked: int | None = None  # the game whose agent is being asked singly

        self._where = np.empty(len(games), dtype=np.int64)
        self._singly = [n for n, agent in enumerate(agents) if not acts_on_batches(agent)]
        # The first seat of the first game has the agent itself. Others get copies of it as it is
        # now, before it has seen a hand, so that no memory is shared between seats or games.
        self._instances = {(number, 0, 0): agents[number] for number in self._singly}
        self._unused: dict[int, Agent] = {}
        self._shared = {number: share(agents[number]) for number in self._singly}
        self._is_released = False
        for agent in agents:
            if isinstance(agent, DelegatingAgent) and acts_on_batches(agent):
                agent = agent.inner
            if isinstance(agent, BatchAgent | CompiledAgent):
                agent.check_rules(games.rules)
            if isinstance(agent, BatchAgent):
                self.memories.make_room(agent.memory_size)

    @property
    def asks_singly(self) -> bool:
        return bool(self._singly)

    @property
    def is_playing(self) -> bool:
        """In the first game, where the agents that were passed in sit."""
        is_over = self.games.match_over if self.whole_match else self.games.deal_over
        return not (self._is_released or is_over[0])

    def release_agents(self) -> None:
        """Let others have the agents that were passed in, though a game is unfinished."""
        self._is_released = True

    def add_batch_agents(self, agents: Sequence[BatchAgent]) -> None:
        self.agents += agents
        self.seconds += [0.0] * len(agents)

    def prepare_copies(self, number: int, seats: int) -> None:
        """Say, before any play, at how many seats of one game an agent may sit."""
        if number in self._singly and seats * len(self.games) > 1:
            self._unused[number] = separate_instance(self.agents[number])

    def begin_deal(self, where: Array) -> None:
        """Give each seat its seed for the deal."""
        seating.seed_deals(self.games._games, where, self.keys, self.rng)
        for number in self._singly:
            if 0 in where and self._instances[number, 0, 0] is self.agents[number]:
                self._instances[number, 0, 0] = self._shared[number].take(self)
                self._is_released = False
            for row, seat in np.argwhere(self.seated[where] == number).tolist():
                self._reset(int(where[row]), seat)

    def advance(self) -> None:
        """Play on until every game has ended, or has come to a vacant seat."""
        while True:
            self._finish_turns()
            if not self.whole_match:
                return
            due = np.flatnonzero(self.games.deal_over & ~self.games.match_over)
            if not len(due):
                return
            self.games._open(due, NO_DECKS, new_match=False)
            self.begin_deal(due)

    def abandon(self, index: int) -> None:
        """Play no more in this game, until its seats are filled again."""
        self.seated[index] = VACANT
        self.asked = None

    def remind_agents(self) -> None:
        """After games were restored, take agents that may have a memory through their deals."""
        for index in range(len(self.games)) if self._singly else ():
            replay = self.games._games[index : index + 1].copy()
            moves = [logged_move(replay[0], n) for n in range(replay["moves_made"][0])]
            replay["deal_number"] -= 1
            kernels.open_deals(replay, FIRST, NO_DECKS, False, True, workspace_of(replay))
            seats = [s for s, number in enumerate(self.seated[index]) if number in self._singly]
            for seat in seats:
                self._reset(index, seat)
            for move in moves:
                if (seat := int(replay["to_move"][0])) in seats:
                    self._instance(index, seat).choose(take_view(self.games.rules, replay, 0, seat))
                play_move(replay, 0, move)

    def _finish_turns(self) -> None:
        games = self.games._games
        direct = kernels_of(games).direct
        idle = 0
        number = 0
        while idle < len(self.agents):
            if found := direct[seating.find_turns](games, self.seated, number, self._where):
                started = time.perf_counter()
                if number in self._singly:
                    for index in self._where[:found].tolist():
                        self._ask(index)
                else:
                    self._move_in_batch(self.agents[number], self._where[:found])
                self.seconds[number] += time.perf_counter() - started
                idle = 0
            else:
                idle += 1
                number = (number + 1) % len(self.agents)

    def _move_in_batch(self, agent: Agent, where: Array) -> None:
        batch = self.games
        games = batch._games
        if (bot := engine_bot(agent)) != NO_BOT:
            own = kernels_of(games)
            arguments = games, where, bot, self.rng
            make_moves = own.direct[make_bot_moves]
            batch.threads.run(make_moves, arguments, len(where), own.workspace, least=256)
        elif isinstance(agent, CompiledAgent):
            with self._noting_call(agent, where):
                agent.play_in(batch.rules, games, where, self.rng, batch._auto_batch, batch.threads)
        elif isinstance(agent, BatchAgent):
            uniforms = np.empty(len(where))
            seating.draw_uniforms(games, where, self.rng, uniforms)
            with self._noting_call(agent, where):
                actions = agent.act_from(self.memories, batch, where, uniforms)
            batch.step(actions, where)
        elif isinstance(agent, DelegatingAgent) and len(left := self._own_moves(agent, where)):
            try:
                self._move_in_batch(agent.inner, left)
            except (Exception, SystemExit) as error:
                if call := failed_call(error):
                    note_call(error, call._replace(agent=agent))
                raise

    def _own_moves(self, agent: DelegatingAgent, where: Array) -> Array:
        """Make them, and return the games that are left to its `inner`."""
        batch = self.games
        games = batch._games
        is_own = agent.may_move_in(batch.rules, games, where) & (games["playing"][where] == NO_KIND)
        for row in np.flatnonzero(is_own).tolist():
            index = where.item(row)
            if move := agent.own_move(batch.view(index, games["to_move"].item(index))):
                play_move(games, index, move, batch._auto_batch)
            else:
                is_own[row] = False
        return where[~is_own]

    @contextlib.contextmanager
    def _noting_call(self, agent: Agent, where: Array) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            seats = np.maximum(self.games.to_move[where], 0)
            views = map(self.games.view, where.tolist(), seats.tolist())
            note_call(error, AgentCall(agent, views, None))
            raise

    def _ask(self, index: int) -> None:
        games = self.games._games
        seat = games["to_move"].item(index)
        agent = self._instance(index, seat)
        view = take_view(self.games._rules, games, index, seat)
        try:
            self.asked = index
            move = agent.choose(view)
            self.asked = None
            self._play(index, agent, move, view)
        except (Exception, SystemExit) as error:
            self._attach_call(error, index, seat, [view])
            raise

    def _play(self, index: int, agent: Agent, move: Move, view: View) -> None:
        try:
            play_move(self.games._games, index, move)
        except IllegalMoveError as error:
            message = f"{type(agent).__name__}.choose gave a bad move. {error} It saw {view!r}."
            raise IllegalMoveError(message) from None

    def _reset(self, index: int, seat: int) -> None:
        if reset := getattr(self._instance(index, seat), "reset", None):
            try:
                reset(int(self.rng[index, seat]) >> DRAW_BITS)
            except (Exception, SystemExit) as error:
                self._attach_call(error, index, seat, [])
                raise

    def _attach_call(self, error: BaseException, index: int, seat: int, views: list[View]) -> None:
        """The exception stays the agent's own, for a caller that catches it."""
        agent = self.agents[self.seated[index, seat]]
        seed = int(self.rng[index, seat])
        call = AgentCall(agent, views, seed >> DRAW_BITS if hasattr(agent, "reset") else None)
        note_call(error, call)
        for view in views:
            error.add_note(f"{type(agent).__name__} was choosing in {view!r}.")

    def _instance(self, index: int, seat: int) -> Agent:
        seated = self.seated[index].tolist()
        number = seated[seat]
        slot = (number, index, seated[:seat].count(number))
        if slot not in self._instances:
            self._instances[slot] = separate_instance(self._unused[number])
        return self._instances[slot]
