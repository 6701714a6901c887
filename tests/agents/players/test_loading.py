import subprocess
import sys

import pytest
from playing import TABLIC, Spy

import agents
import tablanette_env as te

MODULE = """
import tablanette_env as te

class Nth:
    def __init__(self, place=0):
        self.place = place
    def choose(self, view):
        return te.Move(view.hand[self.place])

class Forgetful(Nth):
    def reset(self): pass

def last():
    return Nth(-1)

def needy(depth):
    return Nth()

second, number = Nth(1), 5
"""
VIEW = te.Deal(TABLIC, deck=te.PACK).view(0)


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    (tmp_path / "my_bots.py").write_text(MODULE, encoding="utf-8")
    (tmp_path / "broken_bots.py").write_text("import not_installed_here", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_bots", None)


@pytest.mark.parametrize(
    ("spec", "card"),
    [
        ("my_bots:Nth", "2C"),
        ("my_bots:Nth, place=2", "2H"),
        ("my_bots.py:last", "3D"),
        ("my_bots:second", "2D"),
    ],
)
def test_own_code_is_found_in_the_current_folder(own_module, spec, card):
    assert agents.load(spec).choose(VIEW) == te.Move(card)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gready", 'Unknown agent "gready". Did you mean "greedy"?'),
        ("", "Unknown agent"),
        ("greedy,depth=3", 'Unknown option of greedy "depth". Choose from: endgame'),
        ("search,world=3", 'Did you mean "worlds"'),
        ("search,worlds=0", "from 1 to 1,000,000"),
        ("search,worlds=8,ms=5", "not both"),
        ("ismcts,ms=-1", "positive"),
        ("greedy,endgame=maybe", "True or False"),
        ("my_bots:Forgetful", r"def reset\(self, seed\)"),
        ("greedy,fast", "key=value"),
        ("my_bots:Nth,place=1,place=2", "twice"),
        (r"C:\runs\a", "no run folder or model file"),
        ("runs/missing", "no run folder or model file"),
        (".", "holds no model.safetensors"),
        ("absent:Bot", "no module"),
        ("my_bots:Nht", 'Did you mean "Nth"'),
        ("my_bots:needy", "my_bots:needy,key=value"),
        ("my_bots:number", "no choose"),
        (None, "object with choose"),
    ],
)
def test_a_bad_description_is_explained(own_module, spec, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.load(spec)


def test_a_fault_inside_the_users_module_keeps_its_traceback(own_module):
    with pytest.raises(ModuleNotFoundError, match="not_installed_here"):
        agents.load("broken_bots:Bot")


def test_a_seed_fixes_a_bots_luck():
    def moves(seed):
        bot = agents.load(" Random ", seed=seed)
        return [bot.choose(VIEW) for _ in range(20)]

    assert moves(0) == moves(0) != moves(1)


def test_an_object_is_its_own_description():
    spy = Spy()
    assert agents.load(spy) is spy


@pytest.mark.slow
def test_bots_play_without_torch():
    code = (
        "import sys, agents; agents.evaluate('greedy', deals=2); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_ambiguous_time_budget_is_refused():
    with pytest.raises(te.TablanetteError, match=r"Write 1000, or 1\.$"):
        agents.load("search,ms=1.000")
