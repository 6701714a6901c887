"""Xeri in a player's words."""

from .words import Words, card_points_and_most_cards

XERI = Words(
    sweep="xeri",
    has_one_bonus=False,
    opening=lambda _: "Four cards go on the table, in one pile that everybody has seen.",
    turn=lambda _: (
        "Play one card. If it is a jack, or has the rank of the pile's top card, it takes the "
        "whole pile. Any other card goes on top, and so does a jack where there is no pile."
    ),
    points=card_points_and_most_cards,
    sweeps="Taking a pile of one card by its rank is a xeri, worth 10 points, or 20 for a jack on "
    "a jack. A jack on any other lone card scores none.",
    examples='"K" or "J". A suit is needed only where it matters, as in "10D".',
)
