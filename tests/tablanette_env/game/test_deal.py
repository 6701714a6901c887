import contextlib
import copy
import itertools
import pickle
import random

import pytest
import referee
from marks import partly_slow
from playing import ALL_RULES, TABLANETTE, TABLIC, deck_with, effect, label, side_by_side, trailed

import tablanette_env as te


@pytest.mark.parametrize("rules", ALL_RULES, ids=label)
def test_the_engine_agrees_with_the_referee(rules):
    for seed in range(2):
        for deal, plain in side_by_side(rules, f"{label(rules)} {seed}"):
            if plain.is_over:
                assert (deal.is_over, deal.to_move, deal.legal_moves()) == (True, None, [])
                assert deal.scores == deal.totals == plain.final_scores()
                continue
            assert deal.to_move == plain.to_move
            assert set(deal.table) == set(plain.table)
            assert [set(deal.hand(s)) for s in range(rules.players)] == list(map(set, plain.hands))
            expected = {referee.effect(*move) for move in plain.legal_moves()}
            assert sorted(map(effect, deal.legal_moves())) == sorted(expected)


@pytest.mark.parametrize("rules", [TABLIC, TABLANETTE], ids=label)
def test_play_accepts_exactly_the_referees_captures(rules):
    rng, accepted = random.Random(0), 0
    for _ in range(6000):
        card, other, *table = rng.sample(referee.PACK[: rng.choice([24, 40, 52])], 11)
        card = rng.choice([card, *(c for c in referee.PACK[36:] if c not in (other, *table))])
        taken = rng.sample(table, rng.randint(1, 9))
        deal = te.Deal.from_position(rules, [[card], [other]], table)
        if referee.is_capture(rules, card, taken, table):
            deal.play(te.Move(card, taken))
            accepted += 1
        else:
            with pytest.raises(te.IllegalMoveError):
                deal.play(te.Move(card, taken))
    assert accepted > 200


@pytest.mark.parametrize(
    "card", partly_slow(["AS", "8S", "9S", "10S", "JS", "QS", "KS"], quick=[0, 3])
)
def test_every_handful_of_low_cards_is_judged_as_the_referee_judges_it(card):
    """Full sets of a rank, the 2♣ among them, are too rare in random draws."""
    suits = [["AC", "AD", "AH"], ["2D", "2H", "2S"], ["2C"], te.PACK[8:12], te.PACK[12:16]]
    suits += [["7C", "7D"], ["10C"], ["10D"]]
    for numbers in itertools.product(*(range(len(same) + 1) for same in suits)):
        table = [c for same, number in zip(suits, numbers, strict=True) for c in same[:number]]
        if 0 < len(table) <= 9:
            deal = te.Deal.from_position(TABLIC, [[card], ["KC"]], table)
            with contextlib.suppress(te.IllegalMoveError):
                deal.play(te.Move(card, table))
            assert bool(deal.moves) == referee.is_capture(TABLIC, card, table, table)


def test_any_union_of_groups_is_accepted_on_a_huge_table():
    rng = random.Random(1)
    for _ in range(200):
        card = rng.choice(["AS", "9S", "JS", "QS", "KS"])
        rest = table = [other for other in te.PACK if other not in (card, "KC")]
        taken = []
        for _ in range(rng.randint(1, 25)):
            group = next(TABLIC.captures(card, rng.sample(rest, min(len(rest), 6))), ())
            taken, rest = [*taken, *group], [other for other in rest if other not in group]
        deal = te.Deal.from_position(TABLIC, [[card], ["KC"]], table)
        deal.play(te.Move(card, taken))
        assert set(deal.piles[0]) == ({card, *taken} if taken else set())


@pytest.mark.parametrize(
    ("rules", "table", "card", "bonus"),
    [
        (TABLIC, "AH 3H 6H 8H", "KS", 1),
        (TABLANETTE, "2H 6H 9H QH", "JS", 0),
        (TABLANETTE, "4H 10D KC KD", "KS", 56),
        (TABLANETTE, "AH", "AS", 22),
        (TABLANETTE, "AH AD", "AS", 33),
        (TABLANETTE, "AH AD 9C", "AS", 22),
        (TABLANETTE, "AH AD", "2S", 4),
    ],
)
def test_what_a_sweep_scores(rules, table, card, bonus):
    deal = te.Deal.from_position(rules, [[card], ["5S"]], table)
    deal.play(te.Move(card, table))
    assert (deal.sweep_points, deal.sweeps) == ((bonus, 0), (int(bonus > 0), 0))
    assert deal.scores[0] == bonus + referee.points(rules, [card, *table.split()])


@pytest.mark.parametrize(
    ("last_tabla", "before_the_end", "by_the_last_card"),
    [("last_capture", 0, 0), ("last_card", 1, 0), ("counts", 1, 1)],
)
def test_the_last_tabla(last_tabla, before_the_end, by_the_last_card):
    rules = te.Rules.preset("tablic", last_tabla=last_tabla)
    deal = te.Deal.from_position(rules, ["5S", "9S"], "5H")
    deal.play(te.Move("5S", "5H"))
    deal.play(te.Move("9S"))
    assert deal.sweeps == (before_the_end, 0)
    deal = te.Deal.from_position(rules, ["4S", "9S"], "5H")
    deal.play(te.Move("4S"))
    deal.play(te.Move("9S", "4S 5H"))
    assert deal.sweeps == (0, by_the_last_card)


def test_leftovers_when_nobody_captured():
    assert trailed(TABLIC, 48).scores == (0, 0)
    assert len(trailed(TABLIC, 48).table) == 52
    assert trailed(te.Rules.preset("tablic", leftovers="dealer"), 48).scores == (0, 25)


def test_buried_jacks_go_to_the_dealer():
    deal = te.Deal(TABLANETTE, deck=deck_with("JS 2H JD 3H 4H 5H"))
    assert (deal.table, deal.buried_jacks) == (("2H", "3H", "4H", "5H"), ("JD", "JS"))
    for _ in range(36):
        deal.play(te.Move(deal.hand(deal.to_move)[0]))
    assert {"JD", "JS"} <= set(deal.hand(1))


def test_a_deal_plays_exactly_the_suits_named():
    deal = te.Deal.from_position(TABLIC, ["7C 7S", "KC KS"], "3H 4C 4S")
    assert te.Move("7C", "3H 4C") in deal.legal_moves()
    deal.play(te.Move("7S", "3H 4S"))
    assert (deal.hand(0), deal.table, deal.moves) == (("7C",), ("4C",), (te.Move("7S", "3H 4S"),))


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (te.Move("KS"), "seat 0 is to move, and holds 7C JC QC"),
        (te.Move("7C", "7D"), "7D is not on the table"),
        (te.Move("7C", "3H"), "groups that each sum to 7"),
        (te.Move("7C"), "under must_capture"),
        (te.Move("JC", "JH"), "whole table"),
        (te.Move("QC", "AH JH"), "only a jack"),
        ("7C", "Expected a move"),
    ],
)
def test_an_illegal_move_is_explained_and_changes_nothing(move, message):
    rules = te.Rules.preset("tablanette", must_capture=True)
    deal = te.Deal.from_position(rules, ["7C JC QC", "KC KS KD"], "AH 3H 4C JH")
    before = pickle.dumps(deal)
    with pytest.raises(te.IllegalMoveError, match=message):
        deal.play(move)
    assert pickle.dumps(deal) == before


def test_a_move_after_the_end_is_refused():
    with pytest.raises(te.IllegalMoveError, match="the deal is over"):
        trailed(TABLIC, 48).play(te.Move("AS"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deck": te.PACK[:-1]}, "has 51. Add KS"),
        ({"deck": [*te.PACK[:-1], "ac"]}, "AC is in the deck twice"),
        ({"deck": [*te.PACK[:-1], "ZZ"]}, "not a card"),
        ({"deck": te.PACK, "seed": 1}, "not both"),
        ({"seed": -1}, "at least 0"),
        ({"seed": "7"}, "whole number"),
    ],
)
def test_a_bad_deck_or_seed_is_refused(options, message):
    with pytest.raises(te.TablanetteError, match=message):
        te.Deal(TABLIC, **options)


@pytest.mark.parametrize(
    ("hands", "options", "message"),
    [
        (["AS", "AS"], {}, "AS is in the position twice"),
        (["AS"], {}, "list of 2 hands"),
        (["AS 2S", "3S"], {}, "cannot arise"),
        (["", ""], {}, "cannot arise"),
        (["AS", "2S"], {"stock": "3S 4S"}, r"one of \[36, 24, 12, 0\]"),
        (["AS", "2S"], {"dealer": 2}, "dealer must be"),
    ],
)
def test_an_impossible_position_is_refused(hands, options, message):
    with pytest.raises(te.TablanetteError, match=message):
        te.Deal.from_position(TABLIC, hands, **options)


def test_a_position_plays_on_with_its_piles_and_stock():
    stock = te.PACK[8:20]
    deal = te.Deal.from_position(
        TABLIC, ["KS", ""], "QS", stock=stock, piles=["10D", "AS 2C"], dealer=0, last_capturer=1
    )
    assert (deal.to_move, deal.scores, len(deal.view(0).unseen)) == (0, (2, 2), 12)
    deal.play(te.Move("KS"))
    assert (deal.hand(1), deal.hand(0)) == (stock[:6], stock[6:])


def test_legal_moves_refuses_to_count_those_of_a_huge_table():
    deal = te.Deal.from_position(TABLIC, ["KS", "KH"], te.PACK[:-2])
    with pytest.raises(
        te.TooManyMovesError, match=r"more than 10,000 .* index them from the front"
    ):
        len(deal.legal_moves())


@pytest.mark.parametrize(
    "duplicate", [te.Deal.copy, copy.copy, copy.deepcopy, lambda d: pickle.loads(pickle.dumps(d))]
)
def test_a_copy_is_independent(duplicate):
    deal = te.Deal(TABLIC, seed=7)
    twin = duplicate(deal)
    assert repr(twin) == repr(deal)
    twin.play(twin.legal_moves()[0])
    assert (len(twin.moves), len(deal.moves)) == (1, 0)


def test_repr():
    deal = te.Deal.from_position(TABLIC, ["KS", "2C"], "10D AH")
    assert repr(deal) == (
        "<Deal of Tablić, 2 players: hands KS | 2C, table AH 10D, seat 0 to move, stock 0, "
        "scores (0, 0)>"
    )
