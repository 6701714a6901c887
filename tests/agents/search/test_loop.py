import numpy as np
import pytest

from agents.search.budgets import SampleBudget
from agents.search.loop import Candidates, Returns, search
from tablanette_env.engine.api import MOVE


def searched(means, budget, prior=None, prior_samples=0, per_point=1.0):
    """The move of kind k is worth `means[k]`, plus noise. Gives the best, and each round's work."""
    rng, rounds = np.random.default_rng(0), []
    moves = np.zeros(len(means), MOVE)
    moves["kind"] = range(len(means))
    moves["value"] = prior or 0

    def sample(number):
        return rng.normal(0, 0.1, (number, len(means))) + rng.normal(0, 50, (number, 1))

    def evaluate(samples, alive):
        rounds.append((len(samples), alive["kind"].tolist()))
        return Returns((samples + means)[:, alive["kind"]], per_point)

    return search(Candidates(moves, prior_samples), sample, evaluate, budget)["kind"], rounds


def test_shared_luck_cancels_and_the_search_ends_when_one_move_is_left():
    assert searched([0, 1, 0.5], SampleBudget(1000, 32, 3)) == (1, [(32, [0, 1, 2])] * 2)


def test_close_moves_get_the_whole_budget_and_no_more():
    rounds = searched([0, -1, 0], SampleBudget(70, 32, 5, min_samples=1))[1]
    assert rounds == [(32, [0, 1, 2]), (32, [0, 2]), (6, [0, 2])]


@pytest.mark.parametrize(("means", "samples"), [([0], 100), ([0, 1], 0)])
def test_with_one_move_or_no_budget_it_takes_the_first(means, samples):
    assert searched(means, SampleBudget(samples, 32, 3)) == (0, [])


@pytest.mark.parametrize(
    ("prior_samples", "per_point", "best"), [(40, 1, 0), (20, 1, 1), (20, 2, 0)]
)
def test_the_prior_counts_as_so_many_samples_in_the_evaluators_unit(prior_samples, per_point, best):
    assert searched([0, 1], SampleBudget(32, 32, 3), [0, -1], prior_samples, per_point)[0] == best
