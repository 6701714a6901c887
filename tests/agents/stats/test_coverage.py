"""Each kind of 95% interval covers the truth where it is shown, on decks drawn from real play."""

import itertools

import numpy as np
import pytest
from scipy import stats

import agents
from agents.analysis.differences import paired
from agents.arena.blocks import SOLVED_DECKS, ArenaConfig, Block, play_block
from agents.arena.checkpoints import find_forgetting
from agents.arena.pairings import Pairing
from agents.stats.intervals import (
    loss_interval,
    mean_interval,
    ratio_interval,
    share_interval,
    student_interval,
)
from agents.stats.nash import nash_averages
from agents.stats.ratings import fit_ratings

PAIRS = [(0, 1), (0, 2), (1, 2)]


def draws(decks, runs=1000):
    """(runs, decks) numbers of the population's decks"""
    return np.random.default_rng(0).integers(10_000, size=(runs, decks))


def assert_covers(truth, intervals, least_shown=0.99):
    """To within two standard errors of the simulation."""
    shown = [each for each in intervals if each is not None]
    covered = np.mean([low - 1e-9 <= truth <= high + 1e-9 for low, high in shown])
    print(f"\nshown {len(shown) / len(intervals):.1%}, of which cover {covered:.1%}", end=" ")
    assert len(shown) >= least_shown * len(intervals)
    assert covered >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / len(shown))


@pytest.mark.parametrize(("decks", "least_shown"), [(5, 0.8), (100, 1)])
def test_a_margin(population, decks, least_shown):
    intervals = list(map(mean_interval, population[0][draws(decks)]))
    assert_covers(population[0].mean(), intervals, least_shown)


def test_an_ordinary_margins_interval_is_within_2_percent_of_students(population):
    for margins in population:
        samples = margins[draws(200, runs=100)]
        ratios = [np.ptp(mean_interval(each)) / np.ptp(student_interval(each)) for each in samples]
        assert 1 <= np.mean(ratios) < 1.02


def test_a_paired_difference(population):
    """Counter and greedy, each against random."""
    found = [paired(("a", "c"), ("b", "c"), *population[1:, decks]) for decks in draws(100)]
    assert_covers(np.mean(population[1] - population[2]), [each.difference_ci for each in found])


@pytest.mark.parametrize(
    ("rate", "decks", "least_shown"), [(0.0016, 2000, 0.5), (0.01, 2000, 1), (0.05, 100, 0.7)]
)
def test_a_difference_on_few_decks(population, rate, decks, least_shown):
    """Against random, an agent plays some decks as counter does, and the rest as greedy."""
    gains = population[1] - population[2]
    differs = np.random.default_rng(1).random((1000, decks)) < rate
    intervals = list(map(mean_interval, gains[draws(decks)] * differs))
    assert_covers(rate * gains.mean(), intervals, least_shown)


def test_the_sweeps_that_counter_gives_away(tallies):
    sweeps = tallies[1][:, :, 1, -1].mean(axis=1)
    assert_covers(sweeps.mean(), list(map(mean_interval, sweeps[draws(30)])), 0.5)


@pytest.mark.parametrize(("decks", "least_shown"), [(10, 0.1), (100, 1)])
def test_a_ratio(tallies, decks, least_shown):
    """Counter's points a deal, over the deals in which it had a sweep."""
    own = tallies[0][:, :, 0]
    has_swept = own[..., -1] > 0
    sums = (own[..., :-1].sum(axis=2) * has_swept).sum(axis=1)
    counts = has_swept.sum(axis=1)
    intervals = [ratio_interval(sums[each], counts[each]) for each in draws(decks)]
    assert_covers(sums.sum() / counts.sum(), intervals, least_shown)


@pytest.mark.slow
def test_points_lost_in_the_last_batch(rules):
    """Counter's against greedy. In Tablanette, a few of its blunders cost dozens of points."""
    bots = agents.load("counter"), agents.load("greedy")
    configs = (ArenaConfig(rules, seed, "test", False, 10) for seed in range(10))
    blocks = [play_block(each, Block(0, 1, 0, SOLVED_DECKS), *bots)[0] for each in configs]
    lost = np.concatenate([block["lost"][:, 0] for block in blocks]).reshape(-1, 2)
    sums = lost.clip(0).sum(axis=1)
    counts = (lost >= 0).sum(axis=1)
    for decks in (10, 50):
        samples = draws(decks) % len(lost)
        intervals = [loss_interval(sums[each], counts[each]) for each in samples]
        assert_covers(sums.sum() / counts.sum(), intervals)


@pytest.mark.parametrize("units", [10, 100])
@pytest.mark.parametrize("sides", [1, 2])
def test_a_share_however_rare_the_wins(units, sides):
    """Exactly, for sides that always win together, and for two that win independently."""
    wins = np.arange(units * sides + 1)
    low, high = np.transpose([share_interval(won / wins[-1], units) for won in wins])
    truths = np.geomspace(1e-4, 0.5, 200)[:, None]
    chances = stats.binom.pmf(wins, wins[-1], truths)
    covered = (chances * ((low <= truths) & (truths <= high))).sum(axis=1)
    assert covered[truths[:, 0] * units < 1].min() > 0.94
    assert covered.min() > 0.91  # the coverage of a count rises and falls with the truth
    assert covered.mean() > 0.95


@pytest.mark.slow
@pytest.mark.parametrize(("decks", "least_shown"), [(5, 0.9), (100, 1)])
def test_a_rating(population, decks, least_shown):
    def rating(margins):
        return fit_ratings(3, dict(zip(PAIRS, margins, strict=True)), anchor=0)[1]

    intervals = [rating(population[:, each])[1] for each in draws(decks)]
    assert_covers(rating(population)[0], intervals, least_shown)


def assert_nash_covers(size, margins, decks, runs, least_shown):
    """Of the entrant with the highest weight, and the one with the highest average below 0."""
    truth = nash_averages(size, margins)
    samples = ({pair: m[each] for pair, m in margins.items()} for each in draws(decks, runs))
    found = [nash_averages(size, sample) for sample in samples]
    best = np.argmax([each.weight for each in truth])
    second = np.argmax([each.average or -np.inf for each in truth])
    assert_covers(truth[second].average, [each[second].average_ci for each in found], least_shown)
    assert_covers(truth[best].weight, [each[best].weight_ci for each in found], least_shown)


def test_nash_averaging_of_two_on_few_decks(population):
    assert_nash_covers(2, {(0, 1): population[1]}, decks=4, runs=300, least_shown=0.6)


@pytest.mark.slow
@pytest.mark.parametrize(("decks", "least_shown"), [(4, 0.5), (10, 0.99), (100, 1)])
def test_nash_averaging_of_the_bots(population, decks, least_shown):
    assert_nash_covers(3, dict(zip(PAIRS, population, strict=True)), decks, 400, least_shown)


def test_any_of_several_near_equals_may_be_the_whole_nash_mix(population):
    """Entrant 0 beats the others by a hair, and yet does so in few resamples."""
    rng = np.random.default_rng(3)
    noise = population[0] - population[0].mean()
    margins = {pair: 0.01 + rng.choice(noise, 100) for pair in itertools.combinations(range(6), 2)}
    assert nash_averages(6, margins)[0].weight_ci == (0, 1)


@pytest.mark.parametrize(("rate", "decks"), [(1, 10), (0.01, 500)])
def test_a_run_that_stands_still_seldom_seems_to_forget(population, rate, decks):
    """The later checkpoint is often a little worse, and seldom much better."""
    rng = np.random.default_rng(1)
    noise = np.abs(population[0]) - np.abs(population[0]).mean()
    findings = 0
    for margins in noise[draws(decks)] * (rng.random((1000, decks)) < rate):
        played = Pairing("b", "a", True, 0, 0, decks, margins.mean(), mean_interval(margins))
        findings += bool(find_forgetting([range(2)], {(1, 0): played}))
    print(f"\nfindings {findings / 1000:.1%}", end=" ")
    assert findings <= 50
