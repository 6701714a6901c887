import csv

import pytest
from running import SAMPLES, contents

import agents
from agents.cli.evaluate import main
from tablanette_env import Rules

STORED = SAMPLES / "format-1"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """Figures are left empty, as drawing would take most of the time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


def column(folder, name):
    with (folder / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return [float(row[name]) for row in csv.DictReader(file)]


def test_a_sweep(tmp_path, capsys):
    main(["counter", "greedy", "--sweep", "rules.must_capture=no,yes", "--deals", "5"])
    expected = agents.sweep("counter", "must_capture", [False, True], "greedy", deals=5)
    folder = tmp_path / "runs" / "sweep"
    assert str(expected) in capsys.readouterr().out
    assert agents.Sweep.load(folder).points == expected.points
    assert column(folder, "difference") == [point.difference for point in expected.points]
    assert {path.suffix for path in folder.glob("sweep.*")} == {".png", ".pdf", ".svg"}


def test_partners(tmp_path, capsys):
    main(["--partners", "greedy", "random", "--against", "random", "--deals", "3", "--out=a"])
    expected = agents.cross_play(["greedy", "random"], "random", deals=3)
    assert str(expected) in capsys.readouterr().out
    assert column(tmp_path / "a", "margin") == [cell.margin for cell in expected.results]


def test_a_review_of_an_arenas_records(tmp_path):
    options = ["--deals=1", "--judge=search", "--samples=16", "--worst=1", "--json=a.json"]
    main(["--review", "greedy", "--from", str(STORED / "arena"), *options])
    found, folder = agents.Review.load("a.json"), tmp_path / "runs" / "review"
    assert (found.agent, found.decks, found.judge) == ("greedy", 1, "search")
    assert column(folder, "lost_per_deal") == [each.lost_per_deal for each in found.situations]
    assert list(agents.read_records(folder / "worst.jsonl")) == [found.worst[0].record]


def test_a_difference_and_its_plot(tmp_path, capsys):
    for name in ("counter", "greedy"):
        main([name, "random", "{greedy: 1, random: 1}", "--deals=5", f"--json={name}.json"])
    main(["--difference", "counter.json", "greedy.json", "--against=random", "--json=d.json"])
    margins = [
        agents.evaluate(a, "random", deals=5).results[0].margin for a in ("counter", "greedy")
    ]
    (row,) = agents.Differences.load("d.json").results
    assert row.difference == pytest.approx(margins[0] - margins[1])
    assert "counter minus greedy, against random" in capsys.readouterr().out
    main(["--plot", "d.json", "--format", "pdf"])
    assert [path.name for path in (tmp_path / "d-figures").iterdir()] == ["differences.pdf"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sweep", "worlds=1,2"], "needs an agent"),
        (["search", "--sweep", "worlds"], "KEY=A,B,C"),
        (["search", "--sweep", "worlds=500,1,000"], "commas only between"),
        (["search", "--sweep", "worlds=1,2", "--out", "notes"], "neither empty nor"),
        (["--partners", "greedy", "random", "--players", "2"], "table of four"),
        (["--review"], "needs an agent"),
        (["--review", "greedy", "--from", "absent"], "absent"),
        (["--difference"], "needs two results"),
        (["--difference", "absent.json", "notes"], "absent.json"),
        (["--difference", "a", "b", "--seed", "1"], "does nothing here"),
        (["--plot"], "needs a file or folder"),
        (["--plot", "notes/results.json"], "holds no results"),
        (["greedy", "--worst", "3"], "It is for --review"),
    ],
)
def test_a_mistake_ends_with_status_2(arguments, message, capsys, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "results.json").write_bytes(b"[1]")
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert message in capsys.readouterr().err
    assert list(contents(tmp_path).values()) == [b"[1]"]


@pytest.mark.parametrize("swept", ["sample=false,true", "two_of_clubs=1,2"])
def test_a_sweep_of_a_model_that_needs_trust(swept, capsys):
    from own_networks import Plain

    agents.save(Plain(), "mine.safetensors", Rules.preset())
    arguments = ["mine.safetensors", "mine.safetensors", "--sweep", swept, "--deals=1"]
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert "trust" in capsys.readouterr().err
    main([*arguments, "--trust-code"])
    assert agents.Sweep.load("runs/sweep").agent == "mine"
