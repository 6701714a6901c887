"""What a bot's writer is told of cards and moves, against the referee."""

import itertools
import random

import numpy as np
import pytest
import referee
from playing import ALL_RULES, TABLANETTE, TABLES, TABLIC, label, side_by_side

import tablanette_env as te


def test_a_worked_example():
    view = te.Deal.from_position(TABLIC, ["10D 5C", "KS 9H"], "6C 4H").view(0)
    assert view.preview(te.Move("10D", ["6C", "4H"])) == te.Preview(2, 3, 1, (), 0, 0, 0, 3.6)
    trail = view.preview(te.Move("5C"))  # the nine takes it with the four
    assert trail == te.Preview(0, 0, 0, ("4H", "5C", "6C"), 1, 0, 0.6, 0)


@pytest.mark.parametrize("rules", [TABLIC, TABLANETTE, te.Rules.preset(two_of_clubs=2)], ids=label)
def test_values_points_and_bonuses_are_the_referees(rules):
    rng, sweeps = random.Random(0), 0
    assert rules.points(referee.PACK) == referee.points(rules, referee.PACK)
    for card in referee.PACK:
        takes_all = rules.game == "tablanette" and card[0] == "J"
        assert rules.values(card) == (() if takes_all else referee.readings(card))
        assert rules.points(card) == referee.points(rules, [card])
        for size in [0, *[1, 2, 3] * 8]:
            table = rng.sample([other for other in referee.PACK if other != card], size)
            can_sweep = referee.is_capture(rules, card, table, table)
            bonus = can_sweep and referee.sweep_bonus(rules, card, table, table)
            assert rules.sweep_bonus(card, table) == bonus
            sweeps += can_sweep
    assert sweeps > 40


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_previews_are_the_referees(rules):
    for deal, plain in side_by_side(rules, seed=1):
        if len(plain.history) > 44 or len(plain.table) > 4:
            continue
        view = deal.view(deal.to_move)
        for move in view.legal_moves()[::3]:
            made, found = (move.card, move.captured, plain.table), view.preview(move)
            pile = [move.card, *move.captured] if move.captured else []
            assert (found.points, found.cards) == (referee.points(rules, pile), len(pile))
            assert found.sweep_bonus == referee.sweep_bonus(rules, *made)
            assert found.gain == pytest.approx(float(referee.gain(rules, *made)))
            assert sorted(found.table) == sorted(referee.table_after(*made))
            assert risks(found) == pytest.approx(over_all_hands(plain, referee.table_after(*made)))


def risks(preview):
    return preview.capture_risk, preview.sweep_risk, preview.reply_gain


def over_all_hands(plain, table):
    """Hands are listed one by one where they are few. Otherwise the referee counts them."""
    rules, (certain, unseen, drawn) = plain.rules, plain.next_hand()
    by_card = {}
    for card in (*certain, *unseen):
        takes = referee.captures(rules, card, table)
        sweeps = any(referee.sweep_bonus(rules, card, taken, table) for taken in takes)
        by_card[card] = bool(takes), sweeps, referee.best_gain(rules, card, table)
    if drawn > 2 and len(unseen) > 10:
        return [float(plain.expected_best(lambda card, n=n: by_card[card][n])) for n in range(3)]
    hands = [[*certain, *hand] for hand in itertools.combinations(unseen, drawn)]
    return np.array([[by_card[card] for card in hand] for hand in hands], float).max(1).mean(0)


@pytest.mark.parametrize("rules", ALL_RULES[::8], ids=label)
def test_a_sweep_that_is_sure_to_be_void_is_neither_a_bonus_nor_a_risk(rules):
    def last_cards(*cards):
        hands = [""] * (rules.players - len(cards)) + list(cards)
        return te.Deal.from_position(rules, hands, "9H").view(rules.players - len(cards))

    sweep, counts = te.Move("9S", ["9H"]), rules.sweep_bonus("9S", "9H")
    last = last_cards("9S").preview(sweep)
    assert last.sweep_bonus == counts * (rules.last_tabla == "counts")
    assert risks(last) == (0, 0, 0)
    before = last_cards("9S", "KS").preview(sweep)
    assert before.sweep_bonus == counts * (rules.last_tabla != "last_capture")
    given = last_cards("5C", "KS").preview(te.Move("5C"))
    assert (given.capture_risk, given.sweep_risk) == (1, rules.last_tabla == "counts")


def test_only_a_legal_move_of_the_seat_to_move_has_a_preview():
    deal = te.Deal.from_position(TABLIC, ["10D 5C", "KS 9H"], "6C 4H")
    for move in (te.Move("KS"), te.Move("5C", ["6C"]), te.Move("10D", ["10H"])):
        with pytest.raises(te.IllegalMoveError):
            deal.view(0).preview(move)
    with pytest.raises(te.TablanetteError, match="Move"):
        deal.view(0).preview("5C")
    with pytest.raises(te.TablanetteError, match="seat 0 is to move"):
        deal.view(1).preview(te.Move("KS"))
    with pytest.raises(te.CardError, match="both played and on the table"):
        TABLIC.sweep_bonus("5C", "5C")
