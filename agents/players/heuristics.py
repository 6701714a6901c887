"""Three simple heuristics, written on the public interface alone as models for your own.

`MostCards` is called with one view at a time. The other two are functions of the previews, which
`from_policy` calls with whole batches.
"""

from itertools import islice
from typing import Any

from tablanette_env import Move, View

# Columns of a preview, from its end, where they are the same in every game
POINTS = -9
CARDS = -8
SWEEP = -7
SWEEP_RISK = -2
FOLLOW_UP = -1


class MostCards:
    """Takes as many cards as it can, and otherwise trails its highest, as low cards join sums."""

    def choose(self, view: View) -> Move:
        # A huge table has millions of captures, so each card is given a limit.
        captures = [
            Move(card, captured)
            for card in view.hand
            for captured in islice(view.rules.captures(card, view.table), 300)
        ]
        return max(captures, key=lambda move: len(move.captured), default=Move(view.hand[-1]))


def _gains(previews: Any) -> Any:
    return previews[..., POINTS] + previews[..., SWEEP] + 0.2 * previews[..., CARDS]


def no_sweep(observations: dict[str, Any], masks: Any) -> Any:
    """The lowest risk of leaving a sweep, and among those moves the highest gain."""
    previews = observations["previews"].astype(float)
    return _gains(previews) - 1000 * previews[..., SWEEP_RISK]


def builder(observations: dict[str, Any], masks: Any) -> Any:
    """The highest gain, plus half of what its other cards could take next. It ignores the reply."""
    previews = observations["previews"].astype(float)
    return _gains(previews) + 0.5 * previews[..., FOLLOW_UP] / 5
