import copy
import pickle

import numpy as np
import pytest
import referee
from playing import TABLES, TABLIC, label

import agents
import tablanette_env as te


def play_out(match):
    bot = agents.load("greedy", seed=0)
    while not match.is_over:
        match.play(bot.choose(match.deal.view(match.deal.to_move)))
    return match


def deck_of(deal):
    """A deck that deals what this finished deal was dealt."""
    players, cards = deal.rules.players, [move.card for move in deal.moves]
    batch = players * (4 if (deal.rules.game, players) == ("tablanette", 3) else 6)
    batches = [cards[first : first + batch] for first in range(0, 48, batch)]
    dealt = [card for cards in batches for turn in range(players) for card in cards[turn::players]]
    return [*deal.opening_table, *dealt]


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_a_match_rotates_and_adds_up_as_the_referee_does(rules):
    match = play_out(te.Match(rules, seed=3))
    totals = np.zeros(rules.sides, dtype=int)
    for number, deal in enumerate(match.deals):
        assert totals.max() < rules.target or (totals == totals.max()).sum() > 1
        plain = referee.Deal(rules, deck_of(deal), leader=number % rules.players)
        assert deal.dealer == plain.dealer
        for move in deal.moves:
            plain.play(move.card, move.captured)
        totals += plain.final_scores()
    assert match.totals == tuple(totals)
    assert match.winner == totals.argmax()
    assert totals.max() >= rules.target
    with pytest.raises(te.IllegalMoveError, match="the match is over"):
        match.play(te.Move("AS"))


def test_a_tie_for_the_highest_means_another_deal():
    matches = [play_out(te.Match(te.Rules.preset(target=1), seed)) for seed in range(60)]
    tied = [match for match in matches if len(set(match.deals[0].scores)) == 1]
    assert tied
    assert all((len(match.deals) > 1) == (match in tied) for match in matches)


def test_a_match_that_nobody_wins_is_abandoned():
    match = te.Match(TABLIC, seed=0)
    while not match.is_over:
        match.play(te.Move(match.deal.hand(match.deal.to_move)[0]))
    assert (len(match.deals), match.winner, match.totals) == (1000, None, (0, 0))
    assert "abandoned" in repr(match)


def test_the_first_deal_is_the_seeds_deal_and_copies_are_independent():
    match = te.Match(TABLIC, seed=7)
    assert repr(match.deal) == repr(te.Deal(TABLIC, seed=7))
    twins = [copy.copy(match), copy.deepcopy(match), pickle.loads(pickle.dumps(match))]
    assert len({play_out(twin).totals for twin in twins}) == 1
    assert repr(match) == "<Match of Tablić, 2 players: totals (0, 0) of 101, in deal 0>"
