"""Finds where an agent loses its points: each of its moves is set against the judge's choice."""

from __future__ import annotations

import bisect
import itertools
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from tqdm import tqdm

import tablanette_env
from tablanette_env import Move, Rules, TablanetteError, View
from tablanette_env.errors import whole_number
from tablanette_env.game.cards import spelled
from tablanette_env.jit.seeds import derive_seed

from ..arena.entrants import check_line_up, choose_rules, load_entrant, name_entrants, warm_up
from ..arena.learned_decks import require_new_decks
from ..arena.mirror import first_seed, read_decks
from ..arena.records import line_of
from ..exact.size import is_solvable
from ..players.identity import default_name
from ..players.loading import AgentLike, load
from ..search.action_values import DETERMINIZATIONS, Valuer, candidate_moves
from .exploited_states import weaknesses
from .losses import Mistake, Review, ReviewedMove, situations_of
from .move_values import estimated, read_judge, read_samples, values_by_round
from .reviewed_deals import ReviewedDeal, played_deals, recorded_deals

MAX_DECKS = 10_000
MAX_DEALS = 30_000
MAX_WORST = 1000

Judged = tuple[ReviewedMove, Move]  # with the judge's choice


def review(
    agent: AgentLike,
    opponent: AgentLike | None = None,
    *,
    records: str | os.PathLike[str] | None = None,
    game: str | None = None,
    players: int | None = None,
    rules: Rules | Mapping[str, Any] | None = None,
    deals: int = 50,
    seed: int = 0,
    decks: str = "test",
    judge: AgentLike | None = None,
    samples: int = 128,
    worst: int = 10,
    progress: bool = False,
) -> Review:
    """The points that `agent` gives up, by situation, and its `worst` moves.

    It plays `deals` mirrored decks against `opponent`, by default `counter`. With `records`, a
    file or an arena's folder, `agent` is a name in those, and their first `deals` decks are read.
    `judge` and `samples` are as in `move_values`, and the rest as in `evaluate`.

    In a short game, it also lists the `worst` information states by exact exploitability.
    """
    deals = whole_number("deals", deals, 1, MAX_DECKS)
    samples = read_samples(samples)
    seed = whole_number("seed", seed, 0)
    worst = whole_number("worst", worst, 0, MAX_WORST)
    exploited = None
    if records is None:
        specs = [agent, "counter" if opponent is None else opponent]
        entrants = [load_entrant(spec) for spec in specs]
        names = name_entrants(specs, entrants)
        chosen = choose_rules(entrants, game, players, rules)
        check_line_up(entrants[0], entrants[1:], chosen)
        valuer = read_judge(judge, chosen)
        for entrant in entrants:
            warm_up(entrant, chosen)
        decks = read_decks(decks)
        require_new_decks(dict(zip(names, entrants, strict=True)), chosen, seed, decks, deals)
        first = first_seed(seed, decks, False)
        played = list(played_deals(chosen, entrants, names, deals, first))
        if is_solvable(chosen):
            exploited = weaknesses(entrants[0], names[0], chosen, worst, progress)
    else:
        if not isinstance(agent, str) or any((opponent, game, players, rules)):
            raise TablanetteError(
                "Records say who played whom, and by what rules. Give only a player's name in them."
            )
        played = recorded_deals(records, agent, deals, MAX_DEALS)
        chosen = played[0].record.rules
        valuer = read_judge(judge, chosen)

    bar = tqdm(played, unit=" deals", leave=False, disable=None if progress else True)
    judged = [j for n, each in enumerate(bar) for j in _judge(n, each, valuer, samples, seed)]
    moves = [move for move, _ in judged]
    others = (n for each in played for s, n in enumerate(each.record.seats) if s not in each.seats)
    return Review(
        package_version=tablanette_env.__version__,
        rules=chosen,
        agent=played[0].record.seats[played[0].seats[0]],
        opponents=list(dict.fromkeys(others)),
        judge=_judge_name(judge, valuer),
        decks=len({each.deck for each in played}),
        deals=len(played),
        situations=situations_of(moves),
        worst=_mistakes(judged, played, valuer, worst, seed),
        moves=moves,
        weaknesses=exploited,
    )


def _judge_name(judge: AgentLike | None, valuer: Valuer) -> str:
    if valuer is None:
        return "search"
    return "champion" if judge is None else default_name(judge, load(judge))


def _judge(
    number: int, reviewed: ReviewedDeal, valuer: Valuer, samples: int, seed: int
) -> Iterator[Judged]:
    record = reviewed.record
    rules = reviewed.record.rules
    ends = list(itertools.accumulate(size * rules.players for size in rules.batch_sizes))
    deal = record.replay(0)
    views = []
    sweeps = [0]
    for made, move in enumerate(record.moves):
        views.append(deal.view(made % rules.players))
        deal.play(move)
        sweeps.append(sum(deal.sweeps))
    for made, (view, move) in enumerate(zip(views, record.moves, strict=True)):
        if view.seat in reviewed.seats:
            moves = candidate_moves(view, also=move)
            key = derive_seed(seed, f"review {number} {made}")
            lost, best = _loss(view, valuer, moves, move, samples, key)
            could_capture = any(each.captured for each in moves)
            kind = (
                "capture"
                if move.captured
                else "trail, with a capture open"
                if could_capture
                else "trail, with no capture"
            )
            gave_sweep = made + 2 < len(sweeps) and sweeps[made + 2] > sweeps[made + 1]
            place = reviewed.deck, number, made + 1, view.seat, bisect.bisect(ends, made) + 1
            yield ReviewedMove(*place, len(view.table), kind, gave_sweep, lost), best


def _loss(
    view: View, valuer: Valuer, moves: list[Move], played: Move, samples: int, key: int
) -> tuple[float, Move]:
    """The best of noisy values looks better than it is, so each half of the samples chooses a move
    and the other half values it, as in double Q-learning.
    """
    if len(moves) == 1:
        return 0.0, played
    _, values = values_by_round(view, valuer, moves, samples, key, rounds=2)
    gains = values - values[:, [moves.index(played)]]
    lost = gains[np.arange(len(gains)), gains[::-1].argmax(axis=1)].mean()
    return float(lost), moves[gains.mean(axis=0).argmax()]


def _mistakes(
    judged: list[Judged],
    played: list[ReviewedDeal],
    valuer: Valuer,
    number: int,
    seed: int,
) -> list[Mistake]:
    """Those that seemed worst are valued afresh, as some seemed so by chance."""
    mistakes = []
    for move, best in sorted(judged, key=lambda each: -each[0].lost)[:number]:
        record = played[move.deal].record
        view = record.replay(move.number - 1).view(move.seat)
        made = record.moves[move.number - 1]
        method, values = values_by_round(view, valuer, [best, made], DETERMINIZATIONS, seed)
        if (lost := estimated(method, values[:, 0] - values[:, 1]))[0] > 0:
            cards = spelled(view.hand), spelled(view.table), str(made), str(best)
            line = line_of(record.replay(), record.seats)
            mistakes.append(Mistake(move.number, move.seat, *cards, *lost, record_line=line))
    return sorted(mistakes, key=lambda mistake: -mistake.lost)
