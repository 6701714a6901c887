"""The arena's statistics, checked by simulation on real margins whose true mean is known."""

import numpy as np
import pytest
from playing import TABLANETTE, TABLIC

import agents
from agents.arena.mirror import play_mirrored
from agents.arena.outcomes import deck_margins
from agents.stats.intervals import mean_interval
from agents.stats.ratings import find_cycles, fit_ratings
from agents.stats.sequential import SequentialTest
from tablanette_env.descriptions import describe

PAIRS = [(0, 1), (0, 2), (1, 2)]


@pytest.fixture(scope="module", params=[TABLIC, TABLANETTE], ids=["tablic", "tablanette"])
def rules(request):
    return request.param


@pytest.fixture(scope="module")
def population(rules):
    """(pairings, decks) margins on shared decks. Simulations draw decks from these."""
    bots = [agents.load(name) for name in ("counter", "greedy", "random")]
    played = [play_mirrored(rules, bots[a], bots[b], 10_000, seed=0) for a, b in PAIRS]
    return np.array([deck_margins(p.tallies) for p in played])


def test_intervals_cover_the_truth_in_1000_comparisons(population):
    rng = np.random.default_rng(0)
    true_margin = population[0].mean()
    true_rating = fit_ratings(3, dict(zip(PAIRS, population, strict=True)), anchor=0)[1][0]
    margin_hits = rating_hits = 0
    for _ in range(1000):
        sample = population[:, rng.integers(10_000, size=100)]
        low, high = mean_interval(sample[0])
        margin_hits += low <= true_margin <= high
        low, high = fit_ratings(3, dict(zip(PAIRS, sample, strict=True)), anchor=0)[1][1]
        rating_hits += low <= true_rating <= high
    print(f"covered: margins {margin_hits}, ratings {rating_hits}")
    assert 930 <= margin_hits <= 970
    assert 930 <= rating_hits <= 970


def error_rates(draw_noise, bound, min_margin, alpha, beta):
    """The shares of wrong verdicts in 1,000 runs, at true margins of 0 and of `min_margin`."""
    rates = []
    for margin, wrong in ((0, "better"), (min_margin, "not better")):
        verdicts = []
        for _ in range(1000):
            test = SequentialTest(min_margin, alpha, beta, bound, cap=20_000)
            while test.verdict == "undecided" and test.decks < 20_000:
                test.add(margin + draw_noise(500))
            verdicts.append(test.verdict)
        assert verdicts.count("undecided") < 20
        rates.append(verdicts.count(wrong) / 1000)
    print(f"errors: {rates}")
    return rates


@pytest.mark.parametrize(("alpha", "beta"), [(0.05, 0.05), (0.01, 0.2)])
def test_the_sequential_test_keeps_its_error_rates(population, rules, alpha, beta):
    rng, noise = np.random.default_rng(0), population[0] - population[0].mean()
    rates = error_rates(
        lambda n: rng.choice(noise, n),
        describe(rules.game).highest_score,
        noise.std() / 10,
        alpha,
        beta,
    )
    assert rates[0] <= alpha
    assert rates[1] <= beta


@pytest.mark.parametrize("rare", [-25, 25])
def test_it_keeps_them_for_agents_that_differ_seldom_but_by_much(rare):
    rng = np.random.default_rng(0)

    def noise(size):
        return rare * ((rng.random(size) < 0.02) - 0.02)

    assert max(error_rates(noise, 52, 0.5, 0.05, 0.05)) <= 0.05


def test_the_verdict_does_not_depend_on_how_margins_arrive():
    margins = np.random.default_rng(0).integers(-8, 10, 3000) / 2
    whole, pieces = (SequentialTest(0.3, 0.05, 0.05, 52, 3000) for _ in range(2))
    whole.add(margins)
    for piece in np.array_split(margins, 211):
        pieces.add(piece)
    assert (whole.verdict, whole.decks) == (pieces.verdict, pieces.decks)
    assert 100 < whole.decks < 3000


def test_ratings_are_the_least_squares_fit():
    margins = {(0, 1): np.full(5, 1.0), (1, 2): np.full(5, 1.0), (0, 2): np.full(5, 5.0)}
    assert [r for r, _ in fit_ratings(3, margins, anchor=2)] == pytest.approx([4, 2, 0])
    assert [r for r, _ in fit_ratings(3, margins, anchor=None)] == pytest.approx([2, 0, -2])
    assert fit_ratings(4, margins, anchor=3)[3] is None
    assert fit_ratings(2, {}, anchor=0) == [None, None]


def test_cycles():
    assert find_cycles(4, {(1, 0), (0, 2), (2, 1), (3, 0), (3, 1)}) == [(0, 2, 1)]
    assert find_cycles(3, {(0, 1), (1, 2), (0, 2)}) == []
