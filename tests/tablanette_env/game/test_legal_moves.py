import collections
import itertools
import random

import numpy as np
import pytest
from playing import TABLANETTE, TABLIC, trailed

import agents
import tablanette_env as te
from tablanette_env.game import legal_moves


@pytest.mark.parametrize("must_capture", [False, True])
@pytest.mark.parametrize("game", ["tablic", "tablanette"])
def test_the_lazy_sequence_has_the_moves_of_the_list_with_the_trails_first(
    game, must_capture, monkeypatch
):
    rules = te.Rules.preset(game, must_capture=must_capture)
    deal = te.Deal.from_position(
        rules, ["AS 9S KS 5S JS", "2S 3S 4S 6S 7S"], "AH 3H 6H 7H 8H QH 8D"
    )
    listed = deal.legal_moves()
    monkeypatch.setattr(legal_moves, "MAX_LISTED_CAPTURES", 3)
    monkeypatch.setattr(legal_moves, "_usual_room", lambda: legal_moves._room_for(2))
    lazy, expected = deal.legal_moves(), sorted(listed, key=lambda move: bool(move.captured))
    assert type(listed) is list
    assert [move for move in lazy] == expected == lazy[:1000]  # noqa: C416
    assert [lazy[np.int64(n)] for n in range(len(listed))] == expected
    assert [lazy.index(move) for move in expected] == list(range(len(listed)))
    assert lazy[1:6:2] == expected[1:6:2]
    assert (te.Move("9S") in lazy) == (not must_capture)
    for absent in (te.Move("2S"), te.Move("9S", "7H"), te.Move("9S", "AH 8H"), "9S"):
        assert absent not in lazy
    with pytest.raises(IndexError):
        lazy[len(listed)]


def test_on_a_huge_table_only_what_needs_the_whole_list_raises():
    deal = trailed(TABLIC, 40)
    moves = deal.view(deal.to_move).legal_moves()
    assert moves
    assert moves[0] == te.Move(deal.hand(deal.to_move)[0])
    assert len(set(itertools.islice(moves, 500))) == 500
    deal.copy().play(moves[20_000])
    for whole in (
        len,
        list,
        random.choice,
        lambda m: m[-1],
        lambda m: m[3:],
        lambda m: [*reversed(m)],
    ):
        with pytest.raises(te.TooManyMovesError, match="random_move"):
            whole(moves)


def test_a_random_move_is_uniform_over_a_list():
    deal = te.Deal.from_position(TABLIC, ["9S KS", "2S 3S"], "AH 3H 6H 8H")
    rng = random.Random(0)
    counts = collections.Counter(deal.random_move(rng) for _ in range(2400))
    assert set(counts) == set(deal.legal_moves())
    assert all(abs(count - 2400 / len(counts)) < 60 for count in counts.values())
    with pytest.raises(te.IllegalMoveError, match="seat 0 is to move"):
        deal.view(1).random_move()


@pytest.mark.parametrize("rules", [TABLIC, TABLANETTE])
def test_a_random_move_is_legal_and_seeded_on_a_huge_table(rules):
    deal = trailed(rules, 44)
    view = deal.view(deal.to_move)
    moves = [view.random_move(seed) for seed in range(30)]
    assert moves == [deal.random_move(np.int64(seed)) for seed in range(30)]
    assert len(set(moves)) > 8
    for move in moves:
        deal.copy().play(move)


def test_the_simplest_bot_plays_any_table():
    class First:
        def choose(self, view):
            return view.legal_moves()[0]

    assert agents.evaluate(First(), First(), deals=2).results[0].margin == 0
