import shutil

import pytest
from running import ONE_UPDATE, SAMPLES, outcome, rows_of, train_tiny

import agents
import tablanette_env as te

TINY = {"game": "tablic-tiny"}


def solve(out, settings=None, **options):
    return agents.train("cfr", TINY | (settings or {}), out=out, progress=False, **options)


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    return solve(tmp_path_factory.mktemp("cfr") / "run")


def leaders_value(run):
    return agents.evaluate_exactly(run, run).results[0].by_seat[0]


def test_it_reaches_the_known_value(solved):
    assert solved.exploitability < 1e-4
    assert agents.exploit(solved).results[0].margin == pytest.approx(solved.exploitability)
    assert leaders_value(solved) == pytest.approx(-1.410, abs=0.001)


@pytest.mark.slow
def test_the_small_game_is_solved_in_150_iterations(tmp_path, no_pictures):
    run = solve(tmp_path, {"game": "tablic-small", "total_steps": 150})
    assert run.exploitability < 0.001
    assert leaders_value(run) == pytest.approx(-1.623, abs=0.002)
    most_probable = f"{tmp_path},sample=false"
    assert agents.evaluate_exactly(most_probable, run).results[0].margin > -0.002
    assert agents.exploit(most_probable).results[0].margin > 0.3


def test_a_resumed_run_ends_as_an_unbroken_one(solved, tmp_path):
    assert not solve(tmp_path, minutes=ONE_UPDATE).finished
    agents.train(resume=tmp_path, progress=False)
    assert outcome(tmp_path) == outcome(solved.folder)


@pytest.mark.parametrize("option", ["", ",sample=false"])
def test_it_plays_as_its_table_says(solved, option):
    spec = f"{solved.folder}{option}"
    exact = agents.evaluate_exactly(spec, "random").results[0].margin
    played = agents.evaluate(spec, "random", deals=100_000, matches=2)
    low, high = played.results[0].margin_ci
    assert abs(played.results[0].margin - exact) < high - low
    assert played.agents[spec]["options"] == {"sample": not option}


@pytest.mark.slow
def test_it_can_be_trained_against_and_cloned(solved, tmp_path, no_pictures):
    most_probable = agents.load(solved, sample=False)
    train_tiny(tmp_path / "against", TINY | {"env.opponent": most_probable})
    assert "sample=false" in (tmp_path / "against" / "config.yaml").read_text("utf-8")
    settings = TINY | {"teacher": solved, "clone.deals": 2000, "total_steps": 30_000, "threads": 1}
    clone = agents.train("clone", settings, out=tmp_path / "clone", progress=False)
    assert clone.exploitability < 0.5 < float(rows_of(clone.folder)[0]["exploitability"])


def test_a_stored_table_plays_as_it_did(tmp_path, no_pictures):
    folder = shutil.copytree(SAMPLES / "format-3" / "cfr", tmp_path / "run")
    stored = float(rows_of(folder)[-1]["exploitability"])
    assert agents.exploit(folder).results[0].margin == pytest.approx(stored, rel=1e-5)
    longer = agents.train(resume=folder, overrides={"total_steps": 100}, progress=False)
    assert longer.exploitability < stored / 2
    for kind, name in ((agents.ExactExploit, "exploit"), (agents.ExactEvaluation, "evaluation")):
        assert "Tablić-tiny" in str(kind.load(SAMPLES / "format-3" / f"exact-{name}.json"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"game": "tablic"}, "too large to solve"),
        ({"total_deals": 5}, "plays no deals"),
        ({"init": "champion-net"}, "starts from uniform play"),
    ],
)
def test_a_run_that_cannot_be_is_refused(settings, message, tmp_path):
    with pytest.raises(te.TablanetteError, match=message):
        solve(tmp_path / "run", settings)
    assert not (tmp_path / "run").exists()


def test_a_table_is_for_its_own_game_and_is_no_network(solved, tmp_path):
    with pytest.raises(te.TablanetteError, match="is a table for Tablić-tiny"):
        agents.evaluate(solved, game="tablic-small")
    with pytest.raises(te.TablanetteError, match="clone it first"):
        train_tiny(tmp_path, TINY | {"init": solved})
    rules = te.Rules.preset("tablic-tiny")
    position = te.Deal.from_position(rules, ["AS", "QS"], "2S", undealt="AH 2H QH")
    with pytest.raises(te.TablanetteError, match="Play the deal from its start"):
        agents.load(solved).choose(position.view(0))


def test_a_table_cannot_sit_at_any_table(solved):
    with pytest.raises(te.TablanetteError, match="any_table"):
        agents.load(solved, any_table=True)
