"""Who judges, and which agent on offer is the one that a match or a record names."""

import dataclasses
import json
import shutil

import pytest
from marks import partly_slow
from playing import TABLIC
from running import SAMPLES

import agents
import tablanette_env as te
from tablanette_play.agent_choices import explain_choice
from tablanette_play.catalog import AgentCatalog
from tablanette_play.command import main
from tablanette_play.hints import hint
from tablanette_play.live_match import LiveMatch
from tablanette_play.played_deal import PlayedDeal
from tablanette_play.web.match_list import match_list
from tablanette_play.web.sessions import SessionStore

pytestmark = [
    pytest.mark.usefixtures("quick_judge"),
    pytest.mark.filterwarnings("ignore:.*other house rules"),
]
CHAMPION = str(SAMPLES / "format-1" / "champion.safetensors")
RULES = te.Rules.preset("tablanette", 3)


@pytest.fixture
def run(tmp_path, monkeypatch):
    (folder := tmp_path / "runs" / "mine").mkdir(parents=True)
    shutil.copy(SAMPLES / "format-1" / "run" / "model.safetensors", folder)
    monkeypatch.chdir(tmp_path)
    return folder


def test_only_the_option_changes_the_judge_and_a_hint_names_it():
    rules = agents.load(CHAMPION).model.header.rules
    view = te.Deal(rules, 0).view(0)
    usual = hint(view, AgentCatalog([]).judge(rules))
    assert hint(view, AgentCatalog([CHAMPION, "champion-1"]).judge(rules)) == usual
    catalog = AgentCatalog([], judge=CHAMPION)
    own = hint(view, catalog.judge(rules))
    assert (usual.judge, own.judge) == ("champion", "format-1/champion")
    assert own.moves != usual.moves
    others = te.Rules.preset("tablanette", 4), te.Rules.preset("scopa")
    assert [catalog.judge(each).name for each in others] == ["champion", "search"]


def test_advice_names_its_judge_and_refuses_one_that_cannot_be(tmp_path, capsys):
    position = ["advise", "--hand", "4H 5S", "--stock", "24", "--place", "1"]
    for flag, name in ("--agent", "champion"), ("--judge", "champion-1"):
        main([*position, flag, "champion-1", "--json", str(tmp_path / "advice.json")])
        found = json.loads((tmp_path / "advice.json").read_bytes())
        assert (found["judge"], found["judge_name"]) == ("champion", name)
        assert f"Judge: {name}." in capsys.readouterr().out
    with pytest.raises(SystemExit, match="2"):
        main([*position, "--judge", "ismcts"])
    assert "ismcts has a search of its own" in capsys.readouterr().err


def test_any_model_can_judge_its_own_table(run):
    catalog = AgentCatalog([], judge="runs/mine")
    view = te.Deal(RULES, 0).view(0)
    own = hint(view, catalog.judge(RULES))
    assert own == hint(view, catalog.judge(RULES))
    assert (own.judge, {each.move for each in own.moves}) == ("mine", set(view.legal_moves()))
    with pytest.raises(te.TablanetteError, match="runs/mine cannot judge Scopa"):
        catalog.check_judge(te.Rules.preset("scopa"))


def test_a_records_agent_is_known_however_its_path_is_spelled(run):
    def found(recorded, *named):
        played = PlayedDeal(te.Deal(RULES, 0), (), (recorded, "greedy", "greedy"), None)
        return AgentCatalog(named).find(played, 0)

    spellings = ["runs/mine", "./runs/mine/", str(run), "runs/../runs/mine/model.safetensors"]
    for named in spellings:
        for recorded in [*spellings, "runs\\mine", "mine"]:
            assert found(recorded, named) == named
    assert found("wide", "runs/mine,name=wide") == "runs/mine,name=wide"
    assert found("runs/mine/, sample=True", "runs/mine,sample=true") == "runs/mine,sample=true"
    shutil.copytree(run, "other/mine")
    assert found("other/mine/", "runs/mine", "other/mine") == "other/mine"
    assert found("mine", "runs/mine", "other/mine") is None
    for other in ("other/mine", "runs/mine,sample=true", "", "/"):
        assert found(other, "runs/mine") is None


def test_a_matchs_agent_is_known_by_its_weights_wherever_they_are(run, tmp_path):
    folder = tmp_path / "play"
    match = LiveMatch.start(RULES, ["runs/mine"] * 3, AgentCatalog(["runs/mine"]), 0, folder)
    match.advance()
    run.rename("moved")
    store = SessionStore(AgentCatalog(["moved/"]), folder)
    assert match_list(store, 20)["matches"][0]["obstacle"] is None
    again = store[match.name].session
    why = explain_choice(again.played, 1, *again.position(1), store.catalog)
    assert why.notes == []
    assert sum(move.probability for move in why.moves) == pytest.approx(1)
    assert again.next_move() == match.next_move()
    changed = dataclasses.replace(again.played, names=("a/moved",) * 3, versions=("other",) * 3)
    assert store.catalog.find(changed, 0) is None


class Remembering:
    """Its move depends on all that it has been asked in the deal."""

    def reset(self, seed):
        self.tally = seed

    def choose(self, view):
        self.tally += sum(map(te.PACK.index, view.table)) + 1
        return te.Move(view.hand[self.tally % len(view.hand)])


@pytest.mark.parametrize(
    "name", partly_slow(["counter", "random", "{random: 1, counter: 1}", "remembering"], quick=[0])
)
def test_neither_reopening_nor_an_undo_changes_how_a_match_goes_on(name, tmp_path):
    catalog = AgentCatalog([] if name == "remembering" else [name])
    catalog._agents["remembering"] = Remembering()

    def play(match, moves, card=0):
        for _ in range(moves):
            match.advance() if match.deal.to_move else match.play(te.Move(match.deal.hand(0)[card]))
        return match

    for seed in range(3):
        straight = play(LiveMatch.start(TABLIC, [name], catalog, seed, None), 48)
        match = play(LiveMatch.start(TABLIC, [name], catalog, seed, tmp_path), 6)
        play(match, 2, card=1).undo()
        match = SessionStore(catalog, tmp_path)[play(match, 11).name].session
        assert play(match, 31).played.moves == straight.played.moves
