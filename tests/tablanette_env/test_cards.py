import copy
import itertools
import json
import pickle

import pytest

import tablanette_env as te


@pytest.mark.parametrize(
    "name",
    [
        "10D",
        "TD",
        "10d",
        "td",
        "10♦",
        "♦10",
        "D10",
        " 10 ♦ ",
        "10♦\ufe0f",
        "10♢",
        "\ufeff10D\r\n",
        "１０Ｄ",
    ],
)
def test_a_card_is_read_as_people_type_it(name):
    assert te.Card(name) is te.Card("10D")


@pytest.mark.parametrize("name", ["", "10", "D", "1D", "11H", "KX", "KSS", "AS KD", None, 7, b"AS"])
def test_a_malformed_card_is_refused(name):
    with pytest.raises(te.CardError, match="is not a card"):
        te.Card(name)


def test_cyrillic_and_greek_letters_that_look_like_ranks_are_those():
    assert [te.Card(name) for name in ("А♠", "кh", "Јd", "Αc", "κ♦")] == [
        "AS",
        "KH",
        "JD",
        "AC",
        "KD",
    ]


def test_a_card_is_its_name():
    card = te.Card("♣2")
    assert (str(card), card.rank, card.suit, te.KINDS[card.kind]) == ("2C", "2", "C", "2C")
    assert json.dumps([card]) == '["2C"]'
    assert pickle.loads(pickle.dumps(card)) is copy.deepcopy(card) is card
    assert len(set(te.PACK)) == 52
    assert len({card.kind for card in te.PACK}) == len(te.KINDS) == 15


def test_moves_are_equal_in_any_order_and_spelling():
    move = te.Move("KS", ["AH", "3D"])
    assert move == te.Move("k♠", "3 ♦, ah") == pickle.loads(pickle.dumps(move))
    assert hash(move) == hash(te.Move("KS", ("3D", "AH")))
    assert move != te.Move("KS", ["AH", "3C"])
    assert (repr(move), str(move)) == ("Move('KS', ['AH', '3D'])", "KS takes AH 3D")
    assert (repr(te.Move("KS")), str(te.Move("KS"))) == ("Move('KS')", "KS trails")


@pytest.mark.parametrize(
    ("captured", "message"),
    [
        (["AH", "ah"], "AH is in the capture twice"),
        (itertools.repeat("AH"), "AH is in the capture twice"),
        (["KS"], "cannot capture itself"),
        ("AH 3", '"3" is not a card'),
        ("7, D", '"7" is not a card'),
        ("7; ♦", '"7" is not a card'),
        (5, "must be card names"),
    ],
)
def test_a_malformed_move_is_refused(captured, message):
    with pytest.raises(te.CardError, match=message):
        te.Move("KS", captured)
