"""Each message names the true cause, and reaches any terminal."""

import contextlib
import csv
import errno
import io
import json
import os
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from playing import TABLIC
from running import SAMPLES, run, tiny_arguments, train_tiny

import agents
import tablanette_env as te
from agents.cli import evaluate as command

STORED = SAMPLES / "format-1"


class Failing:
    def __init__(self, error):
        self.error = error

    def reset(self, seed):
        self.seed = seed

    def choose(self, view):
        if len(view.moves) >= 5:
            raise self.error
        return view.random_move(0)


@pytest.mark.slow
@pytest.mark.parametrize("error", [KeyError("mine"), SystemExit(0)])
@pytest.mark.parametrize("where", ["agent", "opponent", "env.opponent", "validation.opponent"])
def test_a_bot_that_raises_is_reported_with_its_position(error, where, tmp_path, no_pictures):
    with pytest.raises(
        agents.AgentError, match=f"Failing.* raised {type(error).__name__}"
    ) as caught:
        if "." in where:
            train_tiny(tmp_path, {where: Failing(error)})
        else:
            agents.evaluate(*[Failing(error), "greedy"][:: 1 if where == "agent" else -1], deals=2)
    assert len(caught.value.view.moves) in (5, 6)
    assert "lineup.py" not in str(caught.value)
    code = str(caught.value).partition("with your agent:\n\n")[2].replace("\n    ", "\n").strip()
    with pytest.raises(type(error)):
        exec(code, {"agent": Failing(error)})


def test_a_policy_that_raises_and_an_illegal_move_have_positions_too():
    def policy(observations, masks):
        assert observations["table"].sum(axis=1).min() > 1
        return np.zeros(masks.shape)

    with pytest.raises(agents.AgentError, match="policy raised AssertionError") as caught:
        agents.evaluate(agents.from_policy(policy), "greedy", deals=50)
    assert len(caught.value.view.table) <= 1

    class Cheat:
        def choose(self, view):
            return te.Move(view.unseen[0])

    with pytest.raises(agents.AgentError, match="Cheat made an illegal move") as caught:
        agents.evaluate(Cheat(), "greedy", deals=1)
    assert isinstance(caught.value, te.IllegalMoveError)


def test_in_an_environment_the_exception_stays_the_bots_own_and_notes_the_position():
    env = gymnasium.make("Tablic-v0", opponent=Failing(KeyError("mine")))
    info = env.reset(seed=0)[1]
    with pytest.raises(KeyError) as caught:
        while True:
            info = env.step(info["action_mask"].argmax())[4]
    assert "Failing was choosing in <View of seat" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    "source",
    [
        "class Bot:\n    def choose(self, view): sys.exit(0)",
        "class Bot:\n    def __init__(self): sys.exit(0)",
        "sys.exit(0)",
    ],
)
def test_sys_exit_in_a_bot_is_a_failure_of_the_command(source, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "quitter", raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("quitter.py").write_text(f"import sys\n{source}\n", encoding="utf-8")
    with pytest.raises(SystemExit, match="2"):
        command.main(["quitter:Bot", "greedy", "--deals", "1"])
    assert "quitter.py" in capsys.readouterr().err


@pytest.mark.parametrize(
    "source",
    [
        "sys.exit(0)",
        "class Bot:\n    def __init__(self): sys.exit(0)",
        "class Bot:\n    def choose(self, view): ...\n    def reset(self, seed): sys.exit(0)",
    ],
)
def test_sys_exit_while_a_bot_loads_is_an_error_in_python_too(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "quitter", raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("quitter.py").write_text(f"import sys\n{source}\n", encoding="utf-8")
    message = r"(?s)quitter:Bot raised SystemExit while loading.*quitter\.py"
    with pytest.raises(agents.AgentError, match=message):
        agents.evaluate("quitter:Bot", "greedy", deals=1)
    with pytest.raises(agents.AgentError, match=message):
        agents.tournament(["quitter:Bot", "greedy"], deals=1)


def test_everything_prints_in_cp1252(tmp_path, no_pictures):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    with contextlib.redirect_stdout(stream):
        agents.train("quick", tiny_arguments(total_steps=1), out=tmp_path / "Đorđe")
        print(agents.evaluate(tmp_path / "Đorđe", "greedy", deals=2))
        print(agents.Tournament.load(STORED / "arena"), agents.Study.load(STORED / "study"))
        print(agents.Comparison.load(STORED / "comparison.json"))
        print(agents.Exploit.load(STORED / "exploit.json"))
        deal = te.Deal(TABLIC, 0)
        print(TABLIC, deal, deal.view(0), te.Match(TABLIC), te.Games(TABLIC), flush=True)
        print(agents.load(tmp_path / "Đorđe"), flush=True)
    assert "Tablic, 2 players" in stream.buffer.getvalue().decode("cp1252")
    with contextlib.redirect_stdout(io.StringIO()):
        assert str(TABLIC) == "Tablić, 2 players"


@pytest.mark.slow
def test_abandoned_matches_are_counted_apart_in_every_output(tmp_path):
    options = {"deals": 2, "matches": 2, "rules": {"target": 50_000}}
    evaluation = agents.evaluate("counter", "greedy", **options)
    ladder = agents.tournament(["counter", "greedy"], out=tmp_path / "arena", jobs=1, **options)
    for result in (evaluation.results[0], *ladder.results, *ladder.ladder):
        assert (result.matches_won, result.matches_abandoned) == (None, 4)
    for text in (evaluation, ladder, (tmp_path / "arena" / "report.html").read_text("utf-8")):
        assert "is abandoned, and is not in the share won" in str(text)
    for name in ("ladder.csv", "pairings.csv"):
        rows = csv.DictReader((tmp_path / "arena" / name).read_text("utf-8-sig").splitlines())
        assert [(row["matches_won"], row["matches_abandoned"]) for row in rows] == [("", "4")] * 2
    evaluation.save(tmp_path / "a.json")
    assert agents.Evaluation.load(tmp_path / "a.json") == evaluation
    assert agents.Tournament.load(tmp_path / "arena") == ladder


def test_the_share_won_is_of_the_matches_that_were_decided():
    total = 1000 * agents.evaluate("counter", "greedy", deals=4000).results[0].points
    options = {"deals": 1, "matches": 6, "rules": {"target": total}}
    result = agents.evaluate("counter", "greedy", **options).results[0]
    assert 0 < result.matches_abandoned < 12
    assert result.matches_won == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on a file's size")
def test_a_file_past_the_limit_of_size_is_named_and_the_checkpoint_is_whole(tmp_path, no_pictures):
    import resource

    train_tiny(tmp_path, {"total_steps": 128})
    before = (tmp_path / "checkpoint.safetensors").read_bytes()
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    status, _, errors = run("train.py", "--resume", tmp_path, "total_steps=256", preexec_fn=limit)
    assert status == 2
    assert f"no room to write {tmp_path / 'checkpoint.safetensors'}" in errors
    assert "The last checkpoint is intact" in errors
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == before


def test_a_full_disk_in_a_tournament_names_the_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(te.TablanetteError, match=r"no room to write .*0\+1.*blocks are kept"):
        agents.tournament(["counter", "greedy"], out=tmp_path, deals=1, matches=0, jobs=1)


@pytest.mark.parametrize("denied", ["open", "stat"])
@pytest.mark.parametrize("name", ["run", "mlp.safetensors"])
def test_an_unreadable_model_is_not_called_missing(name, denied, monkeypatch):
    allowed = getattr(Path, denied)

    def deny(path, *arguments, **options):
        if STORED in path.parents:
            raise PermissionError(errno.EACCES, "Permission denied")
        return allowed(path, *arguments, **options)

    monkeypatch.setattr(Path, denied, deny)
    with pytest.raises(te.TablanetteError, match=r"cannot be read \(Permission denied\)"):
        agents.load(STORED / name)


def test_what_is_no_model_is_not_called_damaged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mybots.py").write_text("class Mine: ...", encoding="utf-8")
    for name, message in (
        ("mybots.py", "Python code, not a model.* mybots:MyBot"),
        ("bots/mybots.py:Mine", "as mybots:Mine, from the folder"),
        (STORED / "run" / "config.yaml", "is not a model file"),
    ):
        with pytest.raises(te.TablanetteError, match=message):
            agents.load(name)
    for opponent in (object(), STORED / "run", "runs/first"):
        with pytest.raises(te.TablanetteError, match=r"agents\.load"):
            gymnasium.make("Tablic-v0", opponent=opponent)


def test_a_tilde_is_the_home_folder_in_every_path(tmp_path, monkeypatch, no_pictures):
    home = shutil.copytree(STORED, tmp_path / "home")
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    short = {"total_steps": 1, "init": "~/run", "env.opponent": "~/run"}
    assert agents.train("~/run/config.yaml", short, out="~/new", progress=False).finished
    design = {"base": "~/run/config.yaml", "seeds": 1}
    assert agents.study(design, out="~/s", minutes=1e-9, progress=False).base["game"]
    agents.Evaluation.load("~/run.json").save("~/saved.json")
    command.main(["greedy", "random", "--deals", "1", "--json=~/typed.json"])
    assert {"new", "s", "saved.json", "typed.json"} <= {path.name for path in home.iterdir()}
    assert agents.Tournament.load("~/arena").ladder and agents.Study.load("~/study").runs
    assert agents.Comparison.load("~/comparison.json") and agents.Exploit.load("~/exploit.json")
    assert len(list(agents.read_records("~/arena"))) == 6
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


@pytest.mark.slow
def test_records_of_another_tournament_are_moved_and_never_lost(tmp_path):
    options = {"out": tmp_path, "deals": 2, "matches": 0, "jobs": 1}
    agents.tournament(["counter", "greedy"], records=True, **options)
    records = (tmp_path / "records.jsonl").read_bytes()
    agents.tournament(["greedy", "counter"], **options)
    assert (tmp_path / "records.jsonl").read_bytes() == records
    with pytest.warns(UserWarning, match="earlier tournament have moved"):
        agents.tournament(["counter", "greedy"], game="tablanette", **options)
    assert not (tmp_path / "records.jsonl").exists()
    assert (tmp_path / "earlier" / "1" / "records.jsonl").read_bytes() == records
    assert json.loads(records.splitlines()[0])["rules"]["game"] == "tablic"
