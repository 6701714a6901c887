import signal
import sys
import time

import pytest
import yaml
from running import TINY, contents, outcome, run, start

import agents
import tablanette_env as te

NAME = "<b>$wide$</b>"
STUDY = {
    "base": {key: value for key, value in TINY.items() if key != "total_steps"},
    "variants": {NAME: {"network.width": 16}, "broken": {"env.reward_scale": 1e-37}},
    "seeds": [0, 4],
    "budget": {"moves": 400},
    "evaluation": {"opponents": ["greedy", "counter"], "deals": 5, "cross_deals": 3},
}


@pytest.mark.slow
def test_a_study_outlives_a_failing_run_and_does_nothing_twice(tmp_path, no_pictures):
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(STUDY, sort_keys=False), encoding="utf-8")
    status, out, errors = run("train.py", "mine.yaml", "--jobs", 2, cwd=tmp_path)
    assert (status, "Traceback" in out + errors) == (0, False)
    folder = tmp_path / "runs" / "mine"
    study = agents.Study.load(folder)
    assert not study.finished
    assert [bool(each.error) for each in study.runs] == [False] * 4 + [True] * 2
    assert all(400 <= each.moves < 400 + 128 for each in study.runs[:4])

    paths = {(each.variant, each.seed): folder / each.folder for each in study.runs}
    results = {(m.variant, m.opponent): m for m in study.results + study.cross_play}
    own, base = results[NAME, "counter"], results["base", "counter"]
    assert own.by_seed[1] == agents.evaluate(paths[NAME, 4], "counter", deals=5).results[0].margin
    assert own.difference == pytest.approx(sum(own.by_seed) / 2 - base.margin)
    crossed = agents.evaluate(paths["base", 4], paths[NAME, 4], deals=3).results[0].margin
    assert results["base", NAME].by_seed[1] == crossed == -results[NAME, "base"].by_seed[1]
    assert results["broken", "greedy"].margin is None
    alone = agents.train(STUDY["base"], {"total_moves": 400}, out=tmp_path / "alone", seed=4)
    assert outcome(alone.folder) == outcome(paths["base", 4])

    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "broken, seed 4" in page
    assert "turned NaN" in page
    assert "&lt;b&gt;$wide$&lt;/b&gt;" in page
    assert NAME not in page
    assert page.count("data:image/png") == 3

    before = contents(folder / "runs"), contents(folder / "games")
    renamed = STUDY | {"variants": {"wide": {"network.width": 16}}}
    again = agents.study(renamed, out=folder, progress=False)
    assert again.finished
    assert again.results[-1].by_seed == own.by_seed
    assert (contents(folder / "runs"), contents(folder / "games")) == before

    next((folder / "games").glob("*.json")).write_bytes(b"{")
    assert agents.study(folder / "study.yaml", out=folder, progress=False) == again

    agents.train(None, {"total_moves": 800}, resume=paths["base", 4], progress=False)
    extended = agents.study(renamed, out=folder, progress=False)
    assert "outside the study" in extended.runs[1].error
    assert extended.results[-2].by_seed == [base.by_seed[0], None]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals")
@pytest.mark.slow
def test_a_study_is_locked_and_its_runs_stop_with_it(tmp_path):
    endless = {"base": STUDY["base"], "seeds": 1, "budget": {"steps": 10**9}}
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(endless), encoding="utf-8")
    out, steps = tmp_path / "out", 0
    for number, arguments in (
        (signal.SIGINT, [tmp_path / "a.yaml", "--out", out]),
        (signal.SIGKILL, ["--resume", out]),
    ):
        process, deadline = start("train.py", *arguments), time.monotonic() + 120
        while not any(f"\n{steps + 256},".encode() in f.read_bytes() for f in out.glob("**/*.csv")):
            assert process.poll() is None, process.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.05)
        with pytest.raises(te.TablanetteError, match="Another command is running a study"):
            agents.study(tmp_path / "a.yaml", out=out)
        process.send_signal(number)
        printed = process.communicate()[0]
        if number == signal.SIGINT:
            assert (process.returncode, "is paused" in printed) == (130, True)
            steps = agents.Study.load(out).runs[0].steps
            assert steps >= 256
    (log,) = (out / "logs").glob("*.txt")
    while b"Saved at step" not in log.read_bytes():  # by the run that the kill left alone
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_folder_that_holds_something_else_is_refused(tmp_path):
    (tmp_path / "study.yaml").write_text("base: quick\n", encoding="utf-8")
    with pytest.raises(te.TablanetteError, match="neither empty nor a study's"):
        agents.study(tmp_path / "study.yaml", out=tmp_path)
    with pytest.raises(te.TablanetteError, match="cannot be sent to another process"):
        agents.study({"base": "quick"}, {"env.reward": lambda events: 0}, out=tmp_path / "new")
