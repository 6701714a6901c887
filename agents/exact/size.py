"""Whether a game is small enough to solve, from an estimate that builds nothing."""

import collections
import functools
import itertools
import math

import numpy as np

from tablanette_env import Deal, Move, Rules, TablanetteError

MAX_STATES = 20_000_000  # a million take up to 200 MB
_ALL_PER_LAST = 1.5  # all states, for each at the deal's last move. From 1.3 to 2 where counted
_SAMPLED_DEALS = 100
_CAPTURES_COUNTED = 1000


def is_solvable(rules: Rules) -> bool:
    return rules.is_short and not rules.show_bottom and estimated_states(rules) <= MAX_STATES


def require_solvable(rules: Rules) -> None:
    if is_solvable(rules):
        return
    if estimated_states(rules) > MAX_STATES:
        raise too_large(rules, estimated_states(rules))
    raise TablanetteError(
        f"Exact answers are for short games of Tablić without show_bottom, not for {rules}. "
        "Drop that rule, or use the probe search, which gives a lower bound."
    )


def too_large(rules: Rules, states: float) -> TablanetteError:
    is_counted = _states_without_captures(rules) <= MAX_STATES
    return TablanetteError(
        f"{rules} is too large to solve: it has {'some' if is_counted else 'over'} "
        f"{_rounded(states)} information states, and the limit is {MAX_STATES:,}. For a lower "
        "bound on exploitability use the probe search, or choose a short game such as tablic-small."
    )


@functools.cache
def estimated_states(rules: Rules) -> float:
    """Far past the limit, it is only a lower bound."""
    states = _states_without_captures(rules)
    return states if states > MAX_STATES else states * _ways_to_play(rules) * _ALL_PER_LAST


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}" if number < 1e12 else f"10^{int(math.log10(number))}"


def _states_without_captures(rules: Rules) -> float:
    """At the last move: the opening tables times the orders of the played cards, all by kind.

    It is a coefficient of a generating function that is exponential in the played cards.
    """
    moves = rules.players * sum(rules.batch_sizes)
    opening = rules.opening_size
    terms = {(0, 0): 1.0}
    for copies in collections.Counter(map(rules.kind_of, rules.pack)).values():
        product: dict[tuple[int, int], float] = collections.defaultdict(float)
        for (laid, played), term in terms.items():
            for more_laid in range(min(copies, opening - laid) + 1):
                for more_played in range(min(copies - more_laid, moves - played) + 1):
                    place = laid + more_laid, played + more_played
                    product[place] += term / math.factorial(more_played)
        terms = product
    return terms[opening, moves] * math.factorial(moves)


def _ways_to_play(rules: Rules) -> float:
    """The mean number of ways to trail or capture with a deal's cards: Knuth's estimate."""
    rng = np.random.default_rng(0)
    total = 0
    for seed in range(_SAMPLED_DEALS):
        deal = Deal(rules, seed)
        ways = 1
        for _ in range(rules.players * sum(rules.batch_sizes) - 1):
            card = (hand := deal.hand(deal.to_move or 0))[rng.integers(len(hand))]
            captures = list(itertools.islice(rules.captures(card, deal.table), _CAPTURES_COUNTED))
            options = captures if captures and rules.must_capture else [(), *captures]
            deal.play(Move(card, options[rng.integers(len(options))]))
            ways *= len(options)
        total += ways
    return total / _SAMPLED_DEALS
