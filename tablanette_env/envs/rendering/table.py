"""Shows the table as the learner sees it, as text or as a picture."""

from typing import Any

from ...errors import one_of
from ...game.cards import spelled
from ...game.deal import View
from ...jit.arrays import Array
from .picture import draw_table

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}


def read_render_mode(mode: object) -> str | None:
    return None if mode is None else one_of("render_mode", mode, METADATA["render_modes"])


def render(view: View, mode: str | None) -> str | Array | None:
    if mode == "rgb_array":
        return draw_table(view, _summary(view))
    if mode == "ansi":
        cards = [f"Table: {spelled(view.table)}", f"Hand:  {spelled(view.hand)}"]
        return "\n".join([*_summary(view), *cards]) + "\n"
    return None


def _summary(view: View) -> list[str]:
    players = view.rules.players
    turn = "deal over" if view.is_over else f"seat {view.to_move} to move"
    lines = [
        f"{view.rules.game.title()}: you are seat {view.seat}, {turn}, stock {view.stock_size}"
    ]
    lines[0] += f", bottom {view.bottom}" if view.bottom else ""
    for side in range(view.rules.sides):
        lines.append(
            f"Side {side}{' (you)' if side == view.side else '':6}  points {view.scores[side]:3}  "
            f"cards {len(view.piles[side]):2}  sweeps {view.sweeps[side]:2}  "
            f"match {view.totals[side]:3}"
        )
    for number, move in list(enumerate(view.moves))[-players:]:
        lines.append(f"Seat {(view.dealer + 1 + number) % players}: {move}")
    return lines
