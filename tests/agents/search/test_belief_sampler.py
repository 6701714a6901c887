import math
import random

import numpy as np
import pytest
import referee
from playing import TABLANETTE, TABLES, TABLIC, deck_with, effect, label, shuffled, trailed

import agents
import tablanette_env as te
from agents.io.tensor_file import under_prefix
from agents.nn.model import Model
from agents.players.shipped import CHAMPIONS, NEWEST, shipped_model
from agents.search.compiled.belief_sampler import BELIEF_EXPONENT
from agents.search.compiled.history import LIKELIHOOD_EXPONENT
from agents.search.endgame import move_of
from agents.search.opponent_types import OPPONENT_TYPES, type_table
from agents.search.search_root import SearchRoot
from tablanette_env.engine.matches import CARDS
from tablanette_env.game.cards import from_set, to_set

READ_BY_THE_POLICY = (
    *("table", "seen", "stock_size", "to_move", "moves_made"),
    *("last_capturer", "last_sweep", "jacks_due"),
)


TYPES = {name: type_table(shipped_model("tablic", 2, name).header) for name in CHAMPIONS}
NAMES, PRIOR = list(OPPONENT_TYPES), TYPES[NEWEST][:, 0]


def root_of(view, believes=True, champion=NEWEST):
    model = shipped_model(view.rules.game, view.rules.players, champion)
    return SearchRoot(model, view, believes)


def play(deal, name, moves):
    """Returns the views of the seat to move, before each move and after the last."""
    agent, views = agents.load(name, seed=0), [deal.view(deal.to_move)]
    for _ in range(moves):
        deal.play(agent.choose(views[-1]))
        views.append(deal.view(deal.to_move))
    return views


def check_replay(views):
    for now in views[-1], views[len(views) // 2]:
        history = root_of(now).sampler._history
        for past, view in zip(history, views[: len(now.moves) + 1], strict=False):
            true, seat = view._games[0], view.seat
            assert [past["game"][name] for name in READ_BY_THE_POLICY] == [
                true[name] for name in READ_BY_THE_POLICY
            ]
            assert past["game"]["tally"][CARDS].tolist() == true["tally"][CARDS].tolist()
            assert past["beliefs"].tolist() == root_of(view).beliefs.tolist()
            hand = past["game"]["hands"][seat]
            if view.stock_size > now.stock_size or seat == now.seat:
                assert hand == to_set(view.hand)
            assert hand.bit_count() == len(view.hand)


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_the_replay_finds_each_earlier_position_as_it_was(rules):
    check_replay(play(te.Deal(rules, deck=deck_with("JS JH")), "greedy", 47))
    check_replay(play(te.Deal(rules, seed=1), "random", 25))


def test_a_position_with_no_history_is_replayed_from_where_it_began():
    deal = te.Deal(TABLIC, seed=2)
    play(deal, "greedy", 19)
    hands = [deal.hand(0), deal.hand(1)]
    stock = [card for card in deal.view(0).unseen if card not in hands[1]]
    position = te.Deal.from_position(TABLIC, hands, deal.table, stock=stock)
    check_replay(play(position, "greedy", 9))


@pytest.mark.parametrize(
    ("name", "opponent_type"),
    [
        ("counter", "only counting"),
        ("greedy", "greedy"),
        ("random", "random"),
        ("champion-net", "the network itself"),
    ],
)
@pytest.mark.parametrize("rules", [TABLIC, TABLANETTE], ids=label)
def test_it_recognises_how_the_other_seat_plays(rules, name, opponent_type):
    views = [play(te.Deal(rules, seed=seed), name, 36)[-1] for seed in range(12)]
    chances = np.mean([root_of(view).sampler.type_probs[1] for view in views], axis=0)
    prior = np.array([row[0] for row in OPPONENT_TYPES.values()])
    assert NAMES[(chances / prior).argmax()] == opponent_type
    assert (chances / prior).max() > 2


def reply_gain(view, table):
    """The mean of the best gain, over every hand that the other seat could have."""
    gains = [float(referee.best_gain(TABLIC, card, tuple(table))) for card in view.unseen]
    held = view.hand_sizes[1 - view.seat]
    as_best = [math.comb(worse, held - 1) for worse in range(len(gains))]
    return np.average(sorted(gains), weights=as_best)


def chances_of(made, view, champion):
    """By each opponent type, from the view of the seat that made the move."""
    terms = {}
    model = shipped_model("tablic", 2, champion)
    opponent_model = Model("", model.header, model.weights | under_prefix("mimic", model.weights))
    others = SearchRoot(opponent_model, view, True).moves["value"]
    moves = root_of(view, champion=champion).moves.tolist()
    for (kind, taken, q_value), other in zip(moves, others, strict=True):
        move = move_of(view, kind, taken)
        left = set(view.table) - set(move.captured) if taken else {*view.table, move.card}
        own = float(referee.gain(TABLIC, move.card, move.captured, view.table))
        terms[effect(move)] = np.exp(
            TYPES[champion][:, 1:] @ (q_value, other, own, reply_gain(view, left))
        )
    return 0.98 * terms[effect(made)] / sum(terms.values()) + 0.02 / len(terms)


@pytest.mark.parametrize("champion", ["champion-1", NEWEST])
def test_samples_follow_bayes_rule_over_hands_and_types(champion):
    """Seat 0 has one card left. Each card that it could be is dealt, and the batch played again."""
    deck = shuffled(random.Random(3))
    deal = te.Deal(TABLIC, deck=deck)
    view, last = play(deal, "ismcts", 9)[-1], deck.index(deal.hand(0)[0])
    root, expected = root_of(view, champion=champion), np.zeros((15, len(NAMES)))
    for card in view.unseen:
        swapped, other = list(deck), deck.index(card)
        swapped[last], swapped[other] = swapped[other], swapped[last]
        again, chances = te.Deal(TABLIC, deck=swapped), np.ones(len(NAMES))
        for move in view.moves:
            chances *= chances_of(move, again.view(0), champion) if again.to_move == 0 else 1
            again.play(move)
        belief = math.exp(BELIEF_EXPONENT * root.beliefs[0, card.kind])
        expected[card.kind] += (
            TYPES[champion][:, 0]
            * chances**LIKELIHOOD_EXPONENT
            * belief ** (1 - LIKELIHOOD_EXPONENT)
        )

    samples, drawn = root.sampler.draw(20_000, 0), np.zeros_like(expected)
    kinds = [from_set(hand)[0].kind for hand in samples["hands"][:, 0].tolist()]
    np.add.at(drawn, (kinds, samples["types"][:, 0]), 1 / len(samples))
    assert abs(drawn - expected / expected.sum()).sum() < 0.06


def test_a_seat_with_no_cards_left_keeps_its_type_for_the_next_batch():
    sampler = root_of(play(te.Deal(TABLIC, seed=0), "counter", 35)[-1]).sampler
    drawn = np.bincount(sampler.draw(200, 0)["types"][:, 0])
    assert NAMES[drawn.argmax()] == "only counting"


def test_with_no_belief_it_reads_nothing():
    sampler = root_of(play(te.Deal(TABLIC, seed=0), "counter", 31)[-1], believes=False).sampler
    samples = sampler.draw(3000, 0)
    assert sampler.moves_evaluated == 0
    assert np.bincount(samples["types"][:, 0]) / 3000 == pytest.approx(PRIOR, abs=0.03)


def test_moves_made_on_a_huge_table_are_not_read():
    early, late = (root_of(trailed(TABLIC, moves).view(0)).sampler for moves in (12, 36))
    unread = 0.97**2 * early.type_probs[1] + (1 - 0.97**2) * PRIOR
    assert late.type_probs[1] == pytest.approx(unread)
    assert early.type_probs[1] != pytest.approx(PRIOR, abs=0.1)


def test_a_rollout_goes_on_into_the_next_batch_with_fresh_cards_in_each_sample():
    """The mover plays the batch's last card, so nothing else differs between samples."""
    root = root_of(play(te.Deal(TABLIC, seed=0), "counter", 35)[-1])
    points = root.evaluate_moves(root.sampler.draw(50, 0), root.moves[:1], 0)
    assert len(np.unique(points[:, 0, 0])) > 40
