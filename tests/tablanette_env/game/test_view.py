import pickle
import random
from collections import Counter

import numpy as np
import pytest
from marks import partly_slow
from playing import TABLES, TABLIC, assert_same, label, side_by_side

import agents
import tablanette_env as te


def replayed_with_other_hidden_cards(deal, plain, seat, rng):
    """The same history from another deck. It uses none of the engine's own reshuffling."""
    rules, moves = deal.rules, deal.moves
    hidden = [c for s, hand in enumerate(plain.hands) if s != seat for c in hand] + plain.stock
    hidden = [card for card in hidden if card not in plain.buried]
    swap = dict(zip(hidden, rng.sample(hidden, len(hidden)), strict=True))
    other = te.Deal(rules, deck=[swap.get(card, card) for card in plain.deck])
    for move in moves:
        other.play(move)
    return other


@pytest.mark.parametrize("rules", partly_slow(TABLES, quick=[0, 4]), ids=label)
def test_hidden_cards_change_nothing_that_a_seat_sees_or_a_bot_does(rules):
    rng, changed = random.Random(0), 0
    for seed in range(3):
        for deal, plain in side_by_side(rules, seed):
            for seat in range(rules.players):
                other = replayed_with_other_hidden_cards(deal, plain, seat, rng)
                changed += repr(other) != repr(deal)
                assert other.view(seat) == deal.view(seat)
                assert pickle.dumps(other.view(seat)) == pickle.dumps(deal.view(seat))
                # The batched core holds the true cards, so this checks the kernels themselves.
                both = te.Games.from_deals([deal, other])
                observations, masks = both.observe(seat)
                for values in (*observations.values(), masks):
                    assert_same(values[0], values[1])
            if not deal.is_over:
                other = replayed_with_other_hidden_cards(deal, plain, deal.to_move, rng)
                views = deal.view(deal.to_move), other.view(deal.to_move)
                for name in ("random", "greedy", "counter"):
                    assert len({agents.load(name, seed=1).choose(view) for view in views}) == 1
    assert changed > 100


def test_a_view_does_not_hold_the_seed():
    deal = te.Deal(TABLIC, seed=5)
    deck = [*deal.table, *deal.hand(0), *deal.view(0).unseen]
    assert pickle.dumps(te.Deal(TABLIC, deck=deck).view(0)) == pickle.dumps(deal.view(0))


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_a_sampled_deal_gives_the_same_view_and_plays_to_its_end(rules):
    rng, bot = np.random.default_rng(0), agents.load("greedy", seed=0)
    for seed in range(4):
        for number, (deal, _) in enumerate(side_by_side(rules, seed)):
            view = deal.view((number + seed) % rules.players)
            sample = view.sample_deal(rng)
            assert sample.view(view.seat) == view
            while number % 6 == 0 and not sample.is_over:
                sample.play(bot.choose(sample.view(sample.to_move)))
            if sample.is_over:
                cards = [move.card for move in sample.moves]
                assert sorted([*cards, *sample.opening_table]) == sorted(te.PACK)
                by_dealer = cards[rules.players - 1 :: rules.players]
                assert set(view.buried_jacks) <= set(by_dealer[-4 if rules.players == 3 else -6 :])


def test_sampling_is_uniform_and_seeded():
    view = te.Deal(TABLIC, seed=0).view(0)
    rng = random.Random(0)
    counts = Counter(card for _ in range(2100) for card in view.sample_deal(rng).hand(1))
    assert set(counts) == set(view.unseen)
    assert 230 < min(counts.values()) <= max(counts.values()) < 370  # 300 ± 16
    assert view.sample_deal(3).hand(1) == view.sample_deal(np.random.default_rng(3)).hand(1)


def test_a_guess_fills_the_other_hands_first():
    view = te.Deal(TABLIC, seed=0).view(0)
    assert view.guess_deal(view.unseen).hand(1) == view.unseen[:6]
    with pytest.raises(te.CardError, match=f"differ in .{view.unseen[0]}"):
        view.guess_deal(view.unseen[1:])


def test_a_view_is_a_snapshot():
    deal = te.Deal(TABLIC, seed=7)
    view, moves = deal.view(0), deal.legal_moves()
    assert deal.view(1).legal_moves() == []
    deal.play(moves[0])
    assert (view.moves, view.legal_moves(), len(view.hand)) == ((), moves, 6)
    assert view != deal.view(0)
    assert pickle.loads(pickle.dumps(view)) == view
    assert repr(view).startswith("<View of seat 0 in Tablić, 2 players: hand ")
    with pytest.raises(te.TablanetteError, match="seat must be"):
        deal.view(2)
