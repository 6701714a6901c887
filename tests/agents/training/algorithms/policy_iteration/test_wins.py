import numpy as np
import pytest
from running import ONE_UPDATE, outcome

import agents
import tablanette_env as te
from agents.training.algorithms.policy_iteration.wins import WinValues

SMALL = {
    "method": "policy_iteration",
    "network": {"width": 8, "action_width": 8},
    "policy_iteration": {"envs": 8, "batch_deals": 8, "critic_width": 8},
    "validation": {"deals": 2},
}


def finished_games(**rules):
    games = te.Games(te.Rules.preset("tablic", **rules), 200, seed=0)
    while not games.deal_over.all():
        running = np.flatnonzero(~games.deal_over)
        games.step(games.observe(where=running)[1].argmax(axis=1), running)
    return games


def net(values):
    return values[:, 0] - values[:, 1]


@pytest.mark.parametrize("whole_match", [False, True])
def test_an_ending_pays_its_winner_alike_whatever_the_margin(whole_match):
    games = finished_games(target=1)
    wins = WinValues(games, whole_match)
    paid = net(wins(games.scores, games.scores, 0 * games.scores, games.moves_made))
    assert paid == pytest.approx(paid.max() * np.sign(net(games.scores)), abs=1e-4)


def test_a_point_is_worth_most_in_a_close_match_near_its_end():
    wins = WinValues(finished_games(), whole_match=True)

    def worth(*totals):
        predicted = np.array([[0.0, 0], [1, 0]])
        return np.diff(net(wins(predicted, 0 * predicted, np.array(totals), np.zeros(2))))[0]

    assert worth(0, 0) == pytest.approx(1, abs=0.2)
    assert worth(95, 95) > 2 * worth(0, 0) > 20 * worth(95, 20)


@pytest.mark.parametrize("opponent", ["self", "greedy", "pool"])
def test_a_run_by_matches_plays_them_out_and_resumes_exactly(opponent, tmp_path, no_pictures):
    env = {"reward": "win", "episode": "match", "opponent": opponent}
    config = SMALL | {"env": env, "rules": {"target": 25}, "total_deals": 25}
    config |= {"pool": {"deals": 2, "every": 100}} if opponent == "pool" else {}
    agents.train(config, out=tmp_path / "whole", progress=False)
    paused = agents.train(config, out=tmp_path / "paused", minutes=ONE_UPDATE, progress=False)
    assert not paused.finished
    assert paused.steps > 1.5 * 8 * 24  # more than one deal for each game
    agents.train(resume=tmp_path / "paused", progress=False)
    assert outcome(tmp_path / "paused") == outcome(tmp_path / "whole")


@pytest.mark.slow
def test_training_to_win_beats_training_for_the_margin_at_winning(tmp_path, no_pictures):
    """Against `random` in a short game, where the two ask for different moves."""
    wins = {}
    for reward in "margin", "win":
        config = {
            "method": "policy_iteration",
            "game": "tablic-tiny",
            "total_steps": 60_000,
            "env": {"reward": reward, "opponent": "random"},
            "policy_iteration": {"batch_deals": 64, "td_lambda": 1},
            "validation": {"deals": 2},
        }
        run = agents.train(config, out=tmp_path / reward, progress=False)
        wins[reward] = agents.evaluate(run, "random", deals=20_000).results[0]
    assert wins["win"].deal_wins > wins["margin"].deal_wins
    assert wins["win"].margin < wins["margin"].margin
