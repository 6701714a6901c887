import contextlib
import csv
import json
import shutil

import pytest
import yaml
from running import TINY, contents

import agents
import tablanette_env as te
from agents.cli.train import main
from agents.studies.psro_design import make_psro_plan

DESIGN = {"rounds": 2, "population": ["random"], "response": TINY, "deals": 30, "warm_start": True}
DESIGN |= {"probe_deals": 2}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("psro")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("agents.training.trainer.draw_curve", lambda *_: None)
        agents.psro(DESIGN, out=folder, jobs=1, progress=False)
    return folder


def test_each_round_answers_the_nash_mix_of_those_before(folder):
    result = agents.PSRO.load(folder)
    responses = [folder / f"round-{number}" / "best" for number in (1, 2)]
    ahead = agents.evaluate(responses[0], "random", deals=30, decks="validation").results[0]
    assert ahead.margin > 0
    assert [each.mix for each in result.rounds] == [{"random": 1}, {"round-1": 1}]
    for each, opponent in zip(result.rounds, ["random", responses[0]], strict=True):
        response = responses[each.number - 1]
        found = agents.evaluate(response, opponent, deals=30, seed=each.number).results[0]
        assert each.of_response == (found.margin, found.margin_ci)
    searched = agents.exploit("random", deals=2, seed=1).results[0]
    first = result.rounds[0]
    assert (first.probe, first.probe_deals, first.exploitability) == ("search", 2, searched.margin)

    second = yaml.safe_load((folder / "round-2" / "config.yaml").read_bytes())
    assert second["init"] == str(responses[0].resolve())
    assert second["env"]["opponent"] == second["validation"]["opponent"]
    assert "round-1" in second["env"]["opponent"]
    for member in ("random", *responses):
        over = agents.evaluate(member, result.mix, deals=30, decks="validation").results[0]
        assert over.margin <= 0
    with (folder / "rounds.csv").open(encoding="utf-8-sig", newline="") as file:
        written = [float(row["exploitability"]) for row in csv.DictReader(file)]
    assert written == result.to_pandas()["exploitability"].tolist()
    assert (result.finished, (folder / "exploitability.png").exists()) == (True, True)


def test_more_rounds_repeat_no_work_wherever_the_run_is(folder, tmp_path, no_pictures, updates):
    before, copy = agents.PSRO.load(folder), shutil.copytree(folder, tmp_path / "moved")
    changes = {"rounds": 3, "probe": "training"}
    paused = agents.psro(DESIGN, changes, out=copy, minutes=1e-9, progress=False)
    assert (paused.rounds, paused.finished, updates) == (before.rounds, False, [])
    assert agents.PSRO.load(copy).rounds == before.rounds

    main(["--resume", str(copy), "--jobs", "1"])
    after, arena = agents.PSRO.load(copy), agents.Tournament.load(copy / "arena")
    assert (after.rounds[:2], len(after.rounds), len(updates)) == (before.rounds, 3, 4)
    assert after.to_pandas()["probe"].tolist() == ["search", "search", "training"]
    assert after.rounds[2].of_response[0] == after.rounds[2].exploitability
    assert arena.blocks_reused >= 3
    assert all(contents(copy / name) == contents(folder / name) for name in ("round-1", "round-2"))


def test_in_a_short_game_a_round_has_its_mixs_exact_exploitability(tmp_path, no_pictures):
    changes = {"rounds": 1, "game": "tablic-tiny"}
    result = agents.psro(DESIGN, changes, out=tmp_path, jobs=1, progress=False)
    exact = agents.exploit("random", game="tablic-tiny").results[0].margin
    assert (result.rounds[0].probe, result.rounds[0].exploitability) == ("exact", exact)
    assert "lower bound" not in str(result)


def test_a_round_that_was_broken_off_goes_on(tmp_path, no_pictures, updates, monkeypatch, folder):
    def interrupted(*arguments, **options):
        agents.train(*arguments, **options | {"minutes": 1e-9})
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("agents.training.responses.response_run.train", interrupted)
        agents.psro(DESIGN, out=tmp_path, progress=False)
    assert 0 < len(updates) < 4
    shutil.copytree(folder / "arena", tmp_path / "arena")  # or a worker would play it again
    resumed = agents.psro(DESIGN, {"rounds": 1}, out=tmp_path, progress=False)
    assert (resumed.rounds, len(updates)) == (agents.PSRO.load(folder).rounds[:1], 4)


@pytest.mark.parametrize(
    "change", ["seed=1", "deals=31", "population=[greedy]", "network.width=16", "total_steps=1024"]
)
def test_a_run_goes_on_only_with_its_own_settings(folder, change):
    before = contents(folder)
    with pytest.raises(te.TablanetteError, match="Only rounds and the probe may change"):
        agents.psro(DESIGN, [change], out=folder)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rounds": 0}, "rounds"),
        ({"round": 1}, 'Did you mean "rounds"'),
        ({"population": ["greedy", "Greedy"]}, "each once"),
        ({"population": ["greedy+random"]}, "single agents"),
        ({"settings": {"players": 3}}, "needs two sides"),
        ({"settings": {"env.opponent": "greedy"}}, r"sets env\.opponent itself"),
        ({"probe": "exact"}, "too large"),
        ({"probe": "serach"}, "probe"),
        ({"response": "quickstart"}, "in self-play"),
        ({"response": "strong"}, "needs the compiled rollouts"),
        ({"population": ["playing:Nth"]}, "trust"),
    ],
)
def test_a_design_that_cannot_work_is_refused_before_anything_is_written(change, message, tmp_path):
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(DESIGN | change), encoding="utf-8")
    with pytest.raises(te.TablanetteError, match=message):
        agents.psro(tmp_path / "a.yaml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_shipped_design_is_for_psro_alone(tiny_run):
    assert make_psro_plan("psro", ["rounds=3"], False).design.rounds == 3
    with pytest.raises(te.TablanetteError, match="is for PSRO"):
        agents.train("psro")
    with pytest.raises(te.TablanetteError, match="neither empty nor a PSRO run"):
        agents.psro(out=tiny_run.folder)


def test_the_mix_is_printed_by_short_names(folder):
    result = agents.PSRO.load(folder)
    assert str(folder) in "".join(result.mix)
    assert str(result).splitlines()[-1].startswith("The Nash mix now: {round-")


def test_a_rounds_folder_in_stored_results_cannot_name_code(folder, tmp_path):
    copy, name = shutil.copytree(folder, tmp_path / "copy"), "round-1+absent_module:Bot"
    stored = json.loads((copy / "results.json").read_bytes())
    stored["rounds"][0]["response"] = name
    (copy / "results.json").write_text(json.dumps(stored), encoding="utf-8")
    with contextlib.suppress(OSError):  # Windows has no such names
        (copy / name).mkdir()
    assert agents.psro(DESIGN, out=copy, minutes=1e-9, progress=False).rounds == []
