import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import referee
from marks import partly_slow
from playing import TABLANETTE, TABLES, TABLIC, label, reachable, side_by_side

import tablanette_env as te
from tablanette_env.game.descriptions import GAMES

PREVIEW = GAMES["tablic"].preview_type


def by_kind(cards):
    counts = Counter(map(referee.kind, cards))
    return [counts[kind] for kind in te.KINDS]


def byte(value):
    return min(255, math.floor(value + Fraction(1, 2)))


def preview(turn, action):
    row = turn.observation["previews"][action].copy().view(PREVIEW)[0]
    return {name: row[name].tolist() for name in PREVIEW.names}


def expected_preview(plain, card, captured):
    rules, after = plain.rules, referee.table_after(card, captured, plain.table)
    pile = [card, *captured] if captured else []

    def gain(other):
        return referee.best_gain(rules, other, after)

    def bonus(other):
        sweeps = referee.is_capture(rules, other, after, after)
        return referee.sweep_bonus(rules, other, after, after) if sweeps else 0

    # A bonus too small to reorder different gains rides along, to find that of the best reply.
    tiny = Fraction(1, 10**6)
    total = plain.expected_best(gain)
    its_bonus = (
        plain.expected_best(lambda other: gain(other) + tiny * bonus(other)) - total
    ) / tiny
    rest = [other for other in plain.hands[plain.to_move] if other != card]
    return {
        "kind": 1 + te.KINDS.index(referee.kind(card)),
        "table": by_kind(after),
        "points": referee.points(rules, pile),
        "cards": len(pile),
        "sweep": referee.sweep_bonus(rules, card, captured, plain.table),
        "points_left": referee.points(rules, after),
        "reply_gain": byte(20 * (total - its_bonus)),
        "reply_bonus": byte(4 * its_bonus),
        "capture_risk": byte(255 * plain.expected_best(lambda other: int(gain(other) > 0))),
        "sweep_risk": byte(255 * plain.expected_best(lambda other: int(bonus(other) > 0))),
        "follow_up": byte(5 * max(map(gain, rest), default=0)),
    }


def check_previews(turn, plain):
    """Each action's row describes one of the richest moves that the action can lead to."""
    assert not turn.observation["previews"][~turn.mask].any()
    for action in np.flatnonzero(turn.mask):
        following = turn.copy()
        made = following.step(action)
        moves = {made} if made else reachable(following)
        gains = {m: referee.gain(plain.rules, m.card, m.captured, plain.table) for m in moves}
        richest = [move for move in moves if gains[move] == max(gains.values())]
        assert preview(turn, action) in [
            expected_preview(plain, m.card, m.captured) for m in richest
        ]
        if not made and len(moves) < 6:
            check_previews(following, plain)


@pytest.mark.parametrize(
    "rules", partly_slow([*TABLES, te.Rules.preset(two_of_clubs=2)], quick=[0, 4]), ids=label
)
def test_previews_agree_with_the_referee(rules):
    for seed in range(2):
        for deal, plain in side_by_side(rules, seed):
            if not deal.is_over and len(deal.table) < 7:
                check_previews(te.Turn(deal.view(deal.to_move)), plain)


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_an_observation_is_from_the_seats_own_side(rules):
    for deal, plain in side_by_side(rules, 1):
        for seat in range(rules.players) if not deal.is_over else ():
            observations = te.Games.from_deals([deal]).observe(seat, previews=False)[0]
            seen = {key: values[0].tolist() for key, values in observations.items()}
            sides = [(seat + place) % rules.sides for place in range(rules.sides)]
            pad = [0] * (3 - rules.sides)
            made = [(s % rules.sides, bonus) for s, _, captured, bonus in plain.history if captured]
            assert seen["hand"] == by_kind(plain.hands[seat])
            assert seen["table"] == by_kind(plain.table)
            assert seen["seen"] == by_kind([card for pile in plain.piles for card in pile])
            assert seen["piles"] == [len(plain.piles[side]) for side in sides] + pad
            assert seen["points"] == [referee.points(rules, plain.piles[s]) for s in sides] + pad
            assert seen["sweeps"] == [sum(b for s, b in made if s == side) for side in sides] + pad
            assert seen["last_capturer"] == [bool(made) and made[-1][0] == s for s in sides] + pad
            at_stake = rules.game == "tablic" and bool(made) and made[-1][1] > 0
            assert seen["sweep_at_stake"] == [at_stake]
            hands = [len(plain.hands[(seat + n) % rules.players]) for n in range(rules.players)]
            assert seen["hand_sizes"] == hands + [0] * (4 - rules.players)
            assert (seen["stock"], seen["seat"].index(1)) == ([len(plain.stock)], seat)
            assert seen["buried_jacks"] == [len(plain.buried)] or not plain.stock


def sweep_risks(hand, table, gone=""):
    out = f"{hand} {table} {gone}".split()
    rest = [card for card in te.PACK if card not in out]
    deal = te.Deal.from_position(TABLANETTE, [hand, rest[:3]], table, stock=rest[-36:])
    turn = te.Turn(deal.view(0))
    return {c.rank: preview(turn, c.kind)["sweep_risk"] for c in deal.hand(0)}


def test_only_a_four_is_safe_beside_a_lone_eight():
    risks = sweep_risks("4H 5S 6D", "8C")
    assert risks["4"] == 0 < min(risks["5"], risks["6"])


def test_a_ten_that_is_nearly_accounted_for_is_safer_than_a_three():
    risks = sweep_risks("3H 10C 10H", "", gone="10S AC AD AH AS 2C 2D 2H 2S 4C")
    assert 0 < risks["10"] < risks["3"]


def test_previews_are_bytes_within_two_kilobytes():
    previews = te.Turn(te.Deal(TABLIC, seed=0).view(0)).observation["previews"]
    assert (previews.dtype, len(previews)) == (np.uint8, len(te.ACTIONS))
    assert previews.nbytes <= 2000
