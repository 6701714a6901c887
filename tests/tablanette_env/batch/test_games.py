import pickle
import random

import numpy as np
import pytest
from playing import (
    TABLANETTE,
    TABLES,
    TABLIC,
    assert_same,
    deck_with,
    label,
    random_actions,
    shuffled,
)

import tablanette_env as te


def finish_deals(games, rng):
    while not games.deal_over.all():
        where = np.flatnonzero(~games.deal_over)
        games.step(random_actions(rng, games.observe(where=where, previews=False)[1]), where)


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_subsets_of_games_play_as_separate_deals_and_turns_do(rules):
    rng = np.random.default_rng(0)
    games = te.Games(rules, 4, seed=10)
    deals = [te.Deal(rules, seed=10 + index) for index in range(4)]
    turns = [te.Turn(deal.view(0)) for deal in deals]
    while not games.deal_over.all():
        where = rng.permutation(np.flatnonzero(~games.deal_over & (rng.random(4) < 0.7)))
        observations, masks = games.observe(where=where)
        actions = random_actions(rng, masks)
        made = games.step(actions, where)
        for row, index in enumerate(where):
            assert_same({k: v[row] for k, v in observations.items()}, turns[index].observation)
            assert_same(masks[row], turns[index].mask)
            move, deal = turns[index].step(actions[row]), deals[index]
            assert made[row] == (move is not None)
            if move is not None:
                deal.play(move)
                turns[index] = None if deal.is_over else te.Turn(deal.view(deal.to_move))
            assert games.view(index, 0) == deal.view(0)
    assert games.scores.tolist() == [list(deal.scores) for deal in deals]
    assert games.tally().cards.tolist() == [list(map(len, deal.piles)) for deal in deals]


def test_whole_matches_have_the_decks_of_match():
    rules, rng = te.Rules.preset("tablic", 3, target=30), np.random.default_rng(0)
    games, match = te.Games(rules, 2, seed=4), te.Match(rules, seed=5)
    while not match.is_over:
        finish_deals(games, rng)
        for move in games.deal_with_hidden_cards(1).moves:
            match.play(move)
        assert tuple(games.totals[1]) == tuple(games.tally(True).points[1]) == match.totals
        games.deal(~games.match_over)
    assert (games.winner[1], games.deal_number[1]) == (match.winner, len(match.deals) - 1)


def test_reset_goes_on_to_new_decks_or_takes_given_ones():
    games = te.Games(TABLIC, 3, seed=0)
    first = [games.view(index, 0) for index in range(3)]
    games.reset(where=[0])
    games.reset(where=[2], decks=[te.PACK])
    assert games.view(0, 0) not in first
    assert games.view(1, 0) == first[1]
    assert games.view(2, 0) == te.Deal(TABLIC, deck=te.PACK).view(0)
    games.reset(seed=[2, 1, 0])
    assert [games.view(index, 0) for index in (2, 1, 0)] == first


def test_each_batch_can_be_handed_its_cards():
    deck = [
        "JS",
        *(card for card in shuffled(random.Random(0)) if card[0] != "J"),
        "JC",
        "JD",
        "JH",
    ]
    games, deal = te.Games(TABLANETTE, auto_batch=False), te.Deal(TABLANETTE, deck=deck)
    games.reset(decks=[deck_with(*deck[:5])])
    with pytest.raises(te.CardError, match="JS must go to the dealer's last batch"):
        games.deal_batch(cards=[["JS", *deck[5:16]]])
    with pytest.raises(te.CardError, match="12 cards from the stock"):
        games.deal_batch(cards=[deck[1:13]])
    while not deal.is_over:
        if games.to_move[0] == -1:
            games.deal_batch(cards=[deal.hand(0) + deal.hand(1)])
        assert games.view(0, 1) == deal.view(1)
        move = te.Move(deal.hand(deal.to_move)[0])
        games.play([move])
        deal.play(move)
    assert games.deal_over.all()


def test_other_seats_do_not_see_a_capture_being_built():
    deal = te.Deal.from_position(TABLIC, ["KS", "2S"], "AH 3D 6C 8C")
    games = te.Games.from_deals([deal])
    before = games.observe(1)
    assert not games.step([te.ACTIONS.index("capture with K")])[0]
    assert_same(games.observe(1), before)
    assert not before[1].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g, ok: g.step([ok, 45]), r"Game 1: Action 45 \(done\) is illegal"),
        (lambda g, ok: g.step([ok, -(2**62)]), "Game 1"),
        (lambda g, ok: g.step([ok]), "Expected 2"),
        (lambda g, ok: g.step([0.5, 1.5]), "whole-number"),
        (lambda g, ok: g.step([ok, ok], [0, 0]), "distinct"),
        (lambda g, ok: g.step([ok], [2]), "from 0 to 1"),
        (lambda g, ok: g.step([ok], [-1]), "from 0 to 1"),
        (lambda g, ok: g.play([te.Move(g.view(0, 0).hand[0]), None]), "Game 1: Expected a move"),
        (lambda g, ok: g.observe(2), "seats must be"),
        (lambda g, ok: g.view(2, 0), "from 0 to 1"),
        (lambda g, ok: g.deal(), "middle of a deal"),
        (lambda g, ok: g.deal_batch(), "awaits no batch"),
        (lambda g, ok: g.reset(seed=3, decks=[te.PACK, te.PACK[1:]]), "all 52"),
        (lambda g, ok: g.reset(seed=[1]), "one seed for each"),
        (lambda g, ok: te.Games(TABLIC, 10**9), "from 1 to 1,048,576"),
    ],
)
def test_a_bad_call_changes_nothing(call, message):
    games = te.Games(TABLIC, 2, seed=0)
    before = pickle.dumps(games)
    with pytest.raises(te.TablanetteError, match=message):
        call(games, games.observe()[1][0].argmax())
    assert pickle.dumps(games) == before


@pytest.mark.parametrize("game", ["tablic", "xeri", "scopone"])
def test_the_sparse_observation_is_the_dense_ones_legal_rows(game):
    games = te.Games(te.Rules.preset(game), 20, seed=0)
    for _ in range(25):
        games.step(games.observe()[1].cumsum(axis=1).argmax(axis=1))
    dense, masks = games.observe(lookahead=True, history=True)
    sparse = games.observe_sparse(lookahead=True, history=True)
    owners, actions = masks.nonzero()
    assert np.array_equal(np.diff(sparse.starts), masks.sum(axis=1))
    assert np.array_equal(sparse.actions, actions)
    assert np.array_equal(sparse.previews, dense.pop("previews")[masks])
    rows = np.hstack([sparse.lookahead, sparse.position[owners]])
    assert np.array_equal(rows, dense.pop("lookahead")[masks])
    assert np.array_equal(sparse.history, dense.pop("history"))
    assert np.array_equal(sparse.inputs, np.hstack(list(dense.values())))
