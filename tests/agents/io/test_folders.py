"""No command writes over another's results."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from running import SAMPLES, TINY, contents, train_tiny

import agents
import tablanette_env as te
from agents.cli import analyses
from agents.cli.evaluate import main
from agents.io.folders import new_folder

COMMANDS = {
    "sweep": ["counter", "--sweep", "two_of_clubs=1,2"],
    "cross_play": ["--partners", "greedy", "random"],
    "review": ["--review", "greedy", "--judge=search", "--samples=16", "--worst=0"],
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


def test_commands_that_start_together_get_folders_of_their_own():
    def claim(number):
        with new_folder("sweep") as folder:
            (folder / str(number)).touch()
        return folder

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(claim, range(40)))) == 40


@pytest.mark.parametrize("name", COMMANDS)
def test_an_analysis_holds_its_folder_while_it_plays(name, monkeypatch):
    def with_another_meanwhile(*arguments, **options):
        monkeypatch.setattr(analyses, name, play)
        main([*COMMANDS[name], "--deals=1", "--seed=1"])
        return play(*arguments, **options)

    play = getattr(analyses, name)
    monkeypatch.setattr(analyses, name, with_another_meanwhile)
    main([*COMMANDS[name], "--deals=1"])
    assert len({file.read_bytes() for file in Path("runs").glob("*/results.json")}) == 2


@pytest.mark.parametrize("name", COMMANDS)
def test_a_folder_that_cannot_be_written_is_found_before_the_play(name, monkeypatch, capsys):
    monkeypatch.setattr(analyses, name, lambda *_, **__: pytest.fail("It played."))
    Path("file").touch()
    with pytest.raises(SystemExit, match="2"):
        main([*COMMANDS[name], "--out=file/results"])
    assert "file" in capsys.readouterr().err


def test_a_command_that_fails_leaves_no_new_folder():
    with pytest.raises(SystemExit, match="2"):
        main(["countr", "--sweep", "two_of_clubs=1,2"])
    assert not list(Path().glob("runs/*"))


def test_an_analysis_keeps_the_results_that_its_folder_had():
    for deals in (1, 2, 3):
        main([*COMMANDS["sweep"], f"--deals={deals}", "--out=a"])
    stored = map(agents.Sweep.load, ("a/earlier/1", "a/earlier/2", "a"))
    assert [each.evaluations[0].results[0].deals for each in stored] == [1, 2, 3]


@pytest.mark.slow
def test_a_tournament_keeps_the_report_of_the_one_before():
    stored = agents.Tournament.load(SAMPLES / "format-1" / "arena")
    options = {"rules": stored.rules, "deals": stored.deals, "matches": stored.matches, "jobs": 1}
    folder = Path(shutil.copytree(SAMPLES / "format-1" / "arena", "runs/arena"))
    agents.tournament(list(stored.agents), **options)
    assert not (folder / "earlier").exists()
    before = {k: v for k, v in contents(folder).items() if len(k.parts) == 1}
    agents.tournament([*stored.agents, "random"], **options)
    assert (folder / "records.jsonl").read_bytes() == before.pop(Path("records.jsonl"))
    assert contents(folder / "earlier" / "1") == before
    assert len(before) == 4


def test_what_a_killed_command_leaves_does_not_block_its_folder(no_pictures):
    for name in ("run", "sweep", "psro", "study"):
        Path(name).mkdir()
        Path(name, "results.json.unfinished").write_text("{", encoding="utf-8")
    assert train_tiny("run", {"total_steps": 1}).finished
    main([*COMMANDS["sweep"], "--deals=1", "--out=sweep"])
    assert agents.Sweep.load("sweep").values == [1, 2]
    agents.psro({"rounds": 1, "response": TINY}, out="psro", minutes=1e-9, progress=False)
    agents.study({"base": TINY, "seeds": 1}, out="study", minutes=1e-9, progress=False)
    assert not (agents.PSRO.load("psro").finished or agents.Study.load("study").finished)


def test_a_cut_off_file_of_psro_is_explained_wherever_it_ends():
    design = {"rounds": 1, "response": TINY}
    agents.psro(design, out="psro", minutes=1e-9, progress=False)
    heading, *lines = Path("psro/psro.yaml").read_bytes().splitlines(keepends=True)
    for kept in (0, 1, 3, 5, len(lines) // 2, len(lines) - 1):
        Path("psro/psro.yaml").write_bytes(heading + b"".join(lines[:kept]))
        with pytest.raises(te.TablanetteError, match="cut off or damaged"):
            agents.psro(design, out="psro")
