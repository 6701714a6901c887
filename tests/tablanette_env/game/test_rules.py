import dataclasses
import functools
import itertools
import pickle

import gymnasium
import pytest
import referee
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import TABLANETTE, TABLIC

import tablanette_env as te


def cards(ranks):
    """Cards of these ranks, avoiding the two suits that score."""
    suits = {rank: iter("HSDC" if rank != "10" else "HSC") for rank in referee.RANKS}
    return [rank + next(suits[rank]) for rank in ranks.split()]


def captures(rules, played, table):
    *table, card = cards(f"{table} {played}")
    return sorted(" ".join(c.rank for c in capture) for capture in rules.captures(card, table))


@pytest.mark.parametrize(
    ("table", "played", "expected"),
    [
        ("A 3 6 7 8 Q", "5", []),
        ("A 3 6 7 8 Q", "6", ["6"]),
        ("A 3 6 7 8 Q", "9", ["A 8", "3 6", "A 3 6 8"]),
        ("A 3 6 7 8 Q", "10", ["3 7", "A 3 6"]),
        ("A 3 6 7 8 Q", "K", ["A 3", "A Q", "6 8", "A 6 7", "A 3 6 8", "A 6 8 Q"]),
        ("A 3 6 8", "K", ["A 3", "6 8", "A 3 6 8"]),
        ("2 3 4 7", "9", ["2 7", "2 3 4"]),
        ("A 2 J", "Q", ["A J", "A 2"]),
        ("3 4 4", "7", ["3 4"]),
    ],
)
def test_worked_examples_of_tablic(table, played, expected):
    assert captures(TABLIC, played, table) == sorted(expected)


def test_an_eight_with_eleven_captures():
    assert len(captures(TABLIC, "8", "A 2 3 4 6 7 8 J")) == 11


@pytest.mark.parametrize(
    ("played", "table"),
    [
        *(("J", table) for table in ("J", "2 10", "2 3 7", "A 3 3 5", "A A")),
        *(("A", table) for table in ("A", "A 10", "A A 9", "A A A 8")),
    ],
)
def test_what_a_jack_and_an_ace_can_take(played, table):
    assert table in captures(TABLIC, played, table)


@pytest.mark.parametrize(
    ("table", "played", "expected"),
    [
        ("2 6 9 Q", "8", ["2 6"]),
        ("2 6 9 Q", "A", ["2 9"]),
        ("2 6 9 Q", "J", ["2 6 9 Q"]),
        ("A 2 J", "Q", ["A 2"]),
        ("", "J", []),
    ],
)
def test_worked_examples_of_tablanette(table, played, expected):
    assert captures(TABLANETTE, played, table) == expected


@settings(max_examples=300)
@given(
    st.sampled_from([TABLIC, TABLANETTE]),
    st.lists(st.sampled_from(referee.PACK), min_size=1, max_size=10, unique=True),
)
def test_captures_agree_with_the_referee(rules, drawn):
    card, *table = drawn
    found = [referee.effect(card, capture) for capture in rules.captures(card, table)]
    expected = [referee.effect(card, capture) for capture in referee.captures(rules, card, table)]
    assert sorted(found) == sorted(expected)


def test_captures_are_lazy_and_distinct_on_the_fullest_table():
    found = list(itertools.islice(TABLIC.captures("KS", te.PACK[:-1]), 5000))
    assert len({referee.effect("KS", capture) for capture in found}) == 5000


def test_a_card_cannot_be_played_from_the_table():
    with pytest.raises(te.CardError, match="both played and on the table"):
        TABLIC.captures("KS", ["ks"])


def test_presets():
    assert (TABLIC.target, TABLIC.last_tabla) == (101, "last_capture")
    assert (TABLANETTE.target, TABLANETTE.last_tabla) == (251, "counts")
    assert te.Rules.preset(" Tablić ") == TABLIC
    assert [te.Rules.preset("tablic", n).sides for n in (2, 3, 4)] == [2, 3, 2]


def test_rules_are_immutable_and_print_as_they_are_made():
    rules = te.Rules.preset("tablanette", players=3, must_capture=True)
    assert repr(rules) == "Rules.preset('tablanette', players=3, must_capture=True)"
    assert pickle.loads(pickle.dumps(rules)) == rules
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.players = 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "tablik"}, 'Did you mean "tablic"'),
        ({"players": 5}, "from 2 to 4"),
        ({"players": 2.5}, "whole number"),
        ({"must_captur": True}, 'Did you mean "must_capture"'),
        ({"must_capture": "no"}, "True or False"),
        ({"last_tabla": "last"}, "Unknown last_tabla"),
        ({"leftovers": None}, "Choose from: last_capturer, dealer"),
        ({"two_of_clubs": 3}, "from 1 to 2"),
        *(({"target": bad}, "positive") for bad in (0, -1, float("nan"), float("inf"), "9", True)),
    ],
)
def test_bad_rules_are_refused(options, message):
    with pytest.raises(te.TablanetteError, match=message):
        te.Rules.preset(**options)


def test_an_unknown_house_rule_is_matched_with_those_of_its_own_game():
    tablanette = functools.partial(te.Rules.preset, "tablanette")
    for make in (tablanette, functools.partial(gymnasium.make, "Tablanette-v0")):
        for name in ("hand_size", "bach"):
            with pytest.raises(TypeError, match="Unknown") as error:
                make(**{name: 2})
            assert "batch" not in str(error.value)
    with pytest.raises(te.TablanetteError, match='Did you mean "batch"'):
        te.Rules.preset("scopone", bach=10)
