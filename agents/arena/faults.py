"""Reports an entrant's failure, with its traceback and code that reproduces it."""

import contextlib
import traceback
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import NamedTuple

from tablanette_env import Agent, IllegalMoveError, TablanetteError, View
from tablanette_env.batch.bots import Bot
from tablanette_env.batch.lineup import AgentCall, Lineup, acts_on_batches, failed_call

from .records import deck_for

NO_SEED = -1
_WATCHDOG = f"{__package__}.watchdog"


class Fault(NamedTuple):
    """What an entrant did wrong, and where."""

    entrant: int
    problem: str
    traceback: str
    view: View | None  # None if it failed while loading, or on a whole batch
    seed: int  # of its last `reset`, or NO_SEED


class Forfeit(Exception):  # noqa: N818
    """Carries a `Fault` out of a game."""

    @property
    def fault(self) -> Fault:
        return self.args[0]


class AgentError(TablanetteError):
    """An entrant raised, made an illegal move, overran its time or ended its worker.

    `view` is what it was asked about, and `seed` what its `reset` had been given, or -1.
    """

    def __init__(self, message: str, view: View | None = None, seed: int = NO_SEED) -> None:
        super().__init__(message)
        self.view = view
        self.seed = seed


class _IllegalAgentMoveError(AgentError, IllegalMoveError):
    pass


@contextlib.contextmanager
def reporting_faults(name_of: Callable[[Agent], str]) -> Iterator[None]:
    """Turn whatever an agent raises in this process, `SystemExit` too, into an `AgentError`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if (call := failed_call(error)) is None:
            raise
        is_illegal = own_frames(error) is None
        problem = "made an illegal move" if is_illegal else f"raised {type(error).__name__}"
        seed = NO_SEED if call.seed is None else call.seed
        fault = Fault(0, problem, own_traceback(error), _failing_view(call), seed)
        kind = _IllegalAgentMoveError if isinstance(error, IllegalMoveError) else AgentError
        failure = kind(f"{name_of(call.agent)} {problem}.\n\n{explain(fault)}", fault.view, seed)
        failure.__context__ = error
        raise failure from None


def _failing_view(call: AgentCall) -> View | None:
    """An agent that failed on a batch is asked again, one game at a time."""
    for view in call.views:
        if not acts_on_batches(call.agent):
            return view
        try:
            call.agent.choose(view)
        except (Exception, SystemExit):
            return view
    return None


def own_frames(error: BaseException) -> TracebackType | None:
    """The traceback from where the lineup called the agent."""
    frames = error.__traceback__
    own = error.__traceback__
    while frames:
        if frames.tb_frame.f_globals.get("__name__") in (Lineup.__module__, _WATCHDOG):
            own = frames.tb_next
        frames = frames.tb_next
    return own


def own_traceback(error: BaseException) -> str:
    return "".join(traceback.format_exception(type(error), error, own_frames(error)))


def explain(fault: Fault) -> str:
    """The traceback, and code that shows the agent the same views again."""
    if fault.view is None:
        return fault.traceback.rstrip()
    code = "\n".join(f"    {line}" for line in _reproduction(fault.view, fault.seed))
    return f"{fault.traceback}\nTo reproduce it with your agent:\n\n{code}".lstrip()


def _reproduction(view: View, seed: int) -> list[str]:
    # Playing a determinization to its end, in any way, tells which deck deals it.
    deal = view.sample_deal(0)
    bot = Bot("greedy", seed=0)
    while (mover := deal.to_move) is not None:
        deal.play(bot.choose(deal.view(mover)))
    played = [move.card for move in deal.moves]
    deck = " ".join(deck_for(view, played))
    seat = (view.seat - view.dealer - 1) % view.rules.players  # in a deal that seat 0 leads

    lines = ["import tablanette_env as te", f'deal = te.Deal(te.{view.rules!r}, deck="{deck}")']
    if any(view.totals) or seat != view.seat:
        lines.append(f"# In play, this was seat {view.seat} of a match at {view.totals}")
    if seed != NO_SEED:
        lines.append(f"agent.reset({seed})")
    if view.moves:
        moves = ", ".join(" ".join((move.card, *move.captured)) for move in view.moves)
        lines += [
            f'for card, *captured in map(str.split, "{moves}".split(",")):',
            f"    if deal.to_move == {seat}:",
            f"        agent.choose(deal.view({seat}))",
            "    deal.play(te.Move(card, captured))",
        ]
    return [*lines, f"deal.play(agent.choose(deal.view({seat})))"]
