"""The arena's statistics, checked by simulation on real margins whose true mean is known."""

import numpy as np
import pytest
from playing import TABLANETTE, TABLIC

import agents
from agents.analysis.differences import paired
from agents.arena.mirror import play_mirrored
from agents.arena.outcomes import deck_margins
from agents.stats.intervals import mean_interval, ratio_interval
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


@pytest.mark.slow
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


def test_paired_intervals_cover_the_truth_in_1000_comparisons(population):
    """Counter and greedy, each against random."""
    rng, truth, hits = np.random.default_rng(0), np.mean(population[1] - population[2]), 0
    for _ in range(1000):
        sample = population[1:, rng.integers(10_000, size=100)]
        low, high = paired(("a", "c"), ("b", "c"), *sample).difference_ci
        hits += low <= truth <= high
    print(f"covered: paired differences {hits}")
    assert 930 <= hits <= 970


def test_intervals_of_a_ratio_cover_the_truth_in_1000_comparisons(population):
    """Each deck has 0 to 3 margins: those of its pairings that are above 0."""
    sums, counts = population.clip(0).sum(axis=0), (population > 0).sum(axis=0)
    rng, truth, hits = np.random.default_rng(0), sums.sum() / counts.sum(), 0
    for decks in rng.integers(10_000, size=(1000, 100)):
        low, high = ratio_interval(sums[decks], counts[decks])
        hits += low <= truth <= high
    print(f"covered: ratios {hits}")
    assert 930 <= hits <= 970
    assert ratio_interval(np.array([3, 0]), np.array([2, 0])) is None


def test_a_comparisons_interval_covers_the_truth_wherever_it_stops(population, rules):
    rng, noise = np.random.default_rng(0), population[0] - population[0].mean()
    least, hits, widths = noise.std() / 5, [], []
    for truth in (0, least / 2, 2 * least):
        hits.append(0)
        for _ in range(200):
            test = SequentialTest(least, 0.05, 0.05, describe(rules).highest_score, 2000)
            test.add(truth + rng.choice(noise, 2000))
            low, high = test.interval()
            hits[-1] += bool(low <= truth <= high)
            widths.append((high - low) / (noise.std() / test.decks**0.5))
            assert test.verdict != "better" or low >= 0
    print(f"covered, of 200 at the level of 90%: comparisons {hits}")
    assert min(hits) >= 180
    assert np.median(widths) < 10  # standard errors; a fixed number of decks would give 3.3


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
        describe(rules).highest_score,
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
