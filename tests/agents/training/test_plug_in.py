"""An algorithm from outside the package gets all that the trainer offers."""

import shutil
import sys

import numpy as np
import pytest
import torch
from running import ONE_UPDATE, ROOT, outcome, rows_of

import agents
import tablanette_env as te
from agents.cli.train import main
from agents.io.schema import Section
from agents.training import algorithms

CONFIG = "own_algorithm.yaml"
SMALL = ["games=8", "total_steps=600", "validation.every=200", "validation.deals=4"]


@pytest.fixture(autouse=True)
def in_a_users_folder(tmp_path, monkeypatch):
    for file in (ROOT / "examples").glob("own_algorithm.*"):
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "own_algorithm", raising=False)
    monkeypatch.setattr(algorithms, "_REGISTRY", dict(algorithms._REGISTRY))


@pytest.mark.slow
def test_the_example_learns_through_the_command_with_validation_and_a_curve(tmp_path):
    assert len((tmp_path / "own_algorithm.py").read_text("utf-8").splitlines()) < 100
    main(
        [CONFIG, "total_steps=150k", "games=128", "validation.deals=200", "--trust-code", "--out=a"]
    )
    margins = [float(m) for row in rows_of(tmp_path / "a") if (m := row["validation_margin"])]
    assert len(margins) == 3
    assert margins[-1] > max(margins[0] + 3, -3)
    assert (tmp_path / "a" / "curve.png").read_bytes().startswith(b"\x89PNG")
    again = agents.evaluate("a", "greedy", deals=200, decks="validation")
    assert again.results[0].margin == pytest.approx(margins[-1], abs=1e-5)


def test_a_resumed_run_is_the_same_as_an_unbroken_one(tmp_path, no_pictures):
    main([CONFIG, *SMALL, "--trust-code", "--out=whole"])
    main([CONFIG, *SMALL, "--trust-code", "--out=parts", f"--minutes={ONE_UPDATE}"])
    assert len(rows_of(tmp_path / "parts")) == 2
    main(["--resume=parts", "--trust-code"])
    assert outcome(tmp_path / "parts") == outcome(tmp_path / "whole")
    last = rows_of(tmp_path / "whole")[-1]
    assert int(last["moves"]) == 24 * int(last["deals"]) > 0


def test_an_algorithm_that_a_file_names_is_imported_only_with_trust(no_pictures):
    with pytest.raises(te.TablanetteError, match="--trust-code"):
        agents.train(CONFIG)
    assert "own_algorithm" not in sys.modules
    run = agents.train(CONFIG, [*SMALL, "method=own_algorithm:Reinforce"], progress=False)
    with pytest.raises(te.TablanetteError, match="--trust-code"):
        agents.train(resume=run)


def test_a_registered_algorithm_has_its_own_keys_and_sections(no_pictures):
    from own_algorithm import Reinforce, ReinforceConfig

    class Extras(Section):
        note: int = 1

    class Mine(Reinforce):
        class Config(ReinforceConfig):
            extras: Extras = Extras()

        def update(self):
            self.steps += np.int64(12_345_678)
            return super().update() | {"note": torch.tensor(self.config.extras.note)}

    agents.register_algorithm("mine", Mine)
    run = agents.train({"method": "Mine", "extras": {"note": 2}}, SMALL, progress=False)
    assert "extras:\n  note: 2" in (run.folder / "config.yaml").read_text("utf-8")
    assert int(rows_of(run.folder)[-1]["steps"]) == run.steps > 12_345_678
    for setting, message in (
        ("games=2.000", "is ambiguous"),
        ("gams=3", 'Did you mean "games"'),
        ("extras.nte=3", 'Did you mean "note"'),
        ("ppo.envs=3", "method mine does not read ppo"),
        ("env.opponent=self", "has no self-play"),
    ):
        with pytest.raises(te.TablanetteError, match=message):
            agents.train({"method": "mine"}, [setting], out="refused", progress=False)
    with pytest.raises(te.TablanetteError, match="method mine cannot be sent"):
        agents.study({"base": {"method": "mine"}})


@pytest.mark.slow
def test_a_study_runs_an_algorithm_that_is_named_as_code():
    design = {"base": CONFIG, "seeds": 1, "evaluation": {"deals": 4}}
    found = agents.study(design, SMALL, trust_code=True, jobs=1, progress=False)
    assert (found.finished, found.runs[0].error) == (True, None)


def test_mistakes_in_an_algorithm_are_explained(no_pictures):
    class Idle(agents.Algorithm):
        def update(self):
            return {}

    for name, algorithm in (
        ("ppo", Idle),
        ("Two Words", Idle),
        ("a", agents.Algorithm),
        ("b", dict),
    ):
        with pytest.raises(te.TablanetteError, match=r"new name|subclass of agents\.Algorithm"):
            agents.register_algorithm(name, algorithm)
    agents.register_algorithm("idle", Idle)
    for method, message in (("idle", r"must add to self\.steps"), ("idel", 'Did you mean "idle"')):
        with pytest.raises(te.TablanetteError, match=message):
            agents.train({"method": method, "validation.deals": 2}, progress=False)


def test_a_resumed_optimizer_keeps_its_rate_and_the_moments_of_every_parameter(no_pictures):
    from own_algorithm import Reinforce

    class Decaying(Reinforce):
        def setup(self):
            super().setup()
            self.extra = torch.zeros(1, requires_grad=True)
            self.optimizer.add_param_group({"params": [self.extra], "lr": 1.0})

        def update(self):
            group, metrics = self.optimizer.param_groups[1], super().update()
            self.optimizer.zero_grad()
            self.extra.sum().backward()
            self.optimizer.step()
            group["lr"] /= 2
            seen.append((group["lr"], int(self.optimizer.state[self.extra]["step"])))
            return metrics

    seen = []
    agents.register_algorithm("decaying", Decaying)
    run = agents.train(CONFIG, [*SMALL, "method=decaying"], minutes=ONE_UPDATE, progress=False)
    agents.train(resume=run, minutes=ONE_UPDATE, progress=False)
    assert seen == [(0.5, 1), (0.25, 2)]


class OwnGames(agents.Algorithm):
    def update(self):
        games = te.Games(self.config.full_rules, 4, seed=0)
        games.step(games.observe()[1].argmax(axis=1))
        self.seen = self.look(games)[0]["lookahead"]
        self.steps += 4
        return {}

    def look(self, games):
        return games.observe(lookahead=True)


def train_on_own_games(kind, **settings):
    agents.register_algorithm("own", kind)
    base = {"method": "own", "total_steps": 4, "env.lookahead": True, "validation.deals": 2}
    return agents.train(base, {f"env.{key}": value for key, value in settings.items()})


def test_an_algorithm_with_games_of_its_own_is_not_said_to_have_met_counter(no_pictures, capsys):
    run = train_on_own_games(OwnGames)
    assert agents.load(run).header.trained_against == "games of its own"
    assert "against counter" not in capsys.readouterr().out
    run = train_on_own_games(OwnGames, opponent="self")
    assert agents.load(run).header.trained_against == "self"
    for setting, message in [
        ({"opponent": "pool"}, "keeps no pool"),
        ({"opponent": "greedy"}, r"env\.opponent does nothing"),
        ({"reward": "win"}, r"env\.reward does nothing"),
        ({"belief": "champion-net"}, r"trains without it\. Call self\.observe"),
    ]:
        with pytest.raises(te.TablanetteError, match=message):
            train_on_own_games(OwnGames, **setting)
    with pytest.raises(te.TablanetteError, match="no response"):
        settings = {"total_steps": 4, "env.lookahead": True, "validation.deals": 2}
        agents.exploit("counter", settings, config={"method": "own"})


def test_an_algorithm_observes_its_own_games_under_the_belief_that_its_model_has(no_pictures):
    class Believing(OwnGames):
        def look(self, games):
            seen.append((games, self.observe(games)))
            return seen[-1][1]

    seen = []
    model = agents.load(train_on_own_games(Believing, belief="champion-net"))
    ((games, (observations, _)),) = seen
    in_play = games.observe_with(model.observation_options)[0]["lookahead"]
    assert np.array_equal(observations["lookahead"], in_play)
    assert not np.array_equal(games.observe(lookahead=True)[0]["lookahead"], in_play)
