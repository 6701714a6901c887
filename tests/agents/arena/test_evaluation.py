import json
import threading

import numpy as np
import pytest
from playing import TABLES, Spy, label
from running import contents, run

import agents
import tablanette_env as te
from agents.arena import mirror
from agents.cli.evaluate import main
from agents.stats.intervals import mean_interval, share_interval, student_interval
from tablanette_env.jit.seeds import derive_seed


class MostCards:
    """Is deterministic, so a test can replay its deals."""

    def __init__(self, order):
        self.order = order

    def choose(self, view):
        return max(view.legal_moves()[:: self.order], key=lambda move: len(move.captured))


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_results_are_those_of_each_deck_played_from_each_side(rules):
    agent, opponent = MostCards(1), MostCards(-1)
    margins, points, sweeps, wins = [], [], [], []
    for deck in range(4):
        for side in range(rules.sides):
            deal = te.Deal(rules, derive_seed(9, "test") + deck)
            while not deal.is_over:
                mover = agent if deal.to_move % rules.sides == side else opponent
                deal.play(mover.choose(deal.view(deal.to_move)))
            others = list(deal.scores)
            points.append(others.pop(side))
            margins.append(points[-1] - np.mean(others))
            sweeps.append(deal.sweeps[side])
            wins.append(points[-1] > max(others))
    result = agents.evaluate(agent, opponent, rules=rules, deals=4, seed=9).results[0]
    by_deck = np.reshape(margins, (4, -1)).mean(axis=1)
    assert (result.agent, result.opponent, result.deals) == ("MostCards", "MostCards (2)", 4)
    assert result.margin_ci == pytest.approx(mean_interval(by_deck))
    found = result.margin, result.points, result.sweeps, result.deals_won
    assert found == pytest.approx(tuple(map(np.mean, (margins, points, sweeps, wins))))


@pytest.mark.parametrize("rules", TABLES[:3], ids=label)
def test_results_do_not_depend_on_blocks_or_on_how_an_agent_is_called(rules, monkeypatch):
    def figures(agent):
        result = agents.evaluate(agent, "random", rules=rules, deals=7, matches=2).results[0]
        return result.margin, result.margin_ci, result.sweeps, result.matches_won

    expected = figures("counter")
    assert figures(Spy("counter")) == expected
    monkeypatch.setattr(mirror, "AT_ONCE", 5)
    assert figures("counter") == expected


def test_the_ladder_of_the_bots():
    results = agents.evaluate("counter", deals=3000, matches=100).results
    random, greedy, counter = results
    assert [result.opponent for result in results] == ["random", "greedy", "counter"]
    assert random.margin > greedy.margin_ci[0] > 1
    assert abs(counter.margin) < 0.3
    assert random.matches_won_ci[0] > 0.95
    assert counter.matches_won_ci[0] < 0.5 < counter.matches_won_ci[1]


@pytest.mark.slow
def test_a_bot_against_itself_has_zero_in_95_intervals_of_100():
    results = [agents.evaluate("greedy", "greedy", deals=60, seed=s).results[0] for s in range(600)]
    assert 0.92 < np.mean([r.margin_ci[0] < 0 < r.margin_ci[1] for r in results]) < 0.98


def test_partners_are_separate_instances():
    spy = Spy()
    agents.evaluate(spy, spy, players=4, deals=2)
    assert len(spy.seeds) == 2
    assert [view.seat for view in spy.views] == [0] * 2 * 12


def test_no_instance_sees_a_deck_twice():
    deals = []

    class Remembering(Spy):
        def choose(self, view):
            if len(view.moves) < 2:
                assert view.opening_table not in [old.opening_table for old in self.views]
                deals.append(view)
            return super().choose(view)

    agents.evaluate(Remembering(), deals=5)
    assert len(deals) == 3 * 5 * 2


def test_an_agent_that_cannot_be_copied_would_see_a_deck_from_both_sides_and_is_refused():
    agent = Spy()
    agent.lock = threading.Lock()
    for players in (2, 4):
        with pytest.raises(te.TablanetteError, match="__deepcopy__"):
            agents.evaluate(agent, "greedy", deals=2, players=players)


def test_intervals_cover_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)
    intervals = [student_interval(rng.normal(2, 4, 5)) for _ in range(2000)]
    assert 0.935 < np.mean([low < 2 < high for low, high in intervals]) < 0.965
    assert mean_interval(np.ones(1)) is None
    assert share_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert share_interval(1.0, 10) == pytest.approx((0.7225, 1.0), abs=1e-4)


@pytest.mark.slow
def test_the_command_prints_a_table_and_writes_the_same_json_each_time(tmp_path, tiny_run):
    stored = []
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        arguments = [f"{tiny_run.folder},sample=true", "--deals", "2e1", "greedy", "--seed", seed]
        status, out, _ = run("evaluate.py", *arguments, "--matches", 2, "--json", tmp_path / name)
        assert status == 0
        stored.append(json.loads((tmp_path / name).read_bytes()))
    assert stored[0]["results"] == stored[1]["results"] != stored[2]["results"]
    (result,), (model, bot) = stored[2]["results"], stored[2]["agents"].values()
    assert f"{result['margin']:+.2f}" in out
    assert "{:+.2f} to {:+.2f}".format(*result["margin_ci"]) in out
    assert "(trained against counter)" in out
    assert "matches won" in out
    assert (result["deals"], stored[2]["seed"], stored[2]["rules"]["game"]) == (20, 2, "tablic")
    assert (model["options"], len(model["weights_sha256"])) == ({"sample": True}, 64)
    assert (bot["kind"], stored[2]["package_version"]) == ("bot", te.__version__)
    assert stored[2]["timing"][0]["seconds_per_move"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["greedy", "gready"], 'Did you mean "greedy"?'),
        (["greedy", "--deals", "0"], "deals must be"),
        (["greedy", "--deals", "1.5"], "not a whole number"),
        (["greedy", "--seed", "-1"], "seed must be"),
        (["greedy", "--players", "5"], "from 2 to 4"),
        (["greedy", "--game", "bridge"], "tablic, tablanette"),
        (["greedy", "--rule", "must_captur=true"], 'Did you mean "must_capture"?'),
        (["greedy", "--rule", "players=3"], "not a house rule"),
        (["greedy", "--json", "no/such/folder/a.json"], "existing folder"),
        (["greedy", "--json", "notes/model"], "holds no results"),
        (["greedy", "--jobs", "2"], "It is for --tournament or --compare"),
        ([], "Name an agent"),
        (["--tournament", "greedy"], "2 to 100 entrants"),
        (["--tournament", "greedy", "greedy+random"], "has no partner"),
        (["--tournament", "--jobs", "0"], "jobs must be"),
        (["--tournament", "--out", "notes"], "neither empty nor an arena's"),
        (["--compare", "greedy"], "two agents"),
        (["--compare", "greedy", "random", "--alpha", "5"], "error rate"),
        (["--compare", "greedy", "random", "--deals", "0"], "cap on decks"),
        (["--replay"], "needs a file"),
        (["--replay", "absent.jsonl"], "absent.jsonl"),
    ],
)
def test_a_mistake_ends_with_status_2(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "model").write_bytes(b"precious")
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert message in capsys.readouterr().err
    assert list(contents(tmp_path).values()) == [b"precious"]
