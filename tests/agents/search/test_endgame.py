import math
import random

import pytest
import referee
from playing import ALL_RULES, TABLIC, eager_move, shuffled, trailed

import agents
import tablanette_env as te

TWO_PLAYER_RULES = [rules for rules in ALL_RULES if rules.players == 2]


def minimax(plain, alpha=-math.inf, beta=math.inf):
    """The final margin of the seat to move, by the referee's rules alone, with alpha-beta cuts."""
    if plain.is_over:
        return plain.final_scores()[0] - plain.final_scores()[1]
    for move in {referee.effect(*move): move for move in plain.legal_moves()}.values():
        alpha = max(alpha, -minimax(plain.after(*move), -beta, -alpha))
        if alpha >= beta:
            break
    return alpha


def ending(rules, seed, cards_left):
    rng, bot = random.Random(seed), agents.load("counter", seed=seed)
    deck = shuffled(rng, jacks_first=rng.choice([0, 0, 2]))
    deal, plain = te.Deal(rules, deck=deck), referee.Deal(rules, deck)
    for _ in range(48 - cards_left):
        move = bot.choose(deal.view(deal.to_move))
        if rng.random() < 0.1:
            move = te.Move(*eager_move(rng, plain.legal_moves(), plain.table))
        deal.play(move)
        plain.play(move.card, move.captured)
    return deal, plain


@pytest.mark.parametrize("game", ["tablic", "tablanette"])
@pytest.mark.parametrize("part", range(4))
@pytest.mark.slow
def test_the_solver_equals_plain_minimax_on_1000_endings(game, part):
    rule_sets = [rules for rules in TWO_PLAYER_RULES if rules.game == game]
    for seed in range(250 * part, 250 * part + 250):
        cards_left = 8 if seed % 250 == 0 else 7 if seed % 25 == 0 else 1 + seed % 6
        deal, plain = ending(rule_sets[seed % len(rule_sets)], seed, cards_left)
        move, margin = agents.solve(deal.view(deal.to_move))
        assert margin == minimax(plain) == -minimax(plain.after(move.card, move.captured))


@pytest.mark.parametrize("rules", TWO_PLAYER_RULES[::5], ids=str)
def test_a_whole_batchs_value_is_that_of_its_best_move(rules):
    """Each value is checked one move deep, along a line that ends where minimax has checked."""
    for seed in range(4):
        deal, _ = ending(rules, seed, 12)
        for _ in range(5):
            values = {}
            for move in deal.legal_moves():
                after = deal.copy()
                after.play(move)
                values[move] = -agents.solve(after.view(after.to_move)).margin
            move, margin = agents.solve(deal.view(deal.to_move))
            assert margin == values[move] == max(values.values())
            deal.play(move)


def test_any_agent_can_be_given_it_and_keeps_its_earlier_play():
    exact, plain = agents.load("counter,endgame=true", seed=0), agents.load("counter", seed=0)
    deal = te.Deal(TABLIC, seed=0)
    while not deal.is_over:
        view = deal.view(deal.to_move)
        move = exact.choose(view)
        assert move == (plain.choose(view) if deal.stock_size else agents.solve(view).move)
        deal.play(move)
    assert agents.evaluate(exact, plain, deals=100).results[0].margin_ci[0] > 2


def test_it_declines_what_it_cannot_solve():
    assert agents.solve(trailed(TABLIC, 36).view(0)) is None
    for deal in (te.Deal(TABLIC, seed=0), trailed(te.Rules.preset("tablic", 4), 44)):
        with pytest.raises(te.TablanetteError, match="last batch of a two-player deal"):
            agents.solve(deal.view(0))
