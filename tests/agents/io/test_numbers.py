import json

import gymnasium
import numpy as np
import pytest
from running import TINY, train_tiny

import agents
import tablanette_env as te
from agents.cli import evaluate as evaluate_command
from agents.cli import train as train_command
from agents.players.identity import identify
from agents.studies.plan import make_plan
from agents.training.resolve import resolve_config
from tablanette_play import command as play_command

HINT = "Write a count as 500000, 500_000, 500k"


@pytest.mark.parametrize(
    ("typed", "count"),
    [
        *[("3M", 3_000_000), ("500k", 500_000), ("1.5M", 1_500_000), ("0.1m", 100_000)],
        *[("1,000,000", 10**6), ("1.000.000", 10**6), ("1 000 000", 10**6), ("500 000", 500_000)],
        *[("2 K", 2000), ("1e6", 10**6), ("500_000", 500_000), ("500.0", 500), ("1'000", 1000)],
    ],
)
def test_counts_as_people_type_them(typed, count):
    assert resolve_config("quick", [f"total_steps={typed}"], False).config.total_steps == count
    assert resolve_config("quick", {"total_steps": typed}, False).config.total_steps == count
    assert evaluate_command._parser().parse_args(["--deals", typed]).deals == count


@pytest.mark.parametrize("typed", ["500.000", "500,000", "2.500", "1.500k", "1,5M", "1.000,000"])
@pytest.mark.parametrize(
    ("main", "arguments"),
    [
        (train_command.main, "quick total_steps={}"),
        (train_command.main, "quick validation.every={}"),
        (train_command.main, "quick rules.target={}"),
        (train_command.main, "observations budget.moves={}"),
        (train_command.main, "observations seeds={}"),
        (train_command.main, "quick --seed {}"),
        (evaluate_command.main, "counter --deals {}"),
        (evaluate_command.main, "counter --rule target={}"),
        (play_command.main, "--terminal --rule target={}"),
    ],
)
def test_an_ambiguous_count_is_refused_with_the_spellings_that_work(
    main, arguments, typed, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(arguments.format(typed).split())
    assert HINT in " ".join(capsys.readouterr().err.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "settings: {total_steps: 500.000}",
        "budget: {moves: 1,500,000}",
        "grid: {pool.every: [500,000, 1,000,000]}",
        "grid: {validation.every: [1.000, 2.000]}",
        "settings: {validation.opponent: 'search,worlds=1.000'}",
        "evaluation: {opponents: 'champion,work=10,000'}",
    ],
)
def test_an_ambiguous_count_in_a_file_is_refused(text, tmp_path):
    (tmp_path / "study.yaml").write_text(f"base: quick\n{text}\n", encoding="utf-8")
    with pytest.raises(te.TablanetteError, match=HINT):
        make_plan(tmp_path / "study.yaml", None, False)


def test_fractions_and_tight_lists_are_read_as_ever(tmp_path, no_pictures):
    assert (
        resolve_config("quick", ["ppo.max_grad_norm=1.500"], False).config.ppo.max_grad_norm == 1.5
    )
    plan = make_plan({"base": "quick"}, ["grid={network.width: [64,128]}"], False)
    assert sorted(variant.config.network.width for variant in plan.variants) == [64, 128]
    assert agents.load("search,worlds=1k").inner.options["worlds"] == 1000
    train_tiny(tmp_path, {"rules.target": 1.125, "total_steps": 1})
    assert agents.train(None, {"total_steps": 256}, resume=tmp_path, progress=False).finished


@pytest.mark.filterwarnings("error")
def test_numpy_numbers_work_wherever_pythons_do(tmp_path):
    def results(whole, real, many):
        settings = {key: whole(value) for key, value in TINY.items()}
        settings |= {"ppo.learning_rate": real(0.25), "env.seat": whole(1)}
        settings |= {"env.opponent": [("greedy", real(0.5)), ("counter", whole(2))]}
        design = {
            "base": "quick",
            "seeds": many([3, 4]),
            "budget": {"steps": whole(100)},
            "grid": {"ppo.ent_coef": many([0.25, 0.5]), "ppo.envs": [whole(8)]},
            "evaluation": {"deals": whole(5)},
        }
        rules = {"target": real(20.5), "two_of_clubs": whole(2)}
        options = {"deals": whole(2), "matches": whole(1), "seed": whole(3), "rules": rules}
        envs = gymnasium.make_vec("Tablic-v0", whole(2), forfeit_return=real(-5), **rules)
        return (
            resolve_config("quick", settings, False).config,
            json.dumps(make_plan(design, None, False).as_design()),
            json.dumps(agents.evaluate("counter", "greedy", **options).to_dict()["results"]),
            identify(agents.load("search", seed=whole(1), worlds=whole(8))).key,
            envs.reset(seed=whole(5))[0]["hand"].tolist(),
            envs.np_random_seed,
            envs.reset(seed=many([1, 2]), options={"reset_mask": [1]})[0]["hand"].tolist(),
        )

    plain = results(int, float, list)
    assert results(np.int64, np.float64, np.array) == plain
    assert results(np.int16, np.float32, np.array) == plain
