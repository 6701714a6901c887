"""What a user's code loads, writes or has in memory, as a fingerprint sees it."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
from own_networks import Plain
from playing import TABLIC
from running import ONE_UPDATE, TINY, contents, train_tiny
from users_code import edit, forget_modules, key
from users_code import in_a_users_folder as in_a_users_folder

import agents
import tablanette_env as te
from agents.cli.train import main
from agents.io.fingerprint import changes, of_code
from agents.io.tensor_file import write_tensors
from agents.players.fingerprints import of_description
from agents.training.runs.run_folder import RunFolder

pytestmark = pytest.mark.usefixtures("in_a_users_folder", "no_pictures")


@pytest.mark.parametrize(
    ("expression", "file"),
    [
        ('np.load(Path(__file__).parent / "data" / "w.npy")', "data/w.npy"),
        ('np.load(os.path.join(os.path.dirname(__file__), "data", "a", "w.npy"))', "data/a/w.npy"),
        ('np.loadtxt("w.csv")', "w.csv"),
        ('float(open("w.txt").read())', "w.txt"),
    ],
)
def test_a_reward_is_known_by_the_data_that_its_module_reads(expression, file):
    Path("data/a").mkdir(parents=True)
    edit("my_helper.py", "1", expression)
    Path(file).write_bytes(b"1")
    before = of_code("my_code:reward")
    Path(file).write_bytes(b"-1")
    assert changes(before, of_code("my_code:reward")) == [f"the file {Path(file)}"]


@pytest.mark.parametrize(
    ("code", "counts"),
    [
        ('open("log.csv", "a")', False),
        ('LOG = Path("log.csv"); LOG.write_text("")', False),
        ('LOG = "log.csv"; np.savetxt(LOG, [])', False),
        ('LOG = "log.csv"; np.savetxt(LOG, np.loadtxt(LOG))', True),
        ('W = np.loadtxt("log.csv"); np.save("copy.npy", W)', True),
    ],
)
def test_a_file_that_is_only_written_does_not_count(code, counts):
    edit("my_helper.py", "1", f"1; {code}")
    Path("log.csv").touch()
    assert ("the file log.csv" in of_code("my_code:reward")) == counts


LOADERS = """
import json
import agents

class Wrap:
    version = 1

    def __init__(self, name):
        self.inner = agents.load(f"{name}.safetensors", trust_code=True)
        self.table, self.rng = np.load(f"{name}.npy"), np.random.default_rng()

    def choose(self, view):
        return self.inner.choose(view)

class Drawn(Bot):
    def __init__(self):
        self.place, self.noise = 0, np.random.default_rng().random(3)

class Logging(Bot):
    def choose(self, view):
        write("stats.json", view.hand)
        return super().choose(view)

def write(path, value):
    with open(path, "a") as file:
        json.dump(value, file)

if __name__"""


def test_a_bot_is_known_by_the_models_and_arrays_that_it_loads():
    def known():
        return key("my_code:Wrap,name=m"), of_description("my_code:Wrap,name=m")

    edit("my_code.py", "\nif __name__", LOADERS)
    agents.save(Plain(), "m.safetensors", TABLIC)
    np.save("m.npy", [0])
    first = known()
    assert known() == first
    agents.save(Plain(), "m.safetensors", TABLIC)
    second = known()
    np.save("m.npy", [1])
    for before, after in ((first, second), (second, known())):
        assert before[0] != after[0]
        assert changes(before[1], after[1]) == ["the data loaded by my_code:Wrap,name=m"]
    assert of_description("my_code:Drawn") == of_description("my_code:Drawn")


def test_a_file_that_an_opponent_writes_does_not_stop_a_run():
    edit("my_code.py", "\nif __name__", LOADERS)
    Path("stats.json").touch()
    train_tiny("run", {"env.opponent": "my_code:Logging"}, minutes=ONE_UPDATE)
    np.save("place.npy", -1)
    with pytest.raises(te.TablanetteError, match=r"began, the file place\.npy has changed"):
        agents.train(resume="run", trust_code=True)
    np.save("place.npy", 0)
    assert agents.train(resume="run", trust_code=True, progress=False).finished


@pytest.mark.slow
def test_a_file_that_a_member_writes_does_not_stop_psro():
    edit("my_code.py", "\nif __name__", LOADERS)
    Path("stats.json").touch()
    design = {"rounds": 1, "population": ["my_code:Logging"], "response": TINY, "deals": 2}
    assert agents.psro(design, progress=False) == agents.psro(design, progress=False)


@pytest.mark.parametrize("was_read", [False, True])
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("my_helper.py", "1", "-1"),
        ("my_code.py", "[self.place]", "[-1]"),
        ("my_code.py", "table=None", "table=''"),
        ("my_code.py", "    def choose", "    def reset(self, seed): pass\n    def choose"),
    ],
)
def test_code_that_was_edited_after_its_import_does_not_pass_for_the_file(file, old, new, was_read):
    unloaded = of_code("my_code:Bot")
    importlib.import_module("my_code")
    assert not was_read or of_code("my_code:Bot") == unloaded
    Path(file).write_text(Path(file).read_text("utf-8").replace(old, new), "utf-8")
    running = of_code("my_code:Bot")
    assert not was_read or running == unloaded
    for name in ("my_helper", "my_code"):
        importlib.reload(sys.modules[name])
    reloaded = of_code("my_code:Bot")
    forget_modules()
    assert running != reloaded == of_code("my_code:Bot")


def test_what_a_module_changes_by_itself_is_no_other_code():
    edit("my_code.py", "    version = 1\n", "    version = 1\n    calls = 0\n")
    edit("my_code.py", "        self.place =", "        Bot.calls += 1\n        self.place =")
    unloaded = of_code("my_code:Bot")
    assert (agents.load("my_code:Bot").calls, of_code("my_code:Bot")) == (1, unloaded)


@pytest.mark.slow
def test_workers_do_not_play_a_module_without_the_constant_that_a_script_has_set():
    bot = agents.load("my_code:Bot")
    sys.modules["my_helper"].SIGN = -1
    with pytest.raises(agents.AgentError, match="imports the module my_helper afresh"):
        agents.tournament([bot, "random"], deals=2, matches=0, jobs=1)


def as_released(run):
    """Its checkpoint has version 1, and no part for code."""
    folder = RunFolder(Path(run))
    header, tensors = folder.read_checkpoint()
    header.fingerprint = {}
    write_tensors(folder.checkpoint, "checkpoint", 1, header, tensors)


def test_a_run_without_a_record_of_its_code_goes_on_only_when_told_to():
    train_tiny("run", {"env.reward": "my_code:reward"}, minutes=ONE_UPDATE)
    as_released("run")
    options = {"resume": "run", "trust_code": True, "progress": False}
    with pytest.raises(te.TablanetteError, match=r"record of the code of my_code.*--allow-changed"):
        agents.train(**options)
    agents.train(**options, allow_changed_code=True, minutes=ONE_UPDATE)
    assert agents.train(**options).finished


@pytest.mark.slow
def test_psro_without_a_record_of_its_code_goes_on_only_when_told_to():
    design = {"rounds": 1, "population": ["my_code:Bot"], "response": TINY, "deals": 2}
    first = agents.psro(design, out="psro", progress=False)
    for file in ("fingerprint.json", "results.json"):  # as if stopped before its round was measured
        Path("psro", file).unlink()
    as_released("psro/round-1")
    before = contents("psro")
    with pytest.raises(te.TablanetteError, match=r"record of the code of my_code.*--allow-changed"):
        agents.psro(design, out="psro", progress=False)
    assert contents("psro") == before
    main(["--resume", "psro", "--trust-code", "--allow-changed-code", "--jobs=1"])
    assert agents.psro(design, out="psro", progress=False) == first
    edit("my_code.py", "[self.place]", "[-1]")
    with pytest.raises(te.TablanetteError, match=r"my_code:Bot has changed.*--allow-changed"):
        agents.psro(design, out="psro", progress=False)
