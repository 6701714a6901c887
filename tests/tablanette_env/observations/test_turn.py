import pickle

import numpy as np
import pytest
import referee
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import (
    TABLANETTE,
    TABLES,
    TABLIC,
    effect,
    label,
    random_actions,
    reachable,
    side_by_side,
    trailed,
)

import tablanette_env as te

MUST = [te.Rules.preset(game, must_capture=True) for game in ("tablic", "tablanette")]


def action(name):
    return te.ACTIONS.index(name)


def turn_at(hand, table, rules=TABLIC):
    others = [card for card in te.PACK if card not in (*hand, *table)][: len(hand)]
    return te.Turn(te.Deal.from_position(rules, [hand, others], table).view(0), previews=False)


@pytest.mark.parametrize("rules", TABLES + MUST, ids=label)
def test_the_masks_reach_exactly_the_legal_moves_in_play(rules):
    for deal, plain in side_by_side(rules, 0):
        if not deal.is_over:
            moves = reachable(te.Turn(deal.view(deal.to_move), previews=False))
            assert moves == set(deal.legal_moves())
            assert set(map(effect, moves)) == {referee.effect(*m) for m in plain.legal_moves()}


@settings(max_examples=200)
@given(
    st.sampled_from([TABLIC, TABLANETTE, *MUST]),
    st.sampled_from(["AS", "8S", "10S", "JS", "QS", "KS"]),
    st.lists(st.sampled_from(["AC", "AD", "AH"]), unique=True),
    st.lists(
        st.sampled_from([c for c in referee.PACK[4:] if c[-1] != "S"]), max_size=6, unique=True
    ),
)
def test_the_masks_reach_exactly_the_legal_moves_among_aces(rules, card, aces, others):
    expected = {referee.effect(*m) for m in referee.legal_moves(rules, [card], aces + others)}
    assert set(map(effect, reachable(turn_at([card], aces + others, rules)))) == expected


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_no_dead_end_on_the_largest_tables(rules):
    rng = np.random.default_rng(0)
    for seed in range(40):
        deal = trailed(rules, 28 + seed % 20, seed)
        turn, move = te.Turn(deal.view(deal.to_move)), None
        while move is None:
            mask = turn.mask
            assert ((turn.observation["previews"][:, 0] > 0) == mask).all()
            greedy = mask & [name.startswith(("capture", "take")) for name in te.ACTIONS]
            move = turn.step(random_actions(rng, greedy if greedy.any() else mask))
        deal.play(move)
        assert move.card not in deal.table or not move.captured or deal.is_over


def test_a_capture_is_built_step_by_step():
    turn = turn_at(["KS"], ["AH", "3D", "6C", "8C"])
    assert turn.step(action("capture with K")) is None
    assert repr(turn) == "<Turn of seat 0: 30 take A, 32 take 3, 35 take 6, 37 take 8>"
    assert turn.step(action("take 6")) is None  # the 8 follows, as nothing else can
    seen = turn.observation
    assert [te.KINDS[k] for k in np.flatnonzero(seen["taking"])] == ["6", "8"]
    assert [te.KINDS[k] for k in np.flatnonzero(seen["table"])] == ["A", "3"]
    assert (seen["playing"].argmax(), seen["hand"].sum(), seen["open_sums"][0]) == (12, 0, 1)
    twin = pickle.loads(pickle.dumps(turn))
    assert turn.step(action("done")) == te.Move("KS", "6C 8C")
    assert twin.step(action("take A")) == te.Move("KS", "AH 3D 6C 8C")
    with pytest.raises(te.IllegalMoveError, match="This turn ended"):
        turn.step(action("done"))


@pytest.mark.parametrize("bad", [0, 45, 46, -1, 2**62, 1.0, "12", None, [12, 12], True])
def test_a_bad_action_is_refused_and_changes_nothing(bad):
    turn = turn_at(["KS"], ["AH"])
    with pytest.raises(te.TablanetteError, match=r"allows 12 \(trail K\)|one whole number"):
        turn.step(bad)
    assert turn.step(action("trail K")) == te.Move("KS")


def test_a_turn_needs_the_view_of_the_seat_to_move():
    deal = te.Deal(TABLIC, seed=0)
    with pytest.raises(te.IllegalMoveError, match="seat 0 is to move"):
        te.Turn(deal.view(1))
    with pytest.raises(te.TablanetteError, match="Expected a view"):
        te.Turn(deal)


def made_by(turn, actions):
    *unfinished, move = (turn.step(action) for action in actions)
    assert not any(unfinished)
    return move


def highest_route(turn, move):
    """By trying every action, the highest first."""
    for action in np.flatnonzero(turn.mask)[::-1].tolist():
        following = turn.copy()
        made = following.step(action)
        rest = [] if made == move else None if made else highest_route(following, move)
        if rest is not None:
            return [action, *rest]
    return None


@pytest.mark.parametrize("rules", TABLES + MUST, ids=label)
def test_every_legal_move_has_its_actions(rules):
    for deal, _ in side_by_side(rules, 1):
        for move in deal.legal_moves():
            turn = te.Turn(deal.view(deal.to_move))
            assert made_by(turn, turn.actions(move)) == move


@pytest.mark.parametrize("card", ["AS", "QS", "KS"])
def test_the_actions_are_the_highest_that_lead_to_the_move(card):
    table = ["AC", "AD", "2H", "3D", "10C", "10D"]
    for move in te.Deal.from_position(TABLIC, [[card], ["9S"]], table).legal_moves():
        turn = turn_at([card], table)
        assert turn.actions(move) == highest_route(turn, move)


@pytest.mark.parametrize("rules", [TABLIC, TABLANETTE], ids=label)
def test_actions_are_found_on_the_largest_tables(rules):
    rng = np.random.default_rng(0)
    for seed in range(40):
        deal = trailed(rules, 28 + seed % 20, seed)
        turn, move = te.Turn(view := deal.view(deal.to_move)), None
        while move is None:
            greedy = turn.mask & [name.startswith(("capture", "take")) for name in te.ACTIONS]
            move = turn.step(random_actions(rng, greedy if greedy.any() else turn.mask))
        assert made_by(te.Turn(view), te.Turn(view).actions(move)) == move


def test_actions_ignore_suits_go_on_from_a_begun_capture_and_refuse_the_rest():
    turn = turn_at(["KH", "KS", "9C"], ["AH", "3D", "6C", "6S", "8C"])
    assert turn.actions(te.Move("KS", "6S 8C")) == turn.actions(te.Move("KH", "6C 8C"))
    with pytest.raises(te.IllegalMoveError, match="do not divide into groups"):
        turn.actions(te.Move("KS", "6C"))
    with pytest.raises(te.IllegalMoveError, match="Expected a move"):
        turn.actions("KS")
    turn.step(action("capture with K"))
    turn.step(action("take 8"))
    for lost in te.Move("KS"), te.Move("KS", "AH 3D"), te.Move("9C", "3D 6C"):
        with pytest.raises(te.IllegalMoveError, match="already taken"):
            turn.actions(lost)
    move = te.Move("KH", "AH 3D 6C 8C")
    assert made_by(turn, turn.actions(move)) == move
    with pytest.raises(te.IllegalMoveError, match="This turn ended"):
        turn.actions(move)
