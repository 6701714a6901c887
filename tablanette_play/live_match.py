"""A match as it is played or watched, saved after every move."""

import dataclasses
import secrets
import time
from collections.abc import Sequence
from pathlib import Path

from agents.arena.records import line_of
from tablanette_env import IllegalMoveError, Match, Move, Rules, TablanetteError
from tablanette_env.jit.seeds import derive_seed, read_seed

from .catalog import AgentCatalog
from .match_file import (
    MATCH_SUFFIX,
    MatchChangedError,
    MatchFile,
    SavedAgent,
    SavedMatch,
    match_bytes,
    move_text,
)
from .played_deal import YOU, YOUR_NAME, PlayedDeal
from .seated_agent import SeatedAgent
from .selection import explain_illegal_move
from .session import GameSession, pick_deal


class LiveMatch(GameSession):
    """It opens without its agents, which it needs only when one of them is to move."""

    def __init__(
        self, name: str, saved: SavedMatch, catalog: AgentCatalog, file: MatchFile | None
    ) -> None:
        super().__init__(saved.deals[-1], len(saved.deals), catalog)
        self.name = self.source = name
        self.you = YOU if len(saved.agents) < self.rules.players else None
        self.seed = saved.seed
        self.turn = saved.turn
        self._saved_agents = saved.agents
        self.file = file
        self.match = saved.match  # it is told of a deal's moves when that is over
        self._earlier = saved.deals[:-1]
        self._earlier_moves = [list(map(move_text, each.moves)) for each in self._earlier]
        self._record_lines: list[str] = []
        self._agents: dict[int, SeatedAgent] = {}
        # After these moves an agent has chosen this one, and so it does again after an undo
        self._chosen: dict[tuple[Move, ...], Move] = {}
        self._show(len(self.played.moves))

    @classmethod
    def start(
        cls,
        rules: Rules,
        names: Sequence[str],
        catalog: AgentCatalog,
        seed: int | None,
        folder: Path | None,
    ) -> "LiveMatch":
        """With one name fewer than there are seats, the person has the first."""
        cls.check_names(rules, names, catalog)
        agents = [SavedAgent(name=name, version=catalog.version(name)) for name in names]
        match = Match(rules, seed := read_seed(seed))
        people = rules.players - len(names)
        versions = (*[None] * people, *(agent.version for agent in agents))
        first = PlayedDeal(match.deal.copy(), (), (*[YOUR_NAME] * people, *names), None, versions)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        file = None if folder is None else MatchFile(folder / f"{name}{MATCH_SUFFIX}")
        started = cls(name, SavedMatch(agents, seed, 0, [first], match), catalog, file)
        for seat in range(people, rules.players):
            started._agent_at(seat)
        started._save()
        return started

    @staticmethod
    def check_names(rules: Rules, names: Sequence[str], catalog: AgentCatalog) -> None:
        if len(names) not in (rules.players - 1, rules.players):
            raise TablanetteError(
                f"Name {rules.players - 1} agents to play with, or {rules.players} to watch."
            )
        for name in names:
            catalog.check(name, rules)

    @property
    def deals(self) -> list[PlayedDeal]:
        return [*self._earlier, self.played]

    @property
    def saved(self) -> SavedMatch:
        return SavedMatch(self._saved_agents, self.seed, self.turn, self.deals, self.match)

    @property
    def finished_deals(self) -> int:
        return self.deal_number - (self.played.scores is None)

    @property
    def is_over(self) -> bool:
        return self.match.is_over and self.deal.is_over

    @property
    def can_undo(self) -> bool:
        """For a player, a finished deal has been scored, and its cards are on show."""
        if self.you is None:
            return bool(self.log)
        return not self.deal.is_over and any(each.seat == self.you for each in self.log)

    def finished_deal(self, number: int) -> PlayedDeal:
        return pick_deal(self.deals, number)

    def play(self, move: Move) -> None:
        if self.you is None:
            raise TablanetteError("You are only watching this match.")
        self.view_of_mover()
        try:
            self._make(move)
        except IllegalMoveError as error:
            raise IllegalMoveError(explain_illegal_move(move, error)) from None
        self._keep_move()

    def advance(self) -> None:
        self._make(self.next_move())
        self._keep_move()

    def next_move(self) -> Move:
        seat = self.deal.to_move
        made = self.played.moves
        if seat is None or seat == self.you:
            raise TablanetteError("The deal is over." if seat is None else "It is your turn.")
        if len(self.log) < len(made):
            return made[len(self.log)]
        if made not in self._chosen:
            purposes = (f"agent {seat} in deal {number}" for number in range(self.deal_number))
            *earlier_seeds, seed = (derive_seed(self.seed, purpose) for purpose in purposes)
            agent = self._agent_at(seat)
            agent.recall(seat, self._earlier, earlier_seeds)
            self._chosen[made] = agent.choose(self.played, self.deal.view(seat), seed)
        return self._chosen[made]

    def undo(self) -> None:
        if self.you is None or not self.can_undo:
            return super().undo()
        kept = max(number for number, each in enumerate(self.log) if each.seat == self.you)
        self.played = dataclasses.replace(self.played, moves=self.played.moves[:kept])
        self._show(kept)
        self.turn += 1
        return self._save()

    def next_deal(self) -> None:
        if self.is_over or not self.deal.is_over:
            raise TablanetteError(
                "The match is over." if self.is_over else "This deal is not over."
            )
        self._earlier.append(self.played)
        self._earlier_moves.append(list(map(move_text, self.played.moves)))
        start = self.match.deal.copy()
        self.played = dataclasses.replace(self.played, start=start, moves=(), scores=None)
        self.deal_number += 1
        self._chosen = {}
        self._show(0)
        self.turn += 1
        self._save()

    def _agent_at(self, seat: int) -> SeatedAgent:
        if seat not in self._agents:
            if (name := self.catalog.find(self.played, seat)) is None:
                raise TablanetteError(not_on_offer([self.names[seat]]))
            agent = self.catalog.instance(name, self.rules)
            self._agents[seat] = SeatedAgent(agent, self.seat_names[seat])
        return self._agents[seat]

    def _keep_move(self) -> None:
        """A move that is only shown again leaves the file as it is."""
        self.turn += 1
        if len(self.log) > len(self.played.moves):
            moves = tuple(each.move for each in self.log)
            scores = self.deal.scores if self.deal.is_over else None
            self.played = dataclasses.replace(self.played, moves=moves, scores=scores)
            for move in moves if self.deal.is_over else ():
                self.match.play(move)
            self._save()

    def _save(self) -> None:
        if self.file is None:
            return
        deals = [*self._earlier_moves, list(map(move_text, self.played.moves))]
        content = match_bytes(self.rules, self._saved_agents, self.seed, self.turn, deals)
        has_records = self.deal.is_over or (self.notice is not None and self.finished_deals > 0)
        try:
            self.file.write(content, self._records() if has_records else None)
            self.notice = None
        except MatchChangedError:
            raise
        except (OSError, TablanetteError) as error:
            self.notice = (
                f"This match was not saved in {self.file.path.parent}: "
                f"{getattr(error, 'strerror', None) or error}. It is tried again after each move. "
                "For another folder, start with --records DIR."
            )

    def _records(self) -> bytes:
        unwritten = self.match.deals[len(self._record_lines) : self.finished_deals]
        self._record_lines += [line_of(deal, self.names) for deal in unwritten]
        return "".join(self._record_lines).encode(errors="replace")


def not_on_offer(names: Sequence[str]) -> str:
    return (
        f"To go on with this match, start the table again with {' and '.join(names)} on its "
        "command line. A saved match never loads an agent itself."
    )
