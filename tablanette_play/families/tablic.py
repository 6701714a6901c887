"""Tablić and Tablanette in a player's words."""

from functools import partial

from tablanette_env import Rules

from .words import Words, a_side, card_points, card_points_and_most_cards

_TABLES = {
    0: "The table begins empty.",
    1: "One card goes on the table.",
    4: "Four cards go on the table.",
}


def _opening(jacks: str, rules: Rules) -> str:
    bottom = " The stock's bottom card is shown, and the dealer gets it in the last batch."
    table = _TABLES.get(rules.opening_size, f"{rules.opening_size} cards go on the table.")
    return table + jacks + bottom * rules.show_bottom


def _turn(values: str, rules: Rules) -> str:
    trailing = (
        "A card that can capture must. Any other trails: it stays on the table."
        if rules.must_capture
        else "You never have to capture: a card that takes nothing trails, and stays on the table."
    )
    return (
        "Play one card. It can take table cards in one or more groups that each add up to its "
        f"value. {values} {trailing}"
    )


TABLIC = Words(
    sweep="tabla",
    has_one_bonus=True,
    opening=partial(_opening, ""),
    turn=partial(_turn, "An ace is 1 or 11, a jack 12, a queen 13 and a king 14."),
    points=card_points_and_most_cards,
    sweeps="Clearing the table with one capture is a tabla, worth 1 point.",
    examples='"K takes A 3", "J takes all" or "5 trails". A suit is needed only where it '
    'matters, as in "10D".',
)
TABLANETTE = TABLIC._replace(
    sweep="tablanette",
    has_one_bonus=False,
    opening=partial(
        _opening, " A jack among them is replaced, and the dealer gets it in the last batch."
    ),
    turn=partial(
        _turn,
        "An ace is 1 or 11, a queen 13 and a king 14. A jack has no value: it takes the whole "
        "table, and only a jack can take it.",
    ),
    points=lambda rules: f"{card_points(rules)} A {a_side(rules)} with 27 cards or more scores 3.",
    sweeps="Clearing the table with one capture is a tablanette. It scores the values of the card "
    "played and of those taken. A jack's sweep scores nothing.",
)
