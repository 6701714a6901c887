import numpy as np
import pytest

from agents.stats.intervals import mean_interval
from agents.stats.nash import max_entropy_nash, nash_averages

# Three that beat each other in turn, and one that all of them beat
CYCLE = np.array([[0, 1, -2, 1], [-1, 0, 3, 2], [2, -3, 0, 1], [-1, -2, -1, 0]], float)


def random_game(seed, size):
    values = np.random.default_rng(seed).normal(size=(size, size))
    return values - values.T


def values_of(payoffs):
    """(weights, averages)"""
    pairs = zip(*np.triu_indices(len(payoffs), 1), strict=True)
    found = nash_averages(len(payoffs), {pair: np.array([payoffs[pair]]) for pair in pairs})
    return np.array([(each.weight, each.average) for each in found]).T


def with_a_copy(payoffs, number):
    rows = [*range(len(payoffs)), number]
    return payoffs[rows][:, rows]


def test_a_worked_example():
    weights, averages = values_of(CYCLE)
    assert weights == pytest.approx([3 / 6, 2 / 6, 1 / 6, 0])
    assert averages == pytest.approx([0, 0, 0, -8 / 6])
    assert max_entropy_nash(np.zeros((4, 4))) == pytest.approx([0.25] * 4)


@pytest.mark.parametrize(
    "payoffs", [CYCLE, with_a_copy(CYCLE, 1), random_game(0, 6), random_game(1, 9)]
)
def test_it_agrees_with_openspiel(payoffs):
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python.algorithms.nash_averaging import nash_averaging

    mix, over_it = nash_averaging(pyspiel.create_matrix_game(payoffs, -payoffs))
    weights, averages = values_of(payoffs)
    assert np.count_nonzero(weights) >= 3
    assert weights == pytest.approx(np.ravel(mix), abs=1e-3)
    assert averages == pytest.approx(np.ravel(over_it), abs=1e-3)


@pytest.mark.parametrize("payoffs", [CYCLE, random_game(2, 7)])
def test_a_copy_of_an_entrant_shares_its_weight_and_changes_no_average(payoffs):
    weights, averages = values_of(payoffs)
    for number in range(len(payoffs)):
        shared = np.append(weights, weights[number])
        shared[[number, -1]] /= 2
        expected = [shared, np.append(averages, averages[number])]
        assert np.allclose(values_of(with_a_copy(payoffs, number)), expected, atol=1e-6)


def test_with_three_players_both_directions_count():
    margins = {(0, 1): np.array([3.0]), (1, 0): np.array([1.0])}
    assert [(each.weight, each.average) for each in nash_averages(2, margins)] == [(1, 0), (0, -1)]


def test_the_interval_of_a_clear_loser_is_that_of_its_margin():
    margins = np.random.default_rng(0).normal(3, 5, 2500)
    winner, loser = nash_averages(2, {(0, 1): margins})
    assert (winner.weight_ci, winner.average_ci) == ((1, 1), (0, 0))
    assert loser.average_ci == pytest.approx(mean_interval(-margins))


def test_entrants_that_never_differed_have_no_intervals_and_one_that_both_beat_has():
    over_third = np.random.default_rng(0).normal(3, 5, 100)
    found = nash_averages(3, {(0, 1): np.zeros(100), (0, 2): over_third, (1, 2): over_third})
    assert [(each.weight_ci, each.average_ci) for each in found[:2]] == [(None, None)] * 2
    assert found[2].average_ci == pytest.approx(mean_interval(-over_third), abs=0.2)
