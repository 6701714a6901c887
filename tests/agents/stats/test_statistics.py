"""The arena's statistics, checked by simulation on real margins whose true mean is known."""

import numpy as np
import pytest
from playing import t_interval

from agents.stats.intervals import (
    difference_interval,
    mean_interval,
    ratio_interval,
    student_interval,
)
from agents.stats.ratings import find_cycles, fit_ratings
from agents.stats.sequential import SequentialTest
from tablanette_env.game.descriptions import describe


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_a_skewed_sample_widens_students_interval():
    """Four ones in 100: the mean's squared skewness is 0.92 ** 2 / 3.84."""
    values = np.repeat([1.0, 0.0], [4, 96])
    half = (t_interval(values)[1] - 0.04) * (1 + 3 * 0.92**2 / 3.84)
    assert mean_interval(values) == pytest.approx((0.04 - half, 0.04 + half))
    assert mean_interval(np.arange(9)) == pytest.approx(t_interval(np.arange(9)))


@pytest.mark.parametrize("values", [[], [1], [1, 2, 3], [0] * 100, [5, -3] + [2] * 100])
def test_values_that_are_nearly_all_equal_have_no_interval(values):
    values = np.array(values, float)
    counts = 1 + np.arange(len(values)) % 7
    assert mean_interval(values) is None
    assert ratio_interval(values * counts, counts) is None


def test_equal_seeds_have_no_interval():
    assert student_interval(np.full(3, 0.1)) is None
    assert difference_interval(np.full(3, 0.1), np.full(3, 2.0)) is None


def test_only_the_anchors_rating_has_no_width():
    """Entrants 0 and 1 never differ."""
    over_third = np.random.default_rng(0).normal(size=50)
    margins = {(0, 1): np.zeros(50), (0, 2): over_third, (1, 2): over_third}
    anchor, twin, third = (interval for _, interval in fit_ratings(3, margins, anchor=0))
    assert (anchor, twin) == ((0, 0), None)
    assert third == pytest.approx(t_interval(-over_third), abs=0.03)


def test_ratings_are_the_least_squares_fit():
    margins = {(0, 1): np.full(5, 1.0), (1, 2): np.full(5, 1.0), (0, 2): np.full(5, 5.0)}
    assert [r for r, _ in fit_ratings(3, margins, anchor=2)] == pytest.approx([4, 2, 0])
    assert [r for r, _ in fit_ratings(3, margins, anchor=None)] == pytest.approx([2, 0, -2])
    assert fit_ratings(4, margins, anchor=3)[3] is None
    assert fit_ratings(2, {}, anchor=0) == [None, None]


def test_cycles():
    assert find_cycles(4, {(1, 0), (0, 2), (2, 1), (3, 0), (3, 1)}) == [(0, 2, 1)]
    assert find_cycles(3, {(0, 1), (1, 2), (0, 2)}) == []
