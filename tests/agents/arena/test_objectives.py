import numpy as np
import pytest
from running import TINY, rows_of, train_tiny

import agents
import tablanette_env as te
from agents.arena.exact import plan_of
from agents.exact.best_response import margins
from agents.exact.tree import tree_of

TO_WIN = {"env.reward": "win", "total_steps": 1024, "validation.deals": 20}


@pytest.mark.parametrize("players", [2, 3])
def test_net_wins_are_0_between_equals(players):
    (result,) = agents.evaluate("counter", "counter", players=players, deals=400).results
    assert result.deal_wins == pytest.approx(0, abs=0.05)


def test_net_wins_are_the_share_won_less_the_share_lost():
    found = agents.evaluate("counter", "greedy", deals=200, matches=30)
    (result,) = found.results
    assert result.deal_wins == pytest.approx(np.sign(found.to_pandas()["margin"]).mean())
    assert result.match_wins == pytest.approx(2 * result.matches_won - 1)
    low, high = result.match_wins_ci
    assert low < result.match_wins < high


@pytest.mark.parametrize("objective", ["deal_wins", "match_wins"])
@pytest.mark.slow
def test_a_comparison_goes_by_its_objective(objective, tmp_path):
    found = agents.compare("counter", "greedy", objective=objective, jobs=1)
    matches = found.deals * (objective == "match_wins")
    (result,) = agents.evaluate("counter", "greedy", deals=found.deals, matches=matches).results
    assert found.verdict == "better"
    assert found.mean_so_far == pytest.approx(getattr(result, objective))
    assert "0.05 net wins" in str(found)
    found.save(tmp_path / "found.json")
    assert agents.Comparison.load(tmp_path / "found.json").objective == objective


def test_the_exact_tree_pays_wins_as_the_arena_counts_them():
    rules = te.Rules.preset("tablic-tiny")
    tree = tree_of(rules)
    plans = [plan_of(tree, agents.load(name)) for name in ("greedy", "random")]
    low, high = (
        agents.evaluate("greedy", "random", rules=rules, deals=20_000).results[0].deal_wins_ci
    )
    assert low < np.mean(margins(tree.for_wins(), *plans)) < high


def test_exact_exploitability_in_wins_is_at_least_any_opponents_wins():
    found = agents.exploit("random", game="tablic-tiny", objective="deal_wins")
    (played,) = agents.evaluate("counter", "random", game="tablic-tiny").results
    assert played.deal_wins < found.results[0].margin < 1
    assert "net wins per deal" in str(found)
    with pytest.raises(te.TablanetteError, match="no match"):
        agents.exploit("random", game="tablic-tiny", objective="match_wins", probe="exact")


def test_the_search_probe_is_measured_by_the_objective():
    found = agents.exploit("random", game="tablic-tiny", objective="deal_wins", samples=4, deals=20)
    assert f"{found.results[0].deal_wins:+.3f} net wins per deal" in str(found)


def test_a_trained_response_learns_the_objective(tmp_path, no_pictures):
    found = agents.exploit("greedy", TINY, objective="match_wins", out=tmp_path, deals=3)
    logged = [float(row["validation_wins"]) for row in rows_of(tmp_path) if row["validation_wins"]]
    assert [point.margin for point in found.curve] == logged
    assert found.results[0].matches == 3
    assert "reward: win" in (tmp_path / "config.yaml").read_text("utf-8")


@pytest.mark.parametrize(("episode", "objective"), [("deal", "deal_wins"), ("match", "match_wins")])
def test_a_run_that_trains_to_win_keeps_the_model_that_wins_most(episode, objective, tmp_path):
    settings = TO_WIN | {"env.episode": episode, "validation.opponent": "random"}
    run = train_tiny(tmp_path, settings)
    logged = [float(row["validation_wins"]) for row in rows_of(tmp_path) if row["validation_wins"]]
    assert run.best_wins == pytest.approx(max(logged))
    again = agents.evaluate(tmp_path / "best", "random", deals=20, matches=20, decks="validation")
    assert getattr(again.results[0], objective) == run.best_wins


@pytest.mark.slow
def test_a_study_goes_by_the_objective_of_its_base(tmp_path):
    base = {key: value for key, value in (TINY | TO_WIN).items() if key != "total_steps"}
    design = {"base": base, "seeds": 1, "budget": {"steps": 256}}
    design["evaluation"] = {"opponents": "random", "deals": 30}
    study = agents.study(design, out=tmp_path, jobs=1, progress=False)
    (played,) = agents.evaluate(tmp_path / study.runs[0].folder, "random", deals=30).results
    assert study.results[0].margin == played.deal_wins
    assert "net wins per deal" in (tmp_path / "report.html").read_text("utf-8")


def test_an_unknown_objective_is_refused():
    with pytest.raises(te.TablanetteError, match="deal_wins"):
        agents.compare("greedy", "counter", objective="deal_win")
