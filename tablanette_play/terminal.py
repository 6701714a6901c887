"""A match in the terminal, and the printed form of hints, advice and reviews."""

import itertools
import textwrap
import traceback
from collections.abc import Sequence

from agents.io.text import counted
from tablanette_env import TablanetteError
from tablanette_env.game.descriptions import describe

from .advice import Advice
from .catalog import AgentFailedError
from .families import words_for
from .formatting import a_sweep, percent, pretty, pretty_move
from .hints import MoveReview, RatedMove, hint
from .live_match import LiveMatch
from .match_file import MatchChangedError
from .parsing import read_move
from .played_deal import YOU
from .rules_text import how_to_play, title
from .scoresheet import Row, score_sheet

_QUIT = ("quit", "q!", "exit")
_MOST_SHOWN = 12
_SMALLEST_LOSS = 0.1  # points; less is within the judge's own noise


def play_in_terminal(match: LiveMatch) -> None:
    print(f"{title(match.rules)}.\n{_help(match)}")
    try:
        while True:
            _play_deal(match)
            _print_sheet(match)
            _after_deal(match)
            if match.is_over:
                break
            match.next_deal()
    except EOFError:
        print()
    if match.file and not match.notice:
        print(f"The match is saved in {match.file.path}. The table in the browser lists it.")
        if match.finished_deals:
            print(f"The finished deals are in {match.file.records}.")


def _help(match: LiveMatch) -> str:
    others = "Or type: hint, undo, unseen, rules, help or quit."
    return textwrap.fill(f"Type a move: {words_for(match.rules).examples} {others}", 100)


def _play_deal(match: LiveMatch) -> None:
    print(f"\nDeal {match.deal_number}. The dealer: {match.seat_names[match.deal.dealer]}.")
    if jacks := match.deal.buried_jacks:
        print(f"Buried for the dealer's last batch: {pretty(jacks)}")
    elif bottom := match.deal.bottom:
        print(f"At the bottom, for the dealer's last batch: {pretty([bottom])}")
    while not match.deal.is_over:
        if match.deal.to_move == YOU:
            _take_turn(match)
            continue
        try:
            match.advance()
        except AgentFailedError as error:
            traceback.print_exception(error.__cause__)
            raise
        _print_last_move(match)


def _take_turn(match: LiveMatch) -> None:
    view = match.view_of_mover()
    scores = ", ".join(f"{n} {s}" for n, s in zip(match.side_names, view.scores, strict=True))
    if match.notice:
        print(match.notice)
    undealt = f" Never dealt: {view.rules.undealt}." if view.rules.undealt else ""
    print(f"\n  Points: {scores}. Stock: {view.stock_size}.{undealt}")
    top = " (on top)" * (describe(view.rules).has_pile and len(view.table) > 1)
    print(f"  Table:  {pretty(view.table) or 'empty'}{top}\n  Hand:   {pretty(view.hand)}")
    while True:
        text = _ask("> ")
        try:
            if text in ("help", "?", ""):
                print(_help(match))
            elif text == "rules":
                for heading, paragraph in how_to_play(match.rules):
                    print(textwrap.fill(f"{heading}. {paragraph}", 100))
            elif text == "unseen":
                print(pretty(view.unseen) or "Every card has been seen.")
            elif text == "hint":
                given = hint(view, match.judge)
                print_options(given.moves)
                print(f"Judge: {given.judge}.")
            elif text == "undo":
                match.undo()
                return
            else:
                match.play(read_move(text, view))
                _print_last_move(match)
                return
        except MatchChangedError:
            raise
        except TablanetteError as error:
            print(error)


def _ask(prompt: str) -> str:
    text = input(prompt).lstrip("\ufeff").strip().lower()
    if text in _QUIT:
        raise EOFError  # as for Ctrl-D
    return text


def _print_last_move(match: LiveMatch) -> None:
    seat, move, sweep = match.log[-1]
    cheer = f", for {a_sweep(match.rules, sweep)}!" if sweep else ""
    print(f"{match.seat_names[seat]}: {pretty_move(move)}{cheer}")


def _print_sheet(match: LiveMatch) -> None:
    sheet = score_sheet(match)
    lines = [["", *sheet.sides], *([row.label, *_cells(row)] for row in sheet.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for line in lines:
        print("  " + "   ".join(map(str.ljust, line, widths)).rstrip())
    for note in filter(None, [*sheet.notes, match.notice]):
        print(note)
    if sheet.result:
        print(f"\n{sheet.result}.")


def _cells(row: Row) -> list[str]:
    pairs = itertools.zip_longest(row.points, row.counts)
    return [f"{points:>3}" + (f" ({count})" if count else "") for points, count in pairs]


def _after_deal(match: LiveMatch) -> None:
    onward = "to leave" if match.is_over else "for the next deal"
    while text := _ask(f"\nPress Enter {onward}, or type review or quit: "):
        if text == "review":
            _print_review(match.review(match.deal_number, YOU), match.judge.name)


def _print_review(reviews: Sequence[MoveReview], judge: str) -> None:
    for each in reviews:
        line = f"{each.number:>3}  {pretty_move(each.played.move):<28} {each.played.value:+6.1f}"
        if each.lost >= _SMALLEST_LOSS:
            line += f"  lost {each.lost:.1f}; best: {pretty_move(each.best.move)}"
        print(line)
    print(f"You lost {sum(each.lost for each in reviews):.1f} points in all. Judge: {judge}.")


def print_options(options: Sequence[RatedMove]) -> None:
    shown = options[:_MOST_SHOWN]
    width = max(len(pretty_move(each.move)) for each in shown)
    print(f"    {'Move':<{width}}   Value  Sweep risk")
    for rank, each in enumerate(shown, 1):
        print(
            f"{rank:>2}. {pretty_move(each.move):<{width}}  {each.value:+6.2f}  "
            f"{percent(each.sweep_risk):>10}"
        )
        print(f"      {'; '.join(each.reasons)}")
    if len(options) > len(shown):
        print(f"    and {counted(len(options) - len(shown), 'worse move')}")


def print_advice(advice: Advice, agent: str | None) -> None:
    print(
        f"{advice.rules}\nHand:  {pretty(advice.hand)}\nTable: {pretty(advice.table) or 'empty'}\n"
    )
    print_options(advice.moves)
    print("\nA value is your expected margin in the points still to be won.")
    print(f"Judge: {advice.judge_name}.")
    if advice.agent_move:
        print(f"{agent} would play: {pretty_move(advice.agent_move)}")
    print("\nAssumed:", *advice.assumptions, sep="\n- ")
