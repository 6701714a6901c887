import itertools
import os
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from playing import ALL_RULES, TABLANETTE, TABLES, TABLIC, deck_with, label, side_by_side, trailed

import agents
import tablanette_env as te
from agents.players.built_in import BUILT_IN
from agents.search import budgets, players
from agents.search.rollouts import EvidenceSampler

SMALL = ["search,worlds=4", "search,ms=0.1", "ismcts,iterations=40", "ismcts,ms=0.1"]
HEURISTIC_BOTS = ["most-cards", "no-sweep", "builder"]


@pytest.mark.parametrize("spec", SMALL + HEURISTIC_BOTS)
def test_it_plays_legally_under_every_kind_of_rules(spec):
    for rules in ALL_RULES[::7]:
        assert agents.evaluate(spec, "random", rules=rules, deals=1).results[0].deals == 1


@pytest.mark.parametrize("name", [*BUILT_IN, "counter,endgame=true"])
@pytest.mark.parametrize("rules", [TABLIC, TABLES[2], TABLES[4]], ids=label)
def test_it_moves_on_a_huge_table(name, rules):
    options = {"simulations": 5} if name == "openspiel-ismcts" else {}
    for moves in (26, 38, 47):
        deal = trailed(rules, moves)
        deal.play(agents.load(name, seed=0, **options).choose(deal.view(deal.to_move)))
        assert len(deal.moves) == moves + 1


@pytest.mark.parametrize("spec", ["search,worlds=4", "ismcts,iterations=40"])
@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_a_work_budget_depends_on_the_view_and_the_seed_alone(spec, rules):
    first, second = agents.load(spec, seed=1), pickle.loads(pickle.dumps(agents.load(spec, seed=1)))
    for deal, _ in itertools.islice(side_by_side(rules, 0), 48):
        view = deal.view(deal.to_move)
        assert first.choose(view) == second.choose(view.sample_deal(0).view(view.seat))


def test_a_time_budget_stops_at_the_first_look_past_its_deadline(monkeypatch):
    for spec in ("search,ms=5", "ismcts,ms=5"):
        ticks = itertools.count()
        monkeypatch.setattr(players, "ROUND", 1)
        monkeypatch.setattr("agents.search.players._STANDARD_ERRORS", 1e9)
        for module in (players, budgets):
            monkeypatch.setattr(module, "perf_counter", lambda ticks=ticks: next(ticks) * 0.0011)
        agents.load(spec, seed=0).choose(te.Deal(TABLIC, seed=3).view(0))
        assert next(ticks) == 6


def draw(view, number, inference=True):
    samples = EvidenceSampler(view, lambda _: 0, inference)(number)
    return [te.Deal.from_state(view.rules, samples[n : n + 1]) for n in range(number)]


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_determinizations_agree_with_all_that_is_public(rules):
    for seed in range(4):
        for deal, _ in itertools.islice(side_by_side(rules, seed), 0, 48, 3):
            view = deal.view(deal.to_move)
            for sample in draw(view, 2):
                assert sample.view(view.seat) == view
                held = set(deal.hand(deal.dealer)) & set(view.buried_jacks)
                assert held <= set(sample.hand(deal.dealer))


def test_a_card_that_would_have_swept_is_thought_absent():
    deal = te.Deal(
        TABLANETTE, deck=deck_with("KC KD 6H 8H", "5C 5D 3C 3D 9C 9D", "2D 2H 4C 4D 7C 7D")
    )
    deal.play(te.Move("5C"))

    def kings(inference):
        hands = [sample.hand(0) for sample in draw(deal.view(1), 2000, inference)]
        return np.mean([any(card.rank == "K" for card in hand) for hand in hands])

    assert kings(inference=False) == pytest.approx(1 - 36 * 35 / (41 * 40), abs=0.03)
    assert 0 < kings(inference=True) < kings(inference=False) / 3


def test_without_evidence_determinizations_are_uniform():
    view = te.Deal(TABLIC, seed=0).view(0)
    counts = Counter(card for sample in draw(view, 2100) for card in sample.hand(1))
    assert set(counts) == set(view.unseen)
    assert 230 < min(counts.values()) <= max(counts.values()) < 370  # 300 ± 16


@pytest.mark.parametrize("spec", ["search,worlds=16,endgame=false", "ismcts,iterations=200"])
def test_looking_ahead_beats_counter(spec):
    assert agents.evaluate(spec, "counter", deals=60).results[0].margin_ci[0] > 0


def test_each_heuristic_bot_is_what_its_name_says():
    def choice(name, hand, table):
        others = [card for card in te.PACK if card not in f"{hand} {table}".split()]
        size = len(hand.split())
        deal = te.Deal.from_position(TABLIC, [hand, others[:size]], table, stock=others[-36:])
        return str(agents.load(name).choose(deal.view(0)))

    assert choice("most-cards", "KS 9S", "KH 2H 3H 4H") == "9S takes 2H 3H 4H"
    assert choice("greedy", "KS 9S", "KH 8H") == "KS takes KH"
    assert choice("no-sweep", "KS 9S", "KH 8H").endswith("trails")
    assert choice("builder", "3S 4S QS", "10D") == "3S trails"


@pytest.mark.slow
def test_kernels_stay_within_their_arrays():
    code = """
import agents, tablanette_env as te
for game, players in (("tablic", 2), ("tablanette", 2), ("tablic", 3), ("tablanette", 4)):
    for spec in ("search,worlds=8", "ismcts,iterations=3000"):
        agent, deal = agents.load(spec, seed=0), te.Deal(te.Rules.preset(game, players), seed=0)
        while not deal.is_over:
            view = deal.view(deal.to_move)
            move = agent.choose(view)
            deal.play(te.Move(view.hand[0]) if 6 < len(view.moves) < 38 else move)
"""
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, check=True
    )
