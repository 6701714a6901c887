"""Stored work is reused or resumed only while all that it was made from is as it was."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from marks import partly_slow
from own_networks import Plain
from playing import TABLIC
from running import ONE_UPDATE, TINY, contents, outcome, train_tiny
from users_code import STUDY, edit, key
from users_code import in_a_users_folder as in_a_users_folder

import agents
import tablanette_env as te
from agents.cli.train import main
from agents.io.fingerprint import changes, of_code, of_object

pytestmark = pytest.mark.usefixtures("in_a_users_folder", "no_pictures")


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("my_code.py", "SIGN * scaled", "-SIGN * scaled", ["the code of my_code:reward"]),
        ("my_code.py", "points / 5", "points / 4", ["the code of my_code:reward"]),
        ("my_helper.py", "1", "-1", ["the module my_helper"]),
        ("my_code.py", "points / 5", "(points/5)  # a fifth", []),
        ("my_code.py", "A user's", "My", []),
        ("my_code.py", "\n", "\r\n", []),
        ("my_code.py", "relu", "tanh", []),
        ("my_code.py", "first", "second", []),
    ],
)
def test_code_counts_as_far_as_it_is_used(file, old, new, changed):
    before = of_code("my_code:reward")
    edit(file, old, new)
    assert changes(before, of_code("my_code:reward")) == changed
    assert "my_code" not in sys.modules


def test_imports_are_followed_through_packages_and_into_functions():
    Path("my_package/inner").mkdir(parents=True)
    Path("my_package/inner/a.py").write_text("def f():\n    from ..b import X\n", encoding="utf-8")
    Path("my_package/b.py").write_text("import numpy, my_helper\nX = 1\n", encoding="utf-8")
    assert set(of_code("my_package.inner.a:f")) == {
        "the code of my_package.inner.a:f",
        "the module my_package.b",
        "the module my_helper",
    }


def test_a_definition_that_is_looked_up_by_a_computed_name_counts():
    edit("my_code.py", "SIGN * scaled", "globals()['sca' + 'led']")
    before = of_code("my_code:reward")
    edit("my_code.py", "points / 5", "points / 4")
    assert changes(before, of_code("my_code:reward"))


def test_a_bot_is_known_by_the_files_that_its_code_and_its_options_name():
    np.save("other.npy", 0)
    shutil.copy("other.npy", "other.bin")
    before = key("my_code:Bot"), key("my_code:Bot,table=other.bin")
    assert before == (key("my_code:Bot"), key("my_code:Bot,table=other.bin"))
    np.save("other.npy", -1)
    shutil.copy("other.npy", "other.bin")
    assert (key("my_code:Bot"), key("my_code:Bot,table=other.bin") != before[1]) == (
        before[0],
        True,
    )
    np.save("place.npy", -1)
    assert key("my_code:Bot") != before[0]


SCRIPT = """
import threading, torch
from agents.io.fingerprint import of_object
from agents.io.files import hash_of
RISK = {risk}
class Bot:
    def __init__(self):
        self.lock, self.names, self.weights = threading.Lock(), {{"a", "b", "c"}}, torch.ones(3)
    def choose(self, view):
        return [RISK {sign} n for n in range(3) if n not in {{"x", "y", "z"}}]
{more}
"""


@pytest.mark.slow
def test_a_class_of_the_script_has_one_fingerprint_in_every_process():
    code = SCRIPT.format(risk=1, sign="+", more="print(hash_of(of_object('bot', Bot())))")
    first, second = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(2))
    assert first == second


def test_a_class_of_the_script_is_known_by_its_code_and_all_that_it_reads():
    def made(risk=1, sign="+", more=""):
        names = {"__name__": "__main__"}
        exec(SCRIPT.format(risk=risk, sign=sign, more=more), names)
        return names["Bot"]()

    before, heavier = of_object("bot", made()), made()
    heavier.weights[0] = 2
    assert changes(before, of_object("bot", made(more="def unrelated(): pass"))) == []
    assert changes(before, of_object("bot", made(sign="-"))) == ["the code of bot"]
    assert changes(before, of_object("bot", made(risk=2))) == ["the state of bot"]
    assert changes(before, of_object("bot", heavier)) == ["the state of bot"]


@pytest.mark.slow
def test_a_tournament_plays_a_mended_network_again():
    def margins():
        model = agents.load("net.safetensors", trust_code=True)
        played = agents.tournament([model, "random"], deals=6, matches=0, jobs=1)
        alone = agents.evaluate(model, "random", deals=6).results[0].margin
        return played.results[0].margin, alone

    from my_code import Net

    torch.manual_seed(0)
    agents.save(Net(), "net.safetensors", TABLIC)
    before = margins()
    edit("my_code.py", "return out[:, 1:]", "return -out[:, 1:]")
    with pytest.raises(te.TablanetteError, match=r"gives other outputs.*higher version"):
        margins()
    edit("my_code.py", "version = 1", "version = 2")
    with pytest.warns(UserWarning, match="earlier tournament"):
        after = margins()
    assert before[0] == pytest.approx(before[1])
    assert after[0] == pytest.approx(after[1])
    assert before != after


@pytest.mark.slow
def test_a_best_response_gets_a_new_folder_for_new_code_and_a_new_start():
    def folder(**options):
        settings = TINY | {"total_steps": 128, "init": "start"}
        return agents.exploit("my_code:Bot", settings, deals=2, **options).folder

    train_tiny("start", minutes=ONE_UPDATE)
    first = folder()
    assert folder() == first
    agents.train(resume="start", progress=False)
    with pytest.raises(te.TablanetteError, match=r"start, which it started from has changed"):
        folder(out=first)
    second = folder()
    edit("my_code.py", "[self.place]", "[-1 - self.place]")
    assert len({first, second, folder()}) == 3


def test_a_study_trains_anew_beside_the_old_once_its_reward_has_changed(updates):
    design = STUDY | {"settings": {"env.reward": "my_code:reward"}}
    first = agents.study(design, progress=False)
    before = contents("runs/study/runs")
    edit("my_code.py", "relu", "tanh")
    assert (agents.study(design, progress=False), len(updates)) == (first, 1)
    edit("my_helper.py", "1", "-1")
    with pytest.warns(UserWarning, match="have moved to"):
        second = agents.study(design, progress=False)
    assert (len(updates), second.runs[0].weights_sha256 != first.runs[0].weights_sha256) == (
        2,
        True,
    )
    assert before.items() < contents("runs/study/runs").items()
    assert agents.Study.load("runs/study/earlier/1") == first


@pytest.mark.filterwarnings("ignore:The earlier results")
def test_a_study_plays_a_changed_opponent_again_even_without_a_version():
    edit("my_code.py", "    version = 1\n", "")
    design = STUDY | {"evaluation": {"deals": 3, "opponents": "my_code:Bot"}}
    first = agents.study(design, progress=False)
    edit("my_code.py", "[self.place]", "[-1 - self.place]")
    second = agents.study(design, progress=False)
    alone = agents.evaluate(Path("runs/study", second.runs[0].folder), "my_code:Bot", deals=3)
    assert first.results[0].margin != second.results[0].margin == alone.results[0].margin


def test_a_run_of_a_study_does_not_start_on_code_that_was_edited_meanwhile(monkeypatch):
    def edited_first(work, *_):
        edit("my_helper.py", "1", "-1")
        return [(job, job.run()) for job, _ in work]

    monkeypatch.setattr("agents.studies.study.run_jobs", edited_first)
    with pytest.raises(te.TablanetteError, match="Since this study began, the module my_helper"):
        agents.study(STUDY | {"settings": {"env.reward": "my_code:reward"}}, progress=False)


@pytest.mark.parametrize(
    ("setting", "old", "new"),
    partly_slow(
        [
            ({"env.reward": "my_code:reward"}, "/ 5", "/ 4"),
            ({"env.opponent": "my_code:Bot"}, "[self.place]", "[-1]"),
            ({"validation.others": ["my_code:Bot"]}, "[self.place]", "[-1]"),
            ({"network.kind": "my_code:Net"}, "relu", "tanh"),
        ],
        quick=[0],
    ),
)
def test_a_run_goes_on_with_changed_code_only_when_told_to(setting, old, new, capsys):
    train_tiny("run", setting, minutes=ONE_UPDATE)
    before = contents("run")
    edit("my_code.py", old, new)
    with pytest.raises(SystemExit, match="2"):
        main(["--resume", "run", "--trust-code"])
    assert "the code of my_code:" in capsys.readouterr().err
    assert contents("run") == before
    main(["--resume", "run", "--trust-code", "--allow-changed-code", f"--minutes={ONE_UPDATE}"])
    assert agents.train(resume="run", trust_code=True, progress=False).finished


class Counting:
    def __init__(self, place):
        self.place, self.calls = place, 0

    def choose(self, view):
        self.calls += 1
        return view.legal_moves()[self.place]


def test_an_object_is_passed_again_as_itself_or_as_it_first_was():
    opponent = Counting(0)
    train_tiny("run", {"env.opponent": opponent}, minutes=ONE_UPDATE)
    assert opponent.calls
    with pytest.raises(te.TablanetteError, match=r"the state of Python object 1 \(Counting\)"):
        agents.train(None, {"env.opponent": Counting(-1)}, resume="run")
    for same in (opponent, Counting(0)):
        agents.train(None, {"env.opponent": same}, resume="run", minutes=ONE_UPDATE, progress=False)
    whole = train_tiny("whole", {"env.opponent": Counting(0)})
    agents.train(None, {"env.opponent": opponent}, resume="run", progress=False)
    assert outcome(Path("run")) == outcome(whole.folder)


def test_a_live_module_is_known_by_its_weights():
    module = Plain()
    module.version = 1
    agent = agents.from_policy(module)
    before = key(agent)
    assert key(agents.from_policy(module)) == before
    module.layers[0].bias.data[0] += 1
    assert key(agent) != before


def test_psro_does_not_go_on_with_another_population():
    train_tiny("member", minutes=ONE_UPDATE)
    design = {"rounds": 1, "population": ["member"], "response": TINY, "deals": 2}
    agents.psro(design, minutes=1e-9, progress=False)
    agents.train(resume="member", progress=False)
    with pytest.raises(te.TablanetteError, match=r"the model \S+member has changed"):
        agents.psro(design, progress=False)
