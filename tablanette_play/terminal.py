"""A match in the terminal, and the printed form of hints, advice and reviews."""

import traceback
from collections.abc import Sequence

from agents.io.text import counted
from tablanette_env import TablanetteError

from .advice import Advice
from .hints import Option, Verdict
from .scoresheet import score_sheet, seat_names, side_names
from .sitting import YOU, AgentFailedError, Contest
from .typed import read_move
from .words import a_sweep, percent, pretty, pretty_move

_HELP = """Type a move: "K takes A 3", "J takes all" or "5 trails". A suit is needed only where it
matters, as in "10D". Or type: hint, undo, unseen, help or quit."""
_QUIT = ("quit", "q!", "exit")
_MOST_SHOWN = 12
_SMALLEST_LOSS = 0.1  # points; less is within the judge's own noise


class _QuitError(Exception):
    pass


def play_in_terminal(contest: Contest) -> None:
    print(f"{contest.rules}, to {contest.rules.target:g}.\n{_HELP}")
    try:
        while True:
            _play_deal(contest)
            _print_sheet(contest)
            _after_deal(contest)
            if contest.is_over:
                break
            contest.next_deal()
    except (_QuitError, EOFError):
        print()
    if contest.records and contest.records.exists():
        print(f"The finished deals are in {contest.records}.")


def _play_deal(contest: Contest) -> None:
    print(f"\nDeal {contest.deal_number}. The dealer: {seat_names(contest)[contest.deal.dealer]}.")
    if jacks := contest.deal.buried_jacks:
        print(f"Buried for the dealer's last batch: {pretty(jacks)}")
    while not contest.deal.is_over:
        if contest.deal.to_move == YOU:
            _take_turn(contest)
            continue
        try:
            contest.advance()
        except AgentFailedError as error:
            traceback.print_exception(error.__cause__)
            raise
        _print_last_move(contest)


def _take_turn(contest: Contest) -> None:
    view = contest.view_of_mover()
    scores = ", ".join(f"{n} {s}" for n, s in zip(side_names(contest), view.scores, strict=True))
    print(f"\n  Points: {scores}. Stock: {view.stock_size}.")
    print(f"  Table:  {pretty(view.table) or 'empty'}\n  Hand:   {pretty(view.hand)}")
    while True:
        text = _ask("> ")
        try:
            if text in ("help", "?", ""):
                print(_HELP)
            elif text == "unseen":
                print(pretty(view.unseen) or "Every card has been seen.")
            elif text == "hint":
                print_options(contest.hint().moves)
            elif text == "undo":
                contest.undo()
                return
            else:
                contest.play(read_move(text, view))
                _print_last_move(contest)
                return
        except TablanetteError as error:
            print(error)


def _ask(prompt: str) -> str:
    text = input(prompt).lstrip("\ufeff").strip().lower()
    if text in _QUIT:
        raise _QuitError
    return text


def _print_last_move(contest: Contest) -> None:
    seat, move, sweep = contest.log[-1]
    cheer = f", for {a_sweep(contest.rules, sweep)}!" if sweep else ""
    print(f"{seat_names(contest)[seat]}: {pretty_move(move)}{cheer}")


def _print_sheet(contest: Contest) -> None:
    sheet = score_sheet(contest)
    width = max(len(label) for label, _ in sheet.rows)
    print()
    rows: list[tuple[str, Sequence[object]]] = [("", sheet.sides), *sheet.rows]
    for label, cells in rows:
        columns = zip(cells, sheet.sides, strict=True)
        print(f"  {label:<{width}}" + "".join(f"{c:>{max(len(s), 4) + 3}}" for c, s in columns))
    for note in [*sheet.notes, *filter(None, [contest.notice])]:
        print(note)


def _after_deal(contest: Contest) -> None:
    onward = "to leave" if contest.is_over else "for the next deal"
    while text := _ask(f"\nPress Enter {onward}, or type review or quit: "):
        if text == "review":
            _print_review(contest.review(contest.deal_number, YOU))


def _print_review(verdicts: Sequence[Verdict]) -> None:
    for each in verdicts:
        line = f"{each.number:>3}  {pretty_move(each.played.move):<28} {each.played.value:+6.1f}"
        if each.lost >= _SMALLEST_LOSS:
            line += f"  lost {each.lost:.1f}; best: {pretty_move(each.best.move)}"
        print(line)
    print(f"Points lost in all: {sum(each.lost for each in verdicts):.1f}")


def print_options(options: Sequence[Option]) -> None:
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
    print(
        f"\nA value is your expected margin in the points still to be won. Judge: {advice.judge}."
    )
    if advice.agent_move:
        print(f"{agent} would play: {pretty_move(advice.agent_move)}")
    print("\nAssumed:", *advice.assumptions, sep="\n- ")
